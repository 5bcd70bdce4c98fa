//! Ops on quantised values.

use super::{plus, refuse_unless};
use crate::call::Call;
use crate::catalog::Catalog;
use crate::catalog::pooling::{average, plane_of};
use crate::catalog::quantized::{dequantized, dynamic_product, integer_product, quantized};
use jarosite_base::{DType, Dim, Result, dims, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::{iota, joined};

pub fn declare(ops: &mut Catalog) {
    ops.one("com.microsoft.DynamicQuantizeMatMul", "3-5", |x| {
        plus(
            dynamic_product(&x[0], &x[1], &x[2], x.optional(3))?,
            x.optional(4),
        )
    });
    ops.one("com.microsoft.MatMulIntegerToFloat", "4-7", |x| {
        let sums = integer_product([&x[0], &x[1]], [x.optional(4), x.optional(5)])?;
        plus(sums.to(DType::F32)?.mul(x[2].mul(&x[3]))?, x.optional(6))
    });
    ops.one("com.microsoft.QGemm", "6-9 alpha transA transB", |x| {
        let side = |input: usize, name| match x.flag(name, false)? {
            true => x[input].t(),
            false => Ok(x[input].clone()),
        };
        let sides = [&side(0, "transA")?, &side(3, "transB")?];
        let sums = plus(
            integer_product(sides, [x.optional(2), x.optional(5)])?,
            x.optional(6),
        )?;
        let scale = x[1].mul(&x[4])?.mul(x.float("alpha", 1.0)?)?;
        let result = sums.to(DType::F32)?.mul(scale)?;
        match x.optional(7) {
            Some(scale) => quantized(&result, scale, x.required(8)?),
            None => Ok(result),
        }
    });
    // The level says how inexact a product may be.
    let packed = "3-6 K N accuracy_level bits block_size";
    ops.one("com.microsoft.MatMulNBits", packed, |x| {
        plus(x[0].mmul(&blockwise_weights(x)?.t()?)?, x.optional(5))
    });
    through_floats(ops);
}

/// The weights, as [outputs, inputs], from blocks of a few bits each with a scale for each block.
fn blockwise_weights(x: &Call) -> Result<Tensor> {
    refuse_unless(x.optional(4).is_none(), "weights in groups by index")?;
    let (bits, rows, depth) = (x.int("bits", 4)?, x.count("N")?, x.count("K")?);
    ensure!(
        matches!(bits, 2 | 4 | 8),
        "wanted 2, 4 or 8 bits, got {bits}"
    );
    let (size, by_row) = (x.count("block_size")?, dims![rows, Dim::UNKNOWN]);
    let blocks = depth.div_ceil(size);
    let unpacked = |bytes: &Tensor| {
        let shifts = iota((8 / bits as usize).into(), DType::U8)?.mul(bits as f64)?;
        let shifted = bytes.to(DType::U8)?.expanded(-1)?.rshift_bits(shifts)?;
        let fields = shifted.bitwise_and(Tensor::scalar(DType::U8, (1 << bits) - 1))?;
        fields.reshaped(&by_row)?.to(DType::F32)
    };
    let zeros = match x.optional(3) {
        None => Tensor::scalar(DType::F32, 1 << (bits - 1))?,
        Some(own) if own.dtype().is_float() => own.reshaped(&dims![rows, blocks, 1])?,
        Some(own) => unpacked(own)?.narrowed(1, 0, blocks)?.expanded(2)?,
    };
    let steps = unpacked(&x[1])?.reshaped(&dims![rows, blocks, size])?;
    let weights = steps
        .sub(zeros)?
        .mul(x[2].reshaped(&dims![rows, blocks, 1]))?;
    weights.reshaped(&by_row)?.narrowed(1, 0, depth)
}

/// The input at `first`, which its scale and its zero point follow.
fn restored(x: &Call, first: usize) -> Result<Tensor> {
    dequantized(
        x.required(first)?,
        x.required(first + 1)?,
        x.optional(first + 2),
    )
}

/// In the type of the first input, by the scale at `first` and the zero point after it.
fn stored(x: &Call, result: Result<Tensor>, first: usize) -> Result<Tensor> {
    let none = Tensor::scalar(x[0].dtype(), 0)?;
    quantized(
        &result?,
        x.required(first)?,
        x.optional(first + 1).unwrap_or(&none),
    )
}

fn pooled(x: &Call, pool: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let images = restored(x, 0)?;
    match x.flag("channels_last", false)? {
        true => stored(x, pool(&images.moved(-1, 1)?)?.moved(1, -1), 3),
        false => stored(x, pool(&images), 3),
    }
}

fn through_floats(ops: &mut Catalog) {
    ops.one("com.microsoft.QLinearAdd", "2-8", |x| {
        stored(x, restored(x, 0)?.add(restored(x, 3)), 6)
    });
    ops.one("com.microsoft.QLinearMul", "2-8", |x| {
        stored(x, restored(x, 0)?.mul(restored(x, 3)), 6)
    });
    ops.one("com.microsoft.QLinearSigmoid", "2-5", |x| {
        stored(x, restored(x, 0)?.sigmoid(), 3)
    });
    ops.one("com.microsoft.QLinearLeakyRelu", "2-5 alpha", |x| {
        stored(x, restored(x, 0)?.leaky_relu(x.float("alpha", 0.01)?), 3)
    });
    ops.one("com.microsoft.QLinearSoftmax", "2-5 axis opset", |x| {
        let (scores, axis) = (restored(x, 0)?, x.int("axis", -1)?);
        let is_last = scores.axis(axis)? + 1 == scores.rank();
        refuse_unless(
            is_last || x.int("opset", 13)? >= 13,
            "a softmax over several axes",
        )?;
        stored(x, scores.softmax(axis), 3)
    });
    ops.one("com.microsoft.QLinearConcat", "5+ axis", |x| {
        let parts = (2..x.inputs.len())
            .step_by(3)
            .map(|first| restored(x, first));
        let all = joined(&parts.collect::<Result<Vec<_>>>()?, x.int("axis", 0)?)?;
        quantized(&all, &x[0], &x[1])
    });
    ops.one(
        "com.microsoft.QLinearGlobalAveragePool",
        "5 channels_last",
        |x| pooled(x, |images| images.mean(plane_of(images)?)),
    );
    let pooling =
        "2-5 auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides";
    ops.one("com.microsoft.QLinearAveragePool", pooling, |x| {
        pooled(x, |images| {
            let inputs = vec![Some(images)];
            average(&Call { inputs, ..*x })
        })
    });
}
