//! Ops that read or write by index.

pub mod select;
pub mod sort;
pub mod take;
