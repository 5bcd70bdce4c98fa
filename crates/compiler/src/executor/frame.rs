//! One run: its values, and the walk over the steps.

use super::interrupt::Watch;
use super::{Executable, Notes, Source, Step, Stop};
use crate::actions::{Action, Cells, Datum};
use jarosite_base::memory::{Reservation, outside_arena};
use jarosite_base::{DType, Dim, Error, Result, ensure, invalid};
use jarosite_kernels::Array;
use jarosite_ops::Tensor;
use jarosite_ops::op::Outputs;
use std::iter::zip;
use std::time::Instant;

/// The origin of an error that no step caused.
const NOWHERE: usize = usize::MAX;

pub struct Frame<'a, 'n> {
    executable: &'a Executable,
    values: Vec<Datum>,
    cells: Cells<'a>,
    notes: Notes<'n>,
    is_surprised: bool,
    /// The inputs of the step at hand. They keep their capacity from step to step.
    tensors: Vec<Tensor>,
    data: Vec<Datum>,
    _room: Reservation,
}

fn nowhere(error: Error) -> Stop {
    Stop::Failed(error, NOWHERE)
}

impl<'a, 'n> Frame<'a, 'n> {
    pub fn new<'i>(
        executable: &'a Executable,
        inputs: impl Iterator<Item = Option<&'i Tensor>>,
        notes: Notes<'n>,
    ) -> std::result::Result<Self, Stop> {
        let slots = &executable.slots;
        let room = Reservation::new(slots.len(), size_of::<Datum>()).map_err(nowhere)?;
        let mut values = Vec::new();
        values.resize_with(slots.len(), Datum::default);
        values[0] = Datum::Alive;
        for (&slot, input) in zip(&executable.inputs, inputs) {
            if let Some(input) = input.filter(|_| slots[slot].is_read) {
                values[slot] = Datum::Tensor(input.clone());
            }
        }
        Ok(Self {
            executable,
            values,
            cells: Cells::new(&executable.cells),
            notes,
            is_surprised: false,
            tensors: Vec::new(),
            data: Vec::new(),
            _room: room,
        })
    }

    pub fn run(mut self) -> std::result::Result<Vec<Option<Tensor>>, Stop> {
        let (executable, mut next) = (self.executable, 0);
        let mut watch = Watch::default();
        while let Some(step) = executable.steps.get(next) {
            let repeats = self.step(step);
            if self.is_surprised {
                return Err(Stop::Surprised);
            }
            let repeats = repeats.map_err(|error| Stop::Failed(error, step.origin))?;
            if repeats && watch.is_interrupted() {
                return Err(Stop::Interrupted);
            }
            next = 1 + if repeats { step.partner } else { next };
        }
        let output = |(guard, source): &(usize, Source)| match self.fetch(source) {
            _ if !self.values[*guard].is_alive() => Ok(None),
            Datum::Dead => Ok(None),
            Datum::Tensor(tensor) => Ok(Some(tensor)),
            _ => Err(nowhere(invalid!("wanted a tensor to fetch, got a list"))),
        };
        executable.outputs.iter().map(output).collect()
    }

    #[inline]
    fn fetch(&mut self, source: &Source) -> Datum {
        match *source {
            Source::Constant(ref tensor) => Datum::Tensor(tensor.clone()),
            Source::Read(slot) => self.values[slot].clone(),
            Source::Take(slot) => std::mem::take(&mut self.values[slot]),
        }
    }

    #[inline]
    fn store(&mut self, slot: usize, datum: Datum) {
        let own = &self.executable.slots[slot];
        if let Some(guess) = own.guess.as_ref().filter(|_| datum.is_alive()) {
            let fits =
                |x: &Tensor| x.dtype() == guess.dtype && Dim::all_agree(x.dims(), &guess.dims);
            self.is_surprised |= !datum.tensor().is_ok_and(fits);
        }
        if let Some(observations) = &mut self.notes.observations {
            observations.add(own.value, &datum);
        }
        if own.is_read {
            self.values[slot] = datum;
        }
    }

    /// Returns whether a loop goes round again.
    fn step(&mut self, step: &Step) -> Result<bool> {
        if let Action::LoopStart = step.action {
            for &result in &self.executable.steps[step.partner].outputs {
                self.values[result] = Datum::Dead;
            }
        }
        if !self.values[step.guard].is_alive() {
            for source in &step.inputs {
                if let Source::Take(slot) = *source {
                    self.values[slot] = Datum::Dead;
                }
            }
            for &slot in &step.outputs {
                self.values[slot] = Datum::Dead;
            }
            return Ok(false);
        }
        if step.action.is_on_tensors() {
            return self.compute(step).map(|()| false);
        }
        let mut inputs = std::mem::take(&mut self.data);
        inputs.extend(step.inputs.iter().map(|source| self.fetch(source)));
        let repeats = self.steer(step, &mut inputs);
        inputs.clear();
        self.data = inputs;
        repeats
    }

    fn compute(&mut self, step: &Step) -> Result<()> {
        let started = self.notes.profile.is_some().then(Instant::now);
        for source in &step.inputs {
            match self.fetch(source) {
                Datum::Tensor(tensor) => self.tensors.push(tensor),
                other => return other.tensor().map(drop),
            }
        }
        let results = match step.is_kept {
            true => outside_arena(|| results_of(step, &self.tensors)),
            false => results_of(step, &self.tensors),
        }?;
        self.tensors.clear();
        let (wanted, made) = (step.outputs.len(), results.len());
        ensure!(
            made == wanted || wanted == 0,
            "wanted {wanted} outputs, got {made}"
        );
        if let (Some(profile), Some(started)) = (&mut self.notes.profile, started) {
            profile.add(step.origin, started, &results);
        }
        for (&slot, result) in zip(&step.outputs, results) {
            self.store(slot, Datum::Tensor(result));
        }
        Ok(())
    }

    fn store_all(&mut self, slots: &[usize], data: impl IntoIterator<Item = Datum>) {
        zip(slots, data).for_each(|(&slot, datum)| self.store(slot, datum));
    }

    /// Runs a step that steers, keeps state or works on lists.
    fn steer(&mut self, step: &Step, inputs: &mut [Datum]) -> Result<bool> {
        let (outputs, take) = (&step.outputs, std::mem::take);
        match &step.action {
            Action::Cell(op) => {
                let output = self.cells.run(op, inputs)?;
                self.store_all(outputs, output);
            }
            Action::List(op) => self.store_all(outputs, op.run(inputs)?),
            Action::Branch => {
                let holds = inputs[0].tensor()?.item::<f64>("the predicate")? != 0.0;
                self.store_all(outputs, [!holds, holds].map(Datum::token));
            }
            Action::Both => {
                self.store(outputs[0], Datum::token(inputs.iter().all(Datum::is_alive)))
            }
            Action::Choose => match inputs.chunks(2).position(|pair| pair[0].is_alive()) {
                Some(place) => {
                    let told = Datum::Tensor(Tensor::scalar(DType::I32, place as i64)?);
                    self.store_all(
                        outputs,
                        [take(&mut inputs[2 * place + 1]), told, Datum::Alive],
                    );
                }
                None => self.store_all(outputs, std::iter::repeat(Datum::Dead)),
            },
            Action::LoopStart => self.store_all(outputs, inputs.iter_mut().map(take)),
            &Action::LoopEnd(variables) => {
                let (round, results) = inputs.split_at_mut(1 + variables);
                for (slots, result) in zip(outputs.chunks(2), results.chunks_mut(2)) {
                    if result[0].is_alive() {
                        self.store_all(slots, result.iter_mut().map(take));
                    }
                }
                if round[0].is_alive() {
                    let start = &self.executable.steps[step.partner];
                    self.store_all(&start.outputs, round[1..].iter_mut().map(take));
                    return Ok(true);
                }
                for &slot in &step.releases {
                    self.values[slot] = Datum::Dead;
                }
            }
            other => unreachable!("`{other}` is on tensors"),
        }
        Ok(false)
    }
}

fn results_of(step: &Step, inputs: &[Tensor]) -> Result<Outputs> {
    let arrays = || inputs.iter().filter_map(|input| input.array().ok());
    let is_spare = |x: &&Array| {
        Some(x.dtype()) == step.overwrites
            && x.is_sole_view()
            && x.layout().is_dense()
            && (x.is_owned() || !step.is_kept)
            && arrays().all(|other| other.layout().broadcasts_to(x.sizes()))
    };
    let spare = step.overwrites.and_then(|_| arrays().find(is_spare));
    let result = match (&step.action, spare) {
        (Action::Call(call), Some(spare)) => call.run_over(inputs, spare),
        (Action::Chain(chain), Some(spare)) => chain.run(inputs, Some(spare)),
        (action, _) => return action.compute(inputs),
    };
    Ok(Outputs::from_buf([result?]))
}
