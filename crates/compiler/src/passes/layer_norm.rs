//! Recognises layer norm over the last axis, as people, Keras and ND4J spell it, and takes in the
//! gain and the offset that follow it.

use super::Context;
use super::editor::Editor;
use crate::ir::{Graph, Node, ValueId};
use jarosite_base::Result;
use jarosite_ops::Tensor;
use jarosite_ops::catalog::nn::fused_norm::normalized_lanes;

#[derive(Clone, Copy)]
struct Norm {
    x: ValueId,
    gain: Option<ValueId>,
    offset: Option<ValueId>,
    epsilon: f64,
    is_guarded: bool,
}

pub fn apply(graph: &mut Graph, _: &Context) -> Result<()> {
    Editor::rewrite(graph, |editor, node| {
        let forms = [divided, multiplied, standardized, distributed, continued];
        let norm = forms.iter().find_map(|form| form(editor, node));
        let Some(norm) = norm.filter(|norm| norm.fits_kernel(editor)) else {
            return Ok(None);
        };
        let dtype = editor.float_type(norm.x).expect("the kernel takes it");
        let mut or_number = |given: Option<ValueId>, number: f64| match given {
            Some(given) => Ok(given),
            None => editor.graph.literal(&Tensor::scalar(dtype, number)?),
        };
        let inputs = [
            norm.x,
            or_number(norm.gain, 1.0)?,
            or_number(norm.offset, 0.0)?,
        ];
        editor.replace(node, &inputs, |x| {
            normalized_lanes(&x[0], &x[1], &x[2], norm.epsilon, norm.is_guarded)
        })
    })
}

impl Norm {
    fn new(x: ValueId, epsilon: f64) -> Self {
        Self {
            x,
            gain: None,
            offset: None,
            epsilon,
            is_guarded: false,
        }
    }

    fn fits_kernel(&self, editor: &Editor) -> bool {
        let Some(x) = editor.float_type(self.x).and(editor.graph.fact(self.x)) else {
            return false;
        };
        let is_along_lane = |values: &Tensor| {
            let mut sizes = values.dims().iter().rev();
            let is_lane = |size: &_| x.dims().last().is_some_and(|lane| lane.is(*size));
            values.dtype() == x.dtype()
                && sizes.next().is_none_or(|size| size.is(1) || is_lane(size))
                && sizes.all(|size| size.is(1))
        };
        let mut given = [self.gain, self.offset].into_iter().flatten();
        given.all(|value| editor.graph.fact(value).is_some_and(is_along_lane))
    }
}

/// What the value is a reduction of, over the last axis.
fn over_lanes(editor: &Editor, value: ValueId, name: &str) -> Option<ValueId> {
    let (x, axis) = editor.reduction(value, name)?;
    (axis + 1 == editor.graph.fact(x)?.rank()).then_some(x)
}

/// x, if the op of this name makes the value of x and its mean.
fn against_mean(editor: &Editor, value: ValueId, name: &str) -> Option<ValueId> {
    let [x, mean] = editor.inputs_of(value, name)?;
    (over_lanes(editor, mean, "reduce_mean")? == x).then_some(x)
}

/// x, if the value is its variance.
fn varying(editor: &Editor, value: ValueId) -> Option<ValueId> {
    if let Some(x) = over_lanes(editor, value, "variance") {
        let (call, [_]) =
            editor.made_by(editor.before_reshape(value).unwrap_or(value), "variance")?;
        let is_corrected = *call.args.bools.last()?;
        return (!is_corrected).then_some(x);
    }
    let squares = over_lanes(editor, value, "reduce_mean")?;
    against_mean(editor, squares, "squaredsubtract")
        .or_else(|| against_mean(editor, editor.base_of(squares, 2.0)?, "subtract"))
}

/// The norm, if the value is a power of a variance and an epsilon.
fn from_spread(editor: &Editor, value: ValueId, power: f64) -> Option<Norm> {
    let spread = editor.base_of(editor.if_private(value)?, power)?;
    let with_epsilon = |[variance, epsilon]: [ValueId; 2]| {
        Some(Norm::new(
            varying(editor, variance)?,
            editor.graph.number(epsilon)?,
        ))
    };
    let found = editor.either_way(spread, "add").find_map(with_epsilon);
    found.or_else(|| Some(Norm::new(varying(editor, spread)?, 0.0)))
}

