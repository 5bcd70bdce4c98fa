//! Binds symbolic sizes: works them out from the shapes of tensors that a run has.

use jarosite_base::symbol::Operator;
use jarosite_base::{DType, Dim, Result};
use jarosite_kernels::Array;
use jarosite_ops::Tensor;
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};

#[derive(Hash)]
pub enum Formula {
    /// It is negative only where it stands alone.
    Number(i64),
    Axis {
        input: usize,
        axis: usize,
    },
    Apply(Operator, Vec<Formula>),
}

/// Gives a small tensor of integers. It reads no element of its inputs.
pub struct Sizes {
    pub dtype: DType,
    pub sizes: Vec<usize>,
    /// One for each element.
    pub formulas: Vec<Formula>,
}

impl Formula {
    fn size(&self, inputs: &[Tensor]) -> Result<Dim> {
        let (operator, operands) = match self {
            Self::Number(number) => return Dim::checked(*number),
            Self::Axis { input, axis } => return inputs[*input].dim(*axis as i64),
            Self::Apply(operator, operands) => (operator, operands),
        };
        let first = operands[0].size(inputs)?;
        operands[1..].iter().try_fold(first, |left, right| {
            let right = right.size(inputs)?;
            Ok(match operator {
                Operator::Sum => left + right,
                Operator::Difference => left - right,
                Operator::Product => left * right,
                Operator::Quotient => left / right,
                Operator::Broadcast => Dim::broadcast(&[left], &[right])?[0],
                Operator::Free => unreachable!("a free symbol is an axis"),
            })
        })
    }
}

impl Sizes {
    pub fn run(&self, inputs: &[Tensor]) -> Result<Tensor> {
        let word = |formula: &Formula| match formula {
            Formula::Number(number) => Ok(*number),
            _ => formula.size(inputs).map(Dim::word),
        };
        let words = self.formulas.iter().map(word);
        let words = words.collect::<Result<SmallVec<[i64; 8]>>>()?;
        let array = Array::from_values(&self.sizes, &words)?;
        Ok(array.converted(self.dtype)?.into())
    }
}

impl Hash for Sizes {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.dtype.code(), &self.sizes, &self.formulas).hash(hasher);
    }
}
