//! Arithmetic that every numeric type has.

use crate::catalog::prelude::*;

#[row(narrow, legacy = "SCALAR/0 BROADCAST/0", grad = [g.clone(), g.clone()], bp)]
fn add<T: Number>(x: T, y: T) -> T {
    x.plus(y)
}

#[row(narrow, name = "subtract", alias = "Sub sub", legacy = "SCALAR/1 BROADCAST/1", grad = [g.clone(), g.neg()?], bp)]
fn sub<T: Number>(x: T, y: T) -> T {
    x.minus(y)
}

#[row(narrow, name = "reversesubtract", alias = "RSub", legacy = "SCALAR/5 BROADCAST/5", grad = [g.neg()?, g.clone()], bp)]
fn rsub<T: Number>(x: T, y: T) -> T {
    y.minus(x)
}

#[row(narrow, name = "multiply", alias = "Mul", legacy = "SCALAR/2 BROADCAST/2", grad = [g.mul(y)?, g.mul(x)?], bp)]
fn mul<T: Number>(x: T, y: T) -> T {
    x.times(y)
}

#[row(
    name = "divide",
    alias = "Div",
    twin = "realdiv RealDiv=realdiv",
    legacy = "SCALAR/3 BROADCAST/3",
    grad = [g.div(y)?, g.mul(z)?.div(y)?.neg()?]
)]
fn div<T: Number>(x: T, y: T) -> T {
    x.over(y)
}

#[op(twin = "realdiv_bp", outputs = 2)]
fn divide_bp(x: &Tensor, y: &Tensor, gradient: &Tensor) -> Result<Vec<Tensor>> {
    let inputs = [x.clone(), y.clone()];
    gradients(&inputs, std::slice::from_ref(gradient), |x| {
        Ok(vec![x[0].div(&x[1])?])
    })
}

#[row(
    name = "reversedivide",
    alias = "RDiv",
    legacy = "SCALAR/4 BROADCAST/4",
    grad = [g.mul(z)?.div(x)?.neg()?, g.div(x)?],
    bp
)]
fn rdiv<T: Number>(x: T, y: T) -> T {
    y.over(x)
}

#[row(grad = [g.divide_no_nan(y)?, g.mul(z)?.divide_no_nan(y)?.neg()?])]
fn divide_no_nan<T: Number>(x: T, y: T) -> T {
    if y == T::ZERO { T::ZERO } else { x.over(y) }
}

#[row(grad = [])]
fn truncatediv<T: Number>(x: T, y: T) -> T {
    x.over(y).trunc()
}

/// Whether the truncated remainder has another sign than the divisor.
#[inline(always)]
fn overshoots<T: Number>(remainder: T, divisor: T) -> bool {
    remainder != T::ZERO && (remainder < T::ZERO) != (divisor < T::ZERO)
}

#[row(grad = [], bp)]
fn floordiv<T: Number>(x: T, y: T) -> T {
    let quotient = x.over(y).floor();
    if !T::IS_FLOAT && overshoots(x.modulo(y), y) {
        quotient.minus(T::ONE)
    } else {
        quotient
    }
}

/// The remainder with the sign of the divisor.
#[row(grad = [g.clone(), g.mul(x.floordiv(y))?.neg()?], bp)]
fn floormod<T: Number>(x: T, y: T) -> T {
    let remainder = x.modulo(y);
    if overshoots(remainder, y) {
        remainder.plus(y)
    } else {
        remainder
    }
}

#[op(name = "mod", in_place, bp)]
fn modulo(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    x.floormod(y)
}

#[op(in_place, bp)]
fn reversemod(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    y.floormod(x)
}

/// The remainder with the sign of the dividend.
#[row(internal, legacy = "SCALAR/18 PAIRWISE/15", grad = [g.clone(), g.mul(x.truncatediv(y))?.neg()?])]
fn fmod<T: Number>(x: T, y: T) -> T {
    x.modulo(y)
}

/// IEEE's remainder, nearest to zero; for integers, that of `fmod`.
#[row(internal, legacy = "SCALAR/17 PAIRWISE/14")]
fn remainder<T: Number>(x: T, y: T) -> T {
    if T::IS_FLOAT {
        T::of(libm::remainder(x.to_f64(), y.to_f64()))
    } else {
        x.modulo(y)
    }
}

