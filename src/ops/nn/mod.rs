//! The layers of neural networks.

pub mod attention;
mod clip;
pub mod ctc;
pub mod dense;
pub mod loss;
pub mod normalize;
pub mod recurrent;
pub mod softmax;
pub mod updater;
