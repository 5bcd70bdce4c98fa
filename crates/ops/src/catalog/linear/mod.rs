//! Products and linear algebra.

mod batch;
mod decomposition;
pub mod diagonal;
pub mod einsum;
mod matrix;
pub mod product;
pub mod quantized;
mod solve;
