//! The layers of neural networks.

pub mod dense;
pub mod loss;
pub mod normalize;
pub mod softmax;
pub mod updater;
