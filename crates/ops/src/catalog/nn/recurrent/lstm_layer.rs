//! The LSTM that follows ONNX's: a choice of activations and layouts, in one direction or both.

use super::lstm_cell::{Activation, HIDDEN, Lstm, MEMORY, Settings};
use super::time::{Schedule, projected};
use crate::catalog::prelude::*;

/// The order of the axes of a sequence: time, batch (N) and features (S).
#[derive(Clone, Copy, PartialEq)]
enum Format {
    Tns,
    Nts,
    Nst,
    /// As `Tns`, for a result with an axis of directions.
    Onnx,
}

choice!(Format: Tns, Nts, Nst, Onnx);

/// The last three run both ways, and say what becomes of the two sequences.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
    Sum,
    Join,
    Stack,
}

choice!(Direction: Forward, Backward, Sum, Join, Stack);

/// The codes are of the three activations. The floats are the clip and then their settings.
fn settings(codes: &[i64], floats: &[f64]) -> Result<Settings> {
    let (&[gate, inward, outward, ..], &[clip, ref rest @ ..]) = (codes, floats) else {
        bail!("wanted three activations and a clip, got {codes:?} and {floats:?}");
    };
    ensure!(clip >= 0.0, "wanted a clip of 0 or more, got {clip}");
    let mut rest = rest;
    let mut next = |code| Activation::read(code, &mut rest);
    let activations = [next(gate)?, next(inward)?, next(outward)?];
    Ok(Settings {
        activations,
        clip,
        ..Settings::USUAL
    })
}

fn switches<const N: usize>(bools: &[bool]) -> Result<[bool; N]> {
    let first = bools.first_chunk().copied();
    first.ok_or_else(|| invalid!("wanted {N} boolean arguments, got {}", bools.len()))
}

/// The inputs of a layer. After the first three, a switch says whether each is there.
struct Operands {
    x: Tensor,
    weights: Tensor,
    recurrent: Tensor,
    bias: Option<Tensor>,
    lengths: Option<Tensor>,
    hidden: Option<Tensor>,
    memory: Option<Tensor>,
    peepholes: Option<Tensor>,
}

impl Operands {
    fn read(inputs: &[Tensor], present: [bool; 5]) -> Result<Self> {
        let (wanted, given) = (3 + present.iter().filter(|is| **is).count(), inputs.len());
        ensure!(
            wanted == given,
            "wanted {wanted} inputs for these switches, got {given}"
        );
        let mut rest = inputs[3..].iter().cloned();
        let [bias, lengths, hidden, memory, peepholes] =
            present.map(|is| is.then(|| rest.next())?);
        let [x, weights, recurrent] = [0, 1, 2].map(|position| inputs[position].clone());
        Ok(Self {
            x,
            weights,
            recurrent,
            bias,
            lengths,
            hidden,
            memory,
            peepholes,
        })
    }

    /// The operands of one direction, from those of both.
    fn side(&self, side: usize) -> Result<Self> {
        let half = |both: &Tensor| {
            ensure!(
                both.dim(0)?.agrees(2),
                "wanted a first axis of two directions, got shape {:?}",
                both.dims()
            );
            both.at(0, side)
        };
        let optional = |both: &Option<Tensor>| both.as_ref().map(half).transpose();
        Ok(Self {
            x: self.x.clone(),
            weights: half(&self.weights)?,
            recurrent: half(&self.recurrent)?,
            bias: optional(&self.bias)?,
            lengths: self.lengths.clone(),
            hidden: optional(&self.hidden)?,
            memory: optional(&self.memory)?,
            peepholes: optional(&self.peepholes)?,
        })
    }

    /// The hidden values at each step, the last of them, and the last memory.
    fn run(&self, schedule: &Schedule, settings: Settings) -> Result<[Tensor; 3]> {
        let units = self.recurrent.dim(0)?;
        let blank = zeros(self.x.dtype(), [self.x.dim(1)?, units])?;
        let initial = [&self.hidden, &self.memory].map(|state| state.as_ref().unwrap_or(&blank));
        for state in initial {
            state.expect_dims("an initial state", blank.dims())?;
        }
        let cell = Lstm::new(initial, &self.recurrent, self.peepholes.as_ref(), settings)?;
        let inputs = projected(&self.x, &self.weights, self.bias.as_ref(), units * 4)?;
        let run = schedule.run(&inputs, &initial, &|input, state| {
            cell.step(input, &state[0], &state[1])
        })?;
        // An example without steps ends in zeros, not in its initial state.
        let last = |part: usize| match &schedule.active {
            Some(active) => active.any(Over::axis(0))?.select(&run.state[part], 0.0),
            None => Ok(run.state[part].clone()),
        };
        Ok([run.sequence(HIDDEN)?, last(HIDDEN)?, last(MEMORY)?])
    }

