//! The one compiler under every graph.
//!
//! A front end says its graph in whole ops, as an [`ir::Graph`], through [`dataflow`] if it has
//! branches or loops. A [`Model`] takes that through the passes once, with symbolic sizes, and any
//! number of threads run the result on any shapes.
//!
//! Each module uses only those above it.

mod key;

mod store;

pub mod actions;

pub mod ir;

pub mod dataflow;

mod executor;

mod passes;

mod signature;

mod model;

mod draws;

mod recent;

pub mod served;

pub use draws::Draws;
pub use executor::{Profile, set_interrupt_poll};
pub use model::{Model, Passes, Run};
pub use recent::Recent;
pub use signature::Input;
pub use store::Store;
