//! Integers of 8 bits that stand for floats, by a scale and a zero point.

use super::Catalog;
use super::convolution::convolution;
use crate::call::Call;
use jarosite_base::{DType, Dim, Result, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::linear::quantized::{centred_product, dynamically_quantized};
use jarosite_ops::catalog::shape::describe::largest;

pub fn declare(ops: &mut Catalog) {
    // `saturate` concerns floats of 8 bits alone, and halves are computed as floats.
    ops.one(
        "QuantizeLinear com.microsoft.QuantizeLinear",
        "2-3 axis block_size output_dtype saturate precision",
        |x| {
            let zero = x.optional(2).map(|zero| spread(x, zero)).transpose()?;
            let dtype = zero
                .as_ref()
                .map(Tensor::dtype)
                .or(x.dtype("output_dtype")?)
                .unwrap_or(DType::U8);
            quantized(
                &x[0],
                &spread(x, &x[1])?,
                &zero.map_or_else(|| Tensor::scalar(dtype, 0), Ok)?,
            )
        },
    );
    ops.one(
        "DequantizeLinear com.microsoft.DequantizeLinear",
        "2-3 axis block_size output_dtype",
        |x| {
            let zero = x.optional(2).map(|zero| spread(x, zero)).transpose()?;
            dequantized(&x[0], &spread(x, &x[1])?, zero.as_ref())
        },
    );
    ops.many("DynamicQuantizeLinear", "1", |x| {
        Ok(dynamically_quantized(&x[0])?.into())
    });
    ops.one("MatMulInteger", "2-4", |x| {
        integer_product([&x[0], &x[1]], [x.optional(2), x.optional(3)])
    });
    ops.one("QLinearMatMul", "8", |x| {
        let sums = integer_product([&x[0], &x[3]], [x.optional(2), x.optional(5)])?;
        let scale = by_row(&x[1])?.mul(&x[4])?;
        quantized(&sums.to(scale.dtype())?.mul(scale)?, &x[6], &x[7])
    });
    ops.one(
        "ConvInteger",
        "2-4 auto_pad dilations group kernel_shape pads strides",
        |x| {
            integer_convolution(x, [&x[0], &x[1]], [x.optional(2), x.optional(3)], None)?
                .to(DType::I32)
        },
    );
    ops.one(
        "QLinearConv",
        "8-9 auto_pad dilations group kernel_shape pads strides",
        |x| {
            let sums = integer_convolution(
                x,
                [&x[0], &x[3]],
                [x.optional(2), x.optional(5)],
                x.optional(8),
            )?;
            let scale = leading(&x[1].mul(&x[4])?, sums.rank() - 1)?;
            quantized(&sums.to(scale.dtype())?.mul(scale)?, &x[6], &x[7])
        },
    );
}

/// A vector as the first of so many axes.
fn leading(values: &Tensor, rank: usize) -> Result<Tensor> {
    values.reshaped(
        &[
            &[values.count()],
            &vec![Dim::ONE; rank.saturating_sub(1)][..],
        ]
        .concat(),
    )
}

/// A scale or a zero point for all, for each position of an axis or for each block of it, in a
/// shape that broadcasts against the first input.
fn spread(x: &Call, values: &Tensor) -> Result<Tensor> {
    let axis = x.int("axis", 1)?;
    match x.int("block_size", 0)? {
        _ if values.count().is(1) => values.reshaped(&[]),
        0 => leading(values, x[0].rank() - x[0].axis(axis)?),
        _ => values
            .repeated(axis, x.count("block_size")?)?
            .narrowed(axis, 0, x[0].dim(axis)?),
    }
}

/// Whole floats as integers of a type, with those past its ends at them.
pub(super) fn saturated(x: &Tensor, dtype: DType) -> Result<Tensor> {
    ensure!(dtype.is_integer(), "wanted a type of integers, got {dtype}");
    let highest = largest(dtype)?.item::<f64>("the bound")?;
    x.clamp(
        if dtype.is_unsigned() {
            0.0
        } else {
            -highest - 1.0
        },
        highest,
    )?
    .to(dtype)
}

pub(super) fn quantized(x: &Tensor, scale: &Tensor, zero: &Tensor) -> Result<Tensor> {
    let steps = x.to(scale.dtype())?.div(scale)?.rint()?;
    saturated(&steps.add(zero.to(scale.dtype()))?, zero.dtype())
}

fn centred(x: &Tensor, zero: Option<&Tensor>, dtype: DType) -> Result<Tensor> {
    zero.into_iter()
        .try_fold(x.to(dtype)?, |x, zero| x.sub(zero.to(dtype)))
}

pub(super) fn dequantized(x: &Tensor, scale: &Tensor, zero: Option<&Tensor>) -> Result<Tensor> {
    centred(x, zero, scale.dtype())?.mul(scale)
}

/// The product of floats, which are quantised first, and weights that are quantised already.
pub(super) fn dynamic_product(
    x: &Tensor,
    weights: &Tensor,
    scale: &Tensor,
    zero: Option<&Tensor>,
) -> Result<Tensor> {
    let [steps, own_scale, own_zero] = dynamically_quantized(x)?;
    let sums = integer_product([&steps, weights], [Some(&own_zero), zero])?;
    sums.to(DType::F32)?.mul(own_scale.mul(scale))
}

/// A vector that goes with the left operand of a product has a value for each row.
fn by_row(values: &Tensor) -> Result<Tensor> {
    match values.rank() == 1 && !values.count().is(1) {
        true => values.expanded(1),
        false => Ok(values.clone()),
    }
}

pub(super) fn integer_product([a, b]: [&Tensor; 2], zeros: [Option<&Tensor>; 2]) -> Result<Tensor> {
    let or_none = |zero: Option<&Tensor>, x: &Tensor| {
        zero.map_or_else(|| Tensor::scalar(x.dtype(), 0), |own| Ok(own.clone()))
    };
    let (left, right) = (by_row(&or_none(zeros[0], a)?)?, or_none(zeros[1], b)?);
    match (a.rank(), b.rank()) {
        (1, _) => integer_product([&a.expanded(0)?, b], zeros)?.squeezed(if b.rank() == 1 {
            0
        } else {
            -2
        }),
        (_, 1) => centred_product(a, &b.expanded(1)?, &left, &right)?.squeezed(-1),
        _ => centred_product(a, b, &left, &right),
    }
}

/// In doubles, which hold every such sum exactly.
fn integer_convolution(
    x: &Call,
    [images, weights]: [&Tensor; 2],
    zeros: [Option<&Tensor>; 2],
    bias: Option<&Tensor>,
) -> Result<Tensor> {
    let by_filter = zeros[1]
        .map(|zero| leading(zero, weights.rank()))
        .transpose()?;
    let weights = centred(weights, by_filter.as_ref(), DType::F64)?;
    let bias = bias.map(|bias| bias.to(DType::F64)).transpose()?;
    convolution(
        x,
        &centred(images, zeros[0], DType::F64)?,
        &weights,
        bias.as_ref(),
    )
}
