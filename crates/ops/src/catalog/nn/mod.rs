//! The layers of neural networks.

mod attention;
mod clip;
mod ctc;
mod dense;
mod loss;
pub mod normalize;
mod recurrent;
mod softmax;
mod updater;
