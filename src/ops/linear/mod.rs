//! Products and linear algebra.

pub mod diagonal;
pub mod product;
