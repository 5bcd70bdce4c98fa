//! Recognises attention: a product, perhaps scaled and masked, its softmax, and a product with that.

use super::Context;
use super::editor::Editor;
use crate::actions::Call;
use crate::ir::{Graph, Node, ValueId};
use jarosite_base::Result;
use jarosite_ops::catalog::nn::fused_attention::attention;

struct Attention {
    /// The two operands of the scores, the values, and perhaps a mask.
    inputs: Vec<ValueId>,
    scale: f64,
    /// An einsum may give the scores as the transposed product of the keys and the queries.
    has_keys_first: bool,
    /// ND4J keeps features before steps, so it has the values and the result transposed.
    is_transposed: bool,
}

pub fn apply(graph: &mut Graph, _: &Context) -> Result<()> {
    Editor::rewrite(graph, |editor, node| {
        let Some(found) = recognised(editor, node) else {
            return Ok(None);
        };
        editor.replace(node, &found.inputs, |x| {
            let (queries, keys) = match found.has_keys_first {
                true => (x[1].t()?, x[0].t()?),
                false => (x[0].clone(), x[1].clone()),
            };
            let attend = |values| attention(&queries, &keys, values, x.get(3), found.scale);
            match found.is_transposed {
                true => attend(&x[2].t()?)?.t(),
                false => attend(&x[2]),
            }
        })
    })
}

/// The factor of a product that adds to nothing.
fn factor(product: &Call) -> Option<f64> {
    match product.args.floats[..] {
        [alpha, 0.0] => Some(alpha),
        _ => None,
    }
}

fn recognised(editor: &Editor, node: &Node) -> Option<Attention> {
    let [left, right] = node.calling("product")?;
    factor(node.action.call()?).filter(|factor| *factor == 1.0)?;
    let scores_of = |weights| editor.inputs_of(editor.if_private(weights)?, "softmax_of_lanes");
    let ([scores], values, is_transposed) = match scores_of(left) {
        Some(scores) => (scores, right, false),
        None => (scores_of(untransposed(editor, right)?)?, left, true),
    };
    let masked = |[scores, mask]: [ValueId; 2]| Some((scaled_product(editor, scores)?, Some(mask)));
    let mut sums = editor.either_way(editor.if_private(scores)?, "add");
    let (([queries, keys], scale, has_keys_first), mask) = sums
        .find_map(masked)
        .or_else(|| Some((scaled_product(editor, scores)?, None)))?;
    let inputs: Vec<_> = [queries, keys, values].into_iter().chain(mask).collect();
    let dtype = editor.float_type(queries)?;
    let is_uniform = inputs.iter().all(|&x| editor.float_type(x) == Some(dtype));
    is_uniform.then_some(Attention {
        inputs,
        scale,
        has_keys_first,
        is_transposed,
    })
}

/// What the value is, with its last two axes swapped.
fn untransposed(editor: &Editor, value: ValueId) -> Option<ValueId> {
    let (call, [x]) = editor.made_by(editor.if_private(value)?, "permuted")?;
    let mut axes = call.args.ints.clone();
    let last = axes.len() - 1;
    axes.swap(last - 1, last);
    axes.is_sorted().then_some(x)
}

/// The operands, the factor, and whether the product is transposed.
fn scaled_product(editor: &Editor, mut value: ValueId) -> Option<([ValueId; 2], f64, bool)> {
    let mut scale = 1.0;
    while let Some((x, factor)) = editor.scaled(editor.if_private(value)?) {
        (value, scale) = (x, scale * factor);
    }
    let turned = untransposed(editor, value);
    let (product, operands) =
        editor.made_by(editor.if_private(turned.unwrap_or(value))?, "product")?;
    let operands = operands.map(|operand| {
        let scaled = editor
            .if_private(operand)
            .and_then(|own| editor.scaled(own));
        scale *= scaled.map_or(1.0, |(_, factor)| factor);
        scaled.map_or(operand, |(x, _)| x)
    });
    Some((operands, scale * factor(product)?, turned.is_some()))
}
