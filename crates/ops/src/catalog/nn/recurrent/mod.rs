//! Recurrent layers: cells composed of other ops, and one loop that runs them through time.

mod gru;
mod lstm;
mod lstm_cell;
mod lstm_layer;
mod masked;
mod scan;
mod simple;
mod sru;
mod time;
