//! Recognises softmax: `exp(x - max(x)) / sum(exp(x - max(x)))` along one axis.
//!
//! Without the `max` it overflows where softmax does not, so that form is left as it is.

use super::Context;
use super::editor::Editor;
use crate::ir::{Graph, Node, ValueId};
use jarosite_base::Result;

pub fn apply(graph: &mut Graph, _: &Context) -> Result<()> {
    Editor::rewrite(graph, |editor, node| match scores(editor, node) {
        Some((x, axis)) => editor.replace(node, &[x], |x| x[0].softmax(axis as i64)),
        None => Ok(None),
    })
}

fn scores(editor: &Editor, node: &Node) -> Option<(ValueId, usize)> {
    let mut products = node.either_way("multiply");
    let by_reciprocal = products.find_map(|[x, y]| Some([x, editor.base_of(y, -1.0)?]));
    let [powers, total] = node.calling("divide").or(by_reciprocal)?;
    let (summed, axis) = editor.reduction(total, "reduce_sum")?;
    let [shifted] = editor.inputs_of(powers, "exp")?;
    let [x, largest] = editor.inputs_of(shifted, "subtract")?;
    editor.float_type(x)?;
    let is_largest = |name| editor.reduction(largest, name) == Some((x, axis));
    let is_softmax = summed == powers
        && editor.reads(powers) == 2
        && (is_largest("reduce_max") || is_largest("max_or_nan"));
    is_softmax.then_some((x, axis))
}
