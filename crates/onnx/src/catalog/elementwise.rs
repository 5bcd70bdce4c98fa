//! Arithmetic, comparisons, activations, casts and products.

use super::Catalog;
use crate::call::{Call, unsupported};
use crate::stored::{element_type, held_as};
use jarosite_base::{DType, Result, bail};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::check::nonzero_divisor;
use jarosite_ops::catalog::linear::einsum::contract;
use jarosite_ops::catalog::linear::product::matmul;
use jarosite_ops::op::Flag;

pub fn declare(ops: &mut Catalog) {
    arithmetic(ops);
    logic(ops);
    activations(ops);
    products(ops);
}

macro_rules! unary {
    ($ops:ident: $($name:ident $method:ident),+) => {
        $($ops.one(stringify!($name), "1", |x| x[0].$method());)+
    };
}

macro_rules! binary {
    ($ops:ident: $($name:ident $method:ident),+) => {
        $($ops.one(stringify!($name), "2", |x| x[0].$method(&x[1]));)+
    };
}

fn divisor(y: &Tensor) -> Result<Tensor> {
    if y.dtype().is_integer() {
        nonzero_divisor(y)
    } else {
        Ok(y.clone())
    }
}

fn folded(x: &Call, combine: fn(&Tensor, &Tensor) -> Result<Tensor>) -> Result<Tensor> {
    x.present()[1..]
        .iter()
        .try_fold(x[0].clone(), |all, next| combine(&all, next))
}

fn arithmetic(ops: &mut Catalog) {
    unary!(ops: Abs abs, Neg neg, Reciprocal reciprocal, Floor floor, Ceil ceil, Round rint);
    unary!(ops: Sqrt sqrt, Exp exp, Log ln, Erf erf, Sin sin, Cos cos, Tan tan, Asin asin);
    unary!(ops: Acos acos, Atan atan, Sinh sinh, Cosh cosh, Asinh asinh, Acosh acosh, Atanh atanh);
    binary!(ops: Add add, Sub sub, Mul mul);
    ops.one("Sign", "1", |x| x[0].is_nan()?.select(&x[0], x[0].sign()));
    ops.one("Div", "2", |x| x[0].div(divisor(&x[1])));
    ops.one("Pow", "2", |x| x[0].pow(&x[1])?.to(x[0].dtype()));
    ops.one("Mod", "2 fmod", |x| match x.flag("fmod", false)? {
        true => x[0].fmod(divisor(&x[1])),
        false => x[0].floormod(divisor(&x[1])),
    });
    ops.one("Sum", "1+", |x| folded(x, |x, y| x.add(y)));
    ops.one("Mean", "1+", |x| {
        folded(x, |x, y| x.add(y))?.div(x.inputs.len() as f64)
    });
    ops.one("Max", "1+", |x| folded(x, |x, y| x.maximum_or_nan(y)));
    ops.one("Min", "1+", |x| folded(x, |x, y| x.minimum_or_nan(y)));
    ops.one("Clip", "1-3 min max", |x| {
        let bound = |input: usize, name: &str| match x.optional(input) {
            Some(given) => given.reshaped(&[]).map(Some),
            None => x
                .maybe_float(name)?
                .map(|own| Tensor::scalar(x[0].dtype(), own))
                .transpose(),
        };
        match (bound(1, "min")?, bound(2, "max")?) {
            (Some(low), Some(high)) => x[0].clamp(low, high),
            (Some(low), None) => x[0].at_least(low),
            (None, Some(high)) => x[0].minimum_or_nan(high),
            (None, None) => Ok(x[0].clone()),
        }
    });
    // The last two attributes concern floats of 8 bits alone.
    ops.one("Cast", "1 to saturate round_mode", |x| {
        cast(&x[0], element_type(x.int("to", 0)?)?)
    });
    ops.one("CastLike", "2 saturate round_mode", |x| {
        cast(&x[0], x[1].dtype())
    });
}

fn cast(x: &Tensor, dtype: DType) -> Result<Tensor> {
    if (x.dtype() == DType::Utf8) != (dtype == DType::Utf8) {
        return Err(unsupported("casts between strings and numbers"));
    }
    x.to(dtype)?.to(held_as(dtype))
}

/// Equal strings have equal keys.
pub(super) fn comparable(x: &Tensor) -> Result<Tensor> {
    if x.dtype() == DType::Utf8 {
        x.reinterpreted(DType::U64)
    } else {
        Ok(x.clone())
    }
}

/// As `select`, for strings too.
pub(super) fn chosen(condition: &Tensor, x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let result = condition.select(comparable(x), comparable(y))?;
    if x.dtype() == DType::Utf8 {
        result.reinterpreted(DType::Utf8)
    } else {
        Ok(result)
    }
}

