//! Activation functions, with the derivatives that ND4J also calls as ops.

use super::arithmetic::sign;
use crate::catalog::prelude::*;

const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
/// The slope at which a sigmoid best fits the normal distribution.
const GELU_SLOPE: f64 = 1.702;
/// The root of 2 / pi.
const GELU_SCALE: f64 = 0.797_884_560_802_865_4;
const GELU_CUBIC: f64 = 0.044_715;
const RATIONAL_SCALE: f64 = 1.7159;
const RATIONAL_QUARTIC: f64 = 1.41645;

#[inline(always)]
fn if_else_zero<T: Number>(holds: bool, value: T) -> T {
    if holds { value } else { T::ZERO }
}

#[row(legacy = "TRANSFORM_STRICT/26", grad = [x.sigmoid_bp(g)?])]
fn sigmoid<T: Float>(x: T, fma: Fma) -> T {
    fma.sigmoid(x)
}

#[row(internal, legacy = "TRANSFORM_STRICT/6")]
fn sigmoid_derivative<T: Float>(x: T, fma: Fma) -> T {
    let tail = (-x.abs()).exp_by(fma);
    tail / ((T::ONE + tail) * (T::ONE + tail))
}

#[row]
fn sigmoid_bp<T: Float>(x: T, gradient: T, fma: Fma) -> T {
    gradient * sigmoid_derivative(x, fma)
}

#[row(legacy = "TRANSFORM_STRICT/29", grad = [x.tanh_bp(g)?])]
fn tanh<T: Float>(x: T, fma: Fma) -> T {
    fma.tanh(x)
}

#[row(internal, legacy = "TRANSFORM_STRICT/4")]
fn tanh_derivative<T: Float>(x: T, fma: Fma) -> T {
    T::of(4.0) * sigmoid_derivative(x + x, fma)
}

#[row(alias = "TanhGrad")]
fn tanh_bp<T: Float>(x: T, gradient: T, fma: Fma) -> T {
    gradient * tanh_derivative(x, fma)
}

#[row(internal, grad = [g.where_above(x, floor)?])]
fn where_above<T: Float>(value: T, x: T, floor: T) -> T {
    if_else_zero(x > floor, value)
}

/// Its gradient reads the result, so that x need not be kept.
#[row(internal, legacy = "SCALAR/39", grad = [g.where_above(z, floor)?, g.mul(x.le(floor))?])]
fn at_least<T: Number>(x: T, floor: T) -> T {
    x.at_least(floor)
}

#[op(in_place, method)]
pub fn relu(x: &Tensor, #[default(0.0)] floor: f64) -> Result<Tensor> {
    x.at_least(floor)
}

#[row(alias = "ReluGrad")]
fn relu_bp<T: Float>(x: T, gradient: T) -> T {
    if_else_zero(x > T::ZERO, gradient)
}

#[op(legacy = "SCALAR/40", in_place, bp)]
fn relu6(x: &Tensor, floor_input: Option<&Tensor>, #[default(0.0)] floor: f64) -> Result<Tensor> {
    x.clamp(
        floor_input.map_or_else(|| floor.beside(x), |floor| Ok(floor.clone())),
        6.0,
    )
}

#[row(internal, legacy = "SCALAR/41", grad = [])]
fn step<T: Number>(x: T, threshold: T) -> T {
    if_else_zero(x > threshold, T::ONE)
}

#[row(grad = [g.mul(x.gt(threshold))?], bp)]
fn thresholdedrelu<T: Float>(x: T, #[default(0.0)] threshold: T) -> T {
    if_else_zero(x > threshold, x)
}

#[row(internal, legacy = "SCALAR/35", grad = [g.mul(x.leaky_relu_derivative(slope))?, g.mul(x.minimum(0.0))?])]
fn leaky_relu<T: Number>(x: T, slope: T) -> T {
    if x < T::ZERO { slope.times(x) } else { x }
}

#[row(internal, legacy = "SCALAR/36")]
fn leaky_relu_derivative<T: Float>(x: T, slope: T) -> T {
    if x >= T::ZERO { T::ONE } else { slope }
}

#[op(in_place, bp)]
fn lrelu(x: &Tensor, #[default(0.01)] slope: f64) -> Result<Tensor> {
    x.leaky_relu(slope)
}