#[row(
    name = "Pow",
    legacy = "SCALAR/31 PAIRWISE/4",
    fallback = [power_by_logarithm(x, y, fma), x.pow(y)],
    grad = [g.mul(x.pow_derivative(y))?, x.gt(0.0)?.select(g.mul(z)?.mul(x.ln()), 0.0)?],
    bp
)]
fn pow<T: Number>(x: T, y: T) -> T {
    match T::IS_FLOAT {
        true if y == T::of(2.0) => x.times(x),
        true => T::of(f64::NAN),
        false => x.pow(y),
    }
}

/// In vector code, or NaN. It is as good as exact for `f32`. In `f64` it leaves out whole exponents,
/// whose results people expect to be exact.
#[inline(always)]
fn power_by_logarithm<T: Number>(x: T, y: T, fma: Fma) -> T {
    let (x, y) = (x.to_f64(), y.to_f64());
    let (power, is_fit) = match T::DTYPE {
        DType::F32 => (fma.exp(y * fma.ln(x)), x > 0.0),
        _ => (
            jarosite_base::number::double_power(x, y, fma),
            y != y.floor(),
        ),
    };
    T::of(if is_fit { power } else { f64::NAN })
}

#[row(internal, legacy = "SCALAR/32")]
fn pow_derivative<T: Float>(x: T, y: T) -> T {
    if y == T::ZERO {
        y
    } else {
        y * x.pow(y - T::ONE)
    }
}

#[row(
    narrow,
    legacy = "SCALAR/6 BROADCAST/14 PAIRWISE/7",
    grad = [g.mul(x.ge(y))?, g.mul(x.lt(y))?],
    bp
)]
fn maximum<T: Number>(x: T, y: T) -> T {
    if x > y { x } else { y }
}

#[row(
    narrow,
    legacy = "SCALAR/13 BROADCAST/13 PAIRWISE/8",
    grad = [g.mul(x.le(y))?, g.mul(x.gt(y))?],
    bp
)]
fn minimum<T: Number>(x: T, y: T) -> T {
    if x < y { x } else { y }
}

/// TensorFlow's maximum. ND4J's drops a NaN in `x`.
#[row(internal, grad = [g.mul(x.ge(y))?, g.mul(x.lt(y))?])]
fn maximum_or_nan<T: Number>(x: T, y: T) -> T {
    if x.is_nan() { x } else { maximum(x, y) }
}

#[row(internal, grad = [g.mul(x.le(y))?, g.mul(x.gt(y))?])]
fn minimum_or_nan<T: Number>(x: T, y: T) -> T {
    if x.is_nan() { x } else { minimum(x, y) }
}

#[row(internal, legacy = "BROADCAST/16 PAIRWISE/34")]
fn larger_in_size<T: Number>(x: T, y: T) -> T {
    if x.abs() > y.abs() { x } else { y }
}

#[row(internal, legacy = "BROADCAST/15 PAIRWISE/35")]
fn smaller_in_size<T: Number>(x: T, y: T) -> T {
    if x.abs() < y.abs() { x } else { y }
}

#[row(
    name = "squaredsubtract",
    alias = "squareddifference",
    grad = [g.mul(x.sub(y))?.mul(2.0)?, g.mul(y.sub(x))?.mul(2.0)?],
    bp
)]
fn squared_difference<T: Number>(x: T, y: T) -> T {
    x.minus(y).times(x.minus(y))
}

#[row(internal, grad = [g.mul(x.sub(y)?.sign())?, g.mul(y.sub(x)?.sign())?])]
pub(crate) fn distance<T: Number>(x: T, y: T) -> T {
    if x > y { x.minus(y) } else { y.minus(x) }
}

/// `alpha` x + y.
#[row(legacy = "PAIRWISE/10", grad = [g.mul(alpha)?, g.clone()])]
fn axpy<T: Number>(x: T, y: T, #[default(1.0)] alpha: T) -> T {
    alpha.times(x).plus(y)
}

/// y, in the shape that both broadcast to.
#[row(alias = "set copy", legacy = "SCALAR/14 BROADCAST/6 PAIRWISE/1", grad = [_, g.clone()], bp)]
fn assign<T: Number>(_x: T, y: T) -> T {
    y
}

#[row(internal, grad = [g.mul(z.eq(x))?, g.mul(x.lt(low))?.mul(low.le(high))?, g.mul(x.maximum(low)?.gt(high))?])]
fn clamp<T: Number>(x: T, low: T, high: T) -> T {
    x.at_least(low).at_most(high)
}

