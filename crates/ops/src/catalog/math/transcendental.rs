//! Roots, exponentials, logarithms and trigonometry.

use crate::catalog::prelude::*;
use jarosite_base::trigonometry::{angle, sin_cos};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

#[row(internal, legacy = "TRANSFORM_FLOAT/1", grad = [g.div(z)?.mul(0.5)?])]
fn sqrt<T: Float>(x: T) -> T {
    x.sqrt()
}

#[row(internal, legacy = "TRANSFORM_FLOAT/3", grad = [g.mul(z.cube())?.mul(-0.5)?])]
fn rsqrt<T: Float>(x: T) -> T {
    T::ONE / x.sqrt()
}

#[row(internal, legacy = "TRANSFORM_STRICT/23", grad = [g.mul(z)?])]
fn exp<T: Float>(x: T, fma: Fma) -> T {
    x.exp_by(fma)
}

#[row(internal, legacy = "TRANSFORM_STRICT/51", grad = [g.mul(x.exp())?])]
fn exp_m1<T: Float>(x: T, fma: Fma) -> T {
    x.exp_m1_by(fma)
}

#[row(internal, legacy = "TRANSFORM_STRICT/24", grad = [g.div(x)?])]
fn ln<T: Float>(x: T, fma: Fma) -> T {
    x.ln_by(fma)
}

#[row(name = "Log1p", alias = "log1p", legacy = "TRANSFORM_STRICT/44", grad = [g.div(x.add(1.0))?])]
fn ln_1p<T: Float>(x: T, fma: Fma) -> T {
    fma.ln_1p(x)
}

#[row(internal, legacy = "SCALAR/38", grad = [g.div(x.mul(base.ln()))?, g.mul(z)?.div(base.mul(base.ln()))?.neg()?])]
fn log_base<T: Float>(x: T, base: T) -> T {
    x.ln() / base.ln()
}

/// x ln x, and its limit of 0 at 0.
#[row(internal, grad = [g.mul(x.ln()?.add(1.0))?])]
fn x_ln_x<T: Float>(x: T, fma: Fma) -> T {
    if x == T::ZERO { x } else { x * x.ln_by(fma) }
}

#[row(internal, legacy = "TRANSFORM_STRICT/27", fallback = [x.through(f64::sin)], grad = [g.mul(x.cos())?])]
fn sin<T: Float>(x: T, fma: Fma) -> T {
    sin_cos(x, fma).0
}

#[row(internal, legacy = "TRANSFORM_STRICT/22", fallback = [x.through(f64::cos)], grad = [g.mul(x.sin())?.neg()?])]
fn cos<T: Float>(x: T, fma: Fma) -> T {
    sin_cos(x, fma).1
}

#[row(internal, legacy = "TRANSFORM_STRICT/41", fallback = [x.through(f64::tan)], grad = [g.mul(x.tan_derivative())?])]
fn tan<T: Float>(x: T, fma: Fma) -> T {
    let (sin, cos) = sin_cos(x, fma);
    sin / cos
}

#[row(internal, legacy = "TRANSFORM_STRICT/8", fallback = [x.through(|x| x.cos().powi(-2))])]
fn tan_derivative<T: Float>(x: T, fma: Fma) -> T {
    T::ONE / (cos(x, fma) * cos(x, fma))
}

/// The root of 1 - x^2, without its cancellation.
#[inline(always)]
fn other_side<T: Float>(x: T) -> T {
    ((T::ONE - x) * (T::ONE + x)).sqrt()
}

#[row(internal, legacy = "TRANSFORM_STRICT/31", grad = [g.mul(x.square()?.one_minus()?.rsqrt())?])]
fn asin<T: Float>(x: T, fma: Fma) -> T {
    angle(x, other_side(x), fma)
}

#[row(internal, legacy = "TRANSFORM_STRICT/30", grad = [g.mul(x.square()?.one_minus()?.rsqrt())?.neg()?])]
fn acos<T: Float>(x: T, fma: Fma) -> T {
    angle(other_side(x), x, fma)
}

