//! Ops that fill a shape with one or two values.

use crate::catalog::prelude::*;

/// The value comes as an input, a float, an integer or a boolean, and that decides the type.
#[op]
fn fill(
    shape: &Tensor,
    input: Option<&Tensor>,
    float: Option<f64>,
    integer: Option<i64>,
    boolean: Option<bool>,
    dtype: Option<DType>,
) -> Result<Tensor> {
    let value = match (input, float, integer, boolean) {
        (Some(value), ..) if value.count() == 1 => value.reshaped(&[])?,
        (Some(value), ..) => value.clone(),
        (_, Some(value), ..) => Tensor::scalar(dtype.unwrap_or(DType::F32), value)?,
        (_, _, Some(value), _) => Tensor::scalar(dtype.unwrap_or(DType::I32), value)?,
        (.., Some(value)) => Tensor::scalar(DType::Bool, Bool::from(value))?,
        _ => bail!("wanted a value to fill with, got none"),
    };
    value.broadcast(&shape.as_dims()?)
}

#[op(alias = "fill_like filllike")]
fn fill_as(like: &Tensor, value: Option<Setting<f64>>, integer: Option<i64>) -> Result<Tensor> {
    let value = match (value, integer) {
        (Some(Setting(value)), _) => Tensor::scalar(like.dtype(), value)?,
        (_, Some(value)) => Tensor::scalar(like.dtype(), value)?,
        _ => bail!("wanted a value to fill with, got none"),
    };
    value.broadcast_like(like)
}

/// Zeros. The order is the character `c` or `f`, and matters only to the caller's allocation.
#[op]
fn create(shape: &Tensor, order: i64, type_code: i64) -> Result<Tensor> {
    ensure!(
        [b'c', b'f'].map(i64::from).contains(&order),
        "wanted the order 99 (c) or 102 (f), got {order}"
    );
    zeros(DType::from_code(type_code)?, shape.as_dims()?)
}

/// An index outside the depth gives a lane that is all `off`.
#[op]
fn onehot(
    indices: &Tensor,
    #[default(-1)] axis: i64,
    depth: Setting<i64>,
    #[default(Setting(1.0))] on: Setting<f64>,
    #[default(Setting(0.0))] off: Setting<f64>,
    #[default(DType::F32)] dtype: DType,
) -> Result<Tensor> {
    ensure!(depth.0 > 0, "wanted a depth above 0, got {}", depth.0);
    hot_places(indices, axis, Dim::checked(depth.0)?)?.select(Tensor::scalar(dtype, on.0), off.0)
}

/// True where the position along a new axis is the index.
pub fn hot_places(indices: &Tensor, axis: i64, depth: Dim) -> Result<Tensor> {
    let indices = indices.to(DType::I64)?.expanded(axis)?;
    let mut along = Dims::from_elem(Dim::ONE, indices.rank());
    along[indices.axis(axis)?] = depth;
    indices.eq(iota(depth, DType::I64)?.reshaped(&along))
}

/// True at the first so many places of a new last axis, which is at least as long as the longest.
///
/// Its width is an input or the first integer. The next integer may give the type.
#[op]
fn sequence_mask(
    lengths: &Tensor,
    width_input: Option<&Tensor>,
    ints: &[i64],
    dtype: Option<DType>,
) -> Result<Tensor> {
    let (width, type_code) = match width_input {
        Some(width) => (width.item("the width")?, ints.first()),
        None => (ints.first().copied().unwrap_or(0), ints.get(1)),
    };
    let coded = || type_code.map_or(Ok(DType::Bool), |&code| DType::from_code(code));
    let width = lengths
        .values::<i64>()?
        .iter()
        .fold(width.max(0), |most, &length| most.max(length));
    iota(Dim::checked(width)?, DType::I64)?
        .lt(lengths.to(DType::I64)?.expanded(-1))?
        .to(dtype.map_or_else(coded, Ok)?)
}
