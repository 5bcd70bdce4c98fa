//! Tensors, the one table of ops, and the catalogue that fills it.
//!
//! Each module uses only those above it.

mod tensor;

pub mod op;

pub mod catalog;

pub use tensor::{Operand, Spec, Tensor};
