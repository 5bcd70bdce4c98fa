//! Ops that join tensors.

use crate::catalog::prelude::*;

/// Puts tensors end to end along an axis.
#[op(internal, grad_with = joined_gradient)]
pub fn joined(inputs: &[Tensor], axis: i64) -> Result<Tensor> {
    let Some(first) = inputs.first() else {
        bail!("wanted at least 1 input, got none")
    };
    let axis = first.axis(axis)?;
    let mut dims = first.dims_with(axis, Dim::UNKNOWN);
    let mut total = Dim::from(0);
    for input in inputs {
        ensure!(
            input.dtype() == first.dtype(),
            "wanted inputs of one type, got {first:?} and {input:?}"
        );
        input.expect_dims("every input", &dims)?;
        zip(&mut dims, input.dims_with(axis, Dim::UNKNOWN))
            .for_each(|(dim, own)| *dim = dim.or(own));
        total = total + input.dims()[axis];
    }
    dims[axis] = total;
    kernel(Spec::new(first.dtype(), dims), |output| {
        let mut start = 0;
        for input in inputs {
            let (input, count) = (input.array()?, input.sizes()?[axis]);
            output.through(
                |all| all.sliced(axis, start, count, 1),
                |part| part.assign(input),
            )?;
            start += count;
        }
        Ok(())
    })
}

fn joined_gradient(back: &Backward, inputs: &[Tensor], axis: i64) -> Result<Gradients> {
    let mut end = Dim::from(0);
    let part = |input: &Tensor| {
        let (start, count) = (end.get()?, input.dim(axis)?);
        end = end + count;
        back.gradient(0).narrowed(axis, start, count).map(Some)
    };
    inputs.iter().map(part).collect()
}

/// Puts tensors of one shape side by side along a new axis.
#[op(name = "stack", alias = "pack Pack", twin = "parallel_stack")]
pub fn stacked(inputs: &[Tensor], #[default(0)] axis: i64) -> Result<Tensor> {
    joined(
        &inputs
            .iter()
            .map(|input| input.expanded(axis))
            .collect::<Result<Vec<_>>>()?,
        axis,
    )
}

/// Scalars count as vectors. Empty inputs are left out, whatever their shape, unless all are.
#[op(alias = "ParallelConcat concat_v2 concatv2", bp)]
fn concat(
    inputs: &[Tensor],
    axis: Option<i64>,
    #[default(false)] axis_is_last_input: bool,
) -> Result<Tensor> {
    let (inputs, axis) = match inputs.split_last() {
        Some((axis, inputs)) if axis_is_last_input => (inputs, axis.item("the axis")?),
        _ => (
            inputs,
            axis.ok_or_else(|| invalid!("wanted an axis, got none"))?,
        ),
    };
    if inputs.iter().any(|input| input.rank() != inputs[0].rank()) {
        // Whether that is an error depends on which inputs are empty.
        inputs
            .iter()
            .try_for_each(|input| input.sizes().map(drop))?;
    }
    let beside_axis = |input: &Tensor| Some(input.dims_with(input.axis(axis).ok()?, 0));
    let fits_first = |input: &Tensor| {
        let shapes = beside_axis(input).zip(beside_axis(&inputs[0]));
        input.dtype() == inputs[0].dtype()
            && shapes.is_some_and(|(own, first)| Dim::all_same(&own, &first))
    };
    if inputs.iter().all(fits_first) {
        return joined(inputs, axis);
    }
    let has_elements = inputs.iter().any(|input| input.count() != 0);
    let kept = inputs
        .iter()
        .filter(|input| !has_elements || input.count() != 0);
    let parts = kept.map(|input| {
        if input.rank() == 0 {
            input.flat()
        } else {
            Ok(input.clone())
        }
    });
    joined(&parts.collect::<Result<Vec<_>>>()?, axis)
}

/// All elements as one vector. The order is the character `c` or `f`.
#[op]
fn flatten(inputs: &[Tensor], order: i64) -> Result<Tensor> {
    let is_f = order == i64::from(b'f');
    let parts = inputs.iter().map(|input| {
        if is_f {
            input.transposed()?.flat()
        } else {
            input.flat()
        }
    });
    joined(&parts.collect::<Result<Vec<_>>>()?, 0)
}

fn merged(
    inputs: &[Tensor],
    combine: impl Fn(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let Some((first, rest)) = inputs.split_first() else {
        bail!("wanted at least 1 input, got none")
    };
    rest.iter().try_fold(first.clone(), |total, input| {
        input.expect_dims("every input", first.dims())?;
        combine(&total, input)
    })
}

#[op(alias = "mergesum add_n addn accumulaten accumulate_n", bp)]
pub fn mergeadd(inputs: &[Tensor]) -> Result<Tensor> {
    merged(inputs, |total, input| total.add(input))
}

#[op(bp)]
fn mergeavg(inputs: &[Tensor]) -> Result<Tensor> {
    let total = mergeadd(inputs)?;
    total.to(total.dtype().or_float())?.div(inputs.len() as f64)
}

#[op(alias = "MergeMax", bp)]
fn mergemax(inputs: &[Tensor]) -> Result<Tensor> {
    merged(inputs, |largest, input| largest.maximum(input))
}
