//! Softmax and its logarithm.

use crate::catalog::prelude::*;
use jarosite_kernels::reduce::Fold;

const LONG_LANE: usize = 128;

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
                simd::run_fused(#[inline(always)] |fma| normalise(fma, x, shares, lane, is_logarithm));
                Ok(())
            })
        })
    })
}

#[inline(always)]
fn normalise<T: Float>(fma: Fma, x: &[T], shares: &mut [T], lane: usize, is_logarithm: bool) {
    if lane >= LONG_LANE {
        for (x, shares) in zip(x.chunks_exact(lane), shares.chunks_exact_mut(lane)) {
            normalise_long(fma, x, shares, is_logarithm);
        }
        return;
    }
    // Short lanes go in groups, so that the exponential still runs on whole vectors.
    let group = lane * (1024 / lane);
    for (x, shares) in zip(x.chunks(group), shares.chunks_mut(group)) {
        for (x, shares) in zip(x.chunks_exact(lane), shares.chunks_exact_mut(lane)) {
            // Subtracting the largest keeps the exponential finite.
            let largest: T = Fold::Max.slice(x).cast();
            for (share, &x) in zip(shares, x) {
                *share = x - largest;
            }
        }
        for share in &mut *shares {
            *share = fma.exp(*share);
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

/// Subtracts, raises and sums in one pass.
#[inline(always)]
fn normalise_long<T: Float>(fma: Fma, x: &[T], shares: &mut [T], is_logarithm: bool) {
    const WIDTH: usize = 16;
    /// Sums of so many elements are added up as doubles.
    const BLOCK: usize = 2048;
    let (largest, mut total): (T, _) = (Fold::Max.slice(x).cast(), 0.0);
    let whole = x.len() / WIDTH * WIDTH;
    for (x, shares) in zip(x[..whole].chunks(BLOCK), shares.chunks_mut(BLOCK)) {
        let mut sums = [T::ZERO; WIDTH];
        for (x, shares) in zip(x.as_chunks::<WIDTH>().0, shares.as_chunks_mut::<WIDTH>().0) {
            for lane in 0..WIDTH {
                shares[lane] = fma.exp(x[lane] - largest);
                sums[lane] += shares[lane];
            }
        }
        total += Fold::Sum.lanes(sums).to_f64();
    }
    if let (Some(x), Some(last)) = (x.last_chunk::<WIDTH>(), shares.last_chunk_mut::<WIDTH>()) {
        for lane in 0..WIDTH {
            last[lane] = fma.exp(x[lane] - largest);
        }
    }
    total += shares[whole..]
        .iter()
        .map(|share| share.to_f64())
        .sum::<f64>();
    if is_logarithm {
        let logarithm = T::of(total.ln());
        zip(shares, x).for_each(|(share, &x)| *share = x - largest - logarithm);
    } else {
        let scale = T::of(1.0 / total);
        shares.iter_mut().for_each(|share| *share *= scale);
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
