//! Says the nodes that a request needs in the compiler's terms.

use super::attribute::Type;
use super::catalog::Compute;
use super::flow::Flow;
use super::node::{Graph, Node, Port};
use super::request::Request;
use jarosite_base::{Result, bail, ensure, invalid};
use jarosite_compiler::actions::{Action, CellOp, Composed};
use jarosite_compiler::dataflow::{self, Edge, FrontEnd, Kind, Vertex};
use jarosite_compiler::ir::{self, Guarded, ValueId, Varying};
use jarosite_ops::Tensor;
use jarosite_ops::op::Effect;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::zip;
use std::sync::Arc;

/// Its inputs are the feeds and then the variables. Its outputs are the fetches and then the last
/// values of the variables that it may write.
pub struct Translated {
    pub graph: ir::Graph,
    /// By their keys.
    pub variables: Vec<String>,
    pub written: Vec<String>,
    /// What each random op asks for.
    pub seeds: Vec<[i64; 2]>,
}

struct Translator<'a> {
    graph: &'a Graph,
    request: &'a Request,
    /// The node of each vertex.
    needed: &'a [usize],
    /// For the key of each variable.
    handles: BTreeMap<String, ValueId>,
    all_handles: BTreeSet<ValueId>,
    written: BTreeSet<ValueId>,
}

/// Only the one CPU of this process is here.
fn check_device(node: &Node) -> Result<()> {
    let is_here = |part: &str| {
        let part = part.to_ascii_lowercase();
        let part = part.trim_start_matches("device:");
        let here = [
            "",
            "cpu",
            "cpu:0",
            "cpu:*",
            "job:localhost",
            "replica:0",
            "task:0",
        ];
        here.contains(&part)
    };
    if node.device.split('/').all(is_here) {
        return Ok(());
    }
    Err(node.blame(invalid!(
        "wanted the device /device:CPU:0, the only one there is, got `{}`",
        node.device
    )))
}

fn kind_of(node: &Node) -> Kind {
    match node.flow() {
        Some(Flow::Pass) => Kind::Pass,
        Some(Flow::Switch) => Kind::Switch,
        Some(Flow::Merge) => Kind::Merge,
        Some(Flow::Enter) => Kind::Enter(node.call(&[]).text("frame_name").into_owned()),
        Some(Flow::Exit) => Kind::Exit,
        Some(Flow::NextIteration) => Kind::NextIteration,
        _ => Kind::Work,
    }
}

/// The request's ports must exist.
pub fn translate(graph: &Graph, request: &Request) -> Result<Translated> {
    let (needed, mut translated) = (request.needed(graph), ir::Graph::default());
    let nodes = || needed.iter().map(|&id| &*graph.nodes[id]);
    nodes().try_for_each(check_device)?;

    let feed = |&port: &Port| {
        let declared = graph.nodes[port.node].outputs[port.index].dims.clone();
        let varying = declared.map_or(Varying::AllButLast, Varying::Declared);
        (port, translated.input(varying))
    };
    let fed: HashMap<_, _> = request.feeds.iter().map(feed).collect();
    let variables = nodes().filter(|node| matches!(node.flow(), Some(Flow::Variable)));
    let mut handles = BTreeMap::new();
    for key in variables.map(Node::variable_key).collect::<BTreeSet<_>>() {
        let (handle, stored) = (translated.cell(&key)?, translated.input(Varying::None));
        translated.add(Action::Cell(CellOp::Write), &[handle, stored], 0);
        handles.insert(key, handle);
    }

    let vertex_of = |node: usize| needed.binary_search(&node).ok();
    let edge = |port: &Port| match fed.get(port) {
        Some(&value) => Edge::Given(value),
        None => Edge::Output(vertex_of(port.node).expect("it is needed"), port.index),
    };
    let vertex = |(&id, node): (&usize, &Node)| {
        translated.label(id, node.label());
        Vertex {
            kind: kind_of(node),
            inputs: node.inputs.iter().map(edge).collect(),
            controls: node
                .controls
                .iter()
                .copied()
                .filter_map(vertex_of)
                .collect(),
            origin: id,
        }
    };
    let vertices: Vec<_> = zip(&needed, nodes()).map(vertex).collect();
    let fetches: Vec<_> = request.fetches.iter().map(edge).collect();
    let mut translator = Translator {
        graph,
        request,
        needed: &needed,
        all_handles: handles.values().copied().collect(),
        handles,
        written: BTreeSet::new(),
    };
    let fetched = dataflow::translate(&mut translated, &mut translator, &vertices, &fetches)?;
    let written = translator.add_outputs(&mut translated, fetched);
    let seeds = |node: &Node| ["seed", "seed2"].map(|name| node.call(&[]).int(name));
    Ok(Translated {
        graph: translated,
        variables: translator.handles.into_keys().collect(),
        written,
        seeds: nodes().filter(|node| node.is_random()).map(seeds).collect(),
    })
}

