//! Cells: the variables of a run. Each starts without a value, and an integer is its handle.
//!
//! A front end fills them from inputs and gives their last values as outputs. So a run changes
//! nothing outside itself, and after an error nothing has to be undone.

use super::datum::Datum;
use jarosite_base::{DType, Dim, Dims, Error, Result, ensure, invalid};
use jarosite_ops::Tensor;
use std::fmt;

/// The first input of each is the handle.
#[derive(Clone)]
pub enum CellOp {
    /// Gives the value, which must be there, and be a tensor of this type if one is named.
    Read(Option<DType>),
    /// Gives the value, or a dead one.
    Peek,
    IsSet,
    /// Takes the new value.
    Write,
    /// As `Write`, for a value of the shape that is there or, if none is, of this one.
    WriteAlike(Option<Dims>),
}

/// Checks a shape against a declared one, whose rank may be unknown.
pub fn check_fit(value: &[Dim], declared: Option<&[Dim]>) -> Result<()> {
    let fits = declared.is_none_or(|declared| Dim::all_agree(value, declared));
    ensure!(
        fits,
        "wanted a value of shape {:?}, got {value:?}",
        declared.unwrap_or_default()
    );
    Ok(())
}

pub struct Cells<'a> {
    names: &'a [String],
    values: Vec<Datum>,
}

impl<'a> Cells<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let values = vec![Datum::Dead; names.len()];
        Self { names, values }
    }

    /// Gives the op's output, if it has one.
    pub fn run(&mut self, op: &CellOp, inputs: &[Datum]) -> Result<Option<Datum>> {
        let handle = inputs[0].tensor()?.item::<i64>("a variable")? as usize;
        let missing = || invalid!("wanted a variable, got a value");
        let cell = self.values.get_mut(handle).ok_or_else(missing)?;
        match (op, &*cell) {
            (CellOp::Read(_), Datum::Dead) => {
                let name = &self.names[handle];
                return Err(Error::State(format!(
                    "the variable `{name}` is read before it is given a value"
                )));
            }
            (CellOp::Read(Some(wanted)), value) => {
                let value = value.tensor()?;
                ensure!(
                    value.dtype() == *wanted,
                    "wanted a variable of {wanted}, got {value:?}"
                );
            }
            (CellOp::WriteAlike(declared), old) => {
                let wanted = old.tensor().ok().map(Tensor::dims).or(declared.as_deref());
                check_fit(inputs[1].tensor()?.dims(), wanted)?;
            }
            _ => {}
        }
        Ok(match op {
            CellOp::Read(_) | CellOp::Peek => Some(cell.clone()),
            CellOp::IsSet => Some(Datum::Tensor(CellOp::truth(cell.is_alive())?)),
            CellOp::Write | CellOp::WriteAlike(_) => {
                *cell = inputs[1].clone();
                None
            }
        })
    }
}

impl CellOp {
    pub(crate) fn truth(holds: bool) -> Result<Tensor> {
        Tensor::scalar(DType::Bool, u8::from(holds))
    }

    pub(crate) fn writes(&self) -> bool {
        matches!(self, Self::Write | Self::WriteAlike(_))
    }
}

impl fmt::Display for CellOp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Read(_) | Self::Peek => "read_variable",
            Self::IsSet => "variable_is_set",
            Self::Write | Self::WriteAlike(_) => "write_variable",
        })
    }
}
