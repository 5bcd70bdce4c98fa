//! The ops that are no function of tensors: those that steer, that keep state, or that pass lists.

use super::call::Call;
use super::catalog::Compute;
use super::node::{Forecast, Graph, Node, Port};
use super::tensor_array::ArrayOp;
use jarosite_base::{Dims, Result};
use jarosite_compiler::actions::{ListOp, check_fit};
use std::collections::HashSet;

#[derive(Clone, Copy)]
pub enum Flow {
    Placeholder,
    /// Gives its inputs, whatever they are.
    Pass,
    Switch,
    Merge,
    Enter,
    Exit,
    NextIteration,
    Variable,
    IsInitialized,
    Read,
    Assign,
    /// The leading inputs are variables, and the function gives their new values.
    Update(Compute),
    /// The first input is a variable, and the function sees its value there.
    Inspect(Compute),
    /// The first input is a variable, and the function gives its new value from the others.
    Fill(Compute),
    List(fn(Call) -> Result<ListOp>),
    Array(ArrayOp),
}

impl Node {
    /// Nodes with one `shared_name` are one variable.
    pub(super) fn variable_key(&self) -> String {
        let shared = self.call(&[]).text("shared_name");
        if shared.is_empty() {
            self.name.clone()
        } else {
            shared.into_owned()
        }
    }
}

/// A handle that has come further is left for the run to follow.
const LONGEST_TRAIL: usize = 4096;

impl Graph {
    /// The node that made a handle, if it is the same one whichever way a run goes.
    pub(super) fn maker_of(&self, handle: Port) -> Option<&Node> {
        let (mut waiting, mut seen, mut maker) = (vec![handle], HashSet::new(), None);
        while let Some(port) = waiting.pop() {
            if !seen.insert(port) {
                continue;
            }
            let node = &self.nodes[port.node];
            match node.flow() {
                _ if seen.len() > LONGEST_TRAIL => return None,
                Some(Flow::Pass) => waiting.push(node.inputs[port.index]),
                Some(Flow::Merge) => waiting.extend(&node.inputs),
                Some(Flow::Switch | Flow::Enter | Flow::Exit | Flow::NextIteration) => {
                    waiting.push(node.inputs[0])
                }
                _ if maker.replace(&**node).is_some() => return None,
                _ => {}
            }
        }
        maker
    }

    /// The key of the variable that a handle is certain to name.
    pub(super) fn variable_of(&self, handle: Port) -> Option<String> {
        let is_variable = |node: &&Node| matches!(node.flow(), Some(Flow::Variable));
        self.maker_of(handle)
            .filter(is_variable)
            .map(Node::variable_key)
    }
}

impl Flow {
    pub(super) fn validates_shape(node: &Node) -> bool {
        node.attributes.contains_key("validate_shape") && node.call(&[]).flag("validate_shape")
    }

    /// Fills in what is known of the node's outputs.
    pub(super) fn forecast(self, node: &mut Node, inputs: &[&Forecast]) -> Result<()> {
        let first = || inputs.first().and_then(|input| input.dims.clone());
        let scalar = || Some(Dims::new());
        let shapes = match self {
            Self::Pass if !node.attributes.contains_key("shape") => {
                node.outputs = inputs.iter().map(|&input| input.clone()).collect();
                return Ok(());
            }
            Self::Variable if !node.attributes.contains_key("shape") => Vec::new(),
            Self::Placeholder | Self::Variable | Self::Pass => vec![node.call(&[]).shape("shape")],
            Self::Switch => {
                inputs[1]
                    .dims
                    .as_ref()
                    .map_or(Ok(()), |dims| check_fit(dims, Some(&[])))?;
                vec![first(), first()]
            }
            Self::Merge => vec![
                first().filter(|dims| inputs.iter().all(|input| input.dims.as_ref() == Some(dims))),
                scalar(),
            ],
            Self::Assign if !Self::validates_shape(node) => vec![inputs[1].dims.clone()],
            Self::Assign => {
                inputs[1]
                    .dims
                    .as_ref()
                    .map_or(Ok(()), |dims| check_fit(dims, first().as_deref()))?;
                vec![first().or(inputs[1].dims.clone())]
            }
            Self::Enter | Self::Exit | Self::NextIteration | Self::Read | Self::Update(_) => {
                vec![first()]
            }
            Self::IsInitialized => vec![scalar()],
            Self::List(op) if matches!(op(node.call(&[])), Ok(ListOp::Length)) => vec![scalar()],
            Self::Array(op) => op.shapes(),
            Self::List(_) | Self::Inspect(_) | Self::Fill(_) => Vec::new(),
        };
        node.outputs
            .iter_mut()
            .zip(shapes)
            .for_each(|(output, dims)| output.dims = dims);
        Ok(())
    }
}
