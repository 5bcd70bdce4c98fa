//! Random ops.

pub mod distribution;
pub mod sample;
pub mod stream;
