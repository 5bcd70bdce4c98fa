//! What every layer of the engine shares: errors, element types, sizes, layouts and counted memory.

mod dim;
mod dtype;
mod element;
mod error;
pub mod layout;
pub mod memory;
pub mod number;
pub mod symbol;
pub mod text;
pub mod trigonometry;

pub use dim::{Dim, Dims};
pub use dtype::DType;
pub use element::{Bool, Element};
pub use error::{Error, Result};
pub use layout::Layout;
pub use number::{Float, Integer, Number};