fn logic(ops: &mut Catalog) {
    unary!(ops: Not not, IsNaN is_nan, BitwiseNot bitwise_not);
    binary!(ops: Greater gt, Less lt, GreaterOrEqual ge, LessOrEqual le);
    binary!(ops: BitwiseAnd bitwise_and, BitwiseOr bitwise_or, BitwiseXor bitwise_xor);
    ops.one("Equal", "2", |x| comparable(&x[0])?.eq(comparable(&x[1])));
    ops.one("And", "2", |x| x[0].and(&x[1], 0.0));
    ops.one("Or", "2", |x| x[0].or(&x[1], 0.0));
    ops.one("Xor", "2", |x| x[0].xor(&x[1], 0.0));
    ops.one("Where", "3", |x| chosen(&x[0], &x[1], &x[2]));
    ops.one("BitShift", "2 direction", |x| {
        match x.text("direction", "")? {
            "LEFT" => x[0].shift_bits(&x[1]),
            "RIGHT" => x[0].rshift_bits(&x[1]),
            other => bail!("wanted the direction LEFT or RIGHT, got `{other}`"),
        }
    });
    ops.one("IsInf", "1 detect_negative detect_positive", |x| {
        let is = |name, end: f64| x[0].eq(if x.flag(name, true)? { end } else { f64::NAN });
        is("detect_negative", f64::NEG_INFINITY)?.or(is("detect_positive", f64::INFINITY), 0.0)
    });
}

pub(super) fn hard_sigmoid(x: &Tensor, alpha: f64, beta: f64) -> Result<Tensor> {
    x.mul(alpha)?.add(beta)?.clamp(0.0, 1.0)
}

fn activations(ops: &mut Catalog) {
    unary!(ops: Sigmoid sigmoid, Tanh tanh, Softplus softplus, Softsign softsign, Mish mish);
    ops.one("Relu", "1", |x| x[0].relu(0.0));
    ops.one("LeakyRelu", "1 alpha", |x| {
        x[0].leaky_relu(x.float("alpha", 0.01)?)
    });
    ops.one("PRelu", "2", |x| x[0].leaky_relu(&x[1])?.to(x[0].dtype()));
    ops.one("Elu", "1 alpha", |x| x[0].elu(x.float("alpha", 1.0)?));
    ops.one("Selu", "1 alpha gamma", |x| {
        let inner = x[0].elu(x.float("alpha", 1.673_263_242_354_377_3)?)?;
        inner.mul(x.float("gamma", 1.050_700_987_355_480_5)?)
    });
    ops.one("Celu", "1 alpha", |x| {
        let alpha = x.float("alpha", 1.0)?;
        x[0].relu(0.0)?
            .add(x[0].div(alpha)?.exp_m1()?.mul(alpha)?.minimum_or_nan(0.0))
    });
    ops.one("ThresholdedRelu", "1 alpha", |x| {
        x[0].gt(x.float("alpha", 1.0)?)?.select(&x[0], 0.0)
    });
    ops.one("HardSigmoid", "1 alpha beta", |x| {
        hard_sigmoid(&x[0], x.float("alpha", 0.2)?, x.float("beta", 0.5)?)
    });
    ops.one("HardSwish", "1", |x| {
        x[0].mul(hard_sigmoid(&x[0], 1.0 / 6.0, 0.5))
    });
    ops.one("Swish", "1 alpha", |x| {
        x[0].mul(x[0].mul(x.float("alpha", 1.0)?)?.sigmoid())
    });
    ops.one("Gelu", "1 approximate", |x| {
        match x.text("approximate", "none")? {
            "none" => x[0].exact_gelu(),
            "tanh" => x[0].precise_gelu(),
            other => bail!("wanted the approximation none or tanh, got `{other}`"),
        }
    });
    ops.one("Shrink", "1 bias lambd", |x| {
        let wide = x[0].to(x[0].dtype().or_float())?;
        let shrunk = wide.sub(wide.sign()?.mul(x.float("bias", 0.0)?))?;
        wide.abs()?
            .gt(x.float("lambd", 0.5)?)?
            .select(shrunk, 0.0)?
            .to(x[0].dtype())
    });
}

/// The product of NumPy's `matmul`, with the operands transposed as the attributes say.
pub(super) fn scaled_product(x: &Call, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let [left, right] = ["transA", "transB"].map(|name| x.flag(name, false).map(Flag));
    matmul(
        a,
        b,
        left?,
        right?,
        Flag(false),
        x.float("alpha", 1.0)?,
        0.0,
    )
}

pub(super) fn gemm(x: &Call) -> Result<Tensor> {
    x[0].dims_of::<2>("A")?;
    x[1].dims_of::<2>("B")?;
    let product = scaled_product(x, &x[0], &x[1])?;
    match (x.optional(2), x.float("beta", 1.0)?) {
        (None, _) | (_, 0.0) => Ok(product),
        (Some(added), 1.0) => product.add(added),
        (Some(added), beta) => product.add(added.mul(beta)),
    }
}

fn products(ops: &mut Catalog) {
    ops.one("MatMul", "2", |x| scaled_product(x, &x[0], &x[1]));
    ops.one("Gemm", "2-3 alpha beta transA transB", gemm);
    ops.one("Einsum", "1+ equation", |x| {
        contract(x.text("equation", "")?, &x.present())
    });
    ops.one("Det", "1", |x| {
        crate::call::engine("matrix_determinant", &x.present(), &[])
    });
}
