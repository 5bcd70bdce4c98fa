//! The catalogue of ops, a folder per family. `docs/adding-an-op.md` shows how to declare one.

mod autodiff;
mod prelude;

pub mod check;
pub mod compression;
pub mod embedding;
pub mod image;
pub mod index;
pub mod linear;
pub mod list;
pub mod math;
pub mod nn;
pub mod random;
pub mod reduce;
pub mod shape;
pub mod strings;
pub mod window;

pub(crate) use autodiff::backprop;
pub use autodiff::gradients;
