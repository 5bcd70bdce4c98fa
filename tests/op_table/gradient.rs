//! Checks gradient rules against central differences, in doubles.

use crate::Verdict;
use crate::sample::Sample;
use crate::skips::skip;
use jarosite::ops::gradients;
use jarosite::{DType, Error, Result, Tensor};

const STEP: f64 = 1e-6;
/// How many elements of each input are nudged.
const PROBES: usize = 6;

/// Weights that differ for each element, so that no error cancels.
fn weights(like: &Tensor) -> Result<Tensor> {
    let values: Vec<_> = (0..like.count().get()?)
        .map(|k| (k as f64 * 0.7 + 0.3).sin())
        .collect();
    Tensor::from_values(like.sizes()?, &values)
}

pub fn finite_differences(sample: &Sample) -> Verdict {
    if !sample.is_smooth {
        return skip("a sample is marked nograd");
    }
    let floats = |inputs: &[Tensor]| -> Result<Vec<Tensor>> {
        Ok(sample
            .call(inputs)?
            .into_iter()
            .filter(|output| output.dtype() == DType::F64)
            .collect())
    };
    let objective = |inputs: &[Tensor]| -> Result<f64> {
        let weighted = |x: &Tensor| Ok(x.mul(weights(x))?.values::<f64>()?.iter().sum::<f64>());
        floats(inputs)?.iter().map(weighted).sum()
    };
    let inputs = sample.inputs_as(DType::F64)?;
    let seeds = floats(&inputs)?
        .iter()
        .map(weights)
        .collect::<Result<Vec<_>>>()?;
    let derived = match gradients(&inputs, &seeds, floats) {
        Err(Error::Unsupported(_)) if !has_bp_op(sample) => {
            return skip("it has no gradient");
        }
        derived => derived?,
    };
    for (position, input) in inputs
        .iter()
        .enumerate()
        .filter(|(_, x)| x.dtype() == DType::F64)
    {
        let (values, derived) = (input.values::<f64>()?, derived[position].values::<f64>()?);
        for index in (0..values.len()).step_by(values.len().div_ceil(PROBES).max(1) | 1) {
            let nudged = |step: f64| {
                let (mut inputs, mut values) = (inputs.clone(), values.to_vec());
                values[index] += step;
                inputs[position] = Tensor::from_values(input.sizes()?, &values)?;
                objective(&inputs)
            };
            let (got, wanted) = (
                derived[index],
                (nudged(STEP)? - nudged(-STEP)?) / (2.0 * STEP),
            );
            let is_near = (got - wanted).abs() <= sample.tolerance * (1.0 + wanted.abs());
            if wanted.is_finite() && !is_near {
                return Err(format!(
                    "input {position}, element {index}: got {got}, wanted {wanted}"
                )
                .into());
            }
        }
    }
    Ok(())
}

fn has_bp_op(sample: &Sample) -> bool {
    jarosite::op::find(&format!("{}_bp", sample.op.name)).is_some_and(|bp| bp.forward.is_some())
}
