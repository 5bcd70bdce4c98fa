//! Fourier transforms, and their windows. A complex number is a last axis of size 2.

use super::Catalog;
use super::shapes::resized;
use crate::call::Call;
use jarosite_base::{DType, Dim, Result, ensure, invalid};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::{iota, stacked, zeros};
use std::f64::consts::TAU;

pub fn declare(ops: &mut Catalog) {
    let window = "1 output_datatype periodic";
    ops.one("HannWindow", window, |x| cosine_window(x, [0.5, 0.5, 0.0]));
    ops.one("HammingWindow", window, |x| {
        cosine_window(x, [25.0 / 46.0, 21.0 / 46.0, 0.0])
    });
    ops.one("BlackmanWindow", window, |x| {
        cosine_window(x, [0.42, 0.5, 0.08])
    });
    ops.one("DFT", "1-3 axis inverse onesided", |x| {
        let axis = x
            .optional(2)
            .map_or(x.int("axis", if x.opset < 20 { 1 } else { -2 }), |own| {
                own.item("the axis")
            })?;
        let size = x[0].dim(axis)?.get()? as i64;
        let wanted = x
            .optional(1)
            .map_or(Ok(size), |length| length.item("the length"))?;
        let signal = resized(
            &x[0],
            axis,
            [0, wanted.saturating_sub(size)],
            &zeros(DType::F32, [])?,
        )?;
        let spectrum = transformed(
            &signal.moved(axis, -2)?,
            x.flag("inverse", false)?,
            x.flag("onesided", false)?,
        )?;
        spectrum.moved(-2, axis)
    });
    ops.one("STFT", "2-4 onesided", |x| {
        let given = x
            .optional(3)
            .map(|length| Dim::checked(length.item("the length")?))
            .transpose()?;
        let length = given.or(x.optional(2).map(Tensor::count));
        let length = length.ok_or_else(|| invalid!("wanted a window or the length of a frame"))?;
        let step = Dim::checked(x[1].item("the step")?)?.get()?;
        ensure!(step > 0, "wanted a step of 1 or more, got 0");
        let starts = iota((x[0].dim(1)? - length) / step + 1, DType::I64)?.mul(step as f64)?;
        let frames = x[0].take(&starts.expanded(1)?.add(iota(length, DType::I64))?, 1)?;
        let frames = x
            .optional(2)
            .into_iter()
            .try_fold(frames, |all, window| all.mul(window.expanded(1)))?;
        transformed(&frames, false, x.flag("onesided", true)?)
    });
}

fn cosine_window(x: &Call, [constant, first, second]: [f64; 3]) -> Result<Tensor> {
    let size = Dim::checked(x[0].item("the size")?)?;
    let period = size.get()? as f64 - if x.flag("periodic", true)? { 0.0 } else { 1.0 };
    let angles = iota(size, DType::F64)?.mul(TAU / period)?;
    let window = angles
        .mul(2.0)?
        .cos()?
        .mul(second)?
        .sub(angles.cos()?.mul(first))?
        .add(constant)?;
    window.to(x.dtype("output_datatype")?.unwrap_or(DType::F32))
}

/// Along the last axis but one, as a product with the matrix of the transform, in doubles.
fn transformed(signal: &Tensor, is_inverse: bool, is_one_sided: bool) -> Result<Tensor> {
    let (size, parts) = (signal.dim(-2)?.get()?, signal.dim(-1)?.get()?);
    ensure!(
        matches!(parts, 1 | 2),
        "wanted real or complex numbers, got {signal:?}"
    );
    if is_inverse && is_one_sided {
        return Err(crate::call::unsupported(
            "the inverse of a one-sided transform",
        ));
    }
    let bins = iota(
        if is_one_sided { size / 2 + 1 } else { size }.into(),
        DType::I64,
    )?;
    let turns = iota(size.into(), DType::I64)?
        .expanded(1)?
        .mul(bins)?
        .floormod(size.max(1) as f64)?;
    let angles = turns
        .to(DType::F64)?
        .mul(if is_inverse { TAU } else { -TAU } / size as f64)?;
    let (cos, sin) = (angles.cos()?, angles.sin()?);
    let part = |part: usize| signal.at(-1, part)?.to(DType::F64)?.expanded(-2);
    let (mut real, mut imaginary) = (part(0)?.mmul(&cos)?, part(0)?.mmul(&sin)?);
    if parts == 2 {
        (real, imaginary) = (
            real.sub(part(1)?.mmul(&sin))?,
            imaginary.add(part(1)?.mmul(&cos))?,
        );
    }
    let spectrum = stacked(&[real, imaginary], -1)?.squeezed(-3)?;
    spectrum
        .div(if is_inverse { size as f64 } else { 1.0 })?
        .to(signal.dtype())
}
