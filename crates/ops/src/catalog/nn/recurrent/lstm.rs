//! The LSTMs that follow TensorFlow's: one with a projection, and the block that yields its gates.

use super::lstm_cell::{self as cell, Lstm, Settings, clipped};
use super::time::{Run, Schedule, projected, units_of};
use crate::catalog::prelude::*;

/// The hidden values and the memory at each step of `[time, batch, features]`. The weights are for
/// the input, for the hidden values, of the peepholes, of the projection, and the bias.
#[op]
fn lstm(
    x: &Tensor,
    hidden: &Tensor,
    memory: &Tensor,
    weights: &[Tensor],
    has_peepholes: Flag,
    has_projection: Flag,
    clip: f64,
    projection_clip: f64,
    forget_bias: f64,
) -> Result<[Tensor; 2]> {
    let [input_weights, recurrent, peepholes, projection, bias] = weights else {
        bail!("wanted 8 inputs, got {}", weights.len() + 3);
    };
    let (width, units) = (units_of(hidden, x)?, units_of(memory, x)?);
    ensure!(
        has_projection.0 || width.agrees(units),
        "wanted {units} hidden values, got {width}"
    );
    let settings = Settings {
        clip,
        forget_bias,
        ..Settings::USUAL
    };
    let cell = Lstm::new(
        [hidden, memory],
        recurrent,
        has_peepholes.0.then_some(peepholes),
        settings,
    )?;
    let inputs = projected(x, input_weights, Some(bias), units * 4)?;
    let run = Schedule::default().run(&inputs, &[hidden, memory], &|input, state| {
        let mut results = cell.step(input, &state[0], &state[1])?;
        if has_projection.0 {
            let narrow = projected(&results[cell::HIDDEN], projection, None, width)?;
            results[cell::HIDDEN] = clipped(narrow, projection_clip.abs())?;
        }
        Ok(results)
    })?;
    Ok([run.sequence(cell::HIDDEN)?, run.sequence(cell::MEMORY)?])
}

/// One step of `lstm`.
#[op(name = "lstmCell")]
fn lstm_step(
    x: &Tensor,
    hidden: &Tensor,
    memory: &Tensor,
    weights: &[Tensor],
    has_peepholes: Flag,
    has_projection: Flag,
    clip: f64,
    projection_clip: f64,
    forget_bias: f64,
) -> Result<[Tensor; 2]> {
    let [hidden, memory] = lstm(
        &x.expanded(0)?,
        hidden,
        memory,
        weights,
        has_peepholes,
        has_projection,
        clip,
        projection_clip,
        forget_bias,
    )?;
    Ok([hidden.squeezed(0)?, memory.squeezed(0)?])
}

const BLOCK_OUTPUTS: [usize; 7] = [
    cell::INPUT_GATE,
    cell::MEMORY,
    cell::FORGET_GATE,
    cell::OUTPUT_GATE,
    cell::CANDIDATE,
    cell::SQUASHED_MEMORY,
    cell::HIDDEN,
];

/// The operands are the memory, the hidden values, one matrix of weights for the input and then
/// the hidden values, three peepholes, and the bias.
fn block(
    x: &Tensor,
    operands: &[Tensor],
    has_peepholes: Flag,
    forget_bias: f64,
    clip: f64,
) -> Result<Run> {
    let [memory, hidden, weights, _, _, _, bias] = operands else {
        bail!("wanted 7 inputs after the sequence, got {}", operands.len());
    };
    let (features, units) = (x.dim(-1)?, units_of(memory, x)?);
    hidden.expect_dims("hidden values", memory.dims())?;
    weights.expect_dims("weights", &[features + units, units * 4])?;
    let recurrent = weights.narrowed(0, features.get()?, units)?;
    let peepholes = has_peepholes
        .0
        .then(|| stacked(&operands[3..6], 0)?.flat())
        .transpose()?;
    let settings = Settings {
        clip,
        forget_bias,
        is_candidate_second: true,
        ..Settings::USUAL
    };
    let cell = Lstm::new([hidden, memory], &recurrent, peepholes.as_ref(), settings)?;
    let inputs = projected(x, &weights.narrowed(0, 0, features)?, Some(bias), units * 4)?;
    Schedule::default().run(&inputs, &[hidden, memory], &|input, state| {
        cell.step(input, &state[0], &state[1])
    })
}

/// The format is 0 for `[time, batch, features]`, 1 for `[batch, features, time]` and 2 for
/// `[batch, time, features]`. As in ND4J, all steps are run whatever the first input says.
#[op(name = "lstmBlock", outputs = 7)]
fn lstm_block(
    _longest: &Tensor,
    x: &Tensor,
    operands: &[Tensor],
    has_peepholes: Flag,
    format: usize,
    forget_bias: f64,
    clip: f64,
) -> Result<Vec<Tensor>> {
    let Some(&time_axis) = [0, 2, 1].get(format) else {
        bail!("wanted a format from 0 to 2, got {format}");
    };
    let run = block(
        &x.moved(time_axis, 0)?,
        operands,
        has_peepholes,
        forget_bias,
        clip,
    )?;
    BLOCK_OUTPUTS
        .iter()
        .map(|&output| run.sequence(output)?.moved(0, time_axis))
        .collect()
}

#[op(name = "lstmBlockCell", outputs = 7)]
fn lstm_block_step(
    x: &Tensor,
    operands: &[Tensor],
    has_peepholes: Flag,
    forget_bias: f64,
    clip: f64,
) -> Result<Vec<Tensor>> {
    let run = block(&x.expanded(0)?, operands, has_peepholes, forget_bias, clip)?;
    BLOCK_OUTPUTS
        .iter()
        .map(|&output| run.sequence(output)?.squeezed(0))
        .collect()
}
