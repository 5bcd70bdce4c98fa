//! Largest and smallest values, and where they are. NaN is skipped, as in ND4J.

use super::fold::Pass;
use crate::catalog::math::arithmetic::{ABS, NAN_OR_ZERO};
use crate::catalog::prelude::*;
use jarosite_kernels::reduce::Fold;
use jarosite_kernels::sort::position_of_extreme;

/// The gradient goes to the first of equal extremes.
#[op(name = "reduce_max", legacy = "REDUCE_SAME/1", method, grad = [over.restore(g, x)?.mul(extreme_mask(x, over, true))?], bp)]
pub fn max(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass::plain(Fold::Max).run(x, None, over)
}

#[op(name = "reduce_min", legacy = "REDUCE_SAME/2", method, grad = [over.restore(g, x)?.mul(extreme_mask(x, over, false))?], bp)]
pub fn min(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass::plain(Fold::Min).run(x, None, over)
}

/// TensorFlow's maximum, which is NaN if any element is.
#[op(internal, method, grad = [over.restore(g, x)?.mul(extreme_mask(x, over, true))?])]
pub fn max_or_nan(x: &Tensor, over: Over) -> Result<Tensor> {
    spoiled_by_nan(x.max(over)?, x, over)
}

#[op(internal, method, grad = [over.restore(g, x)?.mul(extreme_mask(x, over, false))?])]
pub fn min_or_nan(x: &Tensor, over: Over) -> Result<Tensor> {
    spoiled_by_nan(x.min(over)?, x, over)
}

fn spoiled_by_nan(extremes: Tensor, x: &Tensor, over: Over) -> Result<Tensor> {
    if !x.dtype().is_float() {
        return Ok(extremes);
    }
    let nans = Pass {
        row: Some(&NAN_OR_ZERO),
        ..Pass::plain(Fold::Sum)
    };
    extremes.sub(nans.run(x, None, over))
}

#[op(internal, legacy = "REDUCE_SAME/5", grad = [size_gradient(g, x, over, true)?])]
pub(super) fn abs_max(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass {
        row: Some(&ABS),
        ..Pass::plain(Fold::Max)
    }
    .run(x, None, over)
}

#[op(internal, legacy = "REDUCE_SAME/6", grad = [size_gradient(g, x, over, false)?])]
fn abs_min(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass {
        row: Some(&ABS),
        ..Pass::plain(Fold::Min)
    }
    .run(x, None, over)
}

fn size_gradient(gradient: &Tensor, x: &Tensor, over: Over, largest: bool) -> Result<Tensor> {
    over.restore(gradient, x)?
        .mul(extreme_mask(&x.abs()?, over, largest))?
        .mul(x.sign())
}

#[op(legacy = "REDUCE_FLOAT/4", bp)]
pub fn reduce_norm_max(x: &Tensor, over: Over) -> Result<Tensor> {
    abs_max(x, over)?.to(x.dtype().or_float())
}

/// The position, in c order among the reduced axes, of the first largest or smallest value.
#[op(internal, primitive)]
fn position(x: &Tensor, over: Over, largest: bool, dtype: DType) -> Result<Tensor> {
    let (lanes, dims) = (over.lanes(x)?, over.result_dims(x)?);
    let lane = lanes.dim(-1)?;
    ensure!(
        lane != 0 || Dim::product(&dims) == 0,
        "wanted elements to choose from, got shape {:?}",
        x.dims()
    );
    kernel(Spec::new(dtype, dims), |output| {
        with_number!(x.dtype(), T => {
            let (values, lane) = (lanes.values::<T>()?, lane.get()?);
            threads::rows(&mut output.values_mut::<i64>()?, 1, lane, |index, position| {
                position[0] = position_of_extreme(&values[index * lane..][..lane], largest) as i64;
                Ok(())
            })
        })
    })
}

#[op(method)]
pub fn argmax(x: &Tensor, over: Over, #[default(DType::I64)] dtype: DType) -> Result<Tensor> {
    position(x, over, true, dtype)
}

#[op(method)]
pub fn argmin(x: &Tensor, over: Over, #[default(DType::I64)] dtype: DType) -> Result<Tensor> {
    position(x, over, false, dtype)
}

#[op]
fn argamax(x: &Tensor, over: Over, #[default(DType::I64)] dtype: DType) -> Result<Tensor> {
    x.abs()?.argmax(over, dtype)
}

#[op]
fn argamin(x: &Tensor, over: Over, #[default(DType::I64)] dtype: DType) -> Result<Tensor> {
    x.abs()?.argmin(over, dtype)
}

/// True at the first largest or smallest value of each reduction.
#[op(internal, primitive)]
fn extreme_mask(x: &Tensor, over: Over, largest: bool) -> Result<Tensor> {
    if x.count() == 0 {
        return x.to(DType::Bool);
    }
    over.map_lanes(x, |lanes| {
        position(lanes, Over::axis(-1).keep(), largest, DType::I64)?
            .eq(iota(lanes.dim(-1)?, DType::I64))
    })
}

#[op(alias = "IsMax")]
fn ismax(x: &Tensor, axes: &[i64]) -> Result<Tensor> {
    extreme_mask(x, Over::axes(axes), true)?.to(x.dtype())
}