#[row(internal, legacy = "TRANSFORM_STRICT/32", fallback = [x.through(f64::atan)], grad = [g.div(x.square()?.add(1.0))?])]
fn atan<T: Float>(x: T, fma: Fma) -> T {
    angle(x, T::ONE, fma)
}

#[row(
    name = "tf_atan2",
    fallback = [y.through(|y| y.atan2(x.to_f64()))],
    grad = [g.mul(x)?.div(x.square()?.add(y.square()))?, g.mul(y)?.div(x.square()?.add(y.square()))?.neg()?]
)]
fn atan2<T: Float>(y: T, x: T, fma: Fma) -> T {
    angle(y, x, fma)
}

#[row(internal, legacy = "TRANSFORM_STRICT/39", grad = [g.mul(x.cosh())?])]
fn sinh<T: Float>(x: T, fma: Fma) -> T {
    // As 2 sinh(x / 2, fma) cosh(x / 2, fma), which does not overflow before the result does.
    let less_one = (x.abs() * T::of(0.5)).exp_m1_by(fma);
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
fn cosh<T: Float>(x: T, fma: Fma) -> T {
    // Halving the argument keeps the square from overflowing before the result does.
    let half = (x.abs() * T::of(0.5)).exp_by(fma);
    T::of(0.5) * half * half + T::of(0.5) / (half * half)
}

#[row(internal, legacy = "TRANSFORM_STRICT/47", fallback = [x.through(libm::asinh)], grad = [g.mul(x.square()?.add(1.0)?.rsqrt())?])]
fn asinh<T: Float>(x: T, fma: Fma) -> T {
    let size = x.abs();
    let excess = size * size / (T::ONE + (T::ONE + size * size).sqrt());
    fma.ln_1p(size + excess).copysign(x)
}

#[row(internal, legacy = "TRANSFORM_STRICT/46", fallback = [x.through(|x| if x < 1.0 { f64::NAN } else { libm::acosh(x) })], grad = [g.mul(x.square()?.sub(1.0)?.rsqrt())?])]
fn acosh<T: Float>(x: T, fma: Fma) -> T {
    let excess = x - T::ONE;
    let root = (excess * (x + T::ONE)).sqrt();
    let is_ordinary = (x >= T::ONE) & (root < T::HIGHEST);
    if is_ordinary {
        fma.ln_1p(excess + root)
    } else {
        T::of(f64::NAN)
    }
}

#[row(internal, legacy = "TRANSFORM_STRICT/52", grad = [g.div(x.square()?.one_minus())?])]
fn atanh<T: Float>(x: T, fma: Fma) -> T {
    let size = x.abs();
    (T::of(0.5) * fma.ln_1p(T::of(2.0) * size / (T::ONE - size))).copysign(x)
}

#[row(internal, legacy = "TRANSFORM_STRICT/45", grad = [g.mul(x.square()?.neg()?.exp())?.mul(FRAC_2_SQRT_PI)?])]
fn erf<T: Float>(x: T, fma: Fma) -> T {
    let near_zero = x * fma.truncated::<T, 7, 13>(&ERF_SERIES, x * x);
    // Beside 1, the rounding of the square does not matter.
    let size = x.abs().at_most(T::of(6.0));
    let scaled = scaled_erfc::<T, 17>(size, &DOUBLE_ERF_FIT, fma);
    let beyond = (T::ONE - scaled * (-size * size).exp_by(fma)).copysign(x);
    if x.abs() < T::of(0.6) {
        near_zero
    } else {
        beyond
    }
}

/// GELU as it is defined: x times the normal distribution's share below x.
#[row(internal)]
fn exact_gelu<T: Float>(x: T, fma: Fma) -> T {
    if T::DTYPE == DType::F64 {
        return T::of(0.5) * x * (T::ONE + erf(x * T::of(FRAC_1_SQRT_2), fma));
    }
    let size = x.abs().at_most(T::of(13.0));
    let logarithm = fma.polynomial::<T, 9>(&NORMAL_TAIL_FIT, size);
    let tail = fma.small_power_of_two(logarithm.to_f64() as f32);
    fma.apply(-size, T::of(tail.into()), x.at_least(T::ZERO))
}

/// The binary logarithm of the normal distribution's share above x, fitted so that the share is
/// within 2e-8. It falls all the way to 13, where the share has become 0.
const NORMAL_TAIL_FIT: [f64; 9] = [
    -1.0,
    -1.151_106_507_488,
    -4.591_922_216_500e-1,
    -5.255_908_734_514e-2,
    7.175_306_333_091e-3,
    -2.386_357_838_653e-4,
    -1.375_079_517_721e-4,
    2.778_675_783_849e-5,
    -1.759_703_879_445e-6,
];

#[row(internal, legacy = "TRANSFORM_STRICT/50", grad = [g.mul(x.square()?.neg()?.exp())?.mul(-FRAC_2_SQRT_PI)?])]
fn erfc<T: Float>(x: T, fma: Fma) -> T {
    let size = x
        .abs()
        .at_most(T::of(if T::DTYPE == DType::F64 { 27.5 } else { 10.5 }));
    // The square of the leading bits is exact, so the exponential does not magnify its rounding.
    let leading = (size * T::of(64.0)).floor() / T::of(64.0);
    let tail = scaled_erfc::<T, 25>(size, &DOUBLE_ERFC_FIT, fma)
        * ((leading - size) * (leading + size)).exp_by(fma)
        * (-leading * leading).exp_by(fma);
    if x < T::ZERO { T::of(2.0) - tail } else { tail }
}

/// The Taylor series of erf(x) / x in x^2.
const ERF_SERIES: [f64; 13] = {
    let (mut series, mut term, mut k) = ([0.0; 13], FRAC_2_SQRT_PI, 0);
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

/// The same for `f64`: the polynomial through 25 Chebyshev points, for x up to 27.5.
const DOUBLE_ERFC_FIT: [f64; 25] = [
    0.5107913526210115,
    0.6871606844138107,
    0.5589441851120948,
    0.14576892602743483,
    -0.17208529511239237,
    -0.10366696107169865,
    0.09889958556868021,
    0.05358694717287577,
    -0.08487339291095043,
    -0.008799056572002825,
    0.0739685660861522,
    -0.03496917993940665,
    -0.044425257104217915,
    0.06604152332118429,
    -0.009330933327559352,
    -0.059793342586349864,
    0.06658655354722096,
    0.00037508648580946905,
    -0.08102878340092395,
    0.08374792476410926,
    0.024334817287484347,
    -0.1172200346976607,
    0.05028829418904288,
    0.062486123124623524,
    -0.04917087410199445,
];

/// A shorter one, for the x from 0.6 to 6 that erf needs.
const DOUBLE_ERF_FIT: [f64; 17] = [
    0.5107913526210115,
    0.6871606844138098,
    0.5589441851120974,
    0.14576892602817104,
    -0.1720852951138647,
    -0.10366696123708674,
    0.09889958597137963,
    0.05358696379539671,
    -0.08487344249202303,
    -0.008799933838620506,
    0.07397164336229664,
    -0.03494346590994847,
    -0.0445294787908725,
    0.06563271304111531,
    -0.007368147975472045,
    -0.05684703992312937,
    0.047151685343632684,
];

/// erfc(x) e^(x^2), within the range of the fit.
#[inline(always)]
fn scaled_erfc<T: Float, const TERMS: usize>(x: T, double_fit: &[f64; TERMS], fma: Fma) -> T {
    let t = T::of(2.0) / (T::of(2.0) + x);
    t * match T::DTYPE {
        DType::F64 => fma.polynomial::<T, TERMS>(double_fit, t - T::of(0.5)),
        _ => fma.polynomial::<T, 10>(&ERFC_FIT, t - T::of(0.5)),
    }
}
