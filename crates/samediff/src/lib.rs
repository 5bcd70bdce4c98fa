//! SameDiff's front end. Java writes the part of a graph that some outputs need as a *program*, in
//! the words that `docs/native-interface.md` describes, and this crate makes a model of that, or
//! a step of training.
//!
//! Each module uses only those above it.

mod words;

mod wiring;

mod lists;

mod draws;

mod translation;

mod program;

mod evaluation;

mod replay;

mod descent;

mod training;

pub use program::Program;
pub use training::Training;
