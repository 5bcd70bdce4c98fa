//! Ops that read or write by index.

mod count;
mod distinct;
mod partition;
pub mod ranking;
pub mod scatter;
mod segment;
mod select;
mod sort;
pub mod take;
