//! Simple recurrent units, whose gates depend on the input alone.
//!
//! Each op yields the hidden values and the memory. A mask has the shape of the memory, and applies
//! to every step.

use super::time::{Schedule, gates, mixed, projected};
use crate::catalog::prelude::*;

/// The memory at each step, and the reset gate. The sums are `[time, batch, 3 * units]`: the
/// candidate, the forget gate and the reset gate, before the bias of the last two.
fn remembered(
    sums: &Tensor,
    bias: &Tensor,
    memory: &Tensor,
    schedule: &Schedule,
) -> Result<[Tensor; 2]> {
    let [candidate, forget, reset] = gates(sums)?;
    let [_, batch, units] = candidate.dims_of("a sequence")?;
    memory.expect_dims("an initial memory", &[batch, units])?;
    ensure!(
        bias.count().agrees(units * 2),
        "wanted {} biases, got shape {:?}",
        units * 2,
        bias.dims()
    );
    let [forget_bias, reset_bias] = gates(&bias.flat()?)?;
    let inputs = joined(&[candidate, forget.add(forget_bias)?.sigmoid()?], -1)?;
    let run = schedule.run(&inputs, &[memory], &|input, state| {
        let [candidate, forget] = gates(input)?;
        Ok(vec![mixed(&forget, &state[0], &candidate)?])
    })?;
    Ok([run.sequence(0)?, reset.add(reset_bias)?.sigmoid()?])
}

fn masked(x: &Tensor, mask: Option<&Tensor>) -> Result<Tensor> {
    x.float_type("an input")?;
    let Some(mask) = mask else {
        return Ok(x.clone());
    };
    mask.expect_dims("a mask", &x.dims()[1..])?;
    x.mul(mask)
}

/// `sru` with weights that may have an axis of examples.
fn one_way(
    x: &Tensor,
    weights: &Tensor,
    bias: &Tensor,
    memory: &Tensor,
    mask: Option<&Tensor>,
) -> Result<[Tensor; 2]> {
    let x = masked(&x.moved(2, 0)?, mask)?;
    let sums = x.moved(0, 1)?.mmul(&weights.t()?)?.moved(1, 0)?;
    let [memories, reset] = remembered(&sums, bias, memory, &Schedule::default())?;
    let hidden = mixed(&reset, &memories.tanh()?, &x)?;
    Ok([hidden.moved(0, 2)?, memories.moved(0, 2)?])
}

/// The sequences are `[batch, features, time]`.
#[op]
fn sru(
    x: &Tensor,
    weights: &Tensor,
    bias: &Tensor,
    memory: &Tensor,
    mask: Option<&Tensor>,
) -> Result<[Tensor; 2]> {
    let [_, units, _] = x.dims_of("a sequence")?;
    weights.expect_dims("weights", &[units * 3, units])?;
    one_way(x, weights, bias, memory, mask)
}

/// As in ND4J, the gradient of the weights is one for each example, and that of the bias a row.
#[op(outputs = 4)]
fn sru_bp(
    x: &Tensor,
    weights: &Tensor,
    bias: &Tensor,
    memory: &Tensor,
    _memories: &Tensor,
    last_memory_gradient: &Tensor,
    hidden_gradient: &Tensor,
    mask: Option<&Tensor>,
) -> Result<Vec<Tensor>> {
    let [batch, units, _] = x.dims_of("a sequence")?;
    weights.expect_dims("weights", &[units * 3, units])?;
    let weights = weights.broadcast(&[batch, units * 3, units])?;
    let inputs = [
        x.clone(),
        weights,
        bias.flat()?.expanded(0)?,
        memory.clone(),
    ];
    gradients(
        &inputs,
        &[hidden_gradient.clone(), last_memory_gradient.clone()],
        |inputs| {
            let [hidden, memories] = one_way(&inputs[0], &inputs[1], &inputs[2], &inputs[3], mask)?;
            Ok(vec![hidden, memories.flipped(2)?.at(2, 0)?])
        },
    )
}

