//! The executor: a graph as steps over numbered slots, which any number of threads run at once.
//!
//! A value is dropped at its last read, so its memory serves the next result, and an elementwise
//! step writes over an input that nothing else holds.

mod frame;
mod interrupt;
mod observations;
mod profile;

pub use interrupt::set_interrupt_poll;
pub use observations::Observations;
pub use profile::Profile;

use crate::actions::Action;
use crate::ir::{ALWAYS, Graph, NEVER, ValueId};
use frame::Frame;
use jarosite_base::memory::{Reservation, in_arena};
use jarosite_base::{DType, Dim, Dims, Error, Result};
use jarosite_ops::{Spec, Tensor};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Where a step finds an input.
enum Source {
    Constant(Tensor),
    Read(usize),
    /// The last read of a slot, which empties it.
    Take(usize),
}

struct Step {
    action: Action,
    guard: usize,
    inputs: Vec<Source>,
    outputs: Vec<usize>,
    origin: usize,
    /// For an elementwise step, the type of its result.
    overwrites: Option<DType>,
    /// Whether a variable will hold its result, which then has to lie outside the arena.
    is_kept: bool,
    /// For the start of a loop, its end, and the other way round.
    partner: usize,
    /// For the end of a loop, the slots from outside that it was the last to read.
    releases: Vec<usize>,
}

struct Slot {
    value: ValueId,
    is_read: bool,
    /// What the passes expect but could not prove, with unknown sizes for the symbols.
    guess: Option<Spec>,
}

pub struct Executable {
    /// The first two hold `ALWAYS` and `NEVER`.
    slots: Vec<Slot>,
    inputs: Vec<usize>,
    steps: Vec<Step>,
    /// Each with its guard.
    outputs: Vec<(usize, Source)>,
    cells: Arc<Vec<String>>,
    /// What the last run wanted.
    arena_bytes: AtomicUsize,
    _room: Reservation,
}

/// Why a run ended early.
pub enum Stop {
    /// With the origin of the step.
    Failed(Error, usize),
    /// A value was not as guessed.
    Surprised,
    /// The host has asked the thread to stop.
    Interrupted,
}

/// What a run is to take note of.
#[derive(Default)]
pub struct Notes<'a> {
    pub profile: Option<&'a mut Profile>,
    pub observations: Option<&'a mut Observations>,
}

/// Gives values their slots.
struct Layout<'a> {
    graph: &'a Graph,
    slots: Vec<Slot>,
    places: Vec<Option<usize>>,
}

impl Layout<'_> {
    fn slot(&mut self, value: ValueId) -> usize {
        *self.places[value].get_or_insert_with(|| {
            let own = &self.graph.values[value];
            let guess = own.fact.as_ref().filter(|_| own.is_guess).map(|fact| {
                let size = |dim: &Dim| if dim.is_number() { *dim } else { Dim::UNKNOWN };
                Spec::new(fact.dtype(), fact.dims().iter().map(size).collect::<Dims>())
            });
            self.slots.push(Slot {
                value,
                is_read: false,
                guess,
            });
            self.slots.len() - 1
        })
    }

    fn read(&mut self, value: ValueId) -> usize {
        let slot = self.slot(value);
        self.slots[slot].is_read = true;
        slot
    }

    fn source(&mut self, value: ValueId) -> Source {
        match self.graph.constant_of(value) {
            Some(constant) => Source::Constant(constant.clone()),
            None => Source::Read(self.read(value)),
        }
    }
}

