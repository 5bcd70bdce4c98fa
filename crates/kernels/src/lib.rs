//! Arrays, and the loops over them. Nothing here knows an op by name.

mod array;
pub mod attention;
mod boxes;
pub mod chain;
pub mod channels_last;
pub mod chunk;
pub mod convert;
pub mod convolve;
pub mod gemm;
pub mod pairs;
pub mod random;
pub mod reduce;
pub mod simd;
pub mod sort;
mod streaming;
pub mod threads;
mod tile;
mod tiling;
mod values;
pub mod walk;
pub mod window;

pub use array::{Array, Output};
pub use chunk::Chunk;
pub use random::Stream;
pub use values::{Scratch, Values, ValuesMut};
