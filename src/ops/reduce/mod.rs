//! Reductions and scans.

pub mod distance;
pub mod extreme;
pub mod fold;
mod over;
pub mod scan;

pub use over::Over;
