//! A straight list of ops that runs as one, on plans. SameDiff's graphs arrive this way.
//!
//! Weights are inputs like any other. While the caller vouches for them with an edition, plans fold
//! and pack them. Without one they are read afresh in each run.

use super::{Cache, Plan};
use jarosite_base::{DType, Result, ensure, invalid};
use jarosite_kernels::{Array, Output, Stream};
use jarosite_ops::op::{self, Args, Op, OwnedArgs};
use jarosite_ops::{Spec, Tensor};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// A constant up to this size may be a shape, an axis or a setting, so a plan may read it.
const LARGEST_SETTING: usize = 32;

/// The edition of weights that may have changed since any earlier call.
const CHANGING: i64 = 0;

/// The roles of inputs. Any other is a variable.
const FED: i64 = 0;
const CONSTANT: i64 = 1;

/// What a plan knows of an input's values.
enum Reading {
    Hidden,
    /// They are in the plan's key.
    Copied,
    /// The plan may keep a view of the caller's memory. Its place is in the key, so the plan runs
    /// only within calls that keep that very memory alive.
    InPlace,
}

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
    roles: Vec<i64>,
    instructions: Vec<Instruction>,
    results: Vec<usize>,
    plans: Cache<Option<Plan>>,
    /// That of the plans.
    edition: AtomicI64,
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
            roles: words.list(Words::next)?,
            instructions: words.list(Words::instruction)?,
            results: words.list(|words| Ok(words.next()? as usize))?,
            plans: Cache::default(),
            edition: AtomicI64::new(CHANGING),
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

    fn plan(&self, Args { inputs, ints, .. }: Args) -> Result<Arc<Option<Plan>>> {
        let wanted = self.roles.len();
        ensure!(
            inputs.len() == wanted,
            "wanted {wanted} inputs for the program, got {}",
            inputs.len()
        );
        let edition = ints.first().copied().unwrap_or(CHANGING);
        if self.edition.swap(edition, Relaxed) != edition {
            self.plans.clear();
        }
        let reading = |index: usize, array: &Array| match self.roles[index] {
            FED => Reading::Hidden,
            _ if edition != CHANGING => Reading::InPlace,
            CONSTANT if array.len() <= LARGEST_SETTING => Reading::Copied,
            _ => Reading::Hidden,
        };
        let mut key = Vec::with_capacity(8 * inputs.len());
        key.push(edition);
        for (index, input) in inputs.iter().enumerate() {
            ensure!(
                input.dtype() != DType::Utf8,
                "wanted numbers for a plan, got strings"
            );
            crate::describe_in(input, &mut key);
            let array = input.array()?;
            match reading(index, array) {
                Reading::Hidden => {}
                Reading::Copied => key.extend_from_slice(&array.bits().values()?),
                Reading::InPlace => {
                    key.push(array.first().addr() as i64);
                    key.extend_from_slice(bytemuck::cast_slice(array.layout().strides()));
                }
            }
        }
        self.plans.get(key, || {
            let plan = Plan::record(inputs, |hidden| {
                let seen = |(index, hidden): (usize, &Tensor)| {
                    let array = inputs[index].array()?;
                    Ok(match reading(index, array) {
                        Reading::Hidden => hidden.clone(),
                        Reading::Copied => array.duplicated(array.dtype())?.into(),
                        Reading::InPlace => array.clone().into(),
                    })
                };
                self.interpret(hidden.iter().enumerate().map(seen).collect::<Result<_>>()?)
            })?;
            let bytes = plan.as_ref().map_or(0, Plan::packed_bytes);
            Ok((plan, bytes))
        })
    }

    fn with_plan<R>(&self, args: Args, body: impl FnOnce(&Plan) -> Result<R>) -> Result<R> {
        match &*self.plan(args)? {
            Some(plan) => body(plan),
            None => Err(invalid!(
                "the program cannot be planned: a shape in it depends on values"
            )),
        }
    }

    pub fn shapes(&self, args: Args) -> Result<Vec<Spec>> {
        self.with_plan(args, |plan| Ok(plan.output_specs()))
    }

    pub fn execute(&self, args: Args, outputs: &mut [Output]) -> Result<()> {
        let mut stream = Stream::default();
        let results = op::with_stream(&mut stream, || {
            self.with_plan(args, |plan| plan.run(args.inputs, None, |error, _| error))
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
