//! Ops on a sliding window: convolution, pooling and their relatives.

mod arguments;
mod convolution;
pub mod convolve;
pub mod patches;
pub mod pooling;
mod upsampling;

pub use arguments::{Extent, Padding, Window};
