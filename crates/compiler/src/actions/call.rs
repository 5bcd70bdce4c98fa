//! Whole ops: those of the table, and those that a front end composes of them.

use super::Action;
use crate::key::Key;
use jarosite_base::Result;
use jarosite_kernels::Array;
use jarosite_ops::Tensor;
use jarosite_ops::op::{Args, Effect, Op, Outputs, OwnedArgs, Reader};
use std::sync::Arc;

pub struct Call {
    pub(crate) op: &'static Op,
    /// They have no inputs.
    pub(crate) args: OwnedArgs,
    /// Whether some integers are symbols. Then a last input has them all, as they are in this run.
    pub(crate) takes_sizes: bool,
}

type Body = dyn Fn(&[Tensor]) -> Result<Vec<Tensor>> + Send + Sync;

pub struct Composed {
    pub name: &'static str,
    /// No other function among the graphs that share a store has this number.
    pub identity: usize,
    pub effect: Effect,
    /// It may be run on tensors without values, to be recorded.
    pub body: Box<Body>,
}

impl Action {
    /// The inputs among `args` are left out: the node has them.
    pub fn op(op: &'static Op, mut args: OwnedArgs) -> Self {
        args.inputs.clear();
        Self::Call(Arc::new(Call {
            op,
            args,
            takes_sizes: false,
        }))
    }
}

impl From<Composed> for Action {
    fn from(composed: Composed) -> Self {
        Self::Composed(Arc::new(composed))
    }
}

impl Call {
    pub(crate) fn is(&self, name: &str) -> bool {
        self.op.name == name
    }

    /// Reads the arguments besides the inputs.
    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader::new(self.args.borrowed())
    }

    pub(crate) fn key(&self) -> Key {
        let args = &self.args;
        let floats: &[u64] = bytemuck::cast_slice(&args.floats);
        let types: Vec<_> = args.dtypes.iter().map(|dtype| dtype.code()).collect();
        Key::of((self.op.name, &args.ints, floats, &args.bools, types))
    }

    pub(crate) fn run(&self, inputs: &[Tensor]) -> Result<Outputs> {
        let args = self.args.borrowed();
        match inputs.split_last().filter(|_| self.takes_sizes) {
            Some((sizes, inputs)) => self.op.call(Args {
                inputs,
                ints: &sizes.values()?,
                ..args
            }),
            None => self.op.call(Args { inputs, ..args }),
        }
    }

    /// Runs a row into one of its inputs, which has the type and the shape of the result.
    pub(crate) fn run_over(&self, inputs: &[Tensor], spare: &Array) -> Result<Tensor> {
        let mut outputs = [spare.clone().into_output()];
        let args = self.args.borrowed();
        self.op.execute(Args { inputs, ..args }, &mut outputs)?;
        let [output] = outputs;
        Ok(output.into())
    }
}
