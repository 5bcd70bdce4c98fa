//! Reductions and scans.

pub(crate) mod distance;
pub(crate) mod extreme;
mod fold;
mod over;
mod scan;

pub use over::Over;
