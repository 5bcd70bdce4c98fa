//! Products and linear algebra.

mod batch;
mod decomposition;
mod diagonal;
mod matrix;
pub(crate) mod product;
mod solve;
