//! DL4J's recurrent layers, on `[time, batch, features]`.
//!
//! Each step multiplies the state by a mask of `[time, batch]`. The mask and the initial states may
//! be anything that broadcasts. Activations are coded as for `lstmLayer`.

use super::lstm_cell::{Activation, HIDDEN, Lstm, MEMORY, Settings};
use super::scan::{GateOrder, lstm_scan, lstm_unscan, weight_gradients};
use super::time::{Schedule, gates, projected};
use crate::catalog::prelude::*;

const ORDER: GateOrder = GateOrder::CandidateForgetOutputInput;

/// Runs a cell whose outputs are its state, on inputs that have their bias.
fn run_masked(
    inputs: &Tensor,
    mask: &Tensor,
    initial: &[&Tensor],
    cell: impl Fn(&Tensor, &[Tensor]) -> Result<Vec<Tensor>>,
) -> Result<(Tensor, Vec<Tensor>)> {
    let turn = std::cell::Cell::new(0);
    let run = Schedule::default().run(inputs, initial, &|input, state| {
        let mask = mask.at(0, turn.replace(turn.get() + 1))?.expanded(1)?;
        let next = cell(input, state)?;
        next[..state.len()].iter().map(|x| x.mul(&mask)).collect()
    })?;
    Ok((run.sequence(HIDDEN)?, run.state))
}

/// The mask and an initial state in their full shapes.
fn spread<const N: usize>(
    x: &Tensor,
    units: Dim,
    mask: &Tensor,
    states: [&Tensor; N],
) -> Result<(Tensor, Vec<Tensor>)> {
    let [time, batch, _] = x.dims_of("a sequence")?;
    let state = |state: &Tensor| state.to(x.dtype())?.broadcast(&[batch, units]);
    let states = states.into_iter().map(state).collect::<Result<_>>()?;
    let mask = mask.stop_gradient()?.to(x.dtype())?;
    Ok((mask.broadcast(&[time, batch])?, states))
}

/// Yields the hidden values of each step, the last of them, and the last memory.
///
/// Three more columns of the recurrent weights are peepholes, for the forget, output and input
/// gates. The codes are of the gates' activation and of the other.
#[op(internal)]
fn masked_lstm(
    x: &Tensor,
    weights: &Tensor,
    recurrent: &Tensor,
    bias: &Tensor,
    mask: &Tensor,
    hidden: &Tensor,
    memory: &Tensor,
    gate_code: i64,
    code: i64,
    floats: &[f64],
) -> Result<[Tensor; 3]> {
    let ([units, columns], mut floats) = (recurrent.dims_of("recurrent weights")?, floats);
    let gate = Activation::read(gate_code, &mut floats)?;
    let inner = Activation::read(code, &mut floats)?;
    let (mask, state) = spread(x, units, mask, [hidden, memory])?;
    let (inputs, bias) = (projected(x, weights, None, units * 4)?, bias.flat()?);
    let has_peepholes = columns == units * 4 + 3;
    if !has_peepholes && matches!((gate, inner), (Activation::Sigmoid, Activation::Tanh)) {
        let [hiddens, memory, ..] = lstm_scan(
            &inputs, recurrent, &bias, &state[0], &state[1], &mask, ORDER,
        )?;
        let last = hiddens.flipped(0)?.at(0, 0)?;
        return Ok([hiddens, last, memory]);
    }
    let (mut recurrent, mut peepholes) = (recurrent.clone(), None);
    if has_peepholes {
        let first = 4 * units.get()?;
        let column = |gate: usize| recurrent.at(1, first + gate);
        peepholes = Some(joined(&[column(2)?, column(0)?, column(1)?], 0)?);
        recurrent = recurrent.narrowed(1, 0, first)?;
    }
    bias.expect_dims("a bias", &[units * 4])?;
    let sorted = |x: &Tensor| joined(&ORDER.sorted(gates(x)?), -1);
    let (initial, activations) = ([&state[0], &state[1]], [gate, inner, inner]);
    let settings = Settings {
        activations,
        ..Settings::USUAL
    };
    let cell = Lstm::new(initial, &sorted(&recurrent)?, peepholes.as_ref(), settings)?;
    let step = |input: &Tensor, state: &[Tensor]| cell.step(input, &state[HIDDEN], &state[MEMORY]);
    let (hiddens, last) = run_masked(&sorted(&inputs.add(bias)?)?, &mask, &initial, step)?;
    Ok([hiddens, last[HIDDEN].clone(), last[MEMORY].clone()])
}

/// [`masked_lstm`] with the usual activations, for a caller that takes the gradient in another
/// call. Yields what [`lstm_scan`] does.
#[op(internal)]
fn lstm_forward(
    x: &Tensor,
    weights: &Tensor,
    recurrent: &Tensor,
    bias: &Tensor,
    mask: &Tensor,
    hidden: &Tensor,
    memory: &Tensor,
) -> Result<[Tensor; 4]> {
    let units = recurrent.dim(0)?;
    let (mask, state) = spread(x, units, mask, [hidden, memory])?;
    let (inputs, bias) = (projected(x, weights, None, units * 4)?, bias.flat()?);
    lstm_scan(
        &inputs, recurrent, &bias, &state[0], &state[1], &mask, ORDER,
    )
}

/// The gradients of x, the weights, the recurrent weights and the bias, for an [`lstm_forward`]
/// without a mask.
#[op(internal)]
fn lstm_backward(
    x: &Tensor,
    weights: &Tensor,
    recurrent: &Tensor,
    hidden: &Tensor,
    hiddens: &Tensor,
    memories: &Tensor,
    gates: &Tensor,
    gradient: &Tensor,
) -> Result<[Tensor; 4]> {
    let ([time, batch, features], units) = (x.dims_of("a sequence")?, recurrent.dim(0)?);
    let (mask, state) = spread(x, units, &1.0.beside(x)?, [hidden, &0.0.beside(x)?])?;
    let [of_sums, ..] = lstm_unscan(
        gradient, &state[1], memories, gates, recurrent, &mask, ORDER,
    )?;
    let [of_recurrent, of_bias] = weight_gradients(&of_sums, &state[0], hiddens)?;
    let rows = of_sums.reshaped(&[time * batch, units * 4])?;
    let of_weights = x.reshaped(&[time * batch, features])?.t()?.mmul(&rows)?;
    let of_x = rows.mmul(&weights.t()?)?.reshaped_like(x)?;
    Ok([of_x, of_weights, of_recurrent, of_bias])
}

/// Yields the hidden values of each step, and the last of them.
#[op(internal)]
fn masked_rnn(
    x: &Tensor,
    weights: &Tensor,
    recurrent: &Tensor,
    bias: &Tensor,
    mask: &Tensor,
    hidden: &Tensor,
    code: i64,
    floats: &[f64],
) -> Result<[Tensor; 2]> {
    let (units, mut floats) = (recurrent.dim(0)?, floats);
    recurrent.expect_dims("recurrent weights", &[units, units])?;
    let activation = Activation::read(code, &mut floats)?;
    let (mask, state) = spread(x, units, mask, [hidden])?;
    let inputs = projected(x, weights, Some(&bias.flat()?), units)?;
    let (hiddens, last) = run_masked(&inputs, &mask, &[&state[0]], |input, state| {
        Ok(vec![activation.of(&input.add(state[0].mmul(recurrent))?)?])
    })?;
    Ok([hiddens, last[0].clone()])
}
