//! Random ops.

pub mod stream;