/// The bounds come as floats or as inputs.
#[op(alias = "ClipByValue", in_place)]
fn clipbyvalue(x: &Tensor, bound_inputs: &[Tensor], bounds: &[f64]) -> Result<Tensor> {
    match (bounds, bound_inputs) {
        (&[low, high, ..], _) => {
            ensure!(
                low <= high,
                "wanted a lower bound below the upper, got {low} and {high}"
            );
            x.clamp(low, high)
        }
        (_, [low, high]) => x.clamp(low, high),
        _ => bail!(
            "wanted 2 bounds, got {} floats and {} inputs",
            bounds.len(),
            bound_inputs.len()
        ),
    }
}

#[row(internal, legacy = "TRANSFORM_SAME/0", grad = [g.mul(x.sign())?])]
fn abs<T: Number>(x: T) -> T {
    x.abs()
}

/// 0 for NaN.
#[row(internal, legacy = "TRANSFORM_SAME/1", grad = [])]
pub(super) fn sign<T: Number>(x: T) -> T {
    let one_if = |holds: bool| if holds { T::ONE } else { T::ZERO };
    one_if(x > T::ZERO).minus(one_if(x < T::ZERO))
}

/// TensorFlow's sign.
#[row(internal, grad = [])]
fn sign_or_nan<T: Number>(x: T) -> T {
    if x.is_nan() { x } else { sign(x) }
}

#[row(internal)]
fn nan_or_zero<T: Number>(x: T) -> T {
    if x.is_nan() { x } else { T::ZERO }
}

#[row(internal, legacy = "TRANSFORM_SAME/3", grad = [g.neg()?])]
fn neg<T: Number>(x: T) -> T {
    x.times(T::ZERO.minus(T::ONE))
}

#[row(internal, legacy = "TRANSFORM_SAME/4", grad = [])]
fn round<T: Number>(x: T) -> T {
    x.round()
}

#[row(legacy = "TRANSFORM_STRICT/48", grad = [])]
fn rint<T: Number>(x: T) -> T {
    x.round_ties_even()
}

#[row(name = "Floor", alias = "floor", legacy = "TRANSFORM_SAME/18", grad = [])]
fn floor<T: Number>(x: T) -> T {
    x.floor()
}

#[row(internal, legacy = "TRANSFORM_SAME/17", grad = [])]
fn ceil<T: Number>(x: T) -> T {
    x.ceil()
}

#[row(legacy = "TRANSFORM_SAME/12", grad = [g.mul(x)?.mul(2.0)?])]
fn square<T: Number>(x: T) -> T {
    x.times(x)
}

#[row(legacy = "TRANSFORM_SAME/6", grad = [g.mul(x.cube_derivative())?], bp)]
fn cube<T: Number>(x: T) -> T {
    x.times(x).times(x)
}

#[row(internal, legacy = "TRANSFORM_STRICT/21")]
fn cube_derivative<T: Float>(x: T) -> T {
    T::of(3.0) * x * x
}

#[row(internal, legacy = "TRANSFORM_SAME/11", grad = [g.mul(z.square())?.neg()?])]
fn reciprocal<T: Number>(x: T) -> T {
    T::ONE.over(x)
}

#[row(internal, legacy = "TRANSFORM_SAME/7", grad = [g.neg()?])]
fn one_minus<T: Number>(x: T) -> T {
    T::ONE.minus(x)
}

#[row(internal, legacy = "TRANSFORM_SAME/5", grad = [g.mul(x.mul(2.0)?.one_minus())?])]
fn times_one_minus<T: Number>(x: T) -> T {
    x.times(T::ONE.minus(x))
}

#[row(internal, legacy = "PAIRWISE/26")]
fn relative_error<T: Float>(x: T, y: T) -> T {
    if x == y {
        T::ZERO
    } else {
        (x - y).abs() / (x.abs() + y.abs())
    }
}

/// 1 where the relative error passes one threshold, unless the difference is below the other.
#[row(internal, legacy = "PAIRWISE/27 PAIRWISE/28")]
fn exceeds_error<T: Float>(
    x: T,
    y: T,
    #[default(0.0)] relative: T,
    #[default(0.0)] absolute: T,
) -> T {
    if relative_error(x, y) > relative && (x - y).abs() >= absolute {
        T::ONE
    } else {
        T::ZERO
    }
}
