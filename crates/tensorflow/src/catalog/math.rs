//! Elementwise ops, reductions and linear algebra.

use super::array::shaped;
use super::strings::from_words;
use super::{Call, Catalog};
use jarosite_base::{DType, Dim, Result, text};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::check::{natural_exponent, nonzero_divisor};
use jarosite_ops::catalog::linear::einsum;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::join::mergeadd;
use jarosite_ops::catalog::shape::zeros;

pub fn declare(ops: &mut Catalog) {
    elementwise(ops);
    reductions(ops);
    matrices(ops);
}

fn elementwise(ops: &mut Catalog) {
    ops.forward("x: T -> y: T; T: number", "Abs=abs | Neg=neg | Sign=sign_or_nan | Square=square | Round=rint | Reciprocal=reciprocal | Inv=reciprocal");
    ops.forward(
        "x: T -> y: T; T: real",
        "Exp=exp | Expm1=exp_m1 | Log=ln | Log1p=Log1p | Sqrt=sqrt | Rsqrt=rsqrt | Floor=Floor \
         | Ceil=ceil | Rint=rint | Sin=sin | Cos=cos | Tan=tan | Asin=asin | Acos=acos | Atan=atan \
         | Sinh=sinh | Cosh=cosh | Tanh=tanh | Asinh=asinh | Acosh=acosh | Atanh=atanh | Erf=erf \
         | Erfc=erfc | Sigmoid=sigmoid | Lgamma=lgamma",
    );
    ops.one("Digamma", "x: T -> y: T; T: real", |x| {
        let is_pole = x[0].le(0.0)?.and(x[0].floor()?.eq(&x[0]), 0.0)?;
        is_pole.select(f64::NAN, x.apply("digamma", x.inputs))
    });
    ops.forward(
        "x: T -> y: bool; T: real",
        "IsNan=is_nan | IsInf=is_infinite | IsFinite=is_finite",
    );
    ops.forward("x: T -> y: T; T: integer", "Invert=toggle_bits");
    ops.forward("x: bool -> y: bool", "LogicalNot=boolean_not");

    let arithmetic = "x: T, y: T -> z: T; T: number";
    ops.forward(
        arithmetic,
        "Add=add | AddV2=add | Sub=subtract | Mul=multiply | Maximum=maximum_or_nan \
         | Minimum=minimum_or_nan | SquaredDifference=squaredsubtract",
    );
    ops.one("Pow", arithmetic, |x| {
        x.apply("Pow", &[x[0].clone(), exponent(&x[1])?])
    });
    ops.one("Div RealDiv", arithmetic, |x| x[0].div(divisor(&x[1])));
    ops.one("TruncateDiv", arithmetic, |x| {
        x[0].truncatediv(divisor(&x[1]))
    });
    ops.one("FloorDiv", arithmetic, |x| x[0].floordiv(divisor(&x[1])));
    ops.one("FloorMod", arithmetic, |x| x[0].floormod(divisor(&x[1])));
    ops.one("Mod TruncateMod", arithmetic, |x| x[0].fmod(divisor(&x[1])));
    let real = "x: T, y: T -> z: T; T: real";
    ops.forward(
        real,
        "DivNoNan=divide_no_nan | Atan2=tf_atan2 | Igamma=igamma | Igammac=igammac | Zeta=zeta \
         | Polygamma=polygamma",
    );
    ops.forward("a: T, b: T, x: T -> z: T; T: real", "Betainc=betainc");
    ops.forward(
        "input: T, threshold: T -> output: uint8; T: any",
        "CompareAndBitpack=compare_and_bitpack",
    );
    ops.one(
        "AccumulateNV2",
        "inputs: N*T -> sum: T; N: int, T: number, shape: shape",
        |x| shaped(x, mergeadd(x.inputs)?),
    );
    ops.one(
        "CheckNumerics",
        "tensor: T -> output: T; T: real, message: string",
        |x| {
            let message = from_words(DType::Utf8, &[], |_| Ok(text::key(x.bytes("message"))))?;
            x.apply("check_numerics", &[x[0].clone(), message])
        },
    );
    ops.forward(
        "inputs: float -> outputs: float; min: float = -6, max: float = 6, num_bits: int = 8, narrow_range: bool = false",
        "FakeQuantWithMinMaxArgs=fake_quant_with_min_max_vars t=min,max i=num_bits b=narrow_range",
    );
    ops.forward(
        "inputs: float, min: float, max: float -> outputs: float; num_bits: int = 8, narrow_range: bool = false",
        "FakeQuantWithMinMaxVars=fake_quant_with_min_max_vars i=num_bits b=narrow_range \
         | FakeQuantWithMinMaxVarsPerChannel=fake_quant_with_min_max_vars_per_channel i=num_bits b=narrow_range",
    );
    ops.one("TanhGrad", real, |x| x[0].square()?.one_minus()?.mul(&x[1]));
    ops.one("SigmoidGrad", real, |x| x[0].times_one_minus()?.mul(&x[1]));
    ops.forward(
        "x: T, y: T -> z: T; T: integer",
        "BitwiseAnd=bitwise_and | BitwiseOr=bitwise_or | BitwiseXor=bitwise_xor",
    );
    let shift = "x: T, y: T -> z: T; T: integer";
    ops.one("LeftShift", shift, |x| x[0].shift_bits(shift_count(x)));
    ops.one("RightShift", shift, |x| x[0].rshift_bits(shift_count(x)));
    ops.forward(
        "x: T, y: T -> z: bool; T: number",
        "Less=less | LessEqual=less_equal | Greater=greater | GreaterEqual=greater_equal",
    );
    let equality = "x: T, y: T -> z: bool; T: any, incompatible_shape_error: bool = true";
    ops.one("Equal", equality, |x| compared(x, "equals", false));
    ops.one("NotEqual", equality, |x| compared(x, "not_equals", true));
    ops.forward(
        "x: bool, y: bool -> z: bool",
        "LogicalAnd=boolean_and | LogicalOr=boolean_or",
    );
    ops.one(
        "ClipByValue",
        "t: T, clip_value_min: T, clip_value_max: T -> output: T; T: number",
        // Where the bounds cross, the lower one wins.
        |x| x[0].clamp(&x[1], x[2].at_least(&x[1])),
    );
    let choice = "condition: bool, t: T, e: T -> output: T; T: any";
    ops.forward(choice, "Select=select");
    ops.one("SelectV2", choice, |x| x[0].select(&x[1], &x[2]));
    ops.one("AddN", "inputs: N*T -> sum: T; N: int, T: number", |x| {
        mergeadd(x.inputs)
    });
    ops.one(
        "Cast",
        "x: SrcT -> y: DstT; SrcT: any, DstT: any, Truncate: bool = false",
        |x| {
            let dtype = x.dtype("DstT")?;
            if x.flag("Truncate") {
                truncated(&x[0], dtype)?.to(dtype)
            } else {
                x[0].to(dtype)
            }
        },
    );
}

