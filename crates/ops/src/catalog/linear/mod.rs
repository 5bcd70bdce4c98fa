//! Products and linear algebra.

mod batch;
mod decomposition;
mod diagonal;
mod matrix;
pub mod product;
mod solve;
