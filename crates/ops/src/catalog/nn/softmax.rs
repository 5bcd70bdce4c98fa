//! Softmax and its logarithm.

use crate::catalog::prelude::*;
use jarosite_kernels::reduce::Fold;

#[op(internal, grad = [g.sub(g.dot(z, Over::axis(-1).keep()))?.mul(z)?])]
fn softmax_of_lanes(x: &Tensor) -> Result<Tensor> {
    by_lanes(x, false)
}

#[op(internal, grad = [g.sub(z.exp()?.mul(g.sum(Over::axis(-1).keep())))?])]
fn log_softmax_of_lanes(x: &Tensor) -> Result<Tensor> {
    by_lanes(x, true)
}

/// Along the last axis, a lane at a time, so that the passes stay in the cache.
fn by_lanes(x: &Tensor, is_logarithm: bool) -> Result<Tensor> {
    let (dtype, lane) = (x.dtype().or_float(), x.dim(-1)?);
    kernel(Spec::new(dtype, x.dims()), |output| {
        with_float!(dtype, T => {
            let (x, lane) = (x.values::<T>()?, lane.get()?);
            output.write_blocks::<T>(lane, 4 * lane + 32, |first, shares| {
                let x = &x[first * lane..][..shares.len()];
                simd::run(#[inline(always)] || normalise(x, shares, lane, is_logarithm));
                Ok(())
            })
        })
    })
}

#[inline(always)]
pub(super) fn normalise<T: Float>(x: &[T], shares: &mut [T], lane: usize, is_logarithm: bool) {
    // Short lanes go in groups, so that the exponential still runs on whole vectors.
    let group = lane * (1024 / lane).max(1);
    for (x, shares) in zip(x.chunks(group), shares.chunks_mut(group)) {
        for (x, shares) in zip(x.chunks_exact(lane), shares.chunks_exact_mut(lane)) {
            // Subtracting the largest keeps the exponential finite.
            let largest: T = Fold::Max.slice(x).cast();
            for (share, &x) in zip(shares, x) {
                *share = x - largest;
            }
        }
        for share in &mut *shares {
            *share = share.exp();
        }
        for (x, shares) in zip(x.chunks_exact(lane), shares.chunks_exact_mut(lane)) {
            let total = Fold::Sum.slice(shares).to_f64();
            if is_logarithm {
                let (largest, logarithm) = (Fold::Max.slice(x).cast(), T::of(total.ln()));
                for (share, &x) in zip(shares, x) {
                    *share = x - largest - logarithm;
                }
            } else {
                let scale = T::of(1.0 / total);
                for share in shares {
                    *share *= scale;
                }
            }
        }
    }
}

#[op(method, bp)]
pub fn softmax(x: &Tensor, #[default(-1)] axis: i64) -> Result<Tensor> {
    x.float_type("scores")?;
    match x.rank() {
        0 => softmax_of_lanes(&x.flat()?)?.reshaped(&[]),
        rank if x.axis(axis)? == rank - 1 => softmax_of_lanes(x),
        _ => softmax_of_lanes(&x.moved(axis, -1)?)?.moved(-1, axis),
    }
}

#[op(method, bp)]
pub fn log_softmax(x: &Tensor, #[default(-1)] axis: i64) -> Result<Tensor> {
    if x.dtype().is_float() && x.rank() > 0 && x.axis(axis)? == x.rank() - 1 {
        return log_softmax_of_lanes(x);
    }
    let over = Over::axis(axis).keep();
    let shifted = x.sub(x.max(over)?.stop_gradient())?;
    shifted
        .to(x.dtype().or_float())?
        .sub(shifted.exp()?.sum(over)?.ln())
}