impl Translator<'_> {
    fn is_handle(&self, value: ValueId) -> bool {
        self.all_handles.contains(&value)
    }

    /// The value itself, or that of the variable which it is the handle of.
    fn read(&self, graph: &mut ir::Graph, value: ValueId) -> ValueId {
        match self.is_handle(value) {
            true => graph.add(Action::Cell(CellOp::Read(None)), &[value], 1)[0],
            false => value,
        }
    }

    /// Names a variable itself where its handle came through a loop, so that a write to it leaves
    /// the others unwritten.
    fn with_known_handles(&self, node: &Node, inputs: &[ValueId]) -> Vec<ValueId> {
        let known = |((&port, &wants_variable), &value): ((&Port, &bool), &ValueId)| {
            let key = wants_variable
                .then(|| self.graph.variable_of(port))
                .flatten();
            *key.and_then(|key| self.handles.get(&key)).unwrap_or(&value)
        };
        zip(&node.inputs, &node.wants_variable)
            .zip(inputs)
            .map(known)
            .collect()
    }

    /// Returns the keys of the variables that follow the fetches.
    fn add_outputs(&self, graph: &mut ir::Graph, fetched: Vec<Guarded>) -> Vec<String> {
        for Guarded { guard, value } in fetched {
            graph.place.guard = guard;
            let value = self.read(graph, value);
            graph.outputs.push(Guarded { guard, value });
        }
        let guard = ir::ALWAYS;
        graph.place.guard = guard;
        // A handle that a branch or a loop has chosen may be any variable's.
        let may_write_any = self.written.iter().any(|value| !self.is_handle(*value));
        let mut keys = Vec::new();
        for (key, handle) in &self.handles {
            if may_write_any || self.written.contains(handle) {
                let value = graph.add(Action::Cell(CellOp::Peek), &[*handle], 1)[0];
                graph.outputs.push(Guarded { guard, value });
                keys.push(key.clone());
            }
        }
        keys
    }

    fn write(&mut self, graph: &mut ir::Graph, how: CellOp, handle: ValueId, value: ValueId) {
        graph.add(Action::Cell(how), &[handle, value], 0);
        self.written.insert(handle);
    }

    /// Reads the leading inputs, which are variables, and writes what `update` makes of them.
    fn update(&mut self, graph: &mut ir::Graph, id: usize, inputs: &[ValueId], update: Compute) {
        let node = self.graph.nodes[id].clone();
        let count = node.wants_variable.iter().filter(|wants| **wants).count();
        let read = |&handle: &ValueId| graph.add(Action::Cell(CellOp::Read(None)), &[handle], 1)[0];
        let mut operands: Vec<_> = inputs[..count].iter().map(read).collect();
        operands.extend(&inputs[count..]);
        let action = composed(id, node, move |node, operands| {
            let fitted = |(new, old): (Tensor, &Tensor)| {
                new.expect_dims("an update", old.dims())?;
                new.to(old.dtype())
            };
            zip(update(node.call(operands))?, operands)
                .map(fitted)
                .collect()
        });
        for (&handle, value) in zip(inputs, graph.add(action, &operands, count)) {
            self.write(graph, CellOp::Write, handle, value);
        }
    }
}

