//! Ops that make, view and rearrange tensors.

mod axes;
pub mod create;
pub mod join;
pub mod pad;
pub mod reshape;
pub mod views;

pub use axes::Axes;
pub use create::{full, iota, zeros};
pub use join::{joined, stacked};
