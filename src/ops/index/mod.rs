//! Ops that read or write by index.

pub mod count;
pub mod distinct;
pub mod partition;
pub mod ranking;
pub mod scatter;
pub mod segment;
pub mod select;
pub mod sort;
pub mod take;
