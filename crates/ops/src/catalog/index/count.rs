//! Ops that count elements into bins.

use super::take::{Combine, checked_indices, count_named};
use crate::catalog::prelude::*;

/// For each of `count` bins, the total weight of the indices that name it. The default weight is 1.
pub fn tally(
    indices: &Tensor,
    weights: Option<&Tensor>,
    count: Dim,
    dtype: DType,
) -> Result<Tensor> {
    let weights = match weights {
        Some(weights) if weights.count() != 0 => weights.broadcast_like(indices)?,
        _ => full(dtype, indices.dims(), 1.0)?,
    };
    zeros(dtype, [count])?.put(indices, &weights, 0, Combine::Add)
}

/// The further inputs are weights; the least and most bins; those three; or, as in TensorFlow, the
/// number of bins and weights. Or else the integers give the two bounds, and a type. Empty weights
/// stand for none, and an empty most for the least. Values beyond the last bin are not counted.
#[op]
fn bincount(values: &Tensor, inputs: &[Tensor], ints: &[i64]) -> Result<Tensor> {
    let are_weights = |size: &Tensor, last: &Tensor| {
        last.count() != 1 || last.dtype().is_float() || last.rank() > size.rank()
    };
    let (weights, bounds) = match inputs {
        [] | [_] => (inputs.first(), None),
        [size, weights] if are_weights(size, weights) => (
            Some(weights).filter(|own| own.count() != 0),
            Some([size, size]),
        ),
        [least, most] => (None, Some([least, most])),
        [weights, least, most] if most.count() == 0 => (Some(weights), Some([least, least])),
        [weights, least, most] => (Some(weights), Some([least, most])),
        _ => bail!("wanted at most 4 inputs, got {}", inputs.len() + 1),
    };
    let [least, most] = match bounds {
        Some([least, most]) => [Some(least.item("a bound")?), Some(most.item("a bound")?)],
        None => [ints.first().copied(), ints.get(1).copied()],
    };
    let dtype = match (weights.or(inputs.first()), ints.get(2)) {
        (Some(input), _) => input.dtype(),
        (None, Some(&code)) => DType::from_code(code)?,
        (None, None) => DType::I32,
    };
    let count = (count_named(values)?.get()? as i64).max(least.unwrap_or(0));
    let count = count.min(most.unwrap_or(i64::MAX));
    let (bins, count) = (
        values.to(DType::I64)?.minimum(count as f64)?,
        Dim::checked(count)?,
    );
    tally(&bins, weights, count + 1, dtype)?.narrowed(0, 0, count)
}

/// Counts into bins of equal width. What lies beyond either end counts to the bin there.
fn binned(x: &Tensor, low: &Tensor, high: &Tensor, count: i64) -> Result<Tensor> {
    ensure!(count > 0, "wanted at least 1 bin, got {count}");
    let dtype = if x.dtype().is_float() {
        x.dtype().computed()
    } else {
        DType::F64
    };
    let low = low.to(dtype)?;
    let width = high.to(dtype)?.sub(&low)?.div(count as f64)?;
    let bins = x.to(dtype)?.sub(low)?.div(width)?.to(DType::I64)?;
    tally(
        &bins.clamp(0.0, (count - 1) as f64)?,
        None,
        Dim::checked(count)?,
        DType::I64,
    )
}

#[op]
fn histogram(x: &Tensor, bins: i64) -> Result<Tensor> {
    binned(x, &x.min(Over::axes(&[]))?, &x.max(Over::axes(&[]))?, bins)
}

#[op]
fn histogram_fixed_width(
    x: &Tensor,
    range: &Tensor,
    #[default(Setting(100))] bins: Setting<i64>,
) -> Result<Tensor> {
    let ends = range.values::<f64>()?;
    ensure!(
        matches!(*ends, [low, high] if low < high),
        "wanted a range of two ascending values, got {range:?} that starts with {:?}",
        &ends[..ends.len().min(2)]
    );
    binned(
        x,
        &range.flat()?.at(0, 0)?,
        &range.flat()?.at(0, 1)?,
        bins.0,
    )
}

/// A row for each label and a column for each prediction.
#[op]
fn confusion_matrix(
    labels: &Tensor,
    predictions: &Tensor,
    weights: Option<&Tensor>,
    classes: Option<usize>,
    #[default(DType::I64)] dtype: DType,
) -> Result<Tensor> {
    predictions.expect_dims("predictions", labels.dims())?;
    let classes = match classes {
        Some(classes) => classes,
        None => count_named(labels)?
            .get()?
            .max(count_named(predictions)?.get()?),
    };
    checked_indices(labels, classes)?;
    checked_indices(predictions, classes)?;
    let cells = labels
        .to(DType::I64)?
        .mul(classes as f64)?
        .add(predictions.to(DType::I64))?;
    tally(&cells, weights, Dim::from(classes) * classes, dtype)?.reshaped(&dims![classes, classes])
}

/// NaN for no elements.
#[op]
fn zero_fraction(x: &Tensor) -> Result<Tensor> {
    let zeros = x.eq(0.0)?.count_nonzero(Over::axes(&[]))?;
    zeros.to(DType::F64)?.div(x.count().get()? as f64)
}
