//! Ops on images, whose channels come last unless an argument says otherwise.

pub mod boxes;
pub mod color;
mod crop;
mod resample;
pub mod resize;
