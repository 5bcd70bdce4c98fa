//! Layer norm in one kernel, which the compiler puts in place of its spelled-out forms.

use crate::catalog::prelude::*;
use jarosite_kernels::reduce::Fold;

/// Twice so many sums run side by side.
const WIDTH: usize = 16;
/// Sums of so many elements are added up as doubles.
const BLOCK: usize = 2048;

/// Gives each lane of the last axis zero mean and unit variance, and then a gain and an offset,
/// each one value or one for each position. `epsilon` is added to the variance. Where that leaves
/// none, the lane is 0 before its offset if `is_guarded`, and otherwise NaN.
#[op(internal, primitive)]
pub fn normalized_lanes(
    x: &Tensor,
    gain: &Tensor,
    offset: &Tensor,
    epsilon: f64,
    is_guarded: bool,
) -> Result<Tensor> {
    let (dtype, lane) = (x.float_type("values")?, x.dim(-1)?);
    let spread = |values: &Tensor| values.flat()?.broadcast(&[lane]);
    let (gain, offset) = (spread(gain)?, spread(offset)?);
    kernel(x.spec(), |output| {
        with_float!(dtype, T => {
            let (x, lane) = (x.values::<T>()?, lane.get()?);
            let (gain, offset) = (gain.values::<T>()?, offset.values::<T>()?);
            output.write_blocks::<T>(lane, 2 * lane + 32, |first, lanes| {
                simd::run_fused(#[inline(always)] |fma| {
                    for (output, x) in zip(lanes.chunks_exact_mut(lane), x[first * lane..].chunks_exact(lane)) {
                        normalise(fma, x, [&gain, &offset], epsilon, is_guarded, output);
                    }
                });
                Ok(())
            })
        })
    })
}

#[inline(always)]
fn plus_terms<T: Float>(
    mut sums: [T; WIDTH],
    values: &[T; WIDTH],
    term: impl Fn(T) -> T,
) -> [T; WIDTH] {
    for lane in 0..WIDTH {
        sums[lane] += term(values[lane]);
    }
    sums
}

#[inline(always)]
fn mean_of<T: Float>(values: &[T], term: impl Fn(T) -> T) -> f64 {
    let mut total = 0.0;
    for block in values.chunks(BLOCK) {
        let (vectors, rest) = block.as_chunks::<WIDTH>();
        let (pairs, single) = vectors.as_chunks::<2>();
        let (mut even, mut odd) = ([T::ZERO; WIDTH], [T::ZERO; WIDTH]);
        for [first, second] in pairs {
            (even, odd) = (
                plus_terms(even, first, &term),
                plus_terms(odd, second, &term),
            );
        }
        for vector in single {
            even = plus_terms(even, vector, &term);
        }
        let whole = Fold::Sum.lanes(plus_terms(even, &odd, |sum| sum));
        total += rest.iter().fold(whole, |sum, &x| sum + term(x)).to_f64();
    }
    total / values.len() as f64
}

#[inline(always)]
fn normalise<T: Float>(
    fma: Fma,
    x: &[T],
    [gain, offset]: [&[T]; 2],
    epsilon: f64,
    is_guarded: bool,
    output: &mut [T],
) {
    // Measured from its first element, a lane of equal values is exactly 0.
    let origin = x[0];
    let mean = T::of(mean_of(x, |x| x - origin));
    let centred = |x: T| x - origin - mean;
    let mut deviation = (mean_of(x, |x| centred(x) * centred(x)) + epsilon).sqrt();
    if !(1e-15..f64::INFINITY).contains(&deviation) && x.iter().any(|x| *x != origin) {
        // The squares may have left the type's range.
        let length = x
            .iter()
            .fold(0.0, |length: f64, &x| length.hypot(centred(x).to_f64()));
        deviation = (length / (x.len() as f64).sqrt()).hypot(epsilon.sqrt());
    }
    let scale = match deviation == 0.0 && is_guarded {
        true => T::ZERO,
        false => T::of(1.0 / deviation),
    };
    for ((output, &x), (&gain, &offset)) in zip(zip(output, x), zip(gain, offset)) {
        *output = fma.apply(centred(x) * scale, gain, offset);
    }
}
