//! The loops. They work on arrays and slices, and know no op by name.

mod boxes;
pub(crate) mod channels_last;
pub(crate) mod chunk;
pub(crate) mod convert;
pub(crate) mod convolve;
pub mod gemm;
pub(crate) mod random;
pub(crate) mod reduce;
pub mod simd;
pub(crate) mod sort;
mod streaming;
pub mod threads;
mod tile;
mod tiling;
mod values;
pub(crate) mod walk;
pub(crate) mod window;

pub use chunk::Chunk;
pub use random::Stream;
pub use values::{Scratch, Values, ValuesMut};
