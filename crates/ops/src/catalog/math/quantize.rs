//! Rounding to the levels that a quantised network would have.

use crate::catalog::prelude::*;

/// Rounds to evenly spaced levels, numbered `first` to `last`, that span about `low` to `high`.
/// The span is moved so that 0 is one of them.
#[row(internal, grad = [g.mul(x.ge(low)?.and(x.le(high), 0.0))?])]
fn nearest_level<T: Float>(
    x: T,
    low: T,
    high: T,
    #[default(0.0)] first: T,
    #[default(255.0)] last: T,
) -> T {
    let step = (high - low) / (last - first);
    let level_of_zero = (first - low / step).at_least(first).at_most(last).round();
    let (low, high) = (
        (first - level_of_zero) * step,
        (last - level_of_zero) * step,
    );
    let level = ((x.at_least(low).at_most(high) - low) / step + T::of(0.5)).floor();
    if step == T::ZERO {
        step
    } else {
        level * step + low
    }
}

/// The bounds come as inputs or as floats. `is_narrow` leaves the lowest level out.
#[op(alias = "fake_quant_with_min_max_args")]
fn fake_quant_with_min_max_vars(
    x: &Tensor,
    low: Setting<f64>,
    high: Setting<f64>,
    #[default(8)] bits: i64,
    #[default(false)] is_narrow: bool,
) -> Result<Tensor> {
    quantized(x, &low.0.beside(x)?, &high.0.beside(x)?, bits, is_narrow)
}

/// The bounds have a value for each position of the last axis.
#[op(alias = "fake_quant_with_min_max_args_per_channel")]
fn fake_quant_with_min_max_vars_per_channel(
    x: &Tensor,
    low: &Tensor,
    high: &Tensor,
    #[default(8)] bits: i64,
    #[default(false)] is_narrow: bool,
) -> Result<Tensor> {
    low.expect_dims("lower bounds", &[x.dim(-1)?])?;
    high.expect_dims("upper bounds", &[x.dim(-1)?])?;
    quantized(x, low, high, bits, is_narrow)
}

fn quantized(
    x: &Tensor,
    low: &Tensor,
    high: &Tensor,
    bits: i64,
    is_narrow: bool,
) -> Result<Tensor> {
    x.float_type("values")?;
    ensure!((2..=16).contains(&bits), "wanted 2 to 16 bits, got {bits}");
    x.nearest_level(
        low,
        high,
        f64::from(u8::from(is_narrow)),
        f64::from((1 << bits) - 1),
    )
}
