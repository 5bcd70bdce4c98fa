//! Ops that make, view and rearrange tensors.

mod axes;
mod blocks;
mod create;
pub mod describe;
pub mod fill;
pub mod join;
pub mod pad;
mod rearrange;
pub mod reshape;
mod retype;
mod setting;
pub mod slice;
pub mod views;

pub use axes::Axes;
pub use create::{full, iota, zeros};
pub use join::{joined, stacked};
pub use setting::Setting;
