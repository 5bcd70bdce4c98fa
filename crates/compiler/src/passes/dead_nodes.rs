//! Drops the nodes that no output depends on, unless they have an effect or check a guess.

use super::Context;
use crate::actions::{Action, CellOp};
use crate::ir::{Graph, Node};
use jarosite_base::Result;
use jarosite_ops::op::Effect;
use std::collections::HashSet;

pub fn apply(graph: &mut Graph, _: &Context) -> Result<()> {
    let mut nodes = std::mem::take(&mut graph.nodes);
    let is_plain_write = |node: &&Node| matches!(node.action, Action::Cell(CellOp::Write));
    let on_cells = nodes
        .iter()
        .filter(|node| matches!(node.action, Action::Cell(_)));
    // `None` stands for any cell.
    let looked_at: HashSet<_> = on_cells
        .filter(|node| !is_plain_write(node))
        .map(|node| graph.cell_of(node.inputs[0]))
        .collect();
    let has_effect = |node: &Node| match is_plain_write(&node) {
        true => graph
            .cell_of(node.inputs[0])
            .is_none_or(|cell| looked_at.contains(&Some(cell)) || looked_at.contains(&None)),
        false => node.action.effect() != Effect::Pure,
    };
    let mut is_needed: Vec<_> = graph.values.iter().map(|value| value.is_guess).collect();
    for output in &graph.outputs {
        (is_needed[output.guard], is_needed[output.value]) = (true, true);
    }
    nodes.reverse();
    nodes.retain(|node| {
        let is_kept = has_effect(node) || node.outputs.iter().any(|&output| is_needed[output]);
        if is_kept {
            for &read in node.inputs.iter().chain([&node.place.guard]) {
                is_needed[read] = true;
            }
        }
        is_kept
    });
    nodes.reverse();
    graph.nodes = nodes;
    Ok(())
}
