//! Recurrent layers over whole sequences.

use super::Catalog;
use super::elementwise::hard_sigmoid;
use super::quantized::dynamic_product;
use crate::call::{Call, engine};
use jarosite_base::memory::Reservation;
use jarosite_base::{DType, Dim, Result, bail, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::{stacked, zeros};
use std::iter::zip;

pub fn declare(ops: &mut Catalog) {
    macro_rules! signature {
        ($inputs:literal $($own:literal)?) => {
            concat!($inputs, " activation_alpha activation_beta activations clip direction hidden_size layout ", $($own)?)
        };
    }
    ops.many("RNN", signature!("3-6"), |x| layer(x, &["Tanh"], 1, simple));
    ops.many("GRU", signature!("3-6" "linear_before_reset"), |x| {
        layer(x, &["Sigmoid", "Tanh"], 1, gated)
    });
    ops.many("LSTM", signature!("3-8" "input_forget"), |x| {
        layer(x, &["Sigmoid", "Tanh", "Tanh"], 2, with_memory)
    });
    ops.many(
        "com.microsoft.DynamicQuantizeLSTM",
        signature!("3-12" "input_forget"),
        |x| layer(x, &["Sigmoid", "Tanh", "Tanh"], 2, with_memory),
    );
}

type Activation = Box<dyn Fn(&Tensor) -> Result<Tensor>>;

/// Those that have an alpha or a beta take the next of their lists.
fn activations(x: &Call, defaults: &[&str], directions: usize) -> Result<Vec<Activation>> {
    let names: Vec<String> = match x.maybe_texts("activations")? {
        Some(names) => names
            .iter()
            .map(|name| String::from_utf8_lossy(name).into())
            .collect(),
        None => defaults
            .repeat(directions)
            .into_iter()
            .map(String::from)
            .collect(),
    };
    let wanted = defaults.len() * directions;
    ensure!(
        names.len() >= wanted,
        "wanted {wanted} activations, got {}",
        names.len()
    );
    let [alphas, betas] = ["activation_alpha", "activation_beta"].map(|name| x.maybe_floats(name));
    let [mut alphas, mut betas] = [alphas?, betas?].map(|all| all.unwrap_or_default().iter());
    let activation = |name: &String| -> Result<Activation> {
        let mut alpha = |default: f64| alphas.next().map_or(default, |own| f64::from(*own));
        let mut beta = |default: f64| betas.next().map_or(default, |own| f64::from(*own));
        let (function, alpha, beta): (fn(&Tensor, f64, f64) -> _, _, _) =
            match &*name.to_lowercase() {
                "relu" => (|x, _, _| x.relu(0.0), 0.0, 0.0),
                "tanh" => (|x, _, _| x.tanh(), 0.0, 0.0),
                "sigmoid" => (|x, _, _| x.sigmoid(), 0.0, 0.0),
                "softsign" => (|x, _, _| x.softsign(), 0.0, 0.0),
                "softplus" => (|x, _, _| x.softplus(), 0.0, 0.0),
                "elu" => (|x, alpha, _| x.elu(alpha), alpha(1.0), 0.0),
                "leakyrelu" => (|x, alpha, _| x.leaky_relu(alpha), alpha(0.01), 0.0),
                "thresholdedrelu" => (|x, alpha, _| x.gt(alpha)?.select(x, 0.0), alpha(1.0), 0.0),
                "affine" => (
                    |x, alpha, beta| x.mul(alpha)?.add(beta),
                    alpha(1.0),
                    beta(0.0),
                ),
                "scaledtanh" => (
                    |x, alpha, beta| x.mul(beta)?.tanh()?.mul(alpha),
                    alpha(1.0),
                    beta(1.0),
                ),
                "hardsigmoid" => (hard_sigmoid, alpha(0.2), beta(0.5)),
                _ => bail!("wanted a known activation, got `{name}`"),
            };
        Ok(Box::new(move |x| function(x, alpha, beta)))
    };
    names.iter().map(activation).collect()
}

/// What one direction multiplies its input or its state by.
struct Weights {
    /// [features, gates * units]
    matrix: Tensor,
    /// The scale and the zero point, if the matrix is quantised.
    steps: Option<[Tensor; 2]>,
}

impl Weights {
    /// `input` is 1 for the weights of the sequence, and 2 for those of the state.
    fn of(x: &Call, input: usize, direction: usize) -> Result<Self> {
        let matrix = x[input].at(0, direction)?;
        if matrix.dtype().is_float() {
            let matrix = matrix.t()?;
            return Ok(Self {
                matrix,
                steps: None,
            });
        }
        let part = |offset: usize| x.required(6 + 2 * input + offset)?.at(0, direction);
        let steps = Some([part(0)?, part(1)?]);
        Ok(Self { matrix, steps })
    }

    /// By so many columns from the `first` on. A quantised matrix is only ever used whole.
    fn applied(&self, x: &Tensor, first: usize, columns: usize) -> Result<Tensor> {
        let part = self.matrix.narrowed(-1, first, columns)?;
        match &self.steps {
            None => x.mmul(&part),
            Some([scale, zero]) => dynamic_product(x, &part, scale, Some(zero)),
        }
    }
}

/// One direction of a layer.
struct Cell<'a> {
    call: &'a Call<'a>,
    direction: usize,
    units: usize,
    recurrent: Weights,
    recurrent_bias: Tensor,
    activations: &'a [Activation],
}

