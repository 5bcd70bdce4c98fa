//! Graphs, their nodes, and what is known of each output before any run.

use super::attribute::{Attributes, Type};
use super::call::Call;
use super::catalog::{Definition, Meaning};
use super::draft::Draft;
use super::flow::Flow;
use jarosite_base::memory::Reservation;
use jarosite_base::{DType, Dims, Error, Result, invalid};
use jarosite_compiler::Store;
use jarosite_ops::op::{self, Inferred, Known};
use jarosite_ops::{Spec, Tensor};
use std::collections::HashMap;
use std::sync::Arc;

/// With more inputs of unknown rank, trying their ranks costs more than it is likely to tell.
const MOST_UNRANKED: usize = 2;

/// One output of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    pub node: usize,
    pub index: usize,
}

/// What is known of an output before any run.
#[derive(Clone)]
pub struct Forecast {
    pub of_type: Type,
    /// For the handle of a variable, the variable's. `None` if the rank is unknown.
    pub dims: Option<Dims>,
    pub(super) values: Option<Tensor>,
}

impl Forecast {
    pub(super) fn new(of_type: Type, dims: Option<Dims>) -> Self {
        Self {
            of_type,
            dims,
            values: None,
        }
    }

    pub(super) fn known(&self) -> Result<Known> {
        let dtype = self.of_type.dtype()?;
        Ok(match (&self.values, &self.dims) {
            (Some(values), _) => Known::Tensor(values.clone()),
            (None, Some(dims)) => Known::Tensor(Spec::new(dtype, dims).into()),
            (None, None) => Known::Type(dtype),
        })
    }
}

#[derive(Clone)]
pub struct Node {
    pub name: String,
    pub(super) definition: &'static Definition,
    pub(super) inputs: Vec<Port>,
    /// For each input, whether the op wants a variable itself and not its value.
    pub(super) wants_variable: Vec<bool>,
    pub(super) controls: Vec<usize>,
    pub(super) device: String,
    pub(super) attributes: Attributes,
    pub outputs: Vec<Forecast>,
}

impl Node {
    pub fn op(&self) -> &'static str {
        self.definition.name
    }

    pub(super) fn flow(&self) -> Option<Flow> {
        if let Meaning::Flow(flow) = self.definition.meaning {
            Some(flow)
        } else {
            None
        }
    }

    pub(super) fn call<'a>(&'a self, inputs: &'a [Tensor]) -> Call<'a> {
        Call {
            inputs,
            attributes: &self.attributes,
        }
    }

    pub(super) fn label(&self) -> String {
        format!("{} `{}`", self.op(), self.name)
    }

    pub(super) fn blame(&self, error: Error) -> Error {
        error.within(self.label())
    }

    /// About what the node takes on the heap, without the values of its attributes.
    fn bytes(&self) -> usize {
        size_of::<Self>()
            + 2 * self.name.len()
            + size_of_val(&*self.inputs)
            + size_of_val(&*self.outputs)
    }

    /// How many tensors an argument of the op stands for.
    pub fn list_length(&self, argument: &str, is_input: bool) -> Result<usize> {
        let signature = &self.definition.signature;
        let arguments = if is_input {
            &signature.inputs
        } else {
            &signature.outputs
        };
        let found = arguments.iter().find(|own| own.name == argument);
        let found = found.ok_or_else(|| self.blame(invalid!("it has no argument `{argument}`")))?;
        Ok(found.types(&self.attributes)?.len())
    }

    /// Runs an op that works on tensors alone, and gives the results their declared types.
    pub(super) fn compute(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        self.definition.compute(
            self.call(inputs),
            self.outputs.iter().map(|output| output.of_type),
        )
    }

    /// Fills in what is known of the outputs.
    pub(super) fn forecast(&mut self, inputs: &[&Forecast]) -> Result<()> {
        if let Some(flow) = self.flow() {
            return flow.forecast(self, inputs);
        }
        if inputs.iter().filter(|input| input.dims.is_none()).count() > MOST_UNRANKED {
            return Ok(());
        }
        let known = inputs
            .iter()
            .map(|input| input.known())
            .collect::<Result<Vec<_>>>()?;
        let inferred = match op::infer(&known, |inputs| self.compute(inputs)) {
            Err(Error::Unknown) => return Ok(()),
            inferred => inferred?,
        };
        for (
            output,
            Inferred {
                dtype,
                dims,
                values,
            },
        ) in self.outputs.iter_mut().zip(inferred)
        {
            output.dims = dims;
            output.values = values.filter(|_| dtype != DType::Utf8);
        }
        Ok(())
    }
}

