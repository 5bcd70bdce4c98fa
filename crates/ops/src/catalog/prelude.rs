//! What nearly every file of ops needs.

pub(super) use super::autodiff::gradients;
pub(super) use super::reduce::Over;
pub(super) use super::shape::{Axes, Setting, full, iota, joined, stacked, zeros};
pub(super) use crate::op::{Argument, Backward, Flag, Gradients, Kind, OwnedArgs, Reader};
pub(super) use crate::op::{choice, elementwise, kernel, kernels, view};
pub(super) use crate::{Operand, Spec, Tensor};
pub(super) use jarosite_base::dims;
pub(super) use jarosite_base::number::Fma;
pub(super) use jarosite_base::{Bool, DType, Dim, Dims, Element, Float, Integer, Number, Result};
pub(super) use jarosite_base::{bail, ensure, invalid};
pub(super) use jarosite_base::{with_bits, with_float, with_number};
pub(super) use jarosite_kernels::{Array, Output};
pub(super) use jarosite_kernels::{Scratch, simd, threads};
pub(super) use jarosite_macros::{op, row};
pub(super) use std::iter::zip;
