//! Checks the compiler. What a graph gives with the passes off, each op run as it was written, is
//! what it must give with them on.

mod control_flow;
mod fusion;
mod random_graphs;
mod recognition;
mod shapes;
mod sketch;
mod weights;
