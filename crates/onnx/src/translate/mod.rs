//! Flattens a model into vertices: functions are inlined, and `If` and `Loop` become switches.

mod control;
mod sequences;

use super::call::{Call, Settings};
use super::catalog::{self, Definition, Meaning};
use super::graph::{self, Attribute, Attributes, DEEPEST_NESTING, File, Node, Opsets};
use super::stored::Stored;
use jarosite_base::memory::Reservation;
use jarosite_base::{DType, Error, Result, ensure, invalid};
use jarosite_compiler::actions::{Action, Composed};
use jarosite_compiler::dataflow::{Edge, Kind, Vertex};
use jarosite_compiler::ir;
use jarosite_ops::Tensor;
use jarosite_ops::op::Effect;
use std::collections::{BTreeSet, HashMap};
use std::iter::zip;

/// Functions that call functions can make a small file into any number of nodes.
const MOST_NODES: usize = 1 << 20;
/// About what a vertex takes, with its action.
const VERTEX_BYTES: usize = 512;
const OPSETS: std::ops::RangeInclusive<i64> = 7..=24;

/// All the vertices of a model.
#[derive(Default)]
pub struct Flattened {
    /// It has the inputs, the constants and the labels, and no nodes yet.
    pub graph: ir::Graph,
    pub vertices: Vec<Vertex>,
    /// For each vertex that is work, with the number of its outputs.
    pub actions: Vec<Option<(Action, usize)>>,
    /// The op and the name of each origin.
    pub origins: Vec<[String; 2]>,
    /// What each random op asks for.
    pub seeds: Vec<Option<u64>>,
    room: Reservation,
}

/// The names that the nodes of one graph or function can read.
struct Scope<'a> {
    values: HashMap<&'a str, Edge>,
    outer: Option<&'a Scope<'a>>,
    /// Those of the call, within a function.
    attributes: &'a Attributes,
    opsets: &'a Opsets,
    depth: usize,
}

impl<'a> Scope<'a> {
    fn find(&self, name: &str) -> Result<Edge> {
        match (self.values.get(name), self.outer) {
            (Some(&edge), _) => Ok(edge),
            (None, Some(outer)) => outer.find(name),
            (None, None) => Err(invalid!(
                "wanted values that are made before they are read, got `{name}`"
            )),
        }
    }

    fn inner(&'a self) -> Result<Self> {
        ensure!(
            self.depth < DEEPEST_NESTING,
            "wanted graphs and functions nested at most {DEEPEST_NESTING} deep"
        );
        Ok(Self {
            values: HashMap::new(),
            outer: Some(self),
            depth: self.depth + 1,
            ..*self
        })
    }
}

struct Translator<'a> {
    file: &'a File,
    flat: &'a mut Flattened,
    origin: usize,
    /// The vertex that runs whenever the branch or the round at hand does.
    pivot: Option<usize>,
    lacking: BTreeSet<String>,
}

/// Returns where the outputs of the model are, given its inputs.
pub fn flatten(file: &File, flat: &mut Flattened, inputs: &[(&str, Edge)]) -> Result<Vec<Edge>> {
    let mut translator = Translator {
        file,
        flat,
        origin: 0,
        pivot: None,
        lacking: BTreeSet::new(),
    };
    let scope = Scope {
        values: inputs.iter().copied().collect(),
        outer: None,
        attributes: &Attributes::new(),
        opsets: &file.opsets,
        depth: 0,
    };
    let outputs = translator.graph(&file.graph, scope);
    if translator.lacking.is_empty() {
        return outputs;
    }
    let names = Vec::from_iter(translator.lacking).join(", ");
    Err(Error::Unsupported(format!(
        "the model uses ops that Jarosite lacks: {names}"
    )))
}