/// Nodes come after their inputs, but for the edges that close a loop.
#[derive(Default)]
pub struct Graph {
    pub(super) nodes: Vec<Arc<Node>>,
    names: HashMap<String, usize>,
    /// For the nodes. A few bytes of a GraphDef can ask for a million outputs.
    room: Reservation,
    /// The packed forms of its constants, for all its sessions.
    pub(super) store: Arc<Store>,
}

impl Graph {
    pub fn nodes(&self) -> &[Arc<Node>] {
        &self.nodes
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.get(name).copied()
    }

    pub fn node(&self, node: usize) -> Result<&Arc<Node>> {
        self.nodes
            .get(node)
            .ok_or_else(|| invalid!("wanted a node of this graph, got number {node}"))
    }

    pub(super) fn output(&self, Port { node, index }: Port) -> Result<&Forecast> {
        let node = self.node(node)?;
        let count = node.outputs.len();
        node.outputs.get(index).ok_or_else(|| {
            Error::Range(format!(
                "wanted one of the {count} outputs of `{}`, got number {index}",
                node.name
            ))
        })
    }

    pub(super) fn port_name(&self, port: Port) -> String {
        format!("{}:{}", self.nodes[port.node].name, port.index)
    }

    /// Checks and adds a node. After an error the graph is unchanged.
    pub fn add(&mut self, draft: Draft) -> Result<usize> {
        let place = format!("{} `{}`", draft.op, draft.name);
        let node = self.check(draft).map_err(|error| match error {
            Error::Range(text) => Error::Invalid(text).within(place),
            other => other.within(place),
        })?;
        self.room.grow(node.bytes())?;
        self.names.insert(node.name.clone(), self.nodes.len());
        self.nodes.push(Arc::new(node));
        Ok(self.nodes.len() - 1)
    }

    /// Makes several changes, or after an error none. They may only add nodes and change those.
    pub(super) fn atomically<R>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        let (before, reserved) = (self.nodes.len(), self.room.bytes());
        change(self).inspect_err(|_| {
            for node in self.nodes.drain(before..) {
                self.names.remove(&node.name);
            }
            self.room.shrink_to(reserved);
        })
    }

    /// Points an input of a `Merge` at the `NextIteration` that closes its loop.
    pub(super) fn close_loop(&mut self, merge: usize, input: usize, next: Port) -> Result<()> {
        let given = self
            .output(next)
            .map_err(|error| invalid!("{error}"))?
            .of_type;
        let node = Arc::make_mut(&mut self.nodes[merge]);
        let wanted = node.outputs[0].of_type;
        if wanted != given {
            return Err(node.blame(invalid!(
                "wanted {wanted:?} from the next iteration, got {given:?}"
            )));
        }
        node.inputs[input] = next;
        Ok(())
    }

    /// Adds a `Merge` whose inputs still lack the one that closes a loop. A loop may change shapes.
    pub(super) fn add_open_merge(&mut self, draft: Draft) -> Result<usize> {
        let merge = self.add(draft)?;
        Arc::make_mut(&mut self.nodes[merge]).outputs[0].dims = None;
        Ok(merge)
    }

    /// `base`, or else `base_1` and so on: the first that is no node's name or folder.
    pub(super) fn free_prefix(&self, base: &str) -> String {
        let mut candidates =
            std::iter::once(base.to_owned()).chain((1..).map(|nth| format!("{base}_{nth}")));
        candidates
            .find(|prefix| !self.uses_prefix(prefix))
            .expect("names are finite")
    }

    pub(super) fn uses_prefix(&self, prefix: &str) -> bool {
        self.names.keys().any(|name| {
            name.strip_prefix(prefix)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    }
}
