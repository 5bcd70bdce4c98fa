//! Elementwise ops.

pub mod activation;
pub mod arithmetic;
pub mod bits;
pub mod compare;
pub mod condition;
pub mod quantize;
pub mod special;
pub mod transcendental;
