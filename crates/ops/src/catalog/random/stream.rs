//! The draws that follow ND4J's stream, and its numbered random ops.
//!
//! Each of those takes its output as a first input, for the shape, the type and the layout.

use crate::catalog::prelude::*;
use crate::op::next_stream;
use half::{bf16, f16};
use jarosite_kernels::Stream;

/// Fills the shape of `like` with `draw(stream, index)`, and advances the stream.
///
/// As in ND4J, the index runs through memory for an array in f order, and otherwise in c order.
pub(super) fn fill<T: Float>(
    like: &Tensor,
    draw: impl Fn(Stream, usize) -> T + Sync,
) -> Result<Tensor> {
    let is_f_order = |x: &Tensor| -> Result<bool> {
        Ok(!x.array()?.layout().is_dense() && x.transposed()?.array()?.layout().is_dense())
    };
    if is_f_order(like).unwrap_or(false) {
        return fill(&like.transposed()?, draw)?.transposed();
    }
    kernel(Spec::new(T::DTYPE, like.dims()), |output| {
        let stream = next_stream(output.len());
        output.write_blocks::<T>(1, 8, |first, values| {
            simd::run(
                #[inline(always)]
                || {
                    for (offset, value) in values.iter_mut().enumerate() {
                        *value = draw(stream, first + offset);
                    }
                },
            );
            Ok(())
        })
    })
}

/// Uniform floats: `f64` for that type and `f32` for every other. Rounding can give `to` itself.
#[op(random, internal, in_place, grad = [])]
pub fn uniform_like(like: &Tensor, from: f64, to: f64) -> Result<Tensor> {
    uniform_up_to(like, from, to, f64::INFINITY)
}

/// As [`uniform_like`], for draws that stay below `to` once they have the type of `like`.
#[op(random, internal, legacy = "RANDOM/0", in_place, grad = [])]
pub fn uniform_below(
    like: &Tensor,
    #[default(0.0)] from: f64,
    #[default(1.0)] to: f64,
) -> Result<Tensor> {
    let last = last_below(like.dtype(), to);
    uniform_up_to(
        like,
        from,
        to,
        if from <= last { last } else { f64::INFINITY },
    )
}

