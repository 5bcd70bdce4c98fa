//! Reads a SameDiff graph, as Java writes it, into a model.

use jarosite_base::{DType, Result, ensure, invalid};
use jarosite_compiler::actions::Action;
use jarosite_compiler::ir::{ALWAYS, Graph, Guarded, ValueId, Varying};
use jarosite_compiler::{Input, Model, Run};
use jarosite_kernels::Output;
use jarosite_ops::op::{self, Args, OwnedArgs};
use jarosite_ops::{Spec, Tensor};
use std::sync::Arc;

/// The edition of weights that may have changed since any earlier call.
const CHANGING: i64 = 0;
/// The role of a placeholder.
const FED: i64 = 0;

pub struct Program {
    roles: Vec<i64>,
    model: Model,
    draws: bool,
}

struct Words<'a>(&'a [i64]);

impl Words<'_> {
    fn next(&mut self) -> Result<i64> {
        let word = self.0.split_off_first().copied();
        word.ok_or_else(|| invalid!("the program is cut short"))
    }

    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.next()?).map(|_| read(self)).collect()
    }

    fn float(&mut self) -> Result<f64> {
        Ok(f64::from_bits(self.next()? as u64))
    }

    fn operand(&mut self, graph: &mut Graph, values: &[ValueId]) -> Result<ValueId> {
        match self.next()? {
            -1 => graph.literal(&Tensor::scalar(
                DType::from_code(self.next()?)?,
                self.float()?,
            )?),
            number => (values.get(number as usize).copied())
                .ok_or_else(|| invalid!("value {number} is used before it is made")),
        }
    }

    fn instruction(&mut self, graph: &mut Graph, values: &mut Vec<ValueId>) -> Result<bool> {
        let index = self.next()?;
        let op = op::by_index(index as usize).ok_or_else(|| invalid!("there is no op {index}"))?;
        let types = self.list(|words| Ok(DType::from_code(words.next()?).ok()))?;
        let operands = self.list(|words| words.operand(graph, values))?;
        let args = OwnedArgs {
            inputs: Vec::new(),
            ints: self.list(Self::next)?,
            floats: self.list(Self::float)?,
            bools: self.list(|words| Ok(words.next()? != 0))?,
            dtypes: self.list(|words| DType::from_code(words.next()?))?,
        };
        let results = graph.add(Action::op(op, args), &operands, types.len());
        for (result, dtype) in results.into_iter().zip(types) {
            values.push(dtype.map_or(result, |dtype| {
                let args = OwnedArgs {
                    dtypes: vec![dtype],
                    ..OwnedArgs::default()
                };
                let to = op::find("to").expect("it is declared");
                graph.add(Action::op(to, args), &[result], 1)[0]
            }));
        }
        Ok(op.effect() == op::Effect::Random)
    }
}

impl Program {
    /// Reads the form that `docs/native-interface.md` describes.
    pub fn parse(words: &[i64]) -> Result<Self> {
        let (words, mut graph) = (&mut Words(words), Graph::default());
        let roles = words.list(Words::next)?;
        let varying = |role: &i64| {
            if *role == FED {
                Varying::AllButLast
            } else {
                Varying::None
            }
        };
        let mut values: Vec<_> = roles
            .iter()
            .map(|role| graph.input(varying(role)))
            .collect();
        let draws = words.list(|words| words.instruction(&mut graph, &mut values))?;
        let draws = draws.contains(&true);
        let results = words.list(|words| words.operand(&mut graph, &values))?;
        let always = |value| Guarded {
            guard: ALWAYS,
            value,
        };
        graph.outputs = results.into_iter().map(always).collect();
        let model = Model::new(graph, Arc::default());
        Ok(Self {
            roles,
            model,
            draws,
        })
    }

    fn run(&self, Args { inputs, ints, .. }: Args) -> Result<Vec<Tensor>> {
        ensure!(!self.draws, "wanted a program without random ops");
        let edition = ints.first().copied().unwrap_or(CHANGING);
        let input = |(x, role)| match role == &FED || edition == CHANGING {
            true => Input::Fed(x),
            false => Input::Weight(x, edition as u64),
        };
        let inputs: Vec<_> = inputs.iter().zip(&self.roles).map(input).collect();
        Ok(self
            .model
            .run(&inputs, Run::default())?
            .into_iter()
            .flatten()
            .collect())
    }

    pub fn shapes(&self, args: Args) -> Result<Vec<Spec>> {
        Ok(self.run(args)?.iter().map(Tensor::spec).collect())
    }

    pub fn execute(&self, args: Args, outputs: &mut [Output]) -> Result<()> {
        let results = self.run(args)?;
        let (wanted, given) = (results.len(), outputs.len());
        ensure!(wanted == given, "wanted {wanted} outputs, got {given}");
        results
            .iter()
            .zip(outputs)
            .try_for_each(|(result, output)| {
                output.assign(&result.array()?.reshaped(output.sizes())?)
            })
    }
}
