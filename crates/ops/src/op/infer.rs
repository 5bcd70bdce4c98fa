//! Shape inference for inputs whose rank is unknown.
//!
//! No op has to think about that case: its rule is tried at each plausible rank, and what all the
//! answers share is the result.

use super::context::{DRY, Switched};
use super::{Args, Op};
use crate::tensor::{Spec, Tensor};
use jarosite_base::{DType, Dim, Dims, Error, Result};
use std::iter::zip;

/// Ranks below this are tried.
const RANKS: usize = 7;
/// So many inputs vary on their own; further ones take the rank of the last of those.
const VARIED: usize = 4;

/// What is known of an input.
#[derive(Clone)]
pub enum Known {
    /// Its rank at least.
    Tensor(Tensor),
    Type(DType),
}

/// What is known of an output.
#[derive(Clone, Debug)]
pub struct Inferred {
    pub dtype: DType,
    /// `None` if the rank is unknown.
    pub dims: Option<Dims>,
    /// The values, where they follow from constants and shapes alone.
    pub values: Option<Tensor>,
}

impl Inferred {
    /// Keeps only what also holds for another shape.
    fn generalise(&mut self, other: &[Dim]) {
        self.values = None;
        self.dims.take_if(|dims| dims.len() != other.len());
        for (dim, other) in zip(self.dims.iter_mut().flatten(), other) {
            if dim != other {
                *dim = Dim::UNKNOWN;
            }
        }
    }
}

impl Op {
    /// Infers the outputs for `inputs`, which stand in for those of `args`.
    pub fn infer(&self, inputs: &[Known], args: Args) -> Result<Vec<Inferred>> {
        infer(inputs, |inputs| {
            Ok(self.call(Args { inputs, ..args })?.into_vec())
        })
    }
}

/// Infers the outputs of any composition of ops, by dry runs.
///
/// Gives [`Error::Unknown`] if it needs sizes or values that are not known.
pub fn infer(
    inputs: &[Known],
    rule: impl Fn(&[Tensor]) -> Result<Vec<Tensor>>,
) -> Result<Vec<Inferred>> {
    let _dry = Switched::to(true, &DRY);
    let unranked = inputs
        .iter()
        .filter(|input| matches!(input, Known::Type(_)))
        .count();
    let mut inferred: Result<Vec<Inferred>> = Err(Error::Unknown);
    for trial in 0..RANKS.pow(unranked.min(VARIED) as u32) {
        let mut ranks =
            (0..).map(|nth: usize| trial / RANKS.pow(nth.min(VARIED - 1) as u32) % RANKS);
        let stand_in = |input: &Known| match input {
            Known::Tensor(tensor) => tensor.clone(),
            Known::Type(dtype) => Spec::new(
                *dtype,
                Dims::from_elem(Dim::UNKNOWN, ranks.next().unwrap_or(0)),
            )
            .into(),
        };
        let inputs: Vec<Tensor> = inputs.iter().map(stand_in).collect();
        match (rule(&inputs), &mut inferred) {
            (Err(Error::Unknown), _) => return Err(Error::Unknown),
            (Err(_), Ok(_)) => {}
            (Err(error), Err(_)) => inferred = Err(error),
            (Ok(outputs), Ok(so_far)) if outputs.len() != so_far.len() => {
                return Err(Error::Unknown);
            }
            (Ok(outputs), Ok(so_far)) => {
                zip(so_far, &outputs).for_each(|(known, output)| known.generalise(output.dims()));
            }
            (Ok(outputs), Err(_)) => {
                let exact = |x: &Tensor| Inferred {
                    dtype: x.dtype(),
                    dims: Some(x.dims().into()),
                    values: (unranked == 0 && x.array().is_ok()).then(|| x.clone()),
                };
                inferred = Ok(outputs.iter().map(exact).collect());
            }
        }
    }
    inferred
}
