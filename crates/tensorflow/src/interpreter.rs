//! Walks a schedule node by node.
//!
//! On real values this runs the graph. On values that are only shapes it records a plan: constants
//! are computed at once, so a loop whose count follows from shapes is simply unrolled.

use super::flow::{Flow, Value, Variables};
use super::schedule::{Item, Schedule, Task};
use jarosite_base::{DType, Error, Result, invalid};
use jarosite_compiler::Profile;
use jarosite_ops::{Tensor, op};
use std::time::Instant;

/// A recording gives up on loops that run more nodes than this.
const LONGEST_UNROLLING: usize = 50_000;

pub struct Interpreter<'a> {
    values: Vec<Value>,
    reads: Vec<u32>,
    pub variables: Variables,
    profile: Option<&'a mut Profile>,
    /// How many more nodes may run, while recording.
    allowance: Option<usize>,
}

fn is_dead(value: &Value) -> bool {
    matches!(value, Value::Dead)
}

fn tasks(items: &[Item]) -> impl Iterator<Item = &Task> {
    items.iter().filter_map(|item| {
        if let Item::Task(task) = item {
            Some(task)
        } else {
            None
        }
    })
}

impl Task {
    fn slots(&self) -> std::ops::RangeInclusive<usize> {
        self.slot..=self.slot + self.node.outputs.len()
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(
        schedule: &Schedule,
        feeds: &[Tensor],
        variables: Variables,
        profile: Option<&'a mut Profile>,
    ) -> Self {
        let mut values: Vec<_> = feeds.iter().cloned().map(Value::Tensor).collect();
        values.resize(schedule.reads.len(), Value::Dead);
        let allowance = op::is_dry_run().then_some(schedule.nodes.len() + LONGEST_UNROLLING);
        Self {
            values,
            reads: schedule.reads.clone(),
            variables,
            profile,
            allowance,
        }
    }

    /// `name` says what the fetch at a position is called.
    pub fn run(
        &mut self,
        schedule: &Schedule,
        name: impl Fn(usize) -> String,
    ) -> Result<Vec<Tensor>> {
        self.run_items(&schedule.items)?;
        let fetch = |(position, &slot): (usize, &usize)| match &self.values[slot] {
            Value::Tensor(tensor) => Ok(tensor.clone()),
            Value::Variable(key) => self.variables.read(key),
            Value::Dead => Err(invalid!(
                "`{}` has no value: it lies on a branch that was not taken",
                name(position)
            )),
            Value::List(_) | Value::Ran => Err(invalid!(
                "wanted a tensor to fetch, got the list `{}`",
                name(position)
            )),
        };
        schedule.fetches.iter().enumerate().map(fetch).collect()
    }

    fn run_items(&mut self, items: &[Item]) -> Result<()> {
        items.iter().try_for_each(|item| match item {
            Item::Task(task) => self.run_task(task).map_err(|error| task.node.blame(error)),
            Item::Loop(body) => self.run_loop(body),
        })
    }

    fn run_loop(&mut self, body: &[Item]) -> Result<()> {
        let of_kind = |is: fn(Option<Flow>) -> bool| {
            tasks(body)
                .filter(|task| is(task.node.flow()))
                .collect::<Vec<_>>()
        };
        let exits = of_kind(|flow| matches!(flow, Some(Flow::Exit)));
        let nexts = of_kind(|flow| matches!(flow, Some(Flow::NextIteration)));
        let closes_loop = |slot: &usize| nexts.iter().any(|next| next.slot + 1 == *slot);
        let merges = of_kind(|flow| matches!(flow, Some(Flow::Merge)));
        let merges: Vec<_> = merges
            .into_iter()
            .filter(|merge| merge.inputs.iter().any(closes_loop))
            .collect();

        for task in exits.iter().chain(&nexts) {
            self.values[task.slots()].fill(Value::Dead);
        }
        for merge in &merges {
            self.run_task(merge)?;
        }
        loop {
            for item in body {
                match item {
                    Item::Task(task) if merges.iter().any(|merge| merge.id == task.id) => {}
                    _ => self.run_items(std::slice::from_ref(item))?,
                }
            }
            if nexts.is_empty() || nexts.iter().any(|next| is_dead(&self.values[next.slot])) {
                return Ok(());
            }
            for merge in &merges {
                let inputs = merge.inputs.iter().map(|slot| {
                    if closes_loop(slot) {
                        self.values[*slot].clone()
                    } else {
                        Value::Dead
                    }
                });
                let outputs =
                    Flow::Merge.run(&merge.node, inputs.collect(), &mut self.variables)?;
                self.store(merge, outputs);
            }
        }
    }

    fn read(&mut self, slot: usize) -> Value {
        if self.reads[slot] != u32::MAX {
            self.reads[slot] -= 1;
        }
        if self.reads[slot] == 0 {
            std::mem::replace(&mut self.values[slot], Value::Dead)
        } else {
            self.values[slot].clone()
        }
    }

    fn store(&mut self, task: &Task, outputs: Vec<Value>) {
        for (slot, value) in task.slots().zip([Value::Ran].into_iter().chain(outputs)) {
            self.values[slot] = value;
        }
    }

    fn run_task(&mut self, task: &Task) -> Result<()> {
        let (node, flow) = (&task.node, task.node.flow());
        if let Some(allowance) = &mut self.allowance {
            *allowance = allowance.checked_sub(1).ok_or(Error::Unknown)?;
        }
        let mut inputs: Vec<_> = task.inputs.iter().map(|&slot| self.read(slot)).collect();
        let is_skipped = match flow {
            Some(Flow::Merge) => inputs.iter().all(is_dead),
            _ => {
                inputs.iter().any(is_dead)
                    || task
                        .controls
                        .iter()
                        .any(|&slot| is_dead(&self.values[slot]))
            }
        };
        if is_skipped {
            // An `Exit` is dead in every iteration but one, whose value it keeps.
            if !matches!(flow, Some(Flow::Exit)) {
                self.values[task.slots()].fill(Value::Dead);
            }
            return Ok(());
        }
        for (input, &wants_variable) in inputs.iter_mut().zip(&node.wants_variable) {
            if let (Value::Variable(key), false) = (&*input, wants_variable) {
                *input = Value::Tensor(self.variables.read(key)?);
            }
        }
        op::set_origin(task.id);
        let outputs = match flow {
            Some(flow) => flow.run(node, inputs, &mut self.variables)?,
            None => self
                .compute(task, &inputs)?
                .into_iter()
                .map(Value::Tensor)
                .collect(),
        };
        self.store(task, outputs);
        Ok(())
    }

    fn compute(&mut self, task: &Task, inputs: &[Value]) -> Result<Vec<Tensor>> {
        let inputs = inputs
            .iter()
            .map(|input| input.tensor().cloned())
            .collect::<Result<Vec<_>>>()?;
        let (node, started) = (&task.node, self.profile.is_some().then(Instant::now));
        let is_constant = !node.is_random() && inputs.iter().all(|input| input.array().is_ok());
        let outputs = if is_constant {
            op::eagerly(|| node.compute(&inputs))?
        } else {
            node.compute(&inputs)?
        };
        // The keys of strings last for one call, so no plan may hold them.
        if self.allowance.is_some() && outputs.iter().any(|output| output.dtype() == DType::Utf8) {
            return Err(Error::Unknown);
        }
        if let (Some(profile), Some(started)) = (&mut self.profile, started) {
            profile.add(task.id, started, &outputs);
        }
        Ok(outputs)
    }
}