fn uniform_up_to(like: &Tensor, from: f64, to: f64, last: f64) -> Result<Tensor> {
    with_float!(like.dtype(), T => {
        let (from, to, last) = (T::of(from), T::of(to), T::of(last));
        fill(like, #[inline(always)] move |stream, index| stream.between(index, from, to).at_most(last))
    })
}

/// The largest float of a type that is below a bound.
fn last_below(dtype: DType, bound: f64) -> f64 {
    fn of<T: Element>(bound: f64, before: impl Fn(T) -> T) -> f64 {
        let nearest = T::from_f64(bound);
        if nearest.to_f64() < bound {
            nearest
        } else {
            before(nearest)
        }
        .to_f64()
    }
    // Floats of 16 bits are a sign and a size.
    let before = |bits: u16| match bits {
        0 => 0x8001,
        1..0x8000 => bits - 1,
        _ => bits.saturating_add(1),
    };
    match dtype {
        DType::F16 => of(bound, |x: f16| f16::from_bits(before(x.to_bits()))),
        DType::BF16 => of(bound, |x: bf16| bf16::from_bits(before(x.to_bits()))),
        DType::F64 => bound.next_down(),
        _ => of(bound, f32::next_down),
    }
}

/// Of each pair of normal values, one goes to the first half and one to the second.
#[inline(always)]
fn normal<T: Float>(stream: Stream, index: usize, half: usize) -> T {
    let first = if index < half { index } else { index - half };
    let (earlier, later) = stream.normal_pair(first, first + half);
    if index < half { earlier } else { later }
}

fn half_of(like: &Tensor) -> usize {
    like.count().known().unwrap_or(0).div_ceil(2)
}

/// Standard normal floats.
#[op(random, internal, grad = [])]
pub fn normal_like(like: &Tensor) -> Result<Tensor> {
    let half = half_of(like);
    with_float!(like.dtype(), T => {
        fill(like, #[inline(always)] move |stream, index| normal::<T>(stream, index, half))
    })
}

/// Standard normal floats within two deviations. As on libnd4j, one that falls outside is
/// replaced by the first of its pair, or else by 0.
#[op(random, internal, grad = [])]
fn truncated_normal_like(like: &Tensor) -> Result<Tensor> {
    let half = half_of(like);
    with_float!(like.dtype(), T => fill(like, move |stream, index| {
        let first = normal::<T>(stream, index, half);
        let second = stream.normal_pair::<T>(index, index + half).0;
        [first, second].into_iter().find(|value| value.abs() <= 2.0).unwrap_or(0.0)
    }))
}

/// A parameter for each element if ND4J sent one, and otherwise the plain one.
///
/// Its classes send the output itself in the place of an array that they lack.
fn parameter(like: &Tensor, arrays: &[Tensor], plain: f64) -> Result<Tensor> {
    let is_output =
        |x: &Tensor| matches!((x.array(), like.array()), (Ok(x), Ok(like)) if x.coincides(like));
    match arrays.last() {
        Some(array) if !is_output(array) => Ok(array.clone()),
        _ => Tensor::scalar(like.dtype().or_float().computed(), plain),
    }
}

fn shaped(parameter: Tensor, like: &Tensor) -> Result<Tensor> {
    if parameter.count() == like.count() {
        parameter.reshaped_like(like)
    } else {
        Ok(parameter)
    }
}

#[op(random, internal, legacy = "RANDOM/6")]
fn gaussian(like: &Tensor, means: &[Tensor], mean: f64, deviation: f64) -> Result<Tensor> {
    normal_like(like)?.axpy(shaped(parameter(like, means, mean)?, like), deviation)
}

#[op(random, internal, legacy = "RANDOM/10")]
fn log_normal(like: &Tensor, means: &[Tensor], mean: f64, deviation: f64) -> Result<Tensor> {
    gaussian(like, means, mean, deviation)?.exp()
}

#[op(random, internal, legacy = "RANDOM/11")]
fn truncated_normal(like: &Tensor, means: &[Tensor], mean: f64, deviation: f64) -> Result<Tensor> {
    truncated_normal_like(like)?.axpy(shaped(parameter(like, means, mean)?, like), deviation)
}

#[op(random, internal, legacy = "RANDOM/7")]
fn bernoulli(like: &Tensor, chances: &[Tensor], #[default(0.5)] chance: f64) -> Result<Tensor> {
    let chance = chances
        .first()
        .cloned()
        .map_or_else(|| parameter(like, &[], chance), Ok)?;
    shaped(chance, like)?
        .gt(uniform_like(like, 0.0, 1.0))?
        .to(like.dtype())
}

/// Counts the trials whose draw falls below `chance_of(element, trial)`.
fn successes(
    like: &Tensor,
    trials: f64,
    chance_of: impl Fn(usize, usize) -> f32 + Sync,
) -> Result<Tensor> {
    ensure!(
        (0.0..=f64::from(i32::MAX)).contains(&trials),
        "wanted a number of trials, got {trials}"
    );
    with_float!(like.dtype(), T => fill(like, |stream, index| {
        let succeeds = |&trial: &usize| stream.uniform::<f32>((index + 1) * (trial + 1)) < chance_of(index, trial);
        (0..trials as usize).filter(succeeds).count() as T
    }))
}

/// An array gives a chance for each trial.
#[op(random, internal, legacy = "RANDOM/8", grad = [])]
fn binomial(like: &Tensor, chances: &[Tensor], trials: f64, chance: f64) -> Result<Tensor> {
    let chances = parameter(like, chances, chance)?.values::<f32>()?;
    let count = chances.len();
    ensure!(
        count == 1 || count as f64 >= trials,
        "wanted a chance for each of {trials} trials, got {count}"
    );
    successes(like, trials, |_, trial| chances[trial.min(count - 1)])
}

/// An array gives a chance for each element.
#[op(random, internal, legacy = "RANDOM/9", grad = [])]
fn binomial_each(like: &Tensor, chances: &[Tensor], trials: f64, chance: f64) -> Result<Tensor> {
    let chances = shaped(parameter(like, chances, chance)?, like)?
        .broadcast_like(like)?
        .values::<f32>()?;
    successes(like, trials, |index, _| chances[index])
}

/// Draws from `values`, each with its chance.
#[op(random, internal, legacy = "RANDOM/5", primitive)]
fn choice(like: &Tensor, values: &Tensor, chances: &Tensor) -> Result<Tensor> {
    let count = values.count();
    ensure!(
        count != 0 && count.agrees(chances.count()),
        "wanted a chance for each of {count} values, got {}",
        chances.count()
    );
    let bounds = chances.flat()?.running_sum(false)?.values::<f64>()?;
    let positions = fill(like, |stream, index| {
        bounds
            .partition_point(|bound| *bound < stream.uniform(index))
            .min(bounds.len() - 1) as f64
    })?;
    values.flat()?.take(&positions, 0)
}

#[row(internal, grad = [g.kept(draw, chance, divisor)?])]
fn kept<T: Float>(x: T, draw: T, #[default(1.0)] chance: T, #[default(1.0)] divisor: T) -> T {
    if draw < chance { x / divisor } else { T::ZERO }
}

/// `chance` is that of keeping an element.
#[op(random, internal, legacy = "RANDOM/1")]
fn drop_out(like: &Tensor, x: &Tensor, chance: f64) -> Result<Tensor> {
    x.kept(uniform_like(like, 0.0, 1.0), chance, 1.0)
}

#[op(random, internal, legacy = "RANDOM/2")]
fn drop_out_inverted(like: &Tensor, x: &Tensor, chance: f64) -> Result<Tensor> {
    x.kept(uniform_like(like, 0.0, 1.0), chance, chance)
}

/// Dropped elements become `dropped`; then all are scaled and shifted.
#[op(random, internal, legacy = "RANDOM/12")]
fn alpha_drop_out(
    like: &Tensor,
    x: &Tensor,
    chance: f64,
    scale: f64,
    shift: f64,
    dropped: f64,
) -> Result<Tensor> {
    uniform_like(like, 0.0, 1.0)?
        .lt(chance)?
        .select(x, dropped)?
        .axpy(shift, scale)
}

/// Takes y's element with the given chance, and otherwise x's.
#[op(random, internal, legacy = "RANDOM/3")]
fn random_merge(like: &Tensor, x: &Tensor, y: &Tensor, chance: f64) -> Result<Tensor> {
    uniform_like(like, 0.0, 1.0)?.le(chance)?.select(y, x)
}

#[op(random)]
fn random_exponential(
    shape: &Tensor,
    rate: f64,
    #[default(DType::F32)] dtype: DType,
) -> Result<Tensor> {
    ensure!(rate > 0.0, "wanted a rate above 0, got {rate}");
    let draws = uniform_like(
        &zeros(dtype, shape.as_dims()?)?,
        f32::MIN_POSITIVE.into(),
        1.0,
    )?;
    draws.ln()?.div(-rate)?.to(dtype)
}
