//! The fused cells of TensorFlow 1's recurrent layers.

use super::{Call, Catalog};
use jarosite_base::memory::list_of;
use jarosite_base::{Dim, Result, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::{joined, stacked, zeros};

macro_rules! lstm {
    ($first:literal) => {
        concat!(
            $first,
            "x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T \
             -> i: T, cs: T, f: T, o: T, ci: T, co: T, h: T; \
             forget_bias: float = 1, cell_clip: float = 3, use_peephole: bool = false, T: real"
        )
    };
}

pub fn declare(ops: &mut Catalog) {
    ops.many("LSTMBlockCell", lstm!(""), |x| {
        lstm_step(x, [&x[0], &x[1], &x[2]], &x.inputs[3..])
    });
    ops.many("BlockLSTM", lstm!("seq_len_max: int64, "), lstm_steps);
    ops.many(
        "GRUBlockCell",
        "x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T -> r: T, u: T, c: T, h: T; T: real",
        gru_step,
    );
}

/// So many gates, each as wide as the state, before their activations.
fn gates(
    input: &Tensor,
    state: &Tensor,
    weights: &Tensor,
    bias: &Tensor,
    count: usize,
) -> Result<Vec<Tensor>> {
    let [_, width] = state.dims_of("a state")?;
    let width = width.get()?;
    weights.expect_dims("weights", &[Dim::UNKNOWN, Dim::from(width) * count])?;
    bias.expect_dims("a bias", &weights.dims()[1..])?;
    let all = joined(&[input.clone(), state.clone()], 1)?
        .mmul(weights)?
        .add(bias)?;
    list_of(count, |gate| all.narrowed(1, gate * width, width))
}

fn lstm_step(
    x: Call,
    [input, cell, state]: [&Tensor; 3],
    weights: &[Tensor],
) -> Result<Vec<Tensor>> {
    cell.expect_dims("a cell", state.dims())?;
    let gates = gates(input, state, &weights[0], &weights[4], 4)?;
    let open = |gate: &Tensor, cell: &Tensor, peephole: &Tensor| match x.flag("use_peephole") {
        true => gate.add(cell.mul(peephole))?.sigmoid(),
        false => gate.sigmoid(),
    };
    let (admits, candidate) = (open(&gates[0], cell, &weights[1])?, gates[1].tanh()?);
    let keeps = open(&gates[2].add(x.float("forget_bias"))?, cell, &weights[2])?;
    let (mut cell, clip) = (
        candidate.mul(&admits)?.add(cell.mul(&keeps))?,
        x.float("cell_clip"),
    );
    if clip > 0.0 {
        cell = cell.clamp(-clip, clip)?;
    }
    let (shows, squashed) = (open(&gates[3], &cell, &weights[3])?, cell.tanh()?);
    let state = squashed.mul(&shows)?;
    Ok(vec![admits, cell, keeps, shows, candidate, squashed, state])
}

/// Steps past the longest sequence are zeros.
fn lstm_steps(x: Call) -> Result<Vec<Tensor>> {
    let ([all, _, _], taken) = (
        x[1].dims_of("sequences")?,
        x[0].item::<i64>("the longest length")?,
    );
    let all = all.get()?;
    ensure!(
        (taken as usize) <= all,
        "wanted a length from 0 to {all}, got {taken}"
    );
    let (mut cell, mut state) = (x[2].clone(), x[3].clone());
    let blank = zeros(state.dtype(), state.dims())?;
    let steps = list_of(all, |step| {
        if step >= taken as usize {
            return Ok(vec![blank.clone(); 7]);
        }
        let results = lstm_step(x, [&x[1].at(0, step)?, &cell, &state], &x.inputs[4..])?;
        (cell, state) = (results[1].clone(), results[6].clone());
        Ok(results)
    })?;
    list_of(7, |output| {
        stacked(&list_of(all, |step| Ok(steps[step][output].clone()))?, 0)
    })
}

fn gru_step(x: Call) -> Result<Vec<Tensor>> {
    let (input, state) = (&x[0], &x[1]);
    let both = gates(input, state, &x[2], &x[4], 2)?;
    let (resets, keeps) = (both[0].sigmoid()?, both[1].sigmoid()?);
    let candidate = gates(input, &state.mul(&resets)?, &x[3], &x[5], 1)?[0].tanh()?;
    let next = state.sub(&candidate)?.mul(&keeps)?.add(&candidate)?;
    Ok(vec![resets, keeps, candidate, next])
}