#[row(grad = [x.elu_bp(g, alpha)?])]
fn elu<T: Float>(x: T, #[default(1.0)] alpha: T, fma: Fma) -> T {
    if x >= T::ZERO {
        x
    } else {
        alpha * x.exp_m1_by(fma)
    }
}

#[row]
fn elu_bp<T: Float>(x: T, gradient: T, #[default(1.0)] alpha: T, fma: Fma) -> T {
    gradient
        * if x >= T::ZERO {
            T::ONE
        } else {
            alpha * x.exp_by(fma)
        }
}

#[row(legacy = "TRANSFORM_STRICT/42", grad = [g.mul(x.selu_derivative())?], bp)]
fn selu<T: Float>(x: T, fma: Fma) -> T {
    T::of(SELU_SCALE) * elu(x, T::of(SELU_ALPHA), fma)
}

#[row(internal, legacy = "TRANSFORM_STRICT/9")]
fn selu_derivative<T: Float>(x: T, fma: Fma) -> T {
    T::of(SELU_SCALE)
        * if x > T::ZERO {
            T::ONE
        } else {
            T::of(SELU_ALPHA) * x.exp_by(fma)
        }
}

#[row(legacy = "TRANSFORM_STRICT/28", grad = [g.mul(x.sigmoid())?], bp = "SoftplusGrad")]
fn softplus<T: Float>(x: T, fma: Fma) -> T {
    x.at_least(T::ZERO) + fma.ln_1p(fma.exp(-x.abs()))
}

#[row(internal, legacy = "TRANSFORM_STRICT/49", grad = [g.mul(x.neg()?.sigmoid())?])]
fn log_sigmoid<T: Float>(x: T, fma: Fma) -> T {
    -softplus(-x, fma)
}

#[row(legacy = "TRANSFORM_STRICT/34", grad = [g.mul(x.softsign_derivative())?], bp = "SoftsignGrad")]
fn softsign<T: Float>(x: T) -> T {
    x / (T::ONE + x.abs())
}

#[row(internal, legacy = "TRANSFORM_STRICT/7")]
fn softsign_derivative<T: Float>(x: T) -> T {
    T::ONE / ((T::ONE + x.abs()) * (T::ONE + x.abs()))
}

#[row(legacy = "TRANSFORM_STRICT/33", grad = [g.mul(x.hardtanh_derivative())?], bp)]
fn hardtanh<T: Float>(x: T) -> T {
    x.at_least(-T::ONE).at_most(T::ONE)
}

#[row(internal, legacy = "TRANSFORM_STRICT/5")]
fn hardtanh_derivative<T: Float>(x: T) -> T {
    if_else_zero(x.abs() <= T::ONE, T::ONE)
}

#[row(legacy = "TRANSFORM_STRICT/36", grad = [g.mul(x.hardsigmoid_derivative())?], bp)]
fn hardsigmoid<T: Float>(x: T) -> T {
    (T::of(0.2) * x + T::of(0.5))
        .at_least(T::ZERO)
        .at_most(T::ONE)
}

#[row(internal, legacy = "TRANSFORM_STRICT/10")]
fn hardsigmoid_derivative<T: Float>(x: T) -> T {
    if_else_zero(x.abs() <= T::of(2.5), T::of(0.2))
}

/// The denominator of Anguita's rational form of tanh, at a point that is not negative.
#[inline(always)]
fn rational_denominator<T: Float>(y: T) -> T {
    T::ONE + y + y * y + T::of(RATIONAL_QUARTIC) * y * y * y * y
}

/// An approximation of 1.7159 tanh(2x / 3).
#[row(legacy = "TRANSFORM_STRICT/37", grad = [g.mul(x.rationaltanh_derivative())?], bp)]
fn rationaltanh<T: Float>(x: T) -> T {
    let y = T::of(2.0 / 3.0) * x.abs();
    T::of(RATIONAL_SCALE) * sign(x) * (T::ONE - T::ONE / rational_denominator(y))
}

#[row(internal, legacy = "TRANSFORM_STRICT/11")]
fn rationaltanh_derivative<T: Float>(x: T) -> T {
    let y = T::of(2.0 / 3.0) * x.abs();
    let slope = T::ONE + y + y + T::of(4.0 * RATIONAL_QUARTIC) * y * y * y;
    T::of(RATIONAL_SCALE * 2.0 / 3.0) * slope / (rational_denominator(y) * rational_denominator(y))
}

