//! TensorFlow's kind of graph: building, exchange as a GraphDef, SavedModels, and sessions.
//!
//! Each of TensorFlow's ops is a signature and a way to say it in the engine's ops. That one
//! description gives a node its checks and its shapes, and serves the compiler and gradients.

mod assets;
mod attribute;
mod call;
mod catalog;
mod constant;
mod derive;
mod dot;
mod draft;
mod exchange;
mod flow;
mod inline;
mod loops;
mod model;
mod node;
mod request;
mod saved;
mod session;
mod signature;
mod tensor_array;
mod thaw;
mod translate;
mod wire;

pub use attribute::{Attribute, Item, Type};
pub use catalog::{op_names, setting_names};
pub use constant::Constant;
pub use draft::Draft;
pub use model::GraphModel;
pub use node::{Graph, Node, Port};
pub use request::Request;
pub use saved::{Bundle, SavedModel};
pub use session::Session;
