//! Ops on images, whose channels come last unless an argument says otherwise.

mod boxes;
mod color;
mod crop;
pub mod resample;
mod resize;