/// TensorFlow brings a count within the type's width.
fn shift_count(x: Call) -> Result<Tensor> {
    x[1].clamp(0.0, (8 * x[1].dtype().width() - 1) as f64)
}

/// Shapes that do not broadcast can be asked to give one answer, and no error.
fn compared(x: Call, mapping: &str, if_incompatible: bool) -> Result<Tensor> {
    if !x.flag("incompatible_shape_error") {
        let [left, right] = [x[0].sizes()?, x[1].sizes()?].map(Dim::list);
        if Dim::broadcast(left, right).is_err() {
            return Tensor::scalar(DType::Bool, i64::from(if_incompatible));
        }
    }
    x.apply(mapping, x.inputs)
}

/// Clears the bits of a float's fraction that a narrower float lacks, so that it is not rounded up.
fn truncated(x: &Tensor, target: DType) -> Result<Tensor> {
    let fraction = |dtype| match dtype {
        DType::F64 => 52,
        DType::F32 => 23,
        DType::F16 => 10,
        _ => 7,
    };
    let source = x.dtype();
    // TensorFlow rounds doubles to bfloat16 whatever it is asked.
    let narrows = source.is_float() && target.is_float() && target.width() < source.width();
    if !narrows || (source, target) == (DType::F64, DType::BF16) {
        return Ok(x.clone());
    }
    let mask = Tensor::scalar(
        source.bits(),
        u64::MAX << (fraction(source) - fraction(target)),
    )?;
    let cleared = x.reinterpreted(source.bits())?.bitwise_and(mask)?;
    x.is_nan()?.select(x, cleared.reinterpreted(source))
}

/// TensorFlow refuses to divide integers by zero, where the engine gives 0.
pub fn divisor(y: &Tensor) -> Result<Tensor> {
    if y.dtype().is_integer() {
        nonzero_divisor(y)
    } else {
        Ok(y.clone())
    }
}

