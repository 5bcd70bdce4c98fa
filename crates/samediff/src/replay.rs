//! Says a recording in the compiler's IR.

use jarosite_base::{Dim, Result};
use jarosite_compiler::actions::Action;
use jarosite_compiler::ir::{ALWAYS, Graph, Guarded, ValueId, Varying};
use jarosite_ops::Tensor;
use jarosite_ops::op::{self, Node, OwnedArgs, Recording};
use std::collections::{HashMap, HashSet};
use std::iter::zip;

/// The graph has an input for each of the recording's, but does not read those that had values.
///
/// A result for which `by_columns` holds is made in f order if it is a product, which costs no
/// more than the other order.
pub fn graph_of(recording: &Recording, by_columns: impl Fn(usize) -> bool) -> Result<Graph> {
    let mut replay = Replay::default();
    for input in recording.inputs() {
        let value = replay.graph.input(Varying::None);
        if input.constant().is_none() {
            replay.values.insert(input.id(), value);
        }
    }
    let results = recording.outputs().iter().enumerate();
    let results = results.filter(|(position, _)| by_columns(*position));
    let turned = sources(recording, results.map(|(_, result)| result.id()).collect());
    for node in recording.nodes() {
        let inputs = replay.values_of(&node.args.inputs)?;
        let is_turned = node.op.name == "product"
            && node.outputs[0].rank() == 2
            && turned.contains(&node.outputs[0].id());
        let outputs = if is_turned {
            let swapped = [replay.transposed(inputs[1]), replay.transposed(inputs[0])];
            let product = replay.add(node, &swapped)[0];
            vec![replay.transposed(product)]
        } else {
            replay.add(node, &inputs)
        };
        let ids = node.outputs.iter().map(Tensor::id);
        replay.values.extend(zip(ids, outputs));
    }
    let results = replay.values_of(recording.outputs())?;
    let guard = ALWAYS;
    let results = results.into_iter().map(|value| Guarded { guard, value });
    replay.graph.outputs = results.collect();
    Ok(replay.graph)
}

/// These tensors, and those that they are under another name.
fn sources(recording: &Recording, mut ids: HashSet<u64>) -> HashSet<u64> {
    for node in recording.nodes().iter().rev() {
        if let ("to" | "reshaped" | "identity", [x], [y]) =
            (node.op.name, &node.args.inputs[..], &node.outputs[..])
            && ids.contains(&y.id())
            && x.dtype() == y.dtype()
            && Dim::all_same(x.dims(), y.dims())
        {
            ids.insert(x.id());
        }
    }
    ids
}

#[derive(Default)]
struct Replay {
    graph: Graph,
    values: HashMap<u64, ValueId>,
}

impl Replay {
    fn values_of(&mut self, tensors: &[Tensor]) -> Result<Vec<ValueId>> {
        let value = |x: &Tensor| match self.values.get(&x.id()) {
            Some(&value) => Ok(value),
            None => self.graph.literal(x),
        };
        tensors.iter().map(value).collect()
    }

    fn add(&mut self, node: &Node, inputs: &[ValueId]) -> Vec<ValueId> {
        let action = Action::op(node.op, node.args.clone());
        self.graph.add(action, inputs, node.outputs.len())
    }

    fn transposed(&mut self, matrix: ValueId) -> ValueId {
        let args = OwnedArgs {
            ints: vec![1, 0],
            ..OwnedArgs::default()
        };
        let permuted = op::find("permuted").expect("it is in the table");
        self.graph.add(Action::op(permuted, args), &[matrix], 1)[0]
    }
}
