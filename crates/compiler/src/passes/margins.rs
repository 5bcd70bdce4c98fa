//! Lets a convolution pad its images itself, where they were joined with margins of zeros.

use super::Context;
use super::editor::{Editor, Rewritten};
use crate::ir::{Graph, Node, ValueId};
use jarosite_base::{Dim, Result};
use jarosite_ops::catalog::window::convolve::convolve_last;
use jarosite_ops::catalog::window::{Padding, Window};

pub fn apply(graph: &mut Graph, _: &Context) -> Result<()> {
    Editor::rewrite(graph, without_margins)
}

fn without_margins(editor: &mut Editor, node: &Node) -> Rewritten {
    let Some(call) = node.action.call().filter(|call| call.is("convolve_last")) else {
        return Ok(None);
    };
    let reader = &mut call.reader();
    let (window, groups) = (
        reader.required::<Window>("window")?,
        reader.required("groups")?,
    );
    let (mut images, mut extents) = (node.inputs[0], window.extents().to_vec());
    while let Some((inner, axis, before)) = margin(editor, images)
        && let Some(extent) = extents.get_mut(axis.wrapping_sub(1))
    {
        (images, extent.padding) = (inner, extent.padding + before);
    }
    if images == node.inputs[0] || window.padding != Padding::Given {
        return Ok(None);
    }
    let facts = [images, node.outputs[0]].map(|value| editor.graph.fact(value));
    let [Some(bare), Some(wanted)] = facts else {
        return Ok(None);
    };
    // The margin behind follows from the size of the result, so that size must be known to stay.
    let gives_it = |window: &Window| {
        let dims = window.output_dims(
            &[&[Dim::ONE; 2], &bare.dims()[1..=extents.len()]].concat(),
            Dim::ONE,
        );
        dims.is_ok_and(|dims| Dim::all_same(&dims[2..], &wanted.dims()[1..=extents.len()]))
    };
    let forms = [Padding::Given, Padding::SameSize].map(|form| Window::new(&extents, form));
    let Some(window) = forms.into_iter().flatten().find(gives_it) else {
        return Ok(None);
    };
    let inputs = [&[images], &node.inputs[1..]].concat();
    editor.replace(node, &inputs, |x| {
        convolve_last(&x[0], &x[1], x.get(2), window, groups)
    })
}

/// What lies between the zeros of a join, its axis, and the number of zeros before it.
fn margin(editor: &Editor, value: ValueId) -> Option<(ValueId, usize, usize)> {
    let (call, [before, inner, after]) = editor.made_by(value, "joined")?;
    let axis = editor.graph.fact(inner)?.axis(call.args.ints[0]).ok()?;
    let size = |part| editor.graph.fact(part)?.dims()[axis].known();
    let is_padded = is_zero(editor, before) && is_zero(editor, after) && size(inner)? > 0;
    is_padded.then_some((inner, axis, size(before)?))
}

fn is_zero(editor: &Editor, value: ValueId) -> bool {
    if let Some(constant) = editor.graph.constant_of(value) {
        return constant
            .values::<f64>()
            .is_ok_and(|all| all.iter().all(|x| *x == 0.0));
    }
    let mut views = ["broadcast", "permuted"].into_iter();
    let viewed = views.find_map(|name| editor.inputs_of(value, name));
    viewed.is_some_and(|[source]| is_zero(editor, source))
}
