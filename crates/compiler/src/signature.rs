//! What a compiled graph takes for granted about its inputs.

use crate::ir::{Graph, NEVER, Varying};
use crate::key::Key;
use jarosite_base::{DType, Dim, Dims, Layout, Result};
use jarosite_kernels::Array;
use jarosite_ops::{Spec, Tensor};
use std::iter::zip;

#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// Its value is dead.
    Absent,
    Fed(&'a Tensor),
    /// Numbers that may be folded and packed. The caller vouches that while the stamp and the place
    /// in memory stay the same, so do the values.
    ///
    /// A compiled graph may keep a view of them. It runs only in calls that bring that very memory.
    Weight(&'a Tensor, u64),
}

impl<'a> Input<'a> {
    pub(crate) fn tensor(self) -> Option<&'a Tensor> {
        match self {
            Self::Absent => None,
            Self::Fed(tensor) | Self::Weight(tensor, _) => Some(tensor),
        }
    }
}

#[derive(Clone)]
enum Pattern {
    Absent,
    /// Sizes that vary are unknown.
    Fed(Spec),
    Weight {
        stamp: u64,
        dtype: DType,
        address: usize,
        layout: Layout,
    },
}

impl Pattern {
    fn of(input: Input, varying: &Varying, earlier: Option<&Pattern>) -> Result<Self> {
        let fed = match input {
            Input::Absent => return Ok(Self::Absent),
            Input::Fed(fed) => fed,
            Input::Weight(weight, stamp) => {
                let array = weight.array()?;
                return Ok(Self::Weight {
                    stamp,
                    dtype: array.dtype(),
                    address: array.first().addr(),
                    layout: array.layout().clone(),
                });
            }
        };
        let stays = |axis: usize, size: Dim| match (earlier, varying) {
            (Some(Self::Fed(earlier)), _) => earlier.dims[axis].is(size),
            (_, Varying::Declared(dims)) if dims.len() == fed.rank() => dims[axis].is(size),
            (_, Varying::None) => true,
            _ => axis > 0 && axis + 1 == fed.rank(),
        };
        let size = |(axis, &size)| {
            if stays(axis, size) {
                size
            } else {
                Dim::UNKNOWN
            }
        };
        let dims: Dims = fed.dims().iter().enumerate().map(size).collect();
        Ok(Self::Fed(Spec::new(fed.dtype(), dims)))
    }

    /// Whether the input differs at most in its sizes, or in the values of a weight.
    fn is_akin(&self, input: Input) -> bool {
        match (self, input) {
            (Self::Absent, Input::Absent) | (Self::Weight { .. }, Input::Weight(..)) => true,
            (Self::Fed(spec), Input::Fed(x)) => {
                spec.dtype == x.dtype() && spec.dims.len() == x.rank()
            }
            _ => false,
        }
    }

    fn accepts(&self, input: Input) -> bool {
        match (self, input) {
            (Self::Absent, Input::Absent) => true,
            (Self::Fed(spec), Input::Fed(x)) => {
                spec.dtype == x.dtype() && Dim::all_agree(&spec.dims, x.dims())
            }
            (
                Self::Weight {
                    stamp,
                    dtype,
                    address,
                    layout,
                },
                Input::Weight(weight, given),
            ) => {
                let is_same = |array: &Array| {
                    (array.dtype(), array.first().addr()) == (*dtype, *address)
                        && array.sizes() == layout.sizes()
                        && array.layout().strides() == layout.strides()
                };
                given == *stamp && weight.array().is_ok_and(is_same)
            }
            _ => false,
        }
    }
}

#[derive(Clone)]
pub struct Signature(Vec<Pattern>);

impl Signature {
    /// `earlier` is akin to the inputs. Where a size differs from it, that size varies from now on.
    pub fn new(graph: &Graph, inputs: &[Input], earlier: Option<&Self>) -> Result<Self> {
        let pattern = |(index, (input, (_, varying))): (usize, (&Input, &(_, Varying)))| {
            Pattern::of(*input, varying, earlier.map(|earlier| &earlier.0[index]))
        };
        let patterns = zip(inputs, &graph.inputs).enumerate().map(pattern);
        patterns.collect::<Result<_>>().map(Self)
    }

    pub fn accepts(&self, inputs: &[Input]) -> bool {
        zip(&self.0, inputs).all(|(pattern, input)| pattern.accepts(*input))
    }

    pub fn is_akin(&self, inputs: &[Input]) -> bool {
        zip(&self.0, inputs).all(|(pattern, input)| pattern.is_akin(*input))
    }

    /// Whether it holds a weight that has since changed.
    pub fn is_stale(&self, inputs: &[Input]) -> bool {
        zip(&self.0, inputs)
            .any(|(own, input)| matches!(own, Pattern::Weight { .. }) && !own.accepts(*input))
    }

    /// Gives the graph's inputs their facts. The signature accepts these inputs.
    pub fn apply(&self, graph: &mut Graph, inputs: &[Input]) -> Result<()> {
        let mut is_absent = vec![false; graph.values.len()];
        for (index, (pattern, input)) in zip(&self.0, inputs).enumerate() {
            let value = graph.inputs[index].0;
            match (pattern, input.tensor()) {
                (Pattern::Fed(spec), _) => graph.describe(value, spec.clone().into()),
                (
                    Pattern::Weight {
                        stamp,
                        dtype,
                        address,
                        layout,
                    },
                    Some(weight),
                ) => {
                    let place = (address, layout.sizes(), layout.strides());
                    let key = Key::of((stamp, dtype.code(), place));
                    graph.make_constant(value, weight.array()?, key)?;
                }
                _ => is_absent[value] = true,
            }
        }
        graph.redirect(|value| if is_absent[value] { NEVER } else { value });
        Ok(())
    }
}
