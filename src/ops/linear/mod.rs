//! Products and linear algebra.

mod batch;
pub mod decomposition;
pub mod diagonal;
pub mod matrix;
pub mod product;
pub mod solve;
