//! Ops that make, view and rearrange tensors.

mod axes;
pub mod blocks;
pub mod create;
pub mod describe;
pub mod fill;
pub mod join;
pub mod pad;
pub mod rearrange;
pub mod reshape;
pub mod retype;
mod setting;
pub mod slice;
pub mod views;

pub use axes::Axes;
pub use create::{full, iota, zeros};
pub use join::{joined, stacked};
pub use setting::Setting;
