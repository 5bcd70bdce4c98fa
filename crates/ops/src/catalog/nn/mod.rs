//! The layers of neural networks.

mod attention;
mod batch_statistics;
mod clip;
mod ctc;
mod dense;
pub mod fused_attention;
pub mod fused_norm;
mod loss;
pub mod normalize;
mod recurrent;
mod softmax;
mod updater;
