//! What nearly every file of ops needs.

pub(super) use super::autodiff::gradients;
pub(super) use super::reduce::Over;
pub(super) use super::shape::{Axes, Setting, full, iota, joined, stacked, zeros};
pub(super) use crate::cpu::{Scratch, simd, threads};
pub(super) use crate::dim::dims;
pub(super) use crate::dtype::{with_bits, with_float, with_number};
pub(super) use crate::error::{bail, ensure, invalid};
pub(super) use crate::op::{Argument, Backward, Flag, Gradients, Kind, OwnedArgs, Reader};
pub(super) use crate::op::{choice, elementwise, kernel, kernels, view};
pub(super) use crate::{Array, Bool, DType, Dim, Dims, Element, Float, Integer, Number};
pub(super) use crate::{Operand, Output, Result, Spec, Tensor};
pub(super) use jarosite_macros::{op, row};
pub(super) use std::iter::zip;
