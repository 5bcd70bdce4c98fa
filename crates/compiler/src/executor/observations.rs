//! The types and ranks that values have had in runs. They stand in where no shape rule can say.

use crate::actions::Datum;
use crate::ir::ValueId;
use jarosite_base::{DType, Dim, Dims};
use jarosite_ops::Spec;
use std::collections::HashMap;

/// `None` for a value that was no tensor, or not always of one type and rank.
#[derive(Clone, Default)]
pub struct Observations(HashMap<ValueId, Option<(DType, usize)>>);

impl Observations {
    pub(super) fn add(&mut self, value: ValueId, datum: &Datum) {
        match datum {
            Datum::Dead | Datum::Alive => {}
            Datum::Tensor(tensor) => self.note(value, Some((tensor.dtype(), tensor.rank()))),
            Datum::List(_) => self.note(value, None),
        }
    }

    fn note(&mut self, value: ValueId, seen: Option<(DType, usize)>) {
        let so_far = self.0.entry(value).or_insert(seen);
        *so_far = so_far.filter(|_| *so_far == seen);
    }

    pub fn add_all(&mut self, others: &Self) {
        for (&value, &seen) in &others.0 {
            self.note(value, seen);
        }
    }

    /// Its sizes are all unknown.
    pub fn of(&self, value: ValueId) -> Option<Spec> {
        let (dtype, rank) = (*self.0.get(&value)?)?;
        Some(Spec::new(dtype, Dims::from_elem(Dim::UNKNOWN, rank)))
    }
}
