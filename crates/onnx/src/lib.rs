//! ONNX models: reading them, and saying their ops in those of the engine.
//!
//! Each module uses only those above it.

mod wire;

mod stored;

mod graph;

mod call;

mod catalog;

mod translate;

mod model;

pub use catalog::op_names;
pub use graph::external_files;
pub use model::OnnxModel;
