//! Elementwise ops.

pub mod activation;
pub mod arithmetic;
pub mod compare;
pub mod condition;
pub mod transcendental;
