//! Reads the words of a program.

use jarosite_base::{DType, Dim, Result, bail, ensure, invalid};
use jarosite_compiler::dataflow::Kind;
use jarosite_compiler::ir::Varying;
use jarosite_ops::Tensor;
use jarosite_ops::op::{self, Op, OwnedArgs};

const UNKNOWN_RANK: i64 = -1;
const WEIGHT: i64 = -2;
const SCALAR: i64 = -1;

pub enum Operand {
    /// Values are numbered: first the inputs, then the outputs of each step in turn.
    Value(usize),
    Scalar(Tensor),
}

/// How a step calls an op of the table.
#[derive(Clone, Copy)]
pub enum Form {
    Plain,
    /// A legacy op of x and y, which pairs their elements up if there are as many of each.
    Pair,
    /// A legacy random op, which takes its output before its inputs. That has the shape of the
    /// first input, or else the sizes among the integers.
    Fill,
}

/// An op on a `TensorArray`. Each but the first takes the array as its first input.
#[derive(Clone, Copy, PartialEq)]
pub enum ListStep {
    /// May take a length.
    New,
    /// Takes an index and an item.
    Write,
    /// Takes indices, which it ignores, and a tensor whose rows become the first items.
    Unstack,
    /// Takes an index.
    Read,
    Size,
    Stack,
    Concat,
}

pub enum Work {
    Op(&'static Op, Form),
    List(ListStep),
    Steer(Kind),
    /// Takes so many losses and then weights, and gives each weight's gradient of the losses' sum.
    Gradients(usize),
}

pub struct Step {
    pub work: Work,
    /// The type to give each, or `None` to keep its own.
    pub outputs: Vec<Option<DType>>,
    pub operands: Vec<Operand>,
    /// Values whose steps run before this one.
    pub controls: Vec<usize>,
    /// They have no inputs.
    pub args: OwnedArgs,
}

pub struct Source {
    pub inputs: Vec<Varying>,
    pub steps: Vec<Step>,
    pub results: Vec<usize>,
}

impl Source {
    pub fn parse(words: &[i64]) -> Result<Self> {
        let words = &mut Words(words);
        Ok(Self {
            inputs: words.list(Words::input)?,
            steps: words.list(Words::step)?,
            results: words.list(Words::value)?,
        })
    }
}

impl Work {
    fn new(kind: i64, detail: i64) -> Result<Self> {
        let op =
            || op::by_index(detail as usize).ok_or_else(|| invalid!("there is no op {detail}"));
        Ok(match kind {
            0 => Self::Op(op()?, Form::Plain),
            1 => Self::Op(op()?, Form::Pair),
            2 => Self::Op(op()?, Form::Fill),
            3 => Self::Steer(Kind::Pass),
            4 => Self::Steer(Kind::Switch),
            5 => Self::Steer(Kind::Merge),
            6 => Self::Steer(Kind::Enter(detail.to_string())),
            7 => Self::Steer(Kind::Exit),
            8 => Self::Steer(Kind::NextIteration),
            9 => Self::List(ListStep::New),
            10 => Self::List(ListStep::Write),
            11 => Self::List(ListStep::Unstack),
            12 => Self::List(ListStep::Read),
            13 => Self::List(ListStep::Size),
            14 => Self::List(ListStep::Stack),
            15 => Self::List(ListStep::Concat),
            16 => Self::Gradients(detail as usize),
            _ => bail!("wanted a kind of step, got {kind}"),
        })
    }

    fn least_operands(&self) -> usize {
        match self {
            Self::Op(_, Form::Plain | Form::Fill) | Self::List(ListStep::New) => 0,
            Self::List(ListStep::Write | ListStep::Unstack) => 3,
            Self::Op(_, Form::Pair) | Self::List(ListStep::Read) | Self::Steer(Kind::Switch) => 2,
            Self::List(_) | Self::Steer(_) | Self::Gradients(_) => 1,
        }
    }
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

    fn value(&mut self) -> Result<usize> {
        Ok(self.next()? as usize)
    }

    fn float(&mut self) -> Result<f64> {
        Ok(f64::from_bits(self.next()? as u64))
    }

    fn dtype(&mut self) -> Result<DType> {
        DType::from_code(self.next()?)
    }

    fn input(&mut self) -> Result<Varying> {
        let size = |word: i64| usize::try_from(word).map_or(Dim::UNKNOWN, Dim::from);
        Ok(match self.next()? {
            WEIGHT => Varying::None,
            UNKNOWN_RANK => Varying::AllButLast,
            rank => {
                let sizes = (0..rank).map(|_| self.next().map(size));
                Varying::Declared(sizes.collect::<Result<_>>()?)
            }
        })
    }

    fn operand(&mut self) -> Result<Operand> {
        let value = self.next()?;
        if value != SCALAR {
            return Ok(Operand::Value(value as usize));
        }
        let scalar = match self.dtype()? {
            DType::Utf8 => bail!("wanted a number as a scalar, got a string"),
            dtype if dtype.is_float() => Tensor::scalar(dtype, self.float()?),
            dtype => Tensor::scalar(dtype, self.next()?),
        };
        scalar.map(Operand::Scalar)
    }

    fn step(&mut self) -> Result<Step> {
        let step = Step {
            work: Work::new(self.next()?, self.next()?)?,
            outputs: self.list(|words| Ok(DType::from_code(words.next()?).ok()))?,
            operands: self.list(Self::operand)?,
            controls: self.list(Self::value)?,
            args: OwnedArgs {
                inputs: Vec::new(),
                ints: self.list(Self::next)?,
                floats: self.list(Self::float)?,
                bools: self.list(|words| Ok(words.next()? != 0))?,
                dtypes: self.list(Self::dtype)?,
            },
        };
        let (wanted, given) = (step.work.least_operands(), step.operands.len());
        ensure!(
            given >= wanted,
            "wanted at least {wanted} inputs for a step, got {given}"
        );
        Ok(step)
    }
}
