//! Gated recurrent units.

use super::time::{Schedule, gates, mixed, projected, units_of};
use crate::catalog::prelude::*;

/// The hidden values at each step of `[time, batch, features]`. The weights are for the reset gate,
/// the update gate and the candidate. The reset gate acts after the recurrent weights.
#[op(bp)]
fn gru(
    x: &Tensor,
    hidden: &Tensor,
    weights: &Tensor,
    recurrent: &Tensor,
    bias: &Tensor,
) -> Result<Tensor> {
    let units = units_of(hidden, x)?;
    recurrent.expect_dims("recurrent weights", &[units, units * 3])?;
    let inputs = projected(x, weights, Some(bias), units * 3)?;
    let run = Schedule::default().run(&inputs, &[hidden], &|input, state| {
        let [reset, update, candidate] = gates(input)?;
        let [to_reset, to_update, to_candidate] = gates(&state[0].mmul(recurrent)?)?;
        let (reset, update) = (
            reset.add(to_reset)?.sigmoid()?,
            update.add(to_update)?.sigmoid()?,
        );
        let candidate = candidate.add(reset.mul(to_candidate))?.tanh()?;
        Ok(vec![mixed(&update, &state[0], &candidate)?])
    })?;
    run.sequence(0)
}

/// Yields the reset gate, the update gate, the candidate and the hidden values. Unlike in `gru`,
/// the reset gate acts before the weights, whose rows are for x and then for the hidden values.
#[op(name = "gruCell", bp)]
fn gru_step(
    x: &Tensor,
    hidden: &Tensor,
    gate_weights: &Tensor,
    candidate_weights: &Tensor,
    gate_bias: &Tensor,
    candidate_bias: &Tensor,
) -> Result<[Tensor; 4]> {
    let (units, hidden) = (units_of(hidden, x)?, hidden.to(x.dtype())?);
    let beside_x = |state: Tensor| joined(&[x.clone(), state], 1);
    let sums = projected(
        &beside_x(hidden.clone())?,
        gate_weights,
        Some(gate_bias),
        units * 2,
    )?;
    let [reset, update] = gates(&sums.sigmoid()?)?;
    let kept = beside_x(reset.mul(&hidden)?)?;
    let candidate = projected(&kept, candidate_weights, Some(candidate_bias), units)?.tanh()?;
    let hidden = mixed(&update, &hidden, &candidate)?;
    Ok([reset, update, candidate, hidden])
}
