//! Jarosite's engine: strided arrays, CPU kernels, and one table of ops that serves ND4J through
//! JNI.
//!
//! ```
//! use jarosite::Tensor;
//!
//! let x = Tensor::from_values(&[2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
//! let y = x.mmul(&x)?.add(1.0)?;
//! assert_eq!(y.array()?.to_ndarray::<f32>()?[[1, 1]], 23.0);
//! # Ok::<(), jarosite::Error>(())
//! ```

// A module may use only those listed before it; `tests/layering.rs` checks that.

mod error;

mod dtype;

mod element;

mod number;

mod trigonometry;

mod layout;

mod dim;

mod memory;

pub mod text;

mod array;

pub mod cpu;

mod tensor;

pub mod op;

pub mod ops;

pub mod plan;

pub mod graph;

mod jni;

pub use array::{Array, Output};
pub use dim::{Dim, Dims};
pub use dtype::DType;
pub use element::{Bool, Element};
pub use error::{Error, Result};
pub use layout::Layout;
pub use memory::set_limit as set_memory_limit;
pub use number::{Float, Integer, Number};
pub use tensor::{Operand, Spec, Tensor};