impl Executable {
    pub fn new(graph: &Graph) -> Result<Self> {
        let mut room = Reservation::new(graph.values.len(), size_of::<Slot>())?;
        let reads: usize = graph.nodes.iter().map(|node| node.inputs.len()).sum();
        room.grow(graph.nodes.len() * size_of::<Step>() + reads * size_of::<Source>())?;
        let mut layout = Layout {
            graph,
            slots: Vec::new(),
            places: vec![None; graph.values.len()],
        };
        layout.read(ALWAYS);
        layout.read(NEVER);
        let inputs = graph.inputs.iter().map(|(value, _)| layout.slot(*value));
        let inputs = inputs.collect();
        let mut is_kept = vec![false; graph.values.len()];
        for output in graph.outputs.iter().filter(|_| !graph.cells.is_empty()) {
            is_kept[output.value] = true;
        }
        let (mut steps, mut loops) = (Vec::<Step>::new(), Vec::new());
        for (index, node) in graph.nodes.iter().enumerate() {
            let is_elementwise = matches!(node.action, Action::Chain(_))
                || node.action.call().is_some_and(|call| call.op.is_row());
            let result = node.outputs.first().and_then(|&output| graph.fact(output));
            let mut partner = index;
            if let Action::LoopStart = node.action {
                loops.push(index);
            } else if let Action::LoopEnd(_) = node.action {
                partner = loops.pop().expect("a loop starts before it ends");
                steps[partner].partner = index;
            }
            steps.push(Step {
                action: node.action.clone(),
                guard: layout.read(node.place.guard),
                inputs: node.inputs.iter().map(|&x| layout.source(x)).collect(),
                outputs: node.outputs.iter().map(|&x| layout.slot(x)).collect(),
                origin: node.place.origin,
                overwrites: result.filter(|_| is_elementwise).map(Tensor::dtype),
                is_kept: node.outputs.iter().any(|&output| is_kept[output]),
                partner,
                releases: Vec::new(),
            });
        }
        let outputs = graph.outputs.iter();
        let outputs = outputs.map(|own| (layout.read(own.guard), layout.source(own.value)));
        let mut executable = Self {
            outputs: outputs.collect(),
            slots: layout.slots,
            inputs,
            steps,
            cells: graph.cells.clone(),
            arena_bytes: AtomicUsize::new(0),
            _room: room,
        };
        executable.mark_last_reads();
        Ok(executable)
    }

    /// A value that is read in a loop which did not make it lives until that loop has ended.
    fn mark_last_reads(&mut self) {
        let mut made_at = vec![None; self.slots.len()];
        let mut is_read_later = vec![false; self.slots.len()];
        for (index, step) in self.steps.iter().enumerate() {
            is_read_later[step.guard] = true;
            for &slot in &step.outputs {
                made_at[slot] = Some(index);
            }
        }
        is_read_later[..2].fill(true);
        for (guard, source) in &self.outputs {
            is_read_later[*guard] = true;
            if let Source::Read(slot) = source {
                is_read_later[*slot] = true;
            }
        }
        // The start and the end of each loop around a step, outermost first.
        let mut loops = Vec::new();
        for index in (0..self.steps.len()).rev() {
            match self.steps[index].action {
                Action::LoopEnd(_) => loops.push((self.steps[index].partner, index)),
                Action::LoopStart => drop(loops.pop()),
                _ => {}
            }
            for position in (0..self.steps[index].inputs.len()).rev() {
                let Source::Read(slot) = self.steps[index].inputs[position] else {
                    continue;
                };
                if std::mem::replace(&mut is_read_later[slot], true) {
                    continue;
                }
                match loops.iter().find(|(start, _)| made_at[slot] < Some(*start)) {
                    Some(&(_, end)) => self.steps[end].releases.push(slot),
                    None => self.steps[index].inputs[position] = Source::Take(slot),
                }
            }
        }
    }

    /// An input or an output is `None` where a run has no value.
    pub fn run<'a>(
        &self,
        inputs: impl Iterator<Item = Option<&'a Tensor>>,
        notes: Notes,
    ) -> std::result::Result<Vec<Option<Tensor>>, Stop> {
        let before = self.arena_bytes.load(Relaxed);
        let (results, wanted) = in_arena(before, || Frame::new(self, inputs, notes)?.run());
        if wanted != before {
            self.arena_bytes.store(wanted, Relaxed);
        }
        results
    }
}
