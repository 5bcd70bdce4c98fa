//! Ops that put the same elements in other places.

use super::reshape::{reshape, tile};
use super::slice::{gradient_of, merged_front};
use crate::catalog::index::take::Combine;
use crate::catalog::prelude::*;

/// A copy. Its integer asks for a layout, which matters only to the caller's allocation.
#[op]
fn order(x: &Tensor) -> Result<Tensor> {
    x.identity()
}

#[op]
fn identity_n(inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    Ok(inputs.to_vec())
}

#[op]
fn set_shape(x: &Tensor, shape: &Tensor) -> Result<Tensor> {
    reshape(x, Some(shape), &[])
}

/// A matrix whose rows run through the axes before `axis`.
#[op]
fn flatten_2d(x: &Tensor, axis: i64) -> Result<Tensor> {
    let cut = if axis == x.rank() as i64 {
        x.rank()
    } else {
        x.axis(axis)?
    };
    let (front, back) = x.dims().split_at(cut);
    x.reshaped(&[Dim::product(front), Dim::product(back)])
}

#[op]
fn tile_to_shape(x: &Tensor, shape: &[Dim]) -> Result<Tensor> {
    let x = (x.rank()..shape.len()).try_fold(x.clone(), |x, _| x.expanded(0))?;
    let times = zip(Dim::sizes(shape)?, x.sizes()?).map(|(to, from)| (to / from.max(&1)) as i64);
    let tiled = tile(&x, Axes(times.collect()))?;
    ensure!(
        tiled.dims() == shape,
        "wanted multiples of the sizes {:?}, got {shape:?}",
        x.dims()
    );
    Ok(tiled)
}

/// ND4J may leave the shape out, since the gradient has it.
#[op]
fn tile_to_shape_bp(x: &Tensor, gradient: &Tensor) -> Result<Tensor> {
    gradient_of(x, gradient, |x| tile_to_shape(x, gradient.dims()))
}

fn rolled(x: &Tensor, axis: i64, shift: i64) -> Result<Tensor> {
    let size = x.dim(axis)?.get()?;
    match shift.checked_rem_euclid(size as i64).unwrap_or(0) as usize {
        0 => Ok(x.clone()),
        shift => joined(
            &[
                x.narrowed(axis, size - shift, shift)?,
                x.narrowed(axis, 0, size - shift)?,
            ],
            axis,
        ),
    }
}

/// Takes shifts and their axes as inputs, or one shift and any axes as integers. Without axes, the
/// elements roll as one vector.
#[op]
fn roll(x: &Tensor, inputs: &[Tensor], ints: &[i64]) -> Result<Tensor> {
    match (inputs, ints) {
        ([shifts, axes], _) if shifts.count() == axes.count() => {
            zip(&*axes.values()?, &*shifts.values()?)
                .try_fold(x.clone(), |x, (&axis, &shift)| rolled(&x, axis, shift))
        }
        ([], &[shift]) => rolled(&x.flat()?, 0, shift)?.reshaped_like(x),
        ([], &[shift, ref axes @ ..]) => axes
            .iter()
            .try_fold(x.clone(), |x, &axis| rolled(&x, axis, shift)),
        _ => bail!("wanted a shift, or as many shifts as axes; got the inputs {inputs:?}"),
    }
}

/// Reverses the first `lengths[i]` steps of member i of a batch.
#[op]
pub fn reverse_sequence(
    x: &Tensor,
    lengths: &Tensor,
    step_axis: i64,
    #[default(0)] batch_axis: i64,
) -> Result<Tensor> {
    let (step_axis, batch_axis) = (x.axis(step_axis)? as i64, x.axis(batch_axis)? as i64);
    ensure!(
        step_axis != batch_axis,
        "wanted two different axes, got {step_axis} twice"
    );
    let (batch, steps) = (x.dim(batch_axis)?, x.dim(step_axis)?.get()?);
    lengths.expect_dims("lengths", &[batch])?;
    if let Some(length) = lengths
        .values::<i64>()?
        .iter()
        .find(|&&length| length as usize > steps)
    {
        bail!("wanted lengths from 0 to {steps}, got {length}");
    }
    let (lengths, step) = (
        lengths.to(DType::I64)?.expanded(1)?,
        iota(steps.into(), DType::I64)?,
    );
    let source = step
        .lt(&lengths)?
        .select(lengths.sub(1.0)?.sub(&step), &step)?;
    let rows = iota(batch, DType::I64)?
        .mul(steps as f64)?
        .expanded(1)?
        .add(source)?;
    let step_axis = step_axis + i64::from(step_axis < batch_axis);
    let leading = x.moved(batch_axis, 0)?.moved(step_axis, 1)?;
    merged_front(&leading, 2)?
        .take(&rows, 0)?
        .moved(1, step_axis)?
        .moved(0, batch_axis)
}

#[op(alias = "InvertPermutation")]
fn invert_permutation(x: &Tensor) -> Result<Tensor> {
    let positions = iota(x.count(), DType::I64)?;
    let inverse =
        full(DType::I64, [x.count()], -1.0)?.put(&x.flat()?, &positions, 0, Combine::Replace)?;
    if let Some(missing) = inverse
        .values::<i64>()?
        .iter()
        .position(|&position| position < 0)
    {
        bail!("wanted a permutation, got indices that lack {missing}");
    }
    inverse.to(x.dtype())?.reshaped_like(x)
}

/// Which input is largest at each place; the first, of equals.
#[op(alias = "MergeMaxIndex")]
fn mergemaxindex(inputs: &[Tensor], type_code: Option<i64>) -> Result<Tensor> {
    let dtype = type_code.map_or(Ok(DType::I32), DType::from_code)?;
    stacked(inputs, 0)?
        .argmax(Over::axis(0), DType::I64)?
        .to(dtype)
}
