//! Ops that make, view and rearrange tensors.

mod axes;
mod blocks;
mod create;
pub(crate) mod describe;
mod fill;
pub(crate) mod join;
pub(crate) mod pad;
mod rearrange;
pub(crate) mod reshape;
mod retype;
mod setting;
pub(crate) mod slice;
pub(crate) mod views;

pub use axes::Axes;
pub use create::{full, iota, zeros};
pub use join::{joined, stacked};
pub use setting::Setting;
