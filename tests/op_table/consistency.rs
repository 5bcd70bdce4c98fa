//! Checks that every way to use an op agrees with the plain call.

use crate::Verdict;
use crate::comparison::{close, same};
use crate::sample::{Expected, Sample, seeded};
use crate::skips::skip;
use jarosite::op::{Known, Recording};
use jarosite::{Array, DType, Dim, Dims, Error, Output, Result, Spec, Tensor};

const GUARD: u8 = 0x5A;

pub fn results(sample: &Sample) -> Verdict {
    let predicted = seeded(|| sample.op.shapes(sample.with(&sample.inputs()?)))?;
    let results = sample.call(&sample.inputs()?)?;
    same(
        &results,
        &predicted.into_iter().map(Tensor::from).collect::<Vec<_>>(),
        0.0,
        "shape rule",
    )?;
    match &sample.expected {
        Expected::Outputs(wanted) => same(&results, wanted, sample.tolerance, "stated result"),
        _ => Ok(()),
    }
}

/// A view with reversed axis order and gaps on every side, and the guarded array around it.
fn among_guards(dtype: DType, sizes: &[usize]) -> Result<(Array, Array)> {
    let outer: Vec<_> = sizes
        .iter()
        .rev()
        .enumerate()
        .map(|(axis, size)| size * step(axis) + 2)
        .collect();
    let mut whole = Output::new(dtype.bits(), &outer)?;
    whole.fill(GUARD)?;
    let mut view = whole.reinterpreted(dtype);
    for (axis, &size) in sizes.iter().rev().enumerate() {
        view = view.sliced(axis, 1, size, step(axis) as isize)?;
    }
    Ok((
        view.permuted(&(0..sizes.len()).rev().collect::<Vec<_>>()),
        whole.finish(),
    ))
}

fn step(axis: usize) -> usize {
    if axis == 0 { 2 } else { 1 }
}

pub fn layouts(sample: &Sample) -> Verdict {
    let wanted = sample.call(&sample.inputs()?)?;
    let strided = sample.map_inputs(|input| {
        let mut view = among_guards(input.dtype(), input.sizes())?.0.into_output();
        view.assign(input)?;
        Ok(view.finish())
    })?;
    same(
        &sample.call(&strided)?,
        &wanted,
        sample.tolerance,
        "strided inputs",
    )?;

    let execute = |inputs: &[Tensor], targets: Vec<Array>, context: &str| {
        let mut outputs: Vec<_> = targets.iter().cloned().map(Array::into_output).collect();
        seeded(|| sample.op.execute(sample.with(inputs), &mut outputs))?;
        same(
            &targets.into_iter().map(Tensor::from).collect::<Vec<_>>(),
            &wanted,
            sample.tolerance,
            context,
        )
    };
    let mut guarded = Vec::new();
    for result in &wanted {
        let (view, whole) = among_guards(result.dtype(), result.sizes()?)?;
        view.clone().into_output().clear()?;
        guarded.push((view, whole));
    }
    execute(
        &sample.inputs()?,
        guarded.iter().map(|(view, _)| view.clone()).collect(),
        "strided outputs",
    )?;
    for (view, whole) in guarded {
        view.bits().into_output().fill(GUARD)?;
        if whole
            .values::<u64>()?
            .iter()
            .any(|&bits| bits != u64::from(GUARD))
        {
            return Err("it writes outside its output".into());
        }
    }

    // Each output takes the place of the first input that is like it and still free.
    let inputs = sample.inputs()?;
    let mut free: Vec<_> = inputs.iter().map(Some).collect();
    let mut targets = Vec::new();
    for result in &wanted {
        targets.push(
            match free
                .iter_mut()
                .find_map(|input| input.take_if(|x| x.spec() == result.spec()))
            {
                Some(input) => input.array()?.clone(),
                None => Output::zeros(result.dtype(), result.sizes()?)?.finish(),
            },
        );
    }
    execute(&inputs, targets, "in place")
}

