//! Arithmetic on the four types that kernels compute in.

mod float;
mod fused;

pub use float::double_power;
pub use fused::Fma;

use crate::element::Element;
use std::ops::{
    Add, AddAssign, BitAnd, BitOr, BitXor, Div, Mul, MulAssign, Neg, Not, Sub, SubAssign,
};

/// `f32`, `f64`, `i64`, `u64`, or for a few rows `i32`. Integers wrap, and give 0 when divided by 0, as in NumPy.
pub trait Number: Element {
    /// The type that sums are kept in.
    type Wide: Number;
    const ZERO: Self;
    const ONE: Self;
    /// Negative infinity, for a float.
    const LOWEST: Self;
    /// Infinity, for a float.
    const HIGHEST: Self;
    const IS_FLOAT: bool;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// Integers round towards zero.
    fn over(self, other: Self) -> Self;
    /// The remainder with the sign of `self`.
    fn modulo(self, other: Self) -> Self;
    fn pow(self, exponent: Self) -> Self;
    fn abs(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
    /// Halves go away from zero.
    fn round(self) -> Self;
    /// Halves go to the even neighbour.
    fn round_ties_even(self) -> Self;
    fn is_nan(self) -> bool;
    fn is_infinite(self) -> bool;

    /// A constant.
    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::from_f64(value)
    }

    /// The larger; `self` if either is NaN.
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        if self < floor { floor } else { self }
    }

    /// The smaller; `self` if either is NaN.
    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        if self > ceiling { ceiling } else { self }
    }
}

/// `i64` or `u64`.
pub trait Integer:
    Number + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
}

/// `f32` or `f64`.
pub trait Float:
    Number
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    fn sqrt(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn exp_by(self, fma: Fma) -> Self;
    fn exp_m1_by(self, fma: Fma) -> Self;
    fn ln_by(self, fma: Fma) -> Self;

    /// This and its kin give the same bits on every processor. Those of [`Fma`] are faster.
    #[inline(always)]
    fn exp(self) -> Self {
        Fma::NEVER.exp(self)
    }

    #[inline(always)]
    fn exp_m1(self) -> Self {
        Fma::NEVER.exp_m1(self)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        Fma::NEVER.ln(self)
    }

    #[inline(always)]
    fn ln_1p(self) -> Self {
        Fma::NEVER.ln_1p(self)
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        Fma::NEVER.tanh(self)
    }

    #[inline(always)]
    fn sigmoid(self) -> Self {
        Fma::NEVER.sigmoid(self)
    }

    /// Applies a function that exists for `f64` alone.
    #[inline(always)]
    fn through(self, function: impl Fn(f64) -> f64) -> Self {
        Self::from_f64(function(self.to_f64()))
    }
}

/// Defines methods of a trait from functions or closures.
macro_rules! methods {
    ($(fn $name:ident($($argument:ident),*) -> $returned:ty = $value:expr;)+) => {$(
        #[inline(always)]
        #[allow(clippy::redundant_closure_call)]
        fn $name(self, $($argument: Self),*) -> $returned {
            ($value)(self, $($argument),*)
        }
    )+};
}

use methods;

macro_rules! integer {
    ($type:ty, $abs:expr) => {
        impl Integer for $type {}

        impl Number for $type {
            type Wide = Self;
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;
            const IS_FLOAT: bool = false;

            methods! {
                fn plus(other) -> Self = Self::wrapping_add;
                fn minus(other) -> Self = Self::wrapping_sub;
                fn times(other) -> Self = Self::wrapping_mul;
                fn over(other) -> Self = |x: Self, y| if y == 0 { 0 } else { x.wrapping_div(y) };
                fn modulo(other) -> Self = |x: Self, y| x.checked_rem(y).unwrap_or(0);
                fn pow(exponent) -> Self = integer_power;
                fn abs() -> Self = $abs;
                fn floor() -> Self = |x| x;
                fn ceil() -> Self = |x| x;
                fn trunc() -> Self = |x| x;
                fn round() -> Self = |x| x;
                fn round_ties_even() -> Self = |x| x;
                fn is_nan() -> bool = |_| false;
                fn is_infinite() -> bool = |_| false;
            }
        }
    };
}

integer!(i32, i32::wrapping_abs);
integer!(i64, i64::wrapping_abs);
integer!(u64, |x| x);

/// A negative exponent gives the reciprocal, rounded towards zero.
fn integer_power<T: Integer>(base: T, exponent: T) -> T {
    let mut square = if exponent < T::ZERO {
        T::ONE.over(base)
    } else {
        base
    };
    let mut remaining: u64 = exponent.abs().cast();
    let mut power = T::ONE;
    while remaining > 0 {
        if remaining & 1 == 1 {
            power = power.times(square);
        }
        square = square.times(square);
        remaining >>= 1;
    }
    power
}