/// TensorFlow also refuses to raise integers to a negative power.
fn exponent(y: &Tensor) -> Result<Tensor> {
    if y.dtype().is_integer() && !y.dtype().is_unsigned() {
        natural_exponent(y)
    } else {
        Ok(y.clone())
    }
}

/// Unlike ND4J, TensorFlow takes an empty list of axes to mean none.
fn reduced(x: Call, reduce: fn(&Tensor, Over) -> Result<Tensor>) -> Result<Tensor> {
    let axes = x[1].values::<i64>()?;
    axes.iter()
        .try_for_each(|&axis| x[0].axis(axis).map(drop))?;
    if axes.is_empty() {
        Ok(x[0].clone())
    } else {
        reduce(&x[0], Over::axes(&axes).keep_if(x.flag("keep_dims")))
    }
}

/// The greatest of no integers is the least that their type holds, and the other way round.
fn extreme(x: Call, is_max: bool) -> Result<Tensor> {
    let result = reduced(
        x,
        if is_max {
            Tensor::max_or_nan
        } else {
            Tensor::min_or_nan
        },
    )?;
    let dtype = x[0].dtype();
    if !dtype.is_integer() || x[0].count().known() != Some(0) {
        return Ok(result);
    }
    let spare_bits = 64 - 8 * dtype.width();
    let bound = match (dtype.is_unsigned(), is_max) {
        (true, true) => Tensor::scalar(dtype, 0u64),
        (true, false) => Tensor::scalar(dtype, u64::MAX >> spare_bits),
        (false, true) => Tensor::scalar(dtype, i64::MIN >> spare_bits),
        (false, false) => Tensor::scalar(dtype, i64::MAX >> spare_bits),
    };
    bound?.broadcast(result.dims())
}

/// The ids may have any rank. Negative ones drop their data, which goes to an extra first segment.
fn unsorted_segments(x: Call, mapping: &str) -> Result<Tensor> {
    let (data, ids) = (&x[0], &x[1]);
    let count = Dim::checked(x[2].item("the number of segments")?)?;
    let (leading, slice) = data.dims().split_at(ids.rank().min(data.rank()));
    ids.expect_dims("segment ids", leading)?;
    let inputs = [
        data.reshaped(&[&[ids.count()], slice].concat())?,
        ids.ge(0.0)?.select(ids.add(1.0)?, 0.0)?.flat()?,
        x[2].add(1.0)?,
    ];
    x.apply(mapping, &inputs)?.narrowed(0, 1, count)
}

fn reductions(ops: &mut Catalog) {
    let numbers = "input: T, reduction_indices: Tidx -> output: T; keep_dims: bool = false, T: number, Tidx: index = int32";
    ops.one("Sum", numbers, |x| reduced(x, Tensor::sum));
    ops.one("Prod", numbers, |x| reduced(x, Tensor::prod));
    ops.one("Max", numbers, |x| extreme(x, true));
    ops.one("Min", numbers, |x| extreme(x, false));
    ops.one("Mean", numbers, |x| {
        reduced(x, |x, over| {
            if x.dtype().is_float() {
                x.mean(over)
            } else {
                // Summed in 64 bits, which narrower integers cannot overflow.
                let wide = x.to(x.dtype().computed())?;
                wide.sum(over)?.div(over.count(x)?.get()? as f64)
            }
        })
    });
    let truths = "input: bool, reduction_indices: Tidx -> output: bool; keep_dims: bool = false, Tidx: index = int32";
    ops.one("All", truths, |x| reduced(x, Tensor::all));
    ops.one("Any", truths, |x| reduced(x, Tensor::any));
    ops.forward(
        "input: T, dimension: Tidx -> output: output_type; T: number, Tidx: index = int32, output_type: index = int64",
        "ArgMax=argmax | ArgMin=argmin",
    );
    ops.forward(
        "x: T, axis: Tidx -> out: T; exclusive: bool = false, reverse: bool = false, T: number, Tidx: index = int32",
        "Cumsum=cumsum i=exclusive,reverse | Cumprod=cumprod i=exclusive,reverse",
    );
    ops.forward("t: T -> output: T; T: real", "L2Loss=l2_loss");
    ops.forward(
        "data: T, segment_ids: Tindices -> output: T; T: number, Tindices: index",
        "SegmentSum=segment_sum | SegmentMean=segment_mean | SegmentProd=segment_prod \
         | SegmentMax=segment_max | SegmentMin=segment_min",
    );
    let unsorted = "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T; \
                    T: number, Tindices: index, Tnumsegments: index = int32";
    ops.one("UnsortedSegmentSum", unsorted, |x| {
        unsorted_segments(x, "unsorted_segment_sum")
    });
    ops.one("UnsortedSegmentMin", unsorted, |x| {
        unsorted_segments(x, "unsorted_segment_min")
    });
    ops.one("UnsortedSegmentMax", unsorted, |x| {
        let greatest = unsorted_segments(x, "unsorted_segment_max")?;
        if !greatest.dtype().is_integer() || greatest.dtype().is_unsigned() {
            return Ok(greatest);
        }
        // An empty segment has the least integer, which is one below what the engine gives it.
        let inputs = &[
            x.apply("ones_as", &x.inputs[..1])?,
            x[1].clone(),
            x[2].clone(),
        ];
        let marks = unsorted_segments(Call { inputs, ..x }, "unsorted_segment_max")?;
        marks.gt(0.0)?.select(&greatest, greatest.sub(1.0))
    });
    ops.one("UnsortedSegmentProd", unsorted, |x| {
        unsorted_segments(x, "unsorted_segment_prod")
    });
}

