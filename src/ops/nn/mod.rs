//! The layers of neural networks.

pub mod softmax;
pub mod updater;
