//! The plain recurrent layer: h = tanh(x W + h R + b).
//!
//! A layer's inputs are W, R and two biases end to end. After the layers may come an initial state
//! for each, and then a vector with the length of each example.

use super::time::{Schedule, gates, projected};
use crate::catalog::prelude::*;

/// The sequence and the last state of one layer.
fn layer(
    x: &Tensor,
    [weights, recurrent, biases]: &[Tensor; 3],
    initial: Option<&Tensor>,
    schedule: &Schedule,
) -> Result<[Tensor; 2]> {
    let units = weights.dim(1)?;
    recurrent.expect_dims("recurrent weights", &[units, units])?;
    let blank = zeros(x.dtype(), [x.dim(1)?, units])?;
    let initial = initial.unwrap_or(&blank);
    initial.expect_dims("an initial state", blank.dims())?;
    let [first, second] = gates(biases)?;
    let inputs = projected(x, weights, Some(&first.add(second)?), units)?;
    let run = schedule.run(&inputs, &[initial], &|input, state| {
        Ok(vec![input.add(state[0].mmul(recurrent))?.tanh()?])
    })?;
    Ok([run.sequence(0)?, run.state[0].clone()])
}

/// The sequences and then the last states of `count` layers, of which the second runs backward.
fn layers(x: &Tensor, operands: &[Tensor], count: usize, time_first: Flag) -> Result<Vec<Tensor>> {
    let Some((weights, rest)) = operands.split_at_checked(3 * count) else {
        bail!(
            "wanted {} inputs of weights, got {}",
            3 * count,
            operands.len()
        );
    };
    let (initial, lengths) = match rest {
        [initial @ .., lengths] if lengths.rank() < 2 => (initial, Some(lengths)),
        _ => (rest, None),
    };
    ensure!(
        [0, count].contains(&initial.len()),
        "wanted 0 or {count} initial states, got {}",
        initial.len()
    );
    let time_axis = i64::from(!time_first.0);
    let x = x.moved(time_axis, 0)?;
    let mut schedule = Schedule::within(&x, lengths)?;
    let (mut sequences, mut states) = (Vec::new(), Vec::new());
    for (side, weights) in weights.as_chunks().0.iter().enumerate() {
        let [sequence, state] = layer(&x, weights, initial.get(side), &schedule)?;
        sequences.push(sequence.moved(0, time_axis)?);
        states.push(state);
        schedule = schedule.backward();
    }
    Ok([sequences, states].concat())
}

#[op(outputs = 2)]
fn static_rnn(x: &Tensor, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    layers(x, operands, 1, Flag(true))
}

#[op(outputs = 2)]
fn dynamic_rnn(
    x: &Tensor,
    operands: &[Tensor],
    #[default(Flag(false))] time_first: Flag,
) -> Result<Vec<Tensor>> {
    layers(x, operands, 1, time_first)
}

/// Yields the features of both directions as one sequence.
#[op]
fn static_bidirectional_rnn(x: &Tensor, operands: &[Tensor]) -> Result<[Tensor; 3]> {
    let all = layers(x, operands, 2, Flag(true))?;
    Ok([joined(&all[..2], -1)?, all[2].clone(), all[3].clone()])
}

#[op(outputs = 4)]
fn dynamic_bidirectional_rnn(
    x: &Tensor,
    operands: &[Tensor],
    #[default(Flag(false))] time_first: Flag,
) -> Result<Vec<Tensor>> {
    layers(x, operands, 2, time_first)
}