impl Translator<'_> {
    fn vertex(
        &mut self,
        kind: Kind,
        inputs: &[Edge],
        action: Option<(Action, usize)>,
    ) -> Result<usize> {
        self.flat.room.grow(VERTEX_BYTES + size_of_val(inputs))?;
        let is_merge = kind == Kind::Merge;
        self.flat.actions.push(action);
        self.flat.vertices.push(Vertex {
            kind,
            inputs: inputs.to_vec(),
            controls: self.pivot.into_iter().filter(|_| !is_merge).collect(),
            origin: self.origin,
        });
        Ok(self.flat.vertices.len() - 1)
    }

    fn steer(&mut self, kind: Kind, inputs: &[Edge]) -> Result<Edge> {
        Ok(Edge::Output(self.vertex(kind, inputs, None)?, 0))
    }

    fn work(&mut self, action: Action, inputs: &[Edge], outputs: usize) -> Result<Vec<Edge>> {
        let vertex = self.vertex(Kind::Work, inputs, Some((action, outputs)))?;
        Ok((0..outputs)
            .map(|output| Edge::Output(vertex, output))
            .collect())
    }

    /// Adds a step of the node at hand that is one tensor's worth of work.
    fn step(
        &mut self,
        name: &'static str,
        inputs: &[Edge],
        body: impl Fn(&[Tensor]) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Edge> {
        let action = Action::from(Composed {
            name,
            identity: self.flat.vertices.len(),
            effect: Effect::Pure,
            body: Box::new(move |inputs| Ok(vec![body(inputs)?])),
        });
        Ok(self.work(action, inputs, 1)?[0])
    }

    fn number(&mut self, dtype: DType, value: i64) -> Result<Edge> {
        self.flat
            .graph
            .literal(&Tensor::scalar(dtype, value)?)
            .map(Edge::Given)
    }

    fn constant(&mut self, stored: &Stored) -> Result<Edge> {
        self.flat.room.grow(VERTEX_BYTES)?;
        match stored.clone() {
            Stored::Numbers(array) => {
                let identity = self.flat.room.bytes();
                self.flat.graph.constant(&array, identity).map(Edge::Given)
            }
            strings => self.step("Constant", &[], move |_| strings.tensor()),
        }
    }

    /// `scope` has the graph's inputs.
    fn graph<'s>(&mut self, graph: &'s graph::Graph, mut scope: Scope<'s>) -> Result<Vec<Edge>> {
        for (name, stored) in &graph.initializers {
            if !scope.values.contains_key(name.as_str()) {
                scope.values.insert(name, self.constant(stored)?);
            }
        }
        self.nodes(&graph.nodes, &mut scope)?;
        graph
            .outputs
            .iter()
            .map(|output| scope.find(&output.name))
            .collect()
    }

    fn nodes<'s>(&mut self, nodes: &'s [Node], scope: &mut Scope<'s>) -> Result<()> {
        for node in nodes {
            let (outer, label) = (self.origin, format!("{} `{}`", node.op, node.name));
            self.origin = self.flat.origins.len();
            ensure!(
                self.origin < MOST_NODES,
                "wanted at most {MOST_NODES} nodes"
            );
            self.flat.room.grow(VERTEX_BYTES + 2 * label.len())?;
            self.flat.origins.push([node.op.clone(), node.name.clone()]);
            self.flat.graph.label(self.origin, label.clone());
            let outputs = self
                .node(node, scope)
                .map_err(|error| error.within(&label))?;
            let named = node.outputs.iter().rposition(|name| !name.is_empty());
            ensure!(
                named.is_none_or(|last| last < outputs.len()),
                "{label}: wanted at most {} outputs, got {}",
                outputs.len(),
                node.outputs.len()
            );
            scope
                .values
                .extend(zip(node.outputs.iter().map(String::as_str), outputs));
            self.origin = outer;
        }
        Ok(())
    }

    fn node(&mut self, node: &Node, scope: &Scope) -> Result<Vec<Edge>> {
        let input = |name: &String| (!name.is_empty()).then(|| scope.find(name)).transpose();
        let mut inputs = node.inputs.iter().map(input).collect::<Result<Vec<_>>>()?;
        // A function's caller may leave an input out.
        for input in &mut inputs {
            input.take_if(|edge| *edge == LEFT_OUT);
        }
        let resolved = |(name, value): (&String, &Attribute)| match value {
            Attribute::Reference(outer) => {
                Some((name.clone(), scope.attributes.get(outer)?.clone()))
            }
            _ => Some((name.clone(), value.clone())),
        };
        let named = node.outputs.iter().rposition(|name| !name.is_empty());
        let settings = Settings {
            attributes: node.attributes.iter().filter_map(resolved).collect(),
            opset: scope.opsets.get(&node.domain).copied().unwrap_or(0),
            outputs: named.map_or(0, |last| last + 1),
        };
        let key = [&node.domain, &node.op, &node.overload].map(String::clone);
        if let Some(function) = self.file.functions.get(&key) {
            return self.inline(function, &inputs, settings.attributes, scope);
        }
        let Some(definition) = catalog::find(&node.domain, &node.op) else {
            self.lacking
                .insert(catalog::full_name(&node.domain, &node.op));
            return Ok(vec![Edge::Given(ir::ALWAYS); settings.outputs]);
        };
        ensure!(
            !node.domain.is_empty() || OPSETS.contains(&settings.opset),
            "wanted an opset from {} to {}, got {}",
            OPSETS.start(),
            OPSETS.end(),
            settings.opset
        );
        definition.check(&inputs, &settings)?;
        match definition.meaning {
            Meaning::Structural => self.structural(definition.name, &inputs, &settings, scope),
            _ => self.on_tensors(definition, &inputs, settings),
        }
    }

    fn on_tensors(
        &mut self,
        definition: &'static Definition,
        inputs: &[Option<Edge>],
        settings: Settings,
    ) -> Result<Vec<Edge>> {
        let (compute, count) = (definition.prepare(&settings)?, settings.outputs);
        let is_random = definition.name.starts_with("Random");
        if is_random {
            self.flat
                .seeds
                .push(settings.maybe_float("seed")?.map(f64::to_bits));
        }
        let is_present: Vec<_> = inputs.iter().map(Option::is_some).collect();
        let body = move |tensors: &[Tensor]| {
            let mut tensors = tensors.iter();
            let inputs = is_present
                .iter()
                .map(|own| own.then(|| tensors.next()).flatten());
            let mut results = compute(&Call {
                inputs: inputs.collect(),
                settings: &settings,
            })?;
            results.truncate(count);
            Ok(results)
        };
        let action = Action::from(Composed {
            name: definition.name,
            identity: self.flat.vertices.len(),
            effect: if is_random {
                Effect::Random
            } else {
                Effect::Pure
            },
            body: Box::new(body),
        });
        self.work(
            action,
            &Vec::from_iter(inputs.iter().flatten().copied()),
            count,
        )
    }

    fn inline(
        &mut self,
        function: &graph::Function,
        inputs: &[Option<Edge>],
        given: Attributes,
        caller: &Scope,
    ) -> Result<Vec<Edge>> {
        let (wanted, count) = (function.inputs.len(), inputs.len());
        ensure!(
            count <= wanted,
            "wanted at most {wanted} inputs, got {count}"
        );
        let mut attributes = function.defaults.clone();
        attributes.extend(given);
        let inputs = inputs.iter().map(|input| input.unwrap_or(LEFT_OUT));
        let names = function.inputs.iter().map(String::as_str);
        let mut scope = Scope {
            values: zip(names, inputs.chain(std::iter::repeat(LEFT_OUT))).collect(),
            outer: None,
            attributes: &attributes,
            opsets: &function.opsets,
            depth: caller.inner()?.depth,
        };
        self.nodes(&function.nodes, &mut scope)?;
        function
            .outputs
            .iter()
            .map(|name| scope.find(name))
            .collect()
    }

    /// The ops that steer, hold constants, or work on sequences.
    fn structural(
        &mut self,
        op: &str,
        inputs: &[Option<Edge>],
        settings: &Settings,
        scope: &Scope,
    ) -> Result<Vec<Edge>> {
        let all = || {
            let all = inputs.iter().copied().collect::<Option<Vec<_>>>();
            all.ok_or_else(|| invalid!("wanted a name for each input"))
        };
        match op {
            "Constant" => {
                let names: Vec<_> = settings.attributes.keys().map(String::as_str).collect();
                let stored = settings.stored(&names)?;
                Ok(vec![self.constant(
                    &stored.ok_or_else(|| invalid!("wanted a value, got none"))?,
                )?])
            }
            "Identity" | "Optional" | "OptionalGetElement" => all(),
            "OptionalHasElement" => {
                let is_there = inputs.iter().any(Option::is_some);
                Ok(vec![self.number(DType::Bool, is_there.into())?])
            }
            "If" => self.branches(all()?[0], settings, scope),
            "Loop" => self.counted_loop(inputs, settings, scope),
            "Scan" => self.scan(&all()?, settings, scope),
            "SequenceMap" => self.sequence_map(&all()?, settings, scope),
            _ => Ok(vec![self.sequence(
                op,
                &Vec::from_iter(inputs.iter().flatten().copied()),
                settings,
            )?]),
        }
    }
}

/// Stands for an input of a function that its caller has left out.
const LEFT_OUT: Edge = Edge::Given(ir::NEVER);
