//! Keeps the channels of images last, from one convolution to the next.
//!
//! Only in that layout are weights packed and epilogues fused. A transpose is a view, and two in a
//! row are one. So this pass wraps each op in a pair of them, and the inner ones cancel out.

use super::Context;
use super::editor::{Editor, Rewritten};
use crate::actions::Call;
use crate::ir::{Graph, Node, ValueId};
use jarosite_base::{Dim, Dims, Result};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::joined;
use jarosite_ops::catalog::window::Window;
use jarosite_ops::catalog::window::convolve::convolve_last;
use jarosite_ops::catalog::window::pooling::pool_last;
use std::collections::HashSet;

pub fn apply(graph: &mut Graph, _: &Context) -> Result<()> {
    // The results that are views of images with their channels last.
    let mut turned = HashSet::new();
    Editor::rewrite(graph, |editor, node| {
        let is_proved = |&output: &ValueId| !editor.graph.values[output].is_guess;
        let Some(call) = node
            .action
            .call()
            .filter(|_| node.outputs.iter().all(is_proved))
        else {
            return Ok(None);
        };
        let rewritten = match call.op.name {
            "permuted" => {
                if puts_channels_first(call) && call.args.ints.len() > 3 {
                    turned.insert(node.outputs[0]);
                }
                None
            }
            "convolve" => convolution(editor, node, call)?,
            "max_pool" | "sum_pool" => pooling(editor, node, call)?,
            _ if call.op.is_row() || call.is("joined") => {
                let rank = |value| editor.graph.fact(value).map(Tensor::rank);
                let is_turned =
                    |x: &ValueId| turned.contains(x) && rank(*x) == rank(node.outputs[0]);
                match node.inputs.iter().any(is_turned) {
                    true => sunk(editor, node, call)?,
                    false => None,
                }
            }
            _ => None,
        };
        turned.extend(rewritten.iter().flatten());
        Ok(rewritten)
    })
}

fn puts_channels_first(permuted: &Call) -> bool {
    let rank = permuted.args.ints.len() as i64;
    let wanted = [0, rank - 1].into_iter().chain(1..rank - 1);
    permuted.args.ints.iter().copied().eq(wanted)
}

fn convolution(editor: &mut Editor, node: &Node, call: &Call) -> Rewritten {
    let reader = &mut call.reader();
    let (window, groups) = (
        reader.required::<Window>("window")?,
        reader.required("groups")?,
    );
    let Some(weights) = editor.graph.constant_of(node.inputs[1]) else {
        return Ok(None);
    };
    if editor.float_type(node.inputs[0]) != Some(weights.dtype()) {
        return Ok(None);
    }
    editor.replace(node, &node.inputs, |x| {
        convolve_last(&x[0].moved(1, -1)?, &x[1], x.get(2), window, groups)?.moved(-1, 1)
    })
}

fn pooling(editor: &mut Editor, node: &Node, call: &Call) -> Rewritten {
    let made = editor.made_by::<1>(node.inputs[0], "permuted");
    let lies_last = made.is_some_and(|(permuted, _)| puts_channels_first(permuted));
    if !lies_last || editor.float_type(node.inputs[0]).is_none() {
        return Ok(None);
    }
    let window = call.reader().required("window")?;
    editor.replace(node, &node.inputs, |x| {
        pool_last(&x[0].moved(1, -1)?, window, call.is("max_pool"))?.moved(-1, 1)
    })
}

/// Does an elementwise op or a join with the channels last.
fn sunk(editor: &mut Editor, node: &Node, call: &Call) -> Rewritten {
    let Some(rank) = editor.graph.fact(node.outputs[0]).map(Tensor::rank) else {
        return Ok(None);
    };
    let with_channels_last = |x: &Tensor| {
        let mut dims = Dims::from_elem(Dim::ONE, rank - x.rank());
        dims.extend_from_slice(x.dims());
        match x.rank() {
            0 => Ok(x.clone()),
            _ => x.reshaped(&dims)?.moved(1, -1),
        }
    };
    editor.replace(node, &node.inputs, |inputs| {
        let turned = inputs
            .iter()
            .map(with_channels_last)
            .collect::<Result<Vec<_>>>()?;
        let result = match call.is("joined") {
            true => match inputs[0].axis(call.args.ints[0])? as i64 {
                0 => joined(&turned, 0)?,
                1 => joined(&turned, -1)?,
                axis => joined(&turned, axis - 1)?,
            },
            false => call.run(&turned)?.swap_remove(0),
        };
        result.moved(-1, 1)
    })
}
