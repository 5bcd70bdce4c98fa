//! Running sums and products.

use crate::catalog::prelude::*;
use jarosite_kernels::reduce::Fold;

/// Scans along the last axis, keeping the total wide. `exclusive` leaves each element out of its
/// own total.
fn scan(x: &Tensor, fold: Fold, exclusive: bool) -> Result<Tensor> {
    let lane = x.dim(-1)?;
    kernel(x.spec(), |output| {
        with_number!(x.dtype(), T => {
            let (x, lane) = (x.values::<T>()?, lane.get()?);
            output.write_blocks::<T>(lane, 8 * lane, |first, lanes| {
                for (totals, x) in zip(lanes.chunks_mut(lane), x[first * lane..].chunks(lane)) {
                    match fold {
                        Fold::Sum => scan_lane(Fold::Sum, exclusive, x, totals),
                        _ => scan_lane(fold, exclusive, x, totals),
                    }
                }
                Ok(())
            })
        })
    })
}

#[inline(always)]
fn scan_lane<T: Number>(fold: Fold, exclusive: bool, x: &[T], totals: &mut [T]) {
    let mut total: T::Wide = fold.of_nothing();
    for (out, value) in zip(totals, x) {
        let before = total;
        total = fold.apply(total, value.cast());
        *out = if exclusive { before } else { total }.cast();
    }
}

#[op(internal, method, grad = [g.flipped(-1)?.running_sum(exclusive)?.flipped(-1)?])]
pub fn running_sum(x: &Tensor, exclusive: bool) -> Result<Tensor> {
    scan(x, Fold::Sum, exclusive)
}

#[op(internal, method, grad = [running_product_gradient(g, x, exclusive)?])]
pub fn running_product(x: &Tensor, exclusive: bool) -> Result<Tensor> {
    scan(x, Fold::Product, exclusive)
}

/// Dividing by x fails at a zero. Only the first zero of a lane has a gradient, which comes from
/// the product with a 1 in its place.
fn running_product_gradient(gradient: &Tensor, x: &Tensor, exclusive: bool) -> Result<Tensor> {
    let downstream = |x: &Tensor| {
        gradient
            .mul(x.running_product(exclusive))?
            .flipped(-1)?
            .running_sum(exclusive)?
            .flipped(-1)
    };
    let is_zero = x.not()?;
    let is_first_zero = is_zero.and(is_zero.to(DType::I64)?.running_sum(true)?.not(), 0.0)?;
    is_first_zero.select(
        downstream(&is_first_zero.select(1.0, x)?),
        downstream(x)?.divide_no_nan(x),
    )
}

fn cumulative(
    x: &Tensor,
    reverse: Flag,
    axes: &[i64],
    scan: impl Fn(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    Over::axes(axes).map_lanes(x, |lanes| {
        if reverse.0 {
            scan(&lanes.flipped(-1)?)?.flipped(-1)
        } else {
            scan(lanes)
        }
    })
}

/// Runs through the given axes together, or through all.
#[op(bp)]
pub fn cumsum(x: &Tensor, exclusive: Flag, reverse: Flag, axes: Axes) -> Result<Tensor> {
    cumulative(x, reverse, &axes, |lanes| lanes.running_sum(exclusive.0))
}

#[op(bp)]
fn cumprod(x: &Tensor, exclusive: Flag, reverse: Flag, axes: Axes) -> Result<Tensor> {
    cumulative(x, reverse, &axes, |lanes| {
        lanes.running_product(exclusive.0)
    })
}
