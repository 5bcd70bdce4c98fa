//! Roots, exponentials, logarithms and trigonometry.

use crate::number::polynomial;
use crate::ops::prelude::*;
use std::f64::consts::FRAC_2_SQRT_PI;

#[row(internal, legacy = "TRANSFORM_FLOAT/1", grad = [g.div(z)?.mul(0.5)?])]
fn sqrt<T: Float>(x: T) -> T {
    x.sqrt()
}

#[row(internal, legacy = "TRANSFORM_FLOAT/3", grad = [g.mul(z.cube())?.mul(-0.5)?])]
fn rsqrt<T: Float>(x: T) -> T {
    T::ONE / x.sqrt()
}

#[row(internal, legacy = "TRANSFORM_STRICT/23", grad = [g.mul(z)?])]
fn exp<T: Float>(x: T) -> T {
    x.exp()
}

#[row(internal, legacy = "TRANSFORM_STRICT/51", grad = [g.mul(x.exp())?])]
fn exp_m1<T: Float>(x: T) -> T {
    x.exp_m1()
}

#[row(internal, legacy = "TRANSFORM_STRICT/24", grad = [g.div(x)?])]
fn ln<T: Float>(x: T) -> T {
    x.ln()
}

#[row(name = "Log1p", alias = "log1p", legacy = "TRANSFORM_STRICT/44", grad = [g.div(x.add(1.0))?])]
fn ln_1p<T: Float>(x: T) -> T {
    x.ln_1p()
}

#[row(internal, legacy = "SCALAR/38")]
fn log_base<T: Float>(x: T, base: T) -> T {
    x.ln() / base.ln()
}

/// x ln x, and its limit of 0 at 0.
#[row(internal, grad = [g.mul(x.ln()?.add(1.0))?])]
fn x_ln_x<T: Float>(x: T) -> T {
    if x == T::ZERO { x } else { x * x.ln() }
}

#[row(internal, legacy = "TRANSFORM_STRICT/27", grad = [g.mul(x.cos())?])]
fn sin<T: Float>(x: T) -> T {
    x.through(f64::sin)
}

#[row(internal, legacy = "TRANSFORM_STRICT/22", grad = [g.mul(x.sin())?.neg()?])]
fn cos<T: Float>(x: T) -> T {
    x.through(f64::cos)
}

#[row(internal, legacy = "TRANSFORM_STRICT/41", grad = [g.mul(x.tan_derivative())?])]
fn tan<T: Float>(x: T) -> T {
    x.through(f64::tan)
}

#[row(internal, legacy = "TRANSFORM_STRICT/8")]
fn tan_derivative<T: Float>(x: T) -> T {
    x.through(|x| x.cos().powi(-2))
}

#[row(internal, legacy = "TRANSFORM_STRICT/31", grad = [g.mul(x.square()?.one_minus()?.rsqrt())?])]
fn asin<T: Float>(x: T) -> T {
    x.through(f64::asin)
}

#[row(internal, legacy = "TRANSFORM_STRICT/30", grad = [g.mul(x.square()?.one_minus()?.rsqrt())?.neg()?])]
fn acos<T: Float>(x: T) -> T {
    x.through(f64::acos)
}

#[row(internal, legacy = "TRANSFORM_STRICT/32", grad = [g.div(x.square()?.add(1.0))?])]
fn atan<T: Float>(x: T) -> T {
    x.through(f64::atan)
}

#[row(
    name = "tf_atan2",
    grad = [g.mul(x)?.div(x.square()?.add(y.square()))?, g.mul(y)?.div(x.square()?.add(y.square()))?.neg()?]
)]
fn atan2<T: Float>(y: T, x: T) -> T {
    y.through(|y| y.atan2(x.to_f64()))
}

#[row(internal, legacy = "TRANSFORM_STRICT/39", grad = [g.mul(x.cosh())?])]
fn sinh<T: Float>(x: T) -> T {
    // As 2 sinh(x / 2) cosh(x / 2), which does not overflow before the result does.
    let less_one = (x.abs() * T::of(0.5)).exp_m1();
    let half = less_one + T::ONE;
    let twice_sinh = less_one
        + if half.is_infinite() {
            T::ONE
        } else {
            less_one / half
        };
    (twice_sinh * T::of(0.5) * (half + T::ONE / half)).copysign(x)
}

