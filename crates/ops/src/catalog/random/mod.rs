//! Random ops.

mod distribution;
mod sample;
pub mod stream;
