//! Puts the body of each function where it is called, and says `If`, `Case` and `While` with
//! `Switch` and `Merge`. What a call adds lies in the folder of its name, and the name itself goes
//! to a node with the call's results, which waits for the call's effects.

use super::attribute::{Type, all_from_wire};
use super::catalog;
use super::wire::{self, Definition, Node, Value};
use jarosite_base::memory::Reservation;
use jarosite_base::{DType, Result, bail, ensure, invalid};
use prost::Message;
use std::collections::HashMap;
use std::iter::zip;

/// Inlining recurses once for each level, so this also ends a function that calls itself.
const DEEPEST_CALLS: usize = 64;
/// A few functions that each call the next twice can ask for any number.
const MOST_ADDED: usize = 500_000;
const MOST_ADDED_BYTES: usize = 2 << 30;

/// Marks a node of a branch or a loop. One that must fail on its shapes may never be reached.
pub const MAY_BE_SKIPPED: &str = "_may_be_skipped";

/// What one use of a function has become.
struct Inlined {
    results: Vec<String>,
    /// Control inputs that wait for its effects.
    effects: Vec<String>,
}

/// A node that calls functions.
struct Site<'a> {
    node: &'a Node,
    data: Vec<String>,
    controls: Vec<String>,
}

impl Site<'_> {
    fn name(&self, part: impl std::fmt::Display) -> String {
        format!("{}/_{part}", self.node.name)
    }
}

struct Inliner<'a> {
    functions: HashMap<&'a str, &'a Definition>,
    nodes: Vec<Node>,
    room: Reservation,
    most_nodes: usize,
    depth: usize,
    /// How many branches and loops lie around the nodes that are being added.
    guards: usize,
    /// Whether a call may lie on a branch of the graph's own, which only its inputs show.
    has_switches: bool,
}

/// Returns the nodes of a graph, none of which calls a function, and the room that they take.
pub fn inlined(mut graph: wire::Graph) -> Result<(Vec<Node>, Reservation)> {
    graph.upgrade_placeholders();
    let library = graph.library.unwrap_or_default();
    let functions = library.functions.iter();
    let mut inliner = Inliner {
        functions: functions.map(|own| (&*own.signature.name, own)).collect(),
        nodes: Vec::new(),
        room: Reservation::default(),
        most_nodes: graph.nodes.len() + MOST_ADDED,
        depth: 0,
        guards: 0,
        has_switches: graph.nodes.iter().any(|node| node.op == "Switch"),
    };
    for node in graph.nodes {
        inliner.place(node)?;
    }
    Ok((inliner.nodes, inliner.room))
}

fn after(tensor: &str) -> String {
    format!("^{}", wire::node_of(tensor))
}

fn types(arguments: &[wire::Argument]) -> Vec<i32> {
    arguments.iter().map(|argument| argument.dtype).collect()
}

fn wire_type(dtype: DType) -> i32 {
    Type::of(dtype).0
}

impl<'a> Inliner<'a> {
    fn push(&mut self, mut node: Node) -> Result<String> {
        if self.guards > 0 {
            node = node.with(MAY_BE_SKIPPED, Value::Bool(true));
        }
        if self.depth > 0 {
            let settings = node.attributes.len() * size_of::<(String, wire::Attribute)>();
            (self.room).grow(size_of::<Node>() + settings + node.encoded_len())?;
        }
        ensure!(
            self.nodes.len() < self.most_nodes && self.room.bytes() < MOST_ADDED_BYTES,
            "wanted functions that add at most {MOST_ADDED} nodes and 2 GiB, got more"
        );
        let name = node.name.clone();
        self.nodes.push(node);
        Ok(name)
    }

    /// Adds a node whose attribute `T` is a type, and returns its name.
    fn typed(&mut self, op: &str, name: String, dtype: i32, inputs: &[String]) -> Result<String> {
        self.push(Node::new(op, name, inputs).with("T", Value::Type(dtype)))
    }

    fn merge(&mut self, name: String, dtype: i32, inputs: [String; 2]) -> Result<String> {
        let node = Node::new("Merge", name, &inputs).with("N", Value::Int(2));
        self.push(node.with("T", Value::Type(dtype)))
    }

