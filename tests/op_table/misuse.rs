//! Checks that bad calls end in an error.

use crate::Verdict;
use crate::damage::{Dice, rounds};
use crate::sample::{Sample, seeded};
use jarosite::op::{Op, OwnedArgs};
use jarosite::samediff::Program;
use jarosite::{DType, Error, Output, Result, Tensor};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Small inputs can have outputs of any size, as eight do in `meshgrid`. A system that overcommits
/// would grant the memory, and then end the process.
const MEMORY_LIMIT: usize = 256 << 20;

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

/// Asks for the shapes, calls, and executes into outputs that may not fit. Any result will do, and
/// any error that names the op, but a panic will not.
pub fn survives(op: &Op, args: &OwnedArgs, dice: &mut Dice) -> Verdict {
    jarosite::set_memory_limit(MEMORY_LIMIT);
    let attempt = || -> Result<()> {
        let _ = op.shapes(args.borrowed());
        let results = op.call(args.borrowed())?;
        let outputs = results.iter().map(|result| dice.zeros_near(result));
        match outputs.collect::<Result<Vec<_>>>() {
            Ok(mut outputs) => op.execute(args.borrowed(), &mut outputs),
            Err(_too_large) => Ok(()),
        }
    };
    match catch_unwind(AssertUnwindSafe(|| seeded(attempt))) {
        Err(_) => Err(format!("{} panics on {args:?}", op.name).into()),
        Ok(Err(Error::Invalid(text))) if !text.starts_with(op.name) => {
            Err(format!("`{text}` does not name {}", op.name).into())
        }
        Ok(_) => Ok(()),
    }
}

/// The arguments of a sample, with up to three mistakes.
pub fn damaged(sample: &Sample, dice: &mut Dice) -> Result<OwnedArgs> {
    let mut args = OwnedArgs {
        inputs: sample.inputs()?,
        ..sample.args.clone()
    };
    for _ in 0..=dice.below(3) {
        dice.damage(&mut args)?;
    }
    Ok(args)
}

/// The ops that print get few, as they would flood the output.
fn rounds_for(op: &Op, usual: usize) -> usize {
    if op.name.starts_with("print_") {
        2
    } else {
        rounds(usual)
    }
}

pub fn randomly_damaged_calls(sample: &Sample) -> Verdict {
    let dice = &mut Dice::new(sample.source.split_once(' ').map(|(_place, line)| line));
    (0..rounds_for(sample.op, 60))
        .try_for_each(|_| survives(sample.op, &damaged(sample, dice)?, dice))
}

/// Gives an op the arguments of other ops, which also reaches those that have no sample.
pub fn calls_meant_for_others(op: &Op, samples: &[Sample]) -> Verdict {
    let dice = &mut Dice::new(op.name);
    (0..rounds_for(op, 60)).try_for_each(|_| {
        let sample = &samples[dice.below(samples.len())];
        survives(op, &damaged(sample, dice)?, dice)
    })
}

/// Writes a sample as a program of one op, and damages the words.
pub fn damaged_programs(sample: &Sample) -> Verdict {
    jarosite::set_memory_limit(MEMORY_LIMIT);
    let args = &sample.args;
    let entry = jarosite::op::entries()
        .iter()
        .find(|entry| entry.op.name == sample.op.name);
    let (inputs, results) = (sample.inputs()?, sample.call(&sample.inputs()?)?);
    let (given, made) = (inputs.len() as i64, results.len() as i64);
    let list = |items: Vec<i64>| [vec![items.len() as i64], items].concat();
    let whole = [
        list((0..given).map(|input| -1 - input % 2).collect()),
        vec![1, 0, entry.ok_or("the op is not listed")?.index as i64],
        list(vec![0; results.len()]),
        list((0..given).collect()),
        list(Vec::new()),
        list(args.ints.clone()),
        list(args.floats.iter().map(|x| x.to_bits() as i64).collect()),
        list(args.bools.iter().map(|&flag| flag.into()).collect()),
        list(args.dtypes.iter().map(|dtype| dtype.code()).collect()),
        list((given..given + made).collect()),
    ]
    .concat();
    let parse = |words: &[i64]| Program::new(words, Vec::new(), Default::default());
    parse(&whole)?;
    let dice = &mut Dice::new(&whole);
    for round in 0..rounds_for(sample.op, 10) as i64 {
        let (mut words, word) = (whole.clone(), dice.integer());
        dice.edit(&mut words, word);
        let args = OwnedArgs {
            inputs: inputs.clone(),
            // Fed in one round, and weights in the next.
            ints: vec![round % 2; inputs.len()],
            ..OwnedArgs::default()
        };
        let run = || parse(&words)?.run(args.borrowed(), &mut Default::default(), None);
        if catch_unwind(AssertUnwindSafe(run)).is_err() {
            return Err(format!("the program {words:?} panics").into());
        }
    }
    Ok(())
}

/// Changes one thing at a time.
pub fn damaged_calls(sample: &Sample) -> Verdict {
    let attempt = |change: &dyn Fn(&mut OwnedArgs)| -> Verdict {
        let mut args = OwnedArgs {
            inputs: sample.inputs()?,
            ..sample.args.clone()
        };
        change(&mut args);
        survives(sample.op, &args, &mut Dice::new(&sample.source))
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
