//! What a value is in one run.

use super::list::List;
use jarosite_base::{Result, bail};
use jarosite_ops::Tensor;

#[derive(Clone, Default)]
pub enum Datum {
    /// On a branch that was not taken, not yet computed, or used up.
    #[default]
    Dead,
    /// A token that is alive.
    Alive,
    Tensor(Tensor),
    List(List),
}

impl Datum {
    pub fn token(is_alive: bool) -> Self {
        if is_alive { Self::Alive } else { Self::Dead }
    }

    pub fn is_alive(&self) -> bool {
        !matches!(self, Self::Dead)
    }

    pub fn tensor(&self) -> Result<&Tensor> {
        match self {
            Self::Tensor(tensor) => Ok(tensor),
            _ => bail!("wanted a tensor, got a list or a handle"),
        }
    }

    pub fn list(&self) -> Result<&List> {
        match self {
            Self::List(list) => Ok(list),
            _ => bail!("wanted a list of tensors, got something else"),
        }
    }
}