    fn function(&self, name: &str) -> Result<&'a Definition> {
        let found = self.functions.get(name).copied();
        found.ok_or_else(|| invalid!("wanted a function of the library, got `{name}`"))
    }

    /// The functions that an attribute names.
    fn functions(&self, node: &Node, attribute: &str) -> Result<Vec<&'a Definition>> {
        let named = match node.value(attribute) {
            Some(Value::Function(one)) => std::slice::from_ref(one),
            Some(Value::List(list)) => &list.functions[..],
            _ => &[],
        };
        ensure!(
            !named.is_empty(),
            "{} `{}`: wanted a function for `{attribute}`, got none",
            node.op,
            node.name
        );
        named.iter().map(|own| self.function(&own.name)).collect()
    }

    fn place(&mut self, node: Node) -> Result<()> {
        if catalog::find(&node.op).is_some() {
            return self.push(node).map(drop);
        }
        let inputs = node.inputs.iter().cloned();
        let (controls, data) = inputs.partition(|input| input.starts_with('^'));
        let site = &Site {
            node: &node,
            data,
            controls,
        };
        let one = |attribute| Ok(self.functions(&node, attribute)?[0]);
        let (function, inlined) = match &*node.op {
            "PartitionedCall" | "StatefulPartitionedCall" => {
                let function = one("f")?;
                (function, self.call(site, function)?)
            }
            "If" | "StatelessIf" => {
                let branches = [one("then_branch")?, one("else_branch")?];
                (branches[0], self.choice(site, &branches)?)
            }
            "Case" | "StatelessCase" => {
                let branches = self.functions(&node, "branches")?;
                (branches[0], self.choice(site, &branches)?)
            }
            "While" | "StatelessWhile" => {
                let (test, body) = (one("cond")?, one("body")?);
                (body, self.repetition(site, test, body)?)
            }
            op => match self.function(op) {
                Ok(function) => (function, self.call(site, function)?),
                Err(_) => return self.push(node).map(drop),
            },
        };
        let inputs = [inlined.results, inlined.effects].concat();
        let list = wire::List {
            types: types(&function.signature.outputs),
            ..Default::default()
        };
        self.push(match list.types.is_empty() {
            true => Node::new("NoOp", node.name, &inputs),
            false => Node::new("IdentityN", node.name, &inputs).with("T", Value::List(list.into())),
        })
        .map(drop)
    }

    fn call(&mut self, site: &Site, function: &'a Definition) -> Result<Inlined> {
        let mut controls = site.controls.clone();
        let first = site.data.first().zip(function.signature.inputs.first());
        if let Some((input, argument)) = first.filter(|_| self.has_switches) {
            let input = std::slice::from_ref(input);
            let first = self.typed("Identity", site.name("first"), argument.dtype, input)?;
            controls.push(after(&first));
        }
        let start = self.push(Node::new("NoOp", site.name("start"), &controls))?;
        self.body(function, &site.name("call/"), &site.data, &start)
    }

    /// Adds a function's nodes in a folder. They run after `start`, and only if that does.
    fn body(
        &mut self,
        function: &'a Definition,
        folder: &str,
        arguments: &[String],
        start: &str,
    ) -> Result<Inlined> {
        let signature = &function.signature;
        ensure!(
            self.depth < DEEPEST_CALLS,
            "wanted calls nested at most {DEEPEST_CALLS} deep, got `{}` deeper or within itself",
            signature.name
        );
        ensure!(
            arguments.len() == signature.inputs.len(),
            "wanted {} inputs for the function `{}`, got {}",
            signature.inputs.len(),
            signature.name,
            arguments.len()
        );
        self.depth += 1;
        for (given, declared) in zip(arguments, &signature.inputs) {
            let name = format!("{folder}{}", declared.name);
            self.typed(
                "Identity",
                name,
                declared.dtype,
                &[given.clone(), after(start)],
            )?;
        }
        let by_name: HashMap<_, _> = function.nodes.iter().map(|own| (&*own.name, own)).collect();
        for node in &function.nodes {
            let moved = |input: &String| self.moved(input, folder, &by_name);
            let mut copy = Node {
                name: format!("{folder}{}", node.name),
                op: node.op.clone(),
                inputs: node.inputs.iter().map(moved).collect::<Result<_>>()?,
                device: String::new(),
                attributes: node.attributes.clone(),
            };
            copy.drop_notes();
            ensure!(
                copy.op != "Enter",
                "wanted `While` for a loop in a function, got `Enter`"
            );
            // A call's own constants follow only its control inputs.
            if copy.inputs.is_empty() || catalog::find(&copy.op).is_none() {
                copy.inputs.push(after(start));
            }
            self.place(copy)?;
        }
        self.depth -= 1;
        let result = |output: &wire::Argument| match function.results.get(&output.name) {
            Some(source) => self.moved(source, folder, &by_name),
            None => bail!(
                "wanted the result `{}` of `{}`, got none",
                output.name,
                signature.name
            ),
        };
        let effects = function
            .effects
            .values()
            .map(|node| format!("^{folder}{node}"));
        Ok(Inlined {
            results: signature
                .outputs
                .iter()
                .map(result)
                .collect::<Result<_>>()?,
            effects: effects.chain([after(start)]).collect(),
        })
    }

    /// A function names an input `argument`, `^node` or `node:output:position`.
    fn moved(&self, input: &str, folder: &str, nodes: &HashMap<&str, &Node>) -> Result<String> {
        if let Some(node) = input.strip_prefix('^') {
            return Ok(format!("^{folder}{node}"));
        }
        let unknown = || invalid!("wanted an input from the same function, got `{input}`");
        match input.split(':').collect::<Vec<_>>()[..] {
            [argument] => Ok(format!("{folder}{argument}")),
            [node, output, position] => {
                let source = nodes.get(node).ok_or_else(unknown)?;
                let first = self.first_of(source, output)?.ok_or_else(unknown)?;
                let position: u32 = position.parse().map_err(|_| unknown())?;
                Ok(format!("{folder}{node}:{}", first + position as usize))
            }
            _ => Err(unknown()),
        }
    }

    /// Where the tensors of a named output start among all that a node gives.
    fn first_of(&self, node: &Node, output: &str) -> Result<Option<usize>> {
        let Some(definition) = catalog::find(&node.op) else {
            // Ops that call functions give one list. Any other will be refused by its name.
            return Ok(self.functions.get(&*node.op).map_or(Some(0), |function| {
                let mut outputs = function.signature.outputs.iter();
                outputs.position(|own| own.name == output)
            }));
        };
        let outputs = &definition.signature.outputs;
        match outputs.iter().position(|own| own.name == output) {
            _ if outputs.len() == 1 => Ok(Some(0)),
            None => Ok(None),
            Some(position) => {
                let mut attributes = all_from_wire(node.attributes.clone())?;
                let completed = definition.signature.complete(&mut attributes);
                completed.map_err(|error| error.within(&node.name))?;
                let earlier = outputs[..position].iter();
                let counts = earlier.map(|own| Ok(own.types(&attributes)?.len()));
                counts.sum::<Result<_>>().map(Some)
            }
        }
    }

    /// Adds a function that may not run. The last result is `pivot`, once its effects are done.
    fn branch(
        &mut self,
        site: &Site,
        nth: usize,
        function: &'a Definition,
        pivot: &str,
    ) -> Result<Vec<String>> {
        self.guards += 1;
        let folder = site.name(format_args!("branch_{nth}/"));
        let mut inlined = self.body(function, &folder, &site.data[1..], pivot)?;
        self.guards -= 1;
        inlined.effects.insert(0, pivot.into());
        let name = site.name(format_args!("done_{nth}"));
        let done = self.typed("Identity", name, wire_type(DType::Bool), &inlined.effects)?;
        inlined.results.push(done);
        Ok(inlined.results)
    }

    /// Runs the first branch whose test holds, or else the last.
    fn choice(&mut self, site: &Site, branches: &[&'a Definition]) -> Result<Inlined> {
        let (node, truth, index) = (site.node, wire_type(DType::Bool), wire_type(DType::I32));
        let mut outputs = types(&branches[0].signature.outputs);
        let is_alike = |own: &&Definition| types(&own.signature.outputs) == outputs;
        ensure!(
            !site.data.is_empty() && branches.iter().all(is_alike),
            "{} `{}`: wanted a condition, and branches with results of the same types",
            node.op,
            node.name
        );
        outputs.push(truth);
        let inputs = [&site.data[..1], &site.controls].concat();
        let condition = match node.value("Tcond") {
            Some(&Value::Type(dtype)) => dtype,
            _ => index,
        };
        let mut otherwise = self.typed("ToBool", site.name("start"), condition, &inputs)?;
        let mut taken = Vec::new();
        for (nth, function) in branches[..branches.len() - 1].iter().enumerate() {
            let name = |part| site.name(format_args!("{part}_{nth}"));
            let test = if node.op.ends_with("If") {
                otherwise
            } else {
                let number =
                    self.push(Node::integer(name("number"), nth as i32, after(&otherwise)))?;
                self.typed(
                    "Equal",
                    name("test"),
                    index,
                    &[site.data[0].clone(), number],
                )?
            };
            let switch = self.typed("Switch", name("switch"), truth, &[test.clone(), test])?;
            let pivot = self.typed("Identity", name("then"), truth, &[format!("{switch}:1")])?;
            taken.push(self.branch(site, nth, function, &pivot)?);
            otherwise = self.typed("Identity", name("else"), truth, &[switch])?;
        }
        let mut results = self.branch(site, taken.len(), branches[taken.len()], &otherwise)?;
        for (nth, own) in taken.into_iter().enumerate().rev() {
            for (at, (result, own)) in zip(&mut results, own).enumerate() {
                let name = site.name(format_args!("merge_{nth}_{at}"));
                *result = self.merge(name, outputs[at], [own, result.clone()])?;
            }
        }
        let effects = results.pop().iter().map(|done| after(done)).collect();
        Ok(Inlined { results, effects })
    }

    fn repetition(
        &mut self,
        site: &Site,
        test: &'a Definition,
        body: &'a Definition,
    ) -> Result<Inlined> {
        let (variables, tested) = (
            types(&body.signature.outputs),
            types(&test.signature.outputs),
        );
        ensure!(
            !variables.is_empty() && variables.len() == site.data.len() && tested.len() == 1,
            "While `{}`: wanted one result of its test, and one of its body for each input",
            site.node.name
        );
        let name = |part: &str, at: usize| site.name(format_args!("{part}_{at}"));
        let mut merges = Vec::new();
        for (at, &dtype) in variables.iter().enumerate() {
            let inputs = [&site.data[at..=at], &site.controls].concat();
            let enter = Node::new("Enter", name("enter", at), &inputs)
                .with("T", Value::Type(dtype))
                .with("frame_name", Value::Text(site.node.name.clone().into()));
            let enter = self.push(enter)?;
            merges.push(self.merge(name("merge", at), dtype, [enter, name("next", at)])?);
        }
        let verdict = self.body(test, &site.name("test/"), &merges, &merges[0])?;
        let inputs = [verdict.results, verdict.effects].concat();
        let holds = self.typed("ToBool", site.name("holds"), tested[0], &inputs)?;
        let goes_on = self.push(Node::new("LoopCond", site.name("goes_on"), &[holds]))?;
        let (mut current, mut results) = (Vec::new(), Vec::new());
        for (at, (merge, &dtype)) in zip(merges, &variables).enumerate() {
            let switch = self.typed(
                "Switch",
                name("switch", at),
                dtype,
                &[merge, goes_on.clone()],
            )?;
            current.push(self.typed(
                "Identity",
                name("current", at),
                dtype,
                &[format!("{switch}:1")],
            )?);
            results.push(self.typed("Exit", name("exit", at), dtype, &[switch])?);
        }
        self.guards += 1;
        let round = self.body(body, &site.name("body/"), &current, &current[0])?;
        self.guards -= 1;
        let done = self.push(Node::new("NoOp", site.name("done"), &round.effects))?;
        for (at, (next, &dtype)) in zip(round.results, &variables).enumerate() {
            self.typed(
                "NextIteration",
                name("next", at),
                dtype,
                &[next, after(&done)],
            )?;
        }
        Ok(Inlined {
            results,
            effects: Vec::new(),
        })
    }
}
