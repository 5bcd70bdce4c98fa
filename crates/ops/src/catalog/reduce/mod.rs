//! Reductions and scans.

mod all_pairs;
pub mod distance;
pub mod extreme;
mod fold;
mod over;
mod scan;

pub use over::Over;