/// Takes one step's projected input and the states, and gives the next states.
type Step = fn(&Cell, &Tensor, &[Tensor]) -> Result<Vec<Tensor>>;

impl Cell<'_> {
    fn gate(&self, all: &Tensor, gate: usize) -> Result<Tensor> {
        all.narrowed(-1, gate * self.units, self.units)
    }

    fn activated(&self, nth: usize, sums: Result<Tensor>) -> Result<Tensor> {
        self.activations[nth](&match self.call.maybe_float("clip")? {
            Some(bound) => sums?.clamp(-bound, bound)?,
            None => sums?,
        })
    }

    /// What so many gates from the `first` on make of a state.
    fn fed_back(&self, state: &Tensor, first: usize, gates: usize) -> Result<Tensor> {
        let (first, columns) = (first * self.units, gates * self.units);
        self.recurrent
            .applied(state, first, columns)?
            .add(self.recurrent_bias.narrowed(-1, first, columns))
    }
}

fn simple(cell: &Cell, input: &Tensor, states: &[Tensor]) -> Result<Vec<Tensor>> {
    Ok(vec![cell.activated(
        0,
        cell.fed_back(&states[0], 0, 1)?.add(input),
    )?])
}

fn gated(cell: &Cell, input: &Tensor, states: &[Tensor]) -> Result<Vec<Tensor>> {
    let sums = cell
        .fed_back(&states[0], 0, 2)?
        .add(input.narrowed(-1, 0, 2 * cell.units));
    let gates = cell.activated(0, sums)?;
    let (update, reset) = (cell.gate(&gates, 0)?, cell.gate(&gates, 1)?);
    let recalled = match cell.call.flag("linear_before_reset", false)? {
        true => cell.fed_back(&states[0], 2, 1)?.mul(reset)?,
        false => cell.fed_back(&states[0].mul(reset)?, 2, 1)?,
    };
    let candidate = cell.activated(1, recalled.add(cell.gate(input, 2)))?;
    Ok(vec![states[0].rescaled(&candidate, update, &candidate)?])
}

/// The gates come in the order input, output, forget, candidate.
fn with_memory(cell: &Cell, input: &Tensor, states: &[Tensor]) -> Result<Vec<Tensor>> {
    let sums = cell.fed_back(&states[0], 0, 4)?.add(input)?;
    let gate = |gate: usize, memory: &Tensor| match cell.call.optional(7) {
        Some(peepholes) => {
            let seen = cell
                .gate(&peepholes.at(0, cell.direction)?, gate)?
                .mul(memory);
            cell.activated(0, cell.gate(&sums, gate)?.add(seen))
        }
        None => cell.activated(0, cell.gate(&sums, gate)),
    };
    let admitted = gate(0, &states[1])?;
    let kept = match cell.call.flag("input_forget", false)? {
        true => admitted.one_minus()?,
        false => gate(2, &states[1])?,
    };
    let memory = kept
        .mul(&states[1])?
        .add(admitted.mul(cell.activated(1, cell.gate(&sums, 3))))?;
    Ok(vec![
        gate(1, &memory)?.mul(cell.activations[2](&memory))?,
        memory,
    ])
}