/// `(x - mean) / sqrt(variance + epsilon)`
fn divided(editor: &Editor, node: &Node) -> Option<Norm> {
    let [centred, deviation] = node.calling("divide")?;
    let x = against_mean(editor, centred, "subtract")?;
    from_spread(editor, deviation, 0.5).filter(|norm| norm.x == x)
}

/// `(x - mean) * rsqrt(variance + epsilon)`
fn multiplied(editor: &Editor, node: &Node) -> Option<Norm> {
    node.either_way("multiply").find_map(|[centred, inverse]| {
        let x = against_mean(editor, centred, "subtract")?;
        from_spread(editor, inverse, -0.5).filter(|norm| norm.x == x)
    })
}

/// ND4J's `standardize`, which divides by the length of the centred lane.
fn standardized(editor: &Editor, node: &Node) -> Option<Norm> {
    let [centred, deviation] = node.calling("divide_no_nan")?;
    let x = against_mean(editor, centred, "subtract")?;
    let (length, share) = editor.scaled(editor.if_private(deviation)?)?;
    let lane = editor.graph.fact(x)?.dims().last()?.known()?;
    let is_deviation = over_lanes(editor, length, "reduce_norm2")? == centred
        && editor.is_close(share, (lane as f64).powf(-0.5), x);
    is_deviation.then_some(Norm {
        is_guarded: true,
        // It centres twice, where the kernel needs to only once.
        ..Norm::new(against_mean(editor, x, "subtract").unwrap_or(x), 0.0)
    })
}

/// Keras's `x * scale + (offset - mean * scale)`, with `scale = rsqrt(variance + epsilon) * gain`.
fn distributed(editor: &Editor, node: &Node) -> Option<Norm> {
    let of_terms = |[x, scale]: [ValueId; 2], shift: ValueId| {
        let with_gain = |[inverse, gain]: [ValueId; 2]| {
            let norm = from_spread(editor, inverse, -0.5).filter(|norm| norm.x == x)?;
            Some((norm, gain))
        };
        let (norm, gain) = editor.either_way(scale, "multiply").find_map(with_gain)?;
        let is_mean = |value| over_lanes(editor, value, "reduce_mean") == Some(x);
        let is_negated_mean = |value| editor.inputs_of(value, "neg").is_some_and(|[x]| is_mean(x));
        let is_scaled = |value, is_wanted: &dyn Fn(ValueId) -> bool| {
            let mut orders = editor.either_way(value, "multiply");
            orders.any(|[own, other]| other == scale && is_wanted(own))
        };
        let subtracted = editor.inputs_of(shift, "subtract");
        let subtracted = subtracted.filter(|&[_, moved]| is_scaled(moved, &is_mean));
        let mut added = editor.either_way(shift, "add");
        let [offset, _] =
            subtracted.or_else(|| added.find(|&[_, moved]| is_scaled(moved, &is_negated_mean)))?;
        Some(Norm {
            gain: Some(gain),
            offset: Some(offset),
            ..norm
        })
    };
    node.either_way("add").find_map(|[scaled, shift]| {
        let mut orders = editor.either_way(scaled, "multiply");
        orders.find_map(|factors| of_terms(factors, shift))
    })
}

/// A norm that is fused already, and then a gain, an offset or both.
fn continued(editor: &Editor, node: &Node) -> Option<Norm> {
    let without_offset = |value: ValueId| {
        let (call, [x, gain, offset]) =
            editor.made_by(editor.if_private(value)?, "normalized_lanes")?;
        (editor.graph.number(offset)? == 0.0).then_some(Norm {
            gain: (editor.graph.number(gain) != Some(1.0)).then_some(gain),
            is_guarded: call.args.bools[0],
            ..Norm::new(x, call.args.floats[0])
        })
    };
    let with_gain = |value, gain| {
        let norm = without_offset(value).filter(|norm| norm.gain.is_none())?;
        Some(Norm {
            gain: Some(gain),
            ..norm
        })
    };
    let with_offset = |norm: Option<Norm>, offset| {
        Some(Norm {
            offset: Some(offset),
            ..norm?
        })
    };
    if let Some([value, centre, gain, offset]) = node.calling("rescaled") {
        return with_offset(with_gain(value, gain), offset)
            .filter(|_| editor.graph.number(centre) == Some(0.0));
    }
    let scaled = node
        .either_way("multiply")
        .find_map(|[value, gain]| with_gain(value, gain));
    scaled.or_else(|| {
        let mut sums = node.either_way("add");
        sums.find_map(|[value, offset]| with_offset(without_offset(value), offset))
    })
}