fn matrices(ops: &mut Catalog) {
    ops.one(
        "MatMul",
        "a: T, b: T -> product: T; transpose_a: bool = false, transpose_b: bool = false, T: number, +grad_a: bool = false, +grad_b: bool = false",
        |x| {
            x[0].dims_of::<2>("a")?;
            x[1].dims_of::<2>("b")?;
            x.apply("matmul i=transpose_a,transpose_b", x.inputs)
        },
    );
    ops.one(
        "BatchMatMul BatchMatMulV2",
        "x: T, y: T -> output: T; T: number, adj_x: bool = false, adj_y: bool = false, +grad_x: bool = false, +grad_y: bool = false",
        |x| {
            let side = |input: usize, name| if x.flag(name) { x[input].t() } else { Ok(x[input].clone()) };
            side(0, "adj_x")?.mmul(&side(1, "adj_y")?)
        },
    );
    ops.one(
        "Einsum",
        "inputs: N*T -> output: T; equation: string, N: int, T: number",
        |x| einsum::contract(&x.text("equation"), x.inputs),
    );
    ops.forward(
        "input: T -> output: T; T: real",
        "Cholesky=cholesky | MatrixDeterminant=matrix_determinant",
    );
    ops.one(
        "MatrixInverse",
        "input: T -> output: T; adjoint: bool = false, T: real",
        |x| {
            x.apply(
                "matrix_inverse",
                &[if x.flag("adjoint") {
                    x[0].t()?
                } else {
                    x[0].clone()
                }],
            )
        },
    );
    ops.forward(
        "matrix: T, rhs: T -> output: T; adjoint: bool = false, T: real",
        "MatrixSolve=solve b=adjoint",
    );
    ops.forward(
        "matrix: T, rhs: T -> output: T; lower: bool = true, adjoint: bool = false, T: real",
        "MatrixTriangularSolve=triangular_solve b=lower,adjoint",
    );
    ops.forward("a: T, b: T -> product: T; T: number", "Cross=cross");
    ops.forward(
        "input: T -> lu: T, p: output_idx_type; T: real, output_idx_type: index = int32",
        "Lu=lu",
    );
    ops.many(
        "Svd",
        "input: T -> s: T, u: T, v: T; compute_uv: bool = true, full_matrices: bool = false, T: real",
        |x| {
            let mut results = x.forward("svd i=full_matrices,compute_uv,16")?;
            results.resize(3, zeros(x[0].dtype(), [Dim::from(0)])?);
            Ok(results)
        },
    );
    ops.many(
        "LogMatrixDeterminant",
        "input: T -> sign: T, log_abs_determinant: T; T: real",
        |x| {
            // Scaled to a determinant of 1 or -1, whose sign cannot underflow.
            let log = x.apply("log_matrix_determinant", x.inputs)?;
            let scale = log.div(x[0].dim(-1)?.get()?.max(1) as f64)?.exp()?;
            let scale = scale
                .gt(0.0)?
                .select(&scale, 1.0)?
                .expanded(-1)?
                .expanded(-1)?;
            let unit = x.apply("matrix_determinant", &[x[0].div(scale)?])?;
            Ok(vec![x.apply("sign", &[unit])?, log])
        },
    );
}
