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

mod jni;

pub use jarosite_base::memory::set_limit as set_memory_limit;
pub use jarosite_base::{Bool, DType, Dim, Dims, Element, Error, Layout, Result, text};
pub use jarosite_base::{Float, Integer, Number};
pub use jarosite_compiler as compiler;
pub use jarosite_kernels::{self as cpu, Array, Output};
pub use jarosite_models as models;
pub use jarosite_onnx as onnx;
pub use jarosite_ops::{Operand, Spec, Tensor, catalog as ops, op};
pub use jarosite_samediff as samediff;
pub use jarosite_tensorflow as graph;