#[row(internal, legacy = "TRANSFORM_STRICT/40", grad = [g.mul(x.sinh())?])]
fn cosh<T: Float>(x: T) -> T {
    // Halving the argument keeps the square from overflowing before the result does.
    let half = (x.abs() * T::of(0.5)).exp();
    T::of(0.5) * half * half + T::of(0.5) / (half * half)
}

#[row(internal, legacy = "TRANSFORM_STRICT/47", grad = [g.mul(x.square()?.add(1.0)?.rsqrt())?])]
fn asinh<T: Float>(x: T) -> T {
    x.through(libm::asinh)
}

#[row(internal, legacy = "TRANSFORM_STRICT/46", grad = [g.mul(x.square()?.sub(1.0)?.rsqrt())?])]
fn acosh<T: Float>(x: T) -> T {
    x.through(|x| if x < 1.0 { f64::NAN } else { libm::acosh(x) })
}

#[row(internal, legacy = "TRANSFORM_STRICT/52", grad = [g.div(x.square()?.one_minus())?])]
fn atanh<T: Float>(x: T) -> T {
    let size = x.abs();
    (T::of(0.5) * (T::of(2.0) * size / (T::ONE - size)).ln_1p()).copysign(x)
}

#[row(internal, legacy = "TRANSFORM_STRICT/45", grad = [g.mul(x.square()?.neg()?.exp())?.mul(FRAC_2_SQRT_PI)?])]
fn erf<T: Float>(x: T) -> T {
    if T::DTYPE == DType::F64 {
        return x.through(libm::erf);
    }
    let near_zero = x * polynomial::<T, 7>(&ERF_SERIES, x * x);
    let beyond = (T::ONE - single_erfc(x.abs())).copysign(x);
    if x.abs() < T::of(0.6) {
        near_zero
    } else {
        beyond
    }
}

#[row(internal, legacy = "TRANSFORM_STRICT/50", grad = [g.mul(x.square()?.neg()?.exp())?.mul(-FRAC_2_SQRT_PI)?])]
fn erfc<T: Float>(x: T) -> T {
    if T::DTYPE == DType::F64 {
        return x.through(libm::erfc);
    }
    let tail = single_erfc(x.abs());
    if x < T::ZERO { T::of(2.0) - tail } else { tail }
}

/// The Taylor series of erf(x) / x in x^2.
const ERF_SERIES: [f64; 7] = {
    let (mut series, mut term, mut k) = ([0.0; 7], FRAC_2_SQRT_PI, 0);
    while k < series.len() {
        series[k] = term / (2 * k + 1) as f64;
        k += 1;
        term /= -(k as f64);
    }
    series
};

/// erfc(x) e^(x^2) / t in powers of t - 1/2, for t = 2 / (2 + x): a least-squares fit of the
/// relative error, at Chebyshev points for x up to 10.5.
const ERFC_FIT: [f64; 10] = [
    5.107913567e-01,
    6.871609570e-01,
    5.589430993e-01,
    1.457413207e-01,
    -1.720231899e-01,
    -1.029219221e-01,
    9.734871836e-02,
    4.626134136e-02,
    -6.747029702e-02,
    1.204861000e-02,
];

/// erfc of a number that is not negative, to the precision of a float, in vector code.
#[inline(always)]
fn single_erfc<T: Float>(x: T) -> T {
    let x = x.at_most(T::of(10.5));
    let t = T::of(2.0) / (T::of(2.0) + x);
    // The square of the leading bits is exact, so the exponential does not magnify its rounding.
    let leading = (x * T::of(64.0)).floor() / T::of(64.0);
    let scaled = t * polynomial::<T, 10>(&ERFC_FIT, t - T::of(0.5));
    scaled * ((leading - x) * (leading + x)).exp() * (-leading * leading).exp()
}