/// Gives every step's output, and then the last of each of so many states.
fn layer(x: &Call, defaults: &[&str], states: usize, step: Step) -> Result<Vec<Tensor>> {
    let backward: &[bool] = match x.text("direction", "forward")? {
        "forward" => &[false],
        "reverse" => &[true],
        "bidirectional" => &[false, true],
        other => bail!("wanted the direction forward, reverse or bidirectional, got `{other}`"),
    };
    let is_batch_first = x.flag("layout", false)?;
    let swapped = |x: &Tensor| {
        if is_batch_first {
            x.moved(0, 1)
        } else {
            Ok(x.clone())
        }
    };
    let (sequence, activations) = (swapped(&x[0])?, activations(x, defaults, backward.len())?);
    let [steps, batch, _] = sequence.dims_of("a sequence")?;
    let [units, width] = Weights::of(x, 2, 0)?.matrix.dims_of("weights")?;
    ensure!(steps.get()? > 0, "wanted 1 or more steps, got none");
    let _room = Reservation::new(steps.get()?, 4 * size_of::<Tensor>())?;
    let lengths = x
        .optional(4)
        .map(|lengths| lengths.to(DType::I64))
        .transpose()?;

    let mut results = vec![Vec::new(); 1 + states];
    for (direction, &is_backward) in backward.iter().enumerate() {
        let turned = |all: Tensor| match (is_backward, &lengths) {
            (false, _) => Ok(all),
            (true, None) => all.flipped(0),
            (true, Some(lengths)) => engine("reverse_sequence", &[all, lengths.clone()], &[0, 1]),
        };
        let biases = x.optional(3).map_or_else(
            || zeros(x[0].dtype(), [width * 2]),
            |all| all.at(0, direction),
        )?;
        let projected = Weights::of(x, 1, direction)?
            .applied(&sequence, 0, width.get()?)?
            .add(biases.narrowed(0, 0, width))?;
        let cell = Cell {
            call: x,
            direction,
            units: units.get()?,
            recurrent: Weights::of(x, 2, direction)?,
            recurrent_bias: biases.narrowed(0, width.get()?, width)?,
            activations: &activations[direction * defaults.len()..],
        };
        let first = |state: usize| match x.optional(5 + state) {
            Some(given) => swapped(given)?.at(0, direction),
            None => zeros(x[0].dtype(), [batch, units]),
        };
        let (projected, mut current) = (
            turned(projected)?,
            (0..states).map(first).collect::<Result<Vec<_>>>()?,
        );
        let mut outputs = Vec::new();
        for time in 0..steps.get()? {
            let next = step(&cell, &projected.at(0, time)?, &current)?;
            let Some(lengths) = &lengths else {
                outputs.push(next[0].clone());
                current = next;
                continue;
            };
            let goes_on = lengths.gt(time as f64)?.reshaped(&[batch, Dim::ONE])?;
            outputs.push(goes_on.select(&next[0], 0.0)?);
            current = zip(next, current)
                .map(|(new, old)| goes_on.select(new, old))
                .collect::<Result<_>>()?;
        }
        results[0].push(turned(stacked(&outputs, 0)?)?);
        zip(&mut results[1..], current).for_each(|(all, last)| all.push(last));
    }
    let all = stacked(&results[0], 1)?;
    let all = if is_batch_first {
        all.moved(2, 0)
    } else {
        Ok(all)
    };
    [all]
        .into_iter()
        .chain(
            results[1..]
                .iter()
                .map(|lasts| swapped(&stacked(lasts, 0)?)),
        )
        .collect()
}