/// One step. The weights are the transpose of those of `sru`.
#[op(name = "sruCell")]
fn sru_step(x: &Tensor, memory: &Tensor, weights: &Tensor, bias: &Tensor) -> Result<[Tensor; 2]> {
    let sums = projected(x, weights, None, x.dim(-1)? * 3)?.expanded(0)?;
    let [memory, reset] = remembered(&sums, bias, memory, &Schedule::default())?;
    let hidden = mixed(&reset, &memory.tanh()?, x)?;
    Ok([hidden.squeezed(0)?, memory.squeezed(0)?])
}

/// `sru_bi` with weights that may have an axis of time. Yields also each direction's last memory.
fn both_ways(
    x: &Tensor,
    weights: &Tensor,
    bias: &Tensor,
    memory: &Tensor,
    mask: Option<&Tensor>,
) -> Result<[Tensor; 3]> {
    let (x, &[time, batch, units]) = (masked(x, mask)?, x.sizes()?) else {
        bail!("wanted a sequence of rank 3, got shape {:?}", x.dims());
    };
    bias.expect_dims("a bias", &dims![units * 2])?;
    let by_unit = x.mmul(weights)?.reshaped(&dims![time, batch, units, 3])?;
    let (sums, biases) = (
        gates::<2>(&by_unit.t()?)?,
        gates::<2>(&bias.reshaped(&dims![2, units])?)?,
    );
    let initial = gates::<2>(memory)?;
    let side = |side: usize, schedule: &Schedule| {
        let sums = sums[side].reshaped(&dims![time, batch, units / 2 * 3])?;
        remembered(&sums, &biases[side], &initial[side], schedule)
    };
    let forward = Schedule::default();
    let ([there, there_reset], [back, back_reset]) =
        (side(0, &forward)?, side(1, &forward.backward())?);
    let last = joined(&[there.at(0, time - 1)?, back.at(0, 0)?], -1)?;
    let (memories, reset) = (
        joined(&[there, back], -1)?,
        joined(&[there_reset, back_reset], -1)?,
    );
    Ok([
        mixed(&reset, &masked(&memories.tanh()?, mask)?, &x)?,
        memories,
        last,
    ])
}

/// The sequences are `[time, batch, features]`, and the second half of the features runs backward.
/// The weights have the three columns of each unit side by side.
#[op]
fn sru_bi(
    x: &Tensor,
    weights: &Tensor,
    bias: &Tensor,
    memory: &Tensor,
    mask: Option<&Tensor>,
) -> Result<[Tensor; 2]> {
    let [_, _, units] = x.dims_of("a sequence")?;
    weights.expect_dims("weights", &[units, units * 3])?;
    both_ways(x, weights, bias, memory, mask).map(|[hidden, memories, _]| [hidden, memories])
}

/// As in ND4J, the gradient of the weights is one for each time step.
#[op(outputs = 4)]
fn sru_bi_bp(
    x: &Tensor,
    weights: &Tensor,
    bias: &Tensor,
    memory: &Tensor,
    _memories: &Tensor,
    last_memory_gradient: &Tensor,
    hidden_gradient: &Tensor,
    mask: Option<&Tensor>,
) -> Result<Vec<Tensor>> {
    let [time, _, units] = x.dims_of("a sequence")?;
    weights.expect_dims("weights", &[units, units * 3])?;
    let weights = weights.broadcast(&[time, units, units * 3])?;
    let inputs = [x.clone(), weights, bias.clone(), memory.clone()];
    gradients(
        &inputs,
        &[hidden_gradient.clone(), last_memory_gradient.clone()],
        |inputs| {
            let [hidden, _, last] =
                both_ways(&inputs[0], &inputs[1], &inputs[2], &inputs[3], mask)?;
            Ok(vec![hidden, last])
        },
    )
}
