//! Compares tensors.

use crate::Verdict;
use jarosite::{DType, Tensor};

/// The same types, shapes and values. A wanted tensor without values asks for the first two.
pub fn same(got: &[Tensor], wanted: &[Tensor], tolerance: f64, context: &str) -> Verdict {
    if got
        .iter()
        .map(Tensor::spec)
        .ne(wanted.iter().map(Tensor::spec))
    {
        return Err(format!("{context}: got {got:?}, wanted {wanted:?}").into());
    }
    close(got, wanted, tolerance, context)
}

/// The same values: floats within a tolerance relative to 1 + their size, and others exactly.
pub fn close(got: &[Tensor], wanted: &[Tensor], tolerance: f64, context: &str) -> Verdict {
    for (position, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        let Ok(wanted) = wanted.array() else { continue };
        let got = got.array()?;
        let fault = |got: &dyn std::fmt::Debug, wanted: &dyn std::fmt::Debug| {
            Err(format!("{context}: output {position} has {got:?}, wanted {wanted:?}").into())
        };
        if !wanted.dtype().is_float() {
            let (got, wanted) = (got.bits().values::<u64>()?, wanted.bits().values::<u64>()?);
            if *got != *wanted {
                return fault(&&*got, &&*wanted);
            }
            continue;
        }
        let tolerance = tolerance.max(match got.dtype() {
            DType::F16 => 4e-3,
            DType::BF16 => 3e-2,
            _ => 0.0,
        });
        for (index, (a, b)) in got
            .values::<f64>()?
            .iter()
            .zip(&*wanted.values::<f64>()?)
            .enumerate()
        {
            let is_near = b.is_finite() && (a - b).abs() <= tolerance * (1.0 + b.abs());
            if !(a == b || is_near || (a.is_nan() && b.is_nan())) {
                return fault(&format_args!("{a} at {index}"), b);
            }
        }
    }
    Ok(())
}
