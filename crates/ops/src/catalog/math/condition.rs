//! ND4J's `Conditions`: a value to compare with, a tolerance, and a mode that picks the test.

use super::arithmetic::distance;
use crate::catalog::prelude::*;

#[row(internal, legacy = "TRANSFORM_BOOL/5")]
fn matches<T: Number>(
    x: T,
    #[default(0.0)] value: T,
    #[default(1e-5)] tolerance: T,
    #[default(0.0)] mode: T,
) -> bool {
    let is_near = (x == value) | (distance(x, value) <= tolerance);
    match mode.cast::<i64>() {
        0 => is_near,
        1 => !is_near & !x.is_nan(),
        2 => x < value,
        3 => x > value,
        4 => x <= value,
        5 => x >= value,
        6 => x.abs() < value,
        7 => x.abs() > value,
        8 => x.is_infinite(),
        9 => x.is_nan(),
        10 => x == value,
        11 => x != value,
        12 => x.abs() >= value,
        13 => x.abs() <= value,
        14 => !(x.is_infinite() | x.is_nan()),
        15 => x.is_infinite() | x.is_nan(),
        _ => false,
    }
}

/// `matches` with a value for each element.
#[row(internal, legacy = "PAIRWISE_BOOL/5")]
fn matches_each<T: Number>(
    x: T,
    value: T,
    #[default(0.0)] _unused: T,
    #[default(1e-5)] tolerance: T,
    #[default(0.0)] mode: T,
) -> bool {
    matches(x, value, tolerance, mode)
}

#[row(internal, legacy = "TRANSFORM_SAME/13", grad = [x.matches(value, tolerance, mode)?.select(0.0, g)?])]
fn set_where_matching<T: Number>(
    x: T,
    #[default(0.0)] value: T,
    #[default(0.0)] replacement: T,
    #[default(1e-5)] tolerance: T,
    #[default(0.0)] mode: T,
) -> T {
    if matches(x, value, tolerance, mode) {
        replacement
    } else {
        x
    }
}

/// y where x matches, otherwise x.
#[row(internal, legacy = "PAIRWISE/13", grad = [x.matches(value, tolerance, mode)?.select(0.0, g)?, x.matches(value, tolerance, mode)?.select(g, 0.0)?])]
fn replace_where_matching<T: Number>(
    x: T,
    y: T,
    #[default(0.0)] value: T,
    #[default(0.0)] _unused: T,
    #[default(1e-5)] tolerance: T,
    #[default(0.0)] mode: T,
) -> T {
    if matches(x, value, tolerance, mode) {
        y
    } else {
        x
    }
}

/// y where y matches, otherwise x.
#[row(internal, legacy = "PAIRWISE/12")]
fn take_where_matching<T: Number>(
    x: T,
    y: T,
    #[default(0.0)] value: T,
    #[default(0.0)] _unused: T,
    #[default(1e-5)] tolerance: T,
    #[default(0.0)] mode: T,
) -> T {
    if matches(y, value, tolerance, mode) {
        y
    } else {
        x
    }
}

#[op(internal, legacy = "REDUCE_LONG/2")]
fn count_matching(x: &Tensor, over: Over, value: f64, tolerance: f64, mode: f64) -> Result<Tensor> {
    x.matches(value, tolerance, mode)?.count_nonzero(over)
}

/// -1 where nothing matches.
#[op(internal, legacy = "INDEXREDUCE/4")]
fn first_matching(x: &Tensor, over: Over, value: f64, tolerance: f64, mode: f64) -> Result<Tensor> {
    let matching = x.matches(value, tolerance, mode)?;
    matching
        .any(over)?
        .select(matching.argmax(over, DType::I64), -1.0)
}

/// -1 where nothing matches.
#[op(internal, legacy = "INDEXREDUCE/5")]
fn last_matching(x: &Tensor, over: Over, value: f64, tolerance: f64, mode: f64) -> Result<Tensor> {
    let matching = over.lanes(&x.matches(value, tolerance, mode)?)?;
    let last = matching
        .select(iota(matching.dim(-1)?, DType::I64), -1.0)?
        .max(Over::axis(-1))?;
    last.reshaped(&over.result_dims(x)?)
}

/// The elements of x that meet the condition against y or `value`, and how many they are.
#[op]
fn choose(
    x: &Tensor,
    y: Option<&Tensor>,
    mode: i64,
    #[default(0.0)] value: f64,
) -> Result<[Tensor; 2]> {
    let y = y.map_or_else(|| value.beside(x), |y| Ok(y.clone()))?;
    let y = if y.count() == x.count() {
        y.reshaped_like(x)?
    } else {
        y
    };
    let matching = x.matches_each(y, 0.0, 1e-5, mode as f64)?;
    let chosen = x
        .broadcast_like(&matching)?
        .flat()?
        .take(&matching.true_positions()?, 0)?;
    Ok([chosen, matching.count_nonzero(Over::ALL)?])
}