#[row(legacy = "TRANSFORM_STRICT/38", grad = [g.mul(x.rectifiedtanh_derivative())?], bp)]
fn rectifiedtanh<T: Float>(x: T, fma: Fma) -> T {
    fma.tanh(x).at_least(T::ZERO)
}

#[row(internal, legacy = "TRANSFORM_STRICT/12")]
fn rectifiedtanh_derivative<T: Float>(x: T, fma: Fma) -> T {
    if_else_zero(x > T::ZERO, tanh_derivative(x, fma))
}

#[row(internal, legacy = "TRANSFORM_STRICT/43", grad = [g.mul(x.swish_derivative())?])]
fn swish<T: Float>(x: T, fma: Fma) -> T {
    x * fma.sigmoid(x)
}

#[row(internal, legacy = "TRANSFORM_STRICT/13")]
fn swish_derivative<T: Float>(x: T, fma: Fma) -> T {
    fma.sigmoid(x) + x * sigmoid_derivative(x, fma)
}

/// GELU in its sigmoid form.
#[row(internal, legacy = "TRANSFORM_STRICT/53", grad = [g.mul(x.gelu_derivative())?])]
fn gelu<T: Float>(x: T, fma: Fma) -> T {
    x * fma.sigmoid(T::of(GELU_SLOPE) * x)
}

#[row(internal, legacy = "TRANSFORM_STRICT/54")]
fn gelu_derivative<T: Float>(x: T, fma: Fma) -> T {
    swish_derivative(T::of(GELU_SLOPE) * x, fma)
}

/// Twice the argument of tanh in GELU's tanh form, which makes it the argument of a sigmoid.
#[inline(always)]
fn gelu_argument<T: Float>(x: T) -> T {
    T::of(2.0 * GELU_SCALE) * (x + T::of(GELU_CUBIC) * x * x * x)
}

/// GELU in its tanh form.
#[row(internal, legacy = "TRANSFORM_STRICT/55", grad = [g.mul(x.precise_gelu_derivative())?])]
fn precise_gelu<T: Float>(x: T, fma: Fma) -> T {
    x * fma.sigmoid(gelu_argument(x))
}

#[row(internal, legacy = "TRANSFORM_STRICT/56")]
fn precise_gelu_derivative<T: Float>(x: T, fma: Fma) -> T {
    let slope = T::of(2.0 * GELU_SCALE) * (T::ONE + T::of(3.0 * GELU_CUBIC) * x * x);
    fma.sigmoid(gelu_argument(x)) + x * slope * sigmoid_derivative(gelu_argument(x), fma)
}

#[row(internal, legacy = "TRANSFORM_STRICT/57", grad = [g.mul(x.mish_derivative())?])]
fn mish<T: Float>(x: T, fma: Fma) -> T {
    x * fma.tanh(softplus(x, fma))
}

#[row(internal, legacy = "TRANSFORM_STRICT/58")]
fn mish_derivative<T: Float>(x: T, fma: Fma) -> T {
    fma.tanh(softplus(x, fma)) + x * fma.sigmoid(x) * tanh_derivative(softplus(x, fma), fma)
}

/// Bounds `scale` x to the range that ND4J holds safe for an exponential.
#[row(internal, legacy = "TRANSFORM_STRICT/19")]
fn stabilize<T: Float>(x: T, #[default(1.0)] scale: T) -> T {
    let cutoff = T::of(3.792_977_736_65);
    if (x * scale).abs() > cutoff {
        cutoff.copysign(x * scale) / scale
    } else {
        x
    }
}

/// Leaves values within the range alone. ND4J maps the others as if they were fractions of it.
#[row(internal, legacy = "TRANSFORM_STRICT/25")]
fn set_range<T: Float>(x: T, #[default(0.0)] low: T, #[default(1.0)] high: T) -> T {
    let fraction = if low == T::ZERO && high == T::ONE {
        x.sigmoid()
    } else {
        x
    };
    if low <= x && x <= high {
        x
    } else {
        (fraction * (high - low)).floor() + low
    }
}