fn composed(
    id: usize,
    node: Arc<Node>,
    body: impl Fn(&Node, &[Tensor]) -> Result<Vec<Tensor>> + Send + Sync + 'static,
) -> Action {
    Action::from(Composed {
        name: node.op(),
        identity: id,
        effect: match node.flow() {
            _ if node.is_random() => Effect::Random,
            Some(Flow::Placeholder) => Effect::Checks,
            None if node.outputs.is_empty() => Effect::Checks,
            _ => Effect::Pure,
        },
        body: Box::new(move |inputs| body(&node, inputs)),
    })
}

impl FrontEnd for Translator<'_> {
    const SEES_OUTSIDE: bool = false;

    fn emit(
        &mut self,
        graph: &mut ir::Graph,
        vertex: usize,
        inputs: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        let (id, nodes) = (self.needed[vertex], &self.graph.nodes);
        let (node, count) = (&nodes[id], nodes[id].outputs.len());
        for ((port, &wants_variable), &value) in zip(&node.inputs, &node.wants_variable).zip(inputs)
        {
            let is_resource = nodes[port.node].outputs[port.index].of_type == Type::RESOURCE;
            ensure!(
                !wants_variable || is_resource || self.is_handle(value),
                "wanted a variable, got a value"
            );
        }
        let inputs = &self.with_known_handles(node, inputs)[..];
        let action = match node.flow() {
            None => composed(id, node.clone(), Node::compute),
            Some(Flow::Placeholder) => composed(id, node.clone(), |_, _| {
                bail!("it needs a value to be fed, and got none")
            }),
            Some(Flow::Variable) => return Ok(vec![self.handles[&node.variable_key()]]),
            Some(Flow::IsInitialized) => Action::Cell(CellOp::IsSet),
            Some(Flow::Read) => Action::Cell(CellOp::Read(Some(node.outputs[0].of_type.dtype()?))),
            Some(Flow::Assign) => {
                let how = match Flow::validates_shape(node) {
                    true => {
                        CellOp::WriteAlike(node.outputs.first().and_then(|own| own.dims.clone()))
                    }
                    false => CellOp::Write,
                };
                self.write(graph, how, inputs[0], inputs[1]);
                return Ok(inputs[..count].to_vec());
            }
            Some(Flow::Update(update)) => {
                self.update(graph, id, inputs, update);
                return Ok(inputs[..count].to_vec());
            }
            Some(Flow::Inspect(inspect)) => {
                let value = graph.add(Action::Cell(CellOp::Read(None)), &inputs[..1], 1);
                let action = composed(id, node.clone(), move |node, operands| {
                    let results = inspect(node.call(operands))?;
                    for (result, declared) in zip(&results, &node.outputs) {
                        let wanted = declared.of_type.dtype()?;
                        ensure!(result.dtype() == wanted, "wanted {wanted}, got {result:?}");
                    }
                    Ok(results)
                });
                return Ok(graph.add(action, &[&value, &inputs[1..]].concat(), count));
            }
            Some(Flow::Fill(fill)) => {
                let action = composed(id, node.clone(), move |node, given| fill(node.call(given)));
                let value = graph.add(action, &inputs[1..], 1)[0];
                self.write(graph, CellOp::Write, inputs[0], value);
                return Ok(Vec::new());
            }
            Some(Flow::Array(op)) => return op.emit(self.graph, node, graph, inputs),
            Some(Flow::List(op)) => Action::List(op(node.call(&[]))?),
            Some(_) => unreachable!("{} only steers", node.op()),
        };
        Ok(graph.add(action, inputs, count))
    }

    fn operand(
        &mut self,
        graph: &mut ir::Graph,
        vertex: usize,
        input: usize,
        value: ValueId,
    ) -> ValueId {
        match self.graph.nodes[self.needed[vertex]].wants_variable[input] {
            true => value,
            false => self.read(graph, value),
        }
    }

    fn fetch_name(&self, position: usize) -> String {
        self.graph.port_name(self.request.fetches[position])
    }
}
