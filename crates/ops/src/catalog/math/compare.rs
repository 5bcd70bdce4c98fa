//! Comparisons, tests and logic.

use super::arithmetic::distance;
use crate::catalog::prelude::*;

#[row(
    narrow,
    internal,
    legacy = "SCALAR_BOOL/0 BROADCAST_BOOL/0 PAIRWISE_BOOL/0"
)]
fn eq<T: Number>(x: T, y: T) -> bool {
    x == y
}

#[row(
    narrow,
    internal,
    legacy = "SCALAR_BOOL/6 BROADCAST_BOOL/6 PAIRWISE_BOOL/6 SCALAR_BOOL/10 PAIRWISE_BOOL/10"
)]
fn ne<T: Number>(x: T, y: T) -> bool {
    x != y
}

/// ND4J tests equality only within a type. Equal strings have equal keys, so those are compared.
fn comparable(x: &Tensor, y: &Tensor) -> Result<[Tensor; 2]> {
    let (dtype, other) = (x.dtype(), y.dtype());
    ensure!(
        dtype == other,
        "wanted operands of one type, got {dtype} and {other}"
    );
    if dtype == DType::Utf8 {
        return Ok([x.reinterpreted(DType::U64)?, y.reinterpreted(DType::U64)?]);
    }
    Ok([x.clone(), y.clone()])
}

#[op(alias = "equal", in_place)]
fn equals(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    comparable(x, y).and_then(|[x, y]| x.eq(y))
}

#[op(in_place)]
fn not_equals(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    comparable(x, y).and_then(|[x, y]| x.ne(y))
}

#[row(
    narrow,
    name = "greater",
    legacy = "SCALAR_BOOL/1 BROADCAST_BOOL/1 PAIRWISE_BOOL/1"
)]
fn gt<T: Number>(x: T, y: T) -> bool {
    x > y
}

#[row(
    narrow,
    name = "less",
    legacy = "SCALAR_BOOL/2 BROADCAST_BOOL/2 PAIRWISE_BOOL/2"
)]
fn lt<T: Number>(x: T, y: T) -> bool {
    x < y
}

#[row(
    narrow,
    name = "greater_equal",
    legacy = "SCALAR_BOOL/4 BROADCAST_BOOL/4 PAIRWISE_BOOL/4"
)]
fn ge<T: Number>(x: T, y: T) -> bool {
    x >= y
}

#[row(
    narrow,
    name = "less_equal",
    legacy = "SCALAR_BOOL/11 BROADCAST_BOOL/11 PAIRWISE_BOOL/11"
)]
fn le<T: Number>(x: T, y: T) -> bool {
    x <= y
}

#[row(internal, legacy = "SCALAR_BOOL/3 PAIRWISE_BOOL/3")]
fn nearly_eq<T: Number>(x: T, y: T) -> bool {
    distance(x, y) <= T::of(1e-12)
}

/// Whether the two differ by more than `tolerance`, both absolutely and relatively. NaN does.
#[row(internal)]
fn differs<T: Number>(x: T, y: T, #[default(0.0)] tolerance: T) -> bool {
    let allowed = tolerance.times(x.abs().at_least(y.abs()).at_least(T::ONE));
    let gap = distance(x, y);
    !((x == y) | ((gap <= allowed) & !gap.is_infinite()))
}

/// Both differ from `falsehood`.
#[row(internal, legacy = "SCALAR_BOOL/7 PAIRWISE_BOOL/7")]
fn and<T: Number>(x: T, y: T, #[default(0.0)] falsehood: T) -> bool {
    (x != falsehood) & (y != falsehood)
}

#[row(internal, legacy = "SCALAR_BOOL/8 PAIRWISE_BOOL/8")]
fn or<T: Number>(x: T, y: T, #[default(0.0)] falsehood: T) -> bool {
    (x != falsehood) | (y != falsehood)
}

#[row(internal, legacy = "SCALAR_BOOL/9 PAIRWISE_BOOL/9")]
fn xor<T: Number>(x: T, y: T, #[default(0.0)] falsehood: T) -> bool {
    (x != falsehood) ^ (y != falsehood)
}

/// ND4J's named forms of the three answer in the type of their first input.
#[op]
fn boolean_and(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    x.and(y, 0.0)?.to(x.dtype())
}

#[op]
fn boolean_or(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    x.or(y, 0.0)?.to(x.dtype())
}

#[op]
fn boolean_xor(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    x.xor(y, 0.0)?.to(x.dtype())
}

#[row(name = "boolean_not", legacy = "TRANSFORM_BOOL/7")]
fn not<T: Number>(x: T) -> bool {
    x == T::ZERO
}

#[row(internal, legacy = "TRANSFORM_BOOL/1")]
fn is_infinite<T: Number>(x: T) -> bool {
    x.is_infinite()
}

#[row(internal, legacy = "TRANSFORM_BOOL/2")]
fn is_nan<T: Number>(x: T) -> bool {
    x.is_nan()
}

#[row(internal, legacy = "TRANSFORM_BOOL/3")]
fn is_finite<T: Number>(x: T) -> bool {
    !(x.is_nan() | x.is_infinite())
}

#[row(internal, legacy = "SCALAR/37", grad = [g.mul(x.eq(x))?, g.mul(x.is_nan())?])]
fn replace_nan<T: Number>(x: T, replacement: T) -> T {
    if x.is_nan() { replacement } else { x }
}

/// The condition comes last, so that the values decide the type.
#[row(internal, grad = [condition.select(g, 0.0)?, condition.select(0.0, g)?])]
fn pick<T: Number>(chosen: T, otherwise: T, condition: T) -> T {
    if condition != T::ZERO {
        chosen
    } else {
        otherwise
    }
}

impl Tensor {
    /// `chosen` where this tensor is true, and `otherwise` elsewhere. One may be a plain number.
    pub fn select(&self, chosen: impl Operand, otherwise: impl Operand) -> Result<Tensor> {
        let condition = self.to(DType::Bool)?;
        if chosen.is_number() {
            let otherwise = otherwise.beside(self)?;
            return chosen.beside(&otherwise)?.pick(otherwise, condition);
        }
        chosen.beside(self)?.pick(otherwise, condition)
    }
}
