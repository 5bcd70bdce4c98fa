//! A straight list of ops that runs as one, on plans. SameDiff's graphs arrive this way.
//!
//! Weights are inputs like any other and are read afresh in each run, so an edit is always seen.

use super::{Cache, Plan};
use crate::array::Output;
use crate::cpu::Stream;
use crate::dtype::DType;
use crate::error::{Result, ensure, invalid};
use crate::op::{self, Args, Op, OwnedArgs};
use crate::tensor::{Spec, Tensor};
use std::sync::Arc;

/// A constant up to this size may be a shape, an axis or a setting, so a plan may read it.
const LARGEST_SETTING: usize = 32;

enum Operand {
    Value(usize),
    Scalar(Tensor),
}

struct Instruction {
    op: &'static Op,
    operands: Vec<Operand>,
    /// They have no inputs.
    args: OwnedArgs,
    /// The type to give each, or `None` to keep its own.
    outputs: Vec<Option<DType>>,
}

pub struct Program {
    is_constant: Vec<bool>,
    instructions: Vec<Instruction>,
    results: Vec<usize>,
    plans: Cache<Option<Plan>>,
}

struct Words<'a>(&'a [i64]);

impl Words<'_> {
    fn next(&mut self) -> Result<i64> {
        self.0
            .split_off_first()
            .copied()
            .ok_or_else(|| invalid!("the program is cut short"))
    }

    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.next()?).map(|_| read(self)).collect()
    }

    fn float(&mut self) -> Result<f64> {
        Ok(f64::from_bits(self.next()? as u64))
    }

    fn operand(&mut self) -> Result<Operand> {
        Ok(match self.next()? {
            -1 => Operand::Scalar(Tensor::scalar(
                DType::from_code(self.next()?)?,
                self.float()?,
            )?),
            value => Operand::Value(value as usize),
        })
    }

    fn instruction(&mut self) -> Result<Instruction> {
        let index = self.next()?;
        let op = op::by_index(index as usize).ok_or_else(|| invalid!("there is no op {index}"))?;
        let outputs = self.list(|words| Ok(DType::from_code(words.next()?).ok()))?;
        let operands = self.list(Self::operand)?;
        let args = OwnedArgs {
            inputs: Vec::new(),
            ints: self.list(Self::next)?,
            floats: self.list(Self::float)?,
            bools: self.list(|words| Ok(words.next()? != 0))?,
            dtypes: self.list(|words| DType::from_code(words.next()?))?,
        };
        Ok(Instruction {
            op,
            operands,
            args,
            outputs,
        })
    }
}

impl Program {
    /// Reads the form that `docs/native-interface.md` describes.
    pub fn parse(words: &[i64]) -> Result<Self> {
        let words = &mut Words(words);
        Ok(Self {
            is_constant: words.list(|words| Ok(words.next()? != 0))?,
            instructions: words.list(Words::instruction)?,
            results: words.list(|words| Ok(words.next()? as usize))?,
            plans: Cache::default(),
        })
    }

    fn interpret(&self, mut values: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let value = |values: &[Tensor], number: usize| {
            values
                .get(number)
                .cloned()
                .ok_or_else(|| invalid!("value {number} is used before it is made"))
        };
        for Instruction {
            op,
            operands,
            args,
            outputs,
        } in &self.instructions
        {
            let operand = |operand: &Operand| match operand {
                Operand::Value(number) => value(&values, *number),
                Operand::Scalar(scalar) => Ok(scalar.clone()),
            };
            let inputs = &operands.iter().map(operand).collect::<Result<Vec<_>>>()?;
            let results = op.call(Args {
                inputs,
                ..args.borrowed()
            })?;
            ensure!(
                results.len() == outputs.len(),
                "{}: wanted {} outputs, got {}",
                op.name,
                outputs.len(),
                results.len()
            );
            for (result, dtype) in results.iter().zip(outputs) {
                values.push(result.to(dtype.unwrap_or(result.dtype()))?);
            }
        }
        self.results
            .iter()
            .map(|&number| value(&values, number))
            .collect()
    }

    fn plan(&self, inputs: &[Tensor]) -> Result<Arc<Option<Plan>>> {
        let wanted = self.is_constant.len();
        ensure!(
            inputs.len() == wanted,
            "wanted {wanted} inputs for the program, got {}",
            inputs.len()
        );
        let is_setting = |index: usize| {
            self.is_constant[index]
                && inputs[index]
                    .array()
                    .is_ok_and(|x| x.len() <= LARGEST_SETTING)
        };
        let mut key = Vec::with_capacity(4 * inputs.len());
        for (index, input) in inputs.iter().enumerate() {
            ensure!(
                input.dtype() != DType::Utf8,
                "wanted numbers for a plan, got strings"
            );
            input.describe_in(&mut key);
            if is_setting(index) {
                key.extend_from_slice(&input.array()?.bits().values()?);
            }
        }
        self.plans.get(key, || {
            let plan = Plan::record(inputs, |hidden| {
                let seen = |(index, hidden): (usize, &Tensor)| match is_setting(index) {
                    true => Ok(inputs[index].array()?.duplicated(hidden.dtype())?.into()),
                    false => Ok(hidden.clone()),
                };
                self.interpret(hidden.iter().enumerate().map(seen).collect::<Result<_>>()?)
            })?;
            Ok((plan, 0))
        })
    }

    fn with_plan<R>(&self, inputs: &[Tensor], body: impl FnOnce(&Plan) -> Result<R>) -> Result<R> {
        match &*self.plan(inputs)? {
            Some(plan) => body(plan),
            None => Err(invalid!(
                "the program cannot be planned: a shape in it depends on values"
            )),
        }
    }

    pub fn shapes(&self, inputs: &[Tensor]) -> Result<Vec<Spec>> {
        self.with_plan(inputs, |plan| Ok(plan.output_specs()))
    }

    pub fn execute(&self, inputs: &[Tensor], outputs: &mut [Output]) -> Result<()> {
        let mut stream = Stream::default();
        let results = op::with_stream(&mut stream, || {
            self.with_plan(inputs, |plan| plan.run(inputs, None, |error, _| error))
        })?;
        // The caller seeds each op's draws itself, which one frame cannot carry.
        ensure!(
            stream == Stream::default(),
            "wanted a program without random ops"
        );
        ensure!(
            results.len() == outputs.len(),
            "wanted {} outputs, got {}",
            results.len(),
            outputs.len()
        );
        results
            .iter()
            .zip(outputs)
            .try_for_each(|(result, output)| {
                output.assign(&result.array()?.reshaped(output.sizes())?)
            })
    }
}
