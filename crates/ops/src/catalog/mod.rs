//! The catalogue of ops, a folder per family. `docs/adding-an-op.md` shows how to declare one.

mod autodiff;
mod prelude;

pub mod check;
mod compression;
mod embedding;
pub mod forest;
pub mod image;
pub mod index;
pub mod linear;
mod list;
mod math;
pub mod nn;
pub mod random;
pub mod reduce;
pub mod shape;
mod strings;
pub mod window;

pub(crate) use autodiff::backprop;
pub use autodiff::{gradients, summed_gradients};
