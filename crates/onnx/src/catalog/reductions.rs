//! Reductions, running sums, and softmax.

use super::Catalog;
use super::shapes::as_matrix;
use crate::call::Call;
use jarosite_base::{DType, Result};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::describe::counted;
use jarosite_ops::catalog::shape::iota;

type Reduce = fn(&Tensor, Over) -> Result<Tensor>;

fn reduced(x: &Call, reduce: Reduce) -> Result<Tensor> {
    let axes = x.list("axes", 1)?.unwrap_or_default();
    axes.iter()
        .try_for_each(|&axis| x[0].axis(axis).map(drop))?;
    let result = match axes.is_empty() && x.flag("noop_with_empty_axes", false)? {
        true => reduce(&x[0].expanded(0)?, Over::axis(0)),
        false => reduce(&x[0], Over::axes(&axes).keep_if(x.flag("keepdims", true)?)),
    };
    result?.to(x[0].dtype())
}

/// Integers go by way of doubles, which hold far more of them exactly.
fn as_float(x: &Tensor) -> Result<Tensor> {
    x.to(if x.dtype().is_float() {
        x.dtype()
    } else {
        DType::F64
    })
}

fn log_sum_exp(x: &Tensor, over: Over) -> Result<Tensor> {
    let x = as_float(x)?;
    let largest = x.max(over)?;
    let shift = largest.is_finite()?.select(&largest, 0.0)?;
    x.sub(over.restore(&shift, &x))?
        .exp()?
        .sum(over)?
        .ln()?
        .add(shift)
}

fn extreme_place(x: &Call, find: fn(&Tensor, Over, DType) -> Result<Tensor>) -> Result<Tensor> {
    let axis = x.int("axis", 0)?;
    let (over, size) = (
        Over::axis(axis).keep_if(x.flag("keepdims", true)?),
        x[0].dim(axis)?,
    );
    match x.flag("select_last_index", false)? {
        true => counted(size - 1)?.sub(find(&x[0].flipped(axis)?, over, DType::I64)),
        false => find(&x[0], over, DType::I64),
    }
}

/// Before opset 13, the axes from the named one on count as one.
fn along_axis(x: &Call, function: fn(&Tensor, i64) -> Result<Tensor>) -> Result<Tensor> {
    let axis = x.int("axis", if x.opset < 13 { 1 } else { -1 })?;
    match x.opset < 13 && x[0].axis(axis)? + 1 < x[0].rank() {
        true => function(&as_matrix(&x[0], axis)?, 1)?.reshaped(x[0].dims()),
        false => function(&x[0], axis),
    }
}

fn hardmax(x: &Tensor, axis: i64) -> Result<Tensor> {
    let places = x.along(axis, &iota(x.dim(axis)?, DType::I64)?)?;
    x.argmax(Over::axis(axis).keep(), DType::I64)?
        .eq(places)?
        .to(x.dtype())
}

pub fn declare(ops: &mut Catalog) {
    let over = "1-2 axes keepdims noop_with_empty_axes";
    ops.one("ReduceSum", over, |x| reduced(x, Tensor::sum));
    ops.one("ReduceProd", over, |x| reduced(x, Tensor::prod));
    ops.one("ReduceMean", over, |x| {
        reduced(x, |x, over| as_float(x)?.mean(over))
    });
    ops.one("ReduceMax", over, |x| {
        reduced(
            x,
            if x[0].dtype() == DType::Bool {
                Tensor::any
            } else {
                Tensor::max
            },
        )
    });
    ops.one("ReduceMin", over, |x| {
        reduced(
            x,
            if x[0].dtype() == DType::Bool {
                Tensor::all
            } else {
                Tensor::min
            },
        )
    });
    ops.one("ReduceL1", over, |x| {
        reduced(x, |x, over| x.abs()?.sum(over))
    });
    ops.one("ReduceL2", over, |x| {
        reduced(x, |x, over| as_float(x)?.norm2(over))
    });
    ops.one("ReduceSumSquare", over, |x| {
        reduced(x, |x, over| x.square()?.sum(over))
    });
    ops.one("ReduceLogSum", over, |x| {
        reduced(x, |x, over| as_float(x)?.sum(over)?.ln())
    });
    ops.one("ReduceLogSumExp", over, |x| reduced(x, log_sum_exp));
    ops.one("ArgMax", "1 axis keepdims select_last_index", |x| {
        extreme_place(x, Tensor::argmax)
    });
    ops.one("ArgMin", "1 axis keepdims select_last_index", |x| {
        extreme_place(x, Tensor::argmin)
    });
    ops.one("CumSum", "2 exclusive reverse", |x| {
        let (axis, is_exclusive) = (x[1].item("the axis")?, x.flag("exclusive", false)?);
        let lanes = x[0].moved(axis, -1)?;
        let sums = match x.flag("reverse", false)? {
            true => lanes.flipped(-1)?.running_sum(is_exclusive)?.flipped(-1),
            false => lanes.running_sum(is_exclusive),
        };
        sums?.moved(-1, axis)
    });
    ops.one("Softmax", "1 axis", |x| along_axis(x, Tensor::softmax));
    ops.one("LogSoftmax", "1 axis", |x| {
        along_axis(x, Tensor::log_softmax)
    });
    ops.one("Hardmax", "1 axis", |x| along_axis(x, hardmax));
}
