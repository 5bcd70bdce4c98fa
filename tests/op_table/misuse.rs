//! Checks that bad calls end in an error.

use crate::Verdict;
use crate::sample::{Sample, seeded};
use jarosite::op::OwnedArgs;
use jarosite::{DType, Error, Output, Result, Tensor};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub fn refusal(sample: &Sample) -> Verdict {
    match sample.call(&sample.inputs()?) {
        Err(Error::Invalid(text)) if text.starts_with(&format!("{}: ", sample.op.name)) => Ok(()),
        other => Err(format!("wanted an error that names the op, got {other:?}").into()),
    }
}

/// Other tensors in the place of one: of another rank, size or type, or with wild values.
fn impostors(x: &Tensor) -> Result<Vec<Tensor>> {
    let sizes = x.sizes()?;
    let resized = |change: fn(usize) -> usize, axis: usize| {
        sizes
            .iter()
            .enumerate()
            .map(|(own, &size)| if own == axis { change(size) } else { size })
            .collect()
    };
    let last = sizes.len().saturating_sub(1);
    let shapes: [Vec<usize>; 6] = [
        vec![],
        [sizes, &[2]].concat(),
        resized(|_| 0, 0),
        resized(|_| 0, last),
        resized(|n| n + 1, 0),
        resized(|n| n + 1, last),
    ];
    let mut impostors = Vec::new();
    for sizes in shapes {
        impostors.push(Output::zeros(x.dtype(), &sizes)?.into());
    }
    for dtype in [DType::I32, DType::F64, DType::Bool, DType::Utf8] {
        impostors.push(Output::zeros(dtype, sizes)?.into());
    }
    for value in [-3.0, 9.0, f64::NAN]
        .into_iter()
        .filter(|_| x.dtype() != DType::Utf8)
    {
        let mut wild = Output::new(x.dtype(), sizes)?;
        wild.fill(value)?;
        impostors.push(wild.into());
    }
    Ok(impostors)
}

/// Changes one thing at a time. Any result or error will do, but a panic will not.
pub fn damaged_calls(sample: &Sample) -> Verdict {
    let attempt = |change: &dyn Fn(&mut OwnedArgs)| -> Verdict {
        let mut args = OwnedArgs {
            inputs: sample.inputs()?,
            ..sample.args.clone()
        };
        change(&mut args);
        let call = || {
            seeded(|| {
                (
                    sample.op.shapes(args.borrowed()).is_ok(),
                    sample.op.call(args.borrowed()).is_ok(),
                )
            })
        };
        catch_unwind(AssertUnwindSafe(call))
            .map(drop)
            .map_err(|_| format!("it panics on {args:?}").into())
    };
    attempt(&|args| args.inputs.clear())?;
    attempt(&|args| drop(args.inputs.pop()))?;
    attempt(&|args| args.ints.truncate(args.ints.len() / 2))?;
    attempt(&|args| args.floats.clear())?;
    for (position, input) in sample.args.inputs.iter().enumerate() {
        for impostor in impostors(input)? {
            attempt(&|args| args.inputs[position] = impostor.clone())?;
        }
    }
    for position in 0..sample.args.ints.len() {
        for value in [-7, 0, 9] {
            attempt(&|args| args.ints[position] = value)?;
        }
    }
    for position in 0..sample.args.floats.len() {
        for value in [-1.0, 0.0, f64::NAN] {
            attempt(&|args| args.floats[position] = value)?;
        }
    }
    Ok(())
}
