//! Tensors, the one table of ops, and the catalogue that fills it.

pub mod catalog;
pub mod op;
mod tensor;

pub use tensor::{Operand, Spec, Tensor};
