//! Plans: a recording for fixed shapes, made fast to run again.
//!
//! Making one folds constants and fuses layers. Running one frees each value after its last use,
//! so the next result finds that memory in the cache, and lets elementwise steps work in place.

mod cache;
mod layer;
mod profile;
mod program;

pub use cache::{Cache, describe_in};
pub use profile::Profile;
pub use program::Program;

use jarosite_base::{Error, Result};
use jarosite_kernels::{Array, Stream};
use jarosite_ops::op::{self, Args, Op, Outputs, OwnedArgs, Recording};
use jarosite_ops::{Spec, Tensor};
use layer::Layer;
use std::collections::HashMap;
use std::time::Instant;

/// Where a step finds an input.
#[derive(Clone)]
enum Source {
    Slot(usize),
    Constant(Tensor),
}

enum Action {
    /// The arguments have no inputs.
    Primitive(&'static Op, OwnedArgs),
    Layer(Box<Layer>),
}

struct Step {
    action: Action,
    inputs: Vec<Source>,
    outputs: Vec<usize>,
    origin: usize,
}

pub struct Plan {
    /// Of every slot; the inputs come first.
    specs: Vec<Spec>,
    steps: Vec<Step>,
    outputs: Vec<Source>,
    /// How often each slot is read, by steps and as an output.
    reads: Vec<u32>,
}

impl Plan {
    /// Records `body` for inputs of these types and shapes. Gives `None` if it needs their values.
    pub fn record(
        inputs: &[Tensor],
        body: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>,
    ) -> Result<Option<Self>> {
        let hidden: Vec<Tensor> = inputs.iter().map(|input| input.spec().into()).collect();
        match Recording::new(&hidden, body) {
            Ok(recording) if recording.is_sized() => Self::new(&recording).map(Some),
            Ok(_) | Err(Error::Unknown) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn new(recording: &Recording) -> Result<Self> {
        let mut plan = Plan {
            specs: Vec::new(),
            steps: Vec::new(),
            outputs: Vec::new(),
            reads: Vec::new(),
        };
        let mut sources = HashMap::new();
        for input in recording.inputs() {
            sources.insert(input.id(), Source::Slot(plan.add_slot(input)));
        }
        let find = |tensors: &[Tensor], sources: &HashMap<u64, Source>| -> Vec<Source> {
            let source = |x: &Tensor| {
                sources
                    .get(&x.id())
                    .cloned()
                    .unwrap_or_else(|| Source::Constant(x.clone()))
            };
            tensors.iter().map(source).collect()
        };
        for node in recording.nodes() {
            let results = plan.add(node, find(&node.args.inputs, &sources))?;
            sources.extend(node.outputs.iter().map(|output| output.id()).zip(results));
        }
        plan.outputs = find(recording.outputs(), &sources);
        drop(sources);
        plan.count_reads();
        layer::fuse(&mut plan)?;
        plan.count_reads();
        Ok(plan)
    }

    fn add_slot(&mut self, like: &Tensor) -> usize {
        self.specs.push(like.spec());
        self.specs.len() - 1
    }

    /// Adds a step for a node, unless it changes nothing or its result is a constant.
    fn add(&mut self, node: &op::Node, inputs: Vec<Source>) -> Result<Vec<Source>> {
        let keeps_values =
            ["identity", "stop_gradient", "to", "reshaped", "broadcast"].contains(&node.op.name);
        if keeps_values && node.outputs[0].spec() == node.args.inputs[0].spec() {
            return Ok(inputs);
        }
        let args = OwnedArgs {
            inputs: Vec::new(),
            ..node.args.clone()
        };
        if let Some(inputs) = inputs
            .iter()
            .map(|input| input.constant().cloned())
            .collect::<Option<Vec<_>>>()
        {
            let mut stream = Stream::default();
            let results = op::with_stream(&mut stream, || {
                node.op.call(Args {
                    inputs: &inputs,
                    ..args.borrowed()
                })
            })?;
            let drew_random_numbers = stream != Stream::default();
            if !drew_random_numbers {
                return Ok(results.into_iter().map(Source::Constant).collect());
            }
        }
        let outputs: Vec<_> = node
            .outputs
            .iter()
            .map(|output| self.add_slot(output))
            .collect();
        let sources = outputs.iter().copied().map(Source::Slot).collect();
        self.steps.push(Step {
            action: Action::Primitive(node.op, args),
            inputs,
            outputs,
            origin: node.origin,
        });
        Ok(sources)
    }

    fn count_reads(&mut self) {
        self.reads = vec![0; self.specs.len()];
        let read = self
            .steps
            .iter()
            .flat_map(|step| &step.inputs)
            .chain(&self.outputs);
        read.filter_map(Source::slot)
            .for_each(|slot| self.reads[slot] += 1);
    }

    fn spec_of(&self, source: &Source) -> Spec {
        match source {
            Source::Slot(slot) => self.specs[*slot].clone(),
            Source::Constant(tensor) => tensor.spec(),
        }
    }

    pub fn output_specs(&self) -> Vec<Spec> {
        self.outputs
            .iter()
            .map(|output| self.spec_of(output))
            .collect()
    }

    /// The name of what each step runs.
    pub fn step_names(&self) -> Vec<&'static str> {
        let name = |step: &Step| match &step.action {
            Action::Primitive(op, _) => op.name,
            Action::Layer(_) => "layer",
        };
        self.steps.iter().map(name).collect()
    }

    /// The memory in weights that this plan has packed.
    pub fn packed_bytes(&self) -> usize {
        let bytes = |step: &Step| match &step.action {
            Action::Layer(layer) => layer.bytes(),
            Action::Primitive(..) => 0,
        };
        self.steps.iter().map(bytes).sum()
    }

    /// Runs on inputs of the recorded specs. `blame` adds a step's origin to its error.
    pub fn run(
        &self,
        inputs: &[Tensor],
        mut profile: Option<&mut Profile>,
        blame: impl Fn(Error, usize) -> Error,
    ) -> Result<Vec<Tensor>> {
        let mut frame = Frame {
            values: inputs.iter().cloned().map(Some).collect(),
            reads: self.reads.clone(),
        };
        frame.values.resize(self.specs.len(), None);
        let mut operands = Vec::new();
        for step in &self.steps {
            let started = profile.is_some().then(Instant::now);
            operands.extend(step.inputs.iter().map(|source| frame.read(source)));
            let results = self
                .run_step(step, &operands)
                .map_err(|error| blame(error, step.origin))?;
            operands.clear();
            if let (Some(profile), Some(started)) = (&mut profile, started) {
                profile.add(step.origin, started, &results);
            }
            for (&slot, result) in step.outputs.iter().zip(results) {
                frame.values[slot] = (frame.reads[slot] > 0).then_some(result);
            }
        }
        Ok(self
            .outputs
            .iter()
            .map(|source| frame.read(source))
            .collect())
    }

    fn run_step(&self, step: &Step, inputs: &[Tensor]) -> Result<Outputs> {
        let (op, args) = match &step.action {
            Action::Layer(layer) => {
                return Ok(Outputs::from_buf([
                    layer.run(inputs, &self.specs[step.outputs[0]])?
                ]));
            }
            Action::Primitive(op, args) => (
                op,
                Args {
                    inputs,
                    ..args.borrowed()
                },
            ),
        };
        if op.is_row() {
            let spec = &self.specs[step.outputs[0]];
            let is_spare = |x: &&Array| {
                x.is_sole_view()
                    && x.layout().is_dense()
                    && x.dtype() == spec.dtype
                    && spec.dims.iter().eq(x.sizes())
            };
            if let Some(spare) = inputs
                .iter()
                .filter_map(|input| input.array().ok())
                .find(is_spare)
            {
                let mut outputs = [spare.clone().into_output()];
                op.execute(args, &mut outputs)?;
                return Ok(Outputs::from_buf(outputs.map(Tensor::from)));
            }
        }
        op.call(args)
    }
}

impl Source {
    fn slot(&self) -> Option<usize> {
        match self {
            Self::Slot(slot) => Some(*slot),
            Self::Constant(_) => None,
        }
    }

    fn constant(&self) -> Option<&Tensor> {
        match self {
            Self::Slot(_) => None,
            Self::Constant(tensor) => Some(tensor),
        }
    }
}

/// The values of one run.
struct Frame {
    values: Vec<Option<Tensor>>,
    /// How many reads of each are still to come.
    reads: Vec<u32>,
}

impl Frame {
    /// The last read takes the value away.
    fn read(&mut self, source: &Source) -> Tensor {
        match *source {
            Source::Constant(ref tensor) => tensor.clone(),
            Source::Slot(slot) => {
                self.reads[slot] -= 1;
                let value = &mut self.values[slot];
                if self.reads[slot] == 0 {
                    value.take()
                } else {
                    value.clone()
                }
                .expect("steps are in order")
            }
        }
    }
}