pub fn float_types(sample: &Sample) -> Verdict {
    let inputs = sample.inputs()?;
    let floats = || {
        inputs
            .iter()
            .map(Tensor::dtype)
            .filter(|dtype| dtype.is_float())
    };
    if floats().count() == 0 || floats().any(|dtype| dtype != DType::F32) {
        // The sample itself is the call in other types.
        return Ok(());
    }
    if !sample.is_smooth {
        return skip("a sample is marked nograd");
    }
    let wanted = sample.call(&inputs)?;
    close(
        &sample.call(&sample.inputs_as(DType::F64)?)?,
        &wanted,
        10.0 * sample.tolerance,
        "in doubles",
    )?;
    for half in [DType::F16, DType::BF16] {
        let results = sample.call(&sample.inputs_as(half)?)?;
        if results.len() != wanted.len() {
            return Err(format!("in {half}: got {results:?}").into());
        }
    }
    Ok(())
}

/// A rule may say that it needs more, but what it does say must be true.
pub fn partial_shapes(sample: &Sample) -> Verdict {
    let (inputs, wanted) = (sample.inputs()?, sample.call(&sample.inputs()?)?);
    let hiding = |axes: usize| {
        move |x: &Tensor| {
            let hide = |(axis, dim): (usize, &Dim)| if axis < axes { Dim::UNKNOWN } else { *dim };
            Known::Tensor(
                Spec::new(
                    x.dtype(),
                    x.dims().iter().enumerate().map(hide).collect::<Dims>(),
                )
                .into(),
            )
        }
    };
    let unranked = |x: &Tensor| Known::Type(x.dtype());
    type Hiding<'a> = &'a dyn Fn(&Tensor) -> Known;
    let ways: [(&str, Hiding); 4] = [
        ("no values", &hiding(0)),
        ("no first size", &hiding(1)),
        ("no sizes", &hiding(usize::MAX)),
        ("no rank", &unranked),
    ];
    let mut verdict = Ok(());
    for (way, hide) in ways.into_iter().take(if inputs.is_empty() { 0 } else { 4 }) {
        let mut known: Vec<_> = inputs.iter().cloned().map(Known::Tensor).collect();
        known[0] = hide(&inputs[0]);
        let inferred = match sample.op.infer(&known, sample.args.borrowed()) {
            Err(Error::Unknown) => {
                verdict = skip("its rule needs a size or a value");
                continue;
            }
            inferred => inferred.map_err(|error| format!("with {way}: {error}"))?,
        };
        let fits = |(inferred, wanted): (&jarosite::op::Inferred, &Tensor)| {
            inferred.dtype == wanted.dtype()
                && inferred
                    .dims
                    .as_ref()
                    .is_none_or(|dims| Dim::all_agree(dims, wanted.dims()))
        };
        if inferred.len() != wanted.len() || !inferred.iter().zip(&wanted).all(fits) {
            return Err(
                format!("with {way}: inferred {inferred:?}, but it gives {wanted:?}").into(),
            );
        }
    }
    verdict
}

/// Floats are hidden from the recording. Other inputs may be read as shapes, axes or settings.
pub fn recording(sample: &Sample) -> Verdict {
    let inputs = sample.inputs()?;
    let hidden = |x: &Tensor| {
        if x.dtype().is_float() && x.rank() > 0 {
            x.spec().into()
        } else {
            x.clone()
        }
    };
    let recording = match Recording::new(&inputs.iter().map(hidden).collect::<Vec<_>>(), |inputs| {
        sample.call(inputs)
    }) {
        Err(Error::Unknown) => return skip("it reads the values of floats"),
        recording => recording?,
    };
    if !recording.is_sized() {
        return skip("a size depends on values");
    }
    let replayed = seeded(|| recording.replay(&inputs))?;
    same(
        &replayed,
        &sample.call(&sample.inputs()?)?,
        sample.tolerance,
        "replayed",
    )
}