    fn run_in(&self, direction: Direction, settings: Settings) -> Result<[Tensor; 3]> {
        let forward = Schedule::within(&self.x, self.lengths.as_ref())?;
        let mut backward = forward.backward();
        if direction == Direction::Forward {
            return self.run(&forward, settings);
        }
        if direction == Direction::Backward {
            // On its own, the backward direction counts a length from the end.
            backward.active = backward
                .active
                .map(|active| active.flipped(0))
                .transpose()?;
            return self.run(&backward, settings);
        }
        let there = self.side(0)?.run(&forward, settings)?;
        let back = self.side(1)?.run(&backward, settings)?;
        let both = |result: usize| [there[result].clone(), back[result].clone()];
        let sequence = match direction {
            Direction::Sum => there[0].add(&back[0])?,
            Direction::Join => joined(&both(0), -1)?,
            _ => stacked(&both(0), 1)?,
        };
        Ok([sequence, stacked(&both(1), 0)?, stacked(&both(2), 0)?])
    }
}

/// Five switches say which [`Operands`] come. Three more ask for the whole sequence, the last
/// hidden values and the last memory.
#[op(name = "lstmLayer", outputs = 1)]
fn lstm_layer(
    inputs: &[Tensor],
    format: Format,
    direction: Direction,
    activations: &[i64],
    floats: &[f64],
    bools: &[bool],
) -> Result<Vec<Tensor>> {
    let [present @ .., whole, last_hidden, last_memory] = switches::<8>(bools)?;
    ensure!(
        whole || last_hidden || last_memory,
        "wanted a switch that asks for an output, got none"
    );
    let time_axis = match format {
        Format::Tns | Format::Onnx => 0,
        Format::Nts => 1,
        Format::Nst => 2,
    };
    let mut operands = Operands::read(inputs, present)?;
    operands.x = operands.x.moved(time_axis, 0)?;
    let mut results = operands.run_in(direction, settings(activations, floats)?)?;
    if direction != Direction::Stack {
        results[0] = results[0].moved(0, time_axis)?;
    }
    let asked = zip(results, [whole, last_hidden, last_memory]);
    Ok(asked
        .filter_map(|(result, is_asked)| is_asked.then_some(result))
        .collect())
}

/// Takes a gradient for each output that was asked for, and yields one for each input, even for
/// the lengths.
#[op(name = "lstmLayer_bp", outputs = 1)]
fn lstm_layer_bp(
    inputs: &[Tensor],
    format: Format,
    direction: Direction,
    activations: &[i64],
    floats: &[f64],
    bools: &[bool],
) -> Result<Vec<Tensor>> {
    let asked = switches::<8>(bools)?[5..].iter().filter(|is| **is).count();
    let (inputs, seeds) = inputs.split_at(inputs.len().saturating_sub(asked));
    gradients(inputs, seeds, |inputs| {
        lstm_layer(inputs, format, direction, activations, floats, bools)
    })
}

/// One step, for a batch or for one example. The switches say whether a bias comes before the two
/// states, and whether peepholes come after.
#[op(name = "lstmLayerCell")]
fn lstm_layer_step(
    inputs: &[Tensor],
    activations: &[i64],
    floats: &[f64],
    bools: &[bool],
) -> Result<[Tensor; 2]> {
    let [has_bias, has_peepholes] = switches(bools)?;
    let mut operands = Operands::read(inputs, [has_bias, false, true, true, has_peepholes])?;
    let is_single = operands.x.rank() == 1;
    if is_single {
        let (x, hidden, memory) = (&mut operands.x, &mut operands.hidden, &mut operands.memory);
        for vector in hidden.iter_mut().chain(memory).chain([x]) {
            *vector = vector.expanded(0)?;
        }
    }
    operands.x = operands.x.expanded(0)?;
    let [_, hidden, memory] = operands.run(&Schedule::default(), settings(activations, floats)?)?;
    if is_single {
        return Ok([hidden.squeezed(0)?, memory.squeezed(0)?]);
    }
    Ok([hidden, memory])
}

/// The last input is the gradient of the hidden values alone.
#[op(name = "lstmLayerCellBp", outputs = 5)]
fn lstm_layer_step_bp(
    inputs: &[Tensor],
    activations: &[i64],
    floats: &[f64],
    bools: &[bool],
) -> Result<Vec<Tensor>> {
    let (inputs, seed) = inputs.split_at(inputs.len().saturating_sub(1));
    gradients(inputs, seed, |inputs| {
        lstm_layer_step(inputs, activations, floats, bools).map(|[hidden, _]| vec![hidden])
    })
}
