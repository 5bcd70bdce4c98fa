//! Elementwise ops.

mod activation;
pub mod arithmetic;
mod bits;
mod compare;
mod condition;
mod quantize;
mod special;
mod transcendental;
