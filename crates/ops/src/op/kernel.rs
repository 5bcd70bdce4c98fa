//! The step from a primitive's shape rule to its loop.

use super::context::{DRY, TRACING};
use super::offer;
use crate::tensor::{Spec, Tensor};
use jarosite_base::layout::MAX_RANK;
use jarosite_base::{DType, Dim, Dims, Error, Result, ensure};
use jarosite_kernels::chunk::Kernel;
use jarosite_kernels::{Array, Output, walk};
use smallvec::SmallVec;

/// A dry run still computes integer results up to this size: they are often shapes or axes.
const MOST_FOLDED: usize = 64;

fn is_skipped(spec: &Spec) -> bool {
    assert!(
        !TRACING.get(),
        "an op with a kernel must be declared `primitive`"
    );
    let is_small = || {
        Dim::product(&spec.dims)
            .known()
            .is_some_and(|count| count <= MOST_FOLDED)
    };
    DRY.get() && !(spec.dtype.is_integer() && is_small())
}

/// A shape without values has no more axes than an array may. Otherwise ops that add ranks together
/// would make a few nodes into a shape that fills the memory.
fn check_rank(dims: &[Dim]) -> Result<()> {
    let rank = dims.len();
    ensure!(
        rank <= MAX_RANK,
        "wanted at most {MAX_RANK} axes, got {rank}"
    );
    Ok(())
}

fn output_for(spec: &Spec, position: usize) -> Result<Output> {
    offer::output_for(spec.dtype, Dim::sizes(&spec.dims)?, position)
}

/// Yields outputs of the given specs. `fill` must write all of each; a dry run skips it.
///
/// The outputs may be strided, and overlap no input. Only an op that is declared `primitive`, or
/// with a gradient rule, may call this.
pub fn kernels<const N: usize>(
    specs: [Spec; N],
    fill: impl FnOnce(&mut [Output; N]) -> Result<()>,
) -> Result<[Tensor; N]> {
    if specs.iter().any(is_skipped) {
        specs.iter().try_for_each(|spec| check_rank(&spec.dims))?;
        return Ok(specs.map(Tensor::from));
    }
    let mut outputs = SmallVec::<[Output; N]>::new();
    for (position, spec) in specs.iter().enumerate() {
        outputs.push(output_for(spec, position)?);
    }
    let Ok(mut outputs) = outputs.into_inner() else {
        unreachable!("there is one for each spec")
    };
    Ok(if was_filled(fill(&mut outputs))? {
        outputs.map(Tensor::from)
    } else {
        specs.map(Tensor::from)
    })
}

/// [`kernels`] for one output.
pub fn kernel(spec: Spec, fill: impl FnOnce(&mut Output) -> Result<()>) -> Result<Tensor> {
    if is_skipped(&spec) {
        check_rank(&spec.dims)?;
        return Ok(spec.into());
    }
    let mut output = output_for(&spec, 0)?;
    Ok(if was_filled(fill(&mut output))? {
        output.into()
    } else {
        spec.into()
    })
}

/// In a dry run, a kernel that lacks its inputs' values still has its shapes.
fn was_filled(outcome: Result<()>) -> Result<bool> {
    match outcome {
        Err(Error::Unknown) if DRY.get() => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

/// Yields a view of `x` with the given shape, or only that shape if `x` has no values.
pub fn view(
    x: &Tensor,
    dims: Dims,
    derive: impl FnOnce(&Array, &[usize]) -> Result<Array>,
) -> Result<Tensor> {
    assert!(
        !TRACING.get(),
        "an op that makes a view must be declared `primitive`"
    );
    match x
        .array()
        .and_then(|array| derive(array, Dim::sizes(&dims)?))
    {
        Err(Error::Unknown) if DRY.get() => {
            check_rank(&dims)?;
            let dtype = x.dtype();
            Ok(Spec { dtype, dims }.into())
        }
        viewed => viewed.map(Tensor::from),
    }
}

pub(super) fn broadcast_dims<'a>(inputs: impl IntoIterator<Item = &'a Tensor>) -> Result<Dims> {
    inputs.into_iter().try_fold(Dims::new(), |dims, input| {
        Dim::broadcast(&dims, input.dims())
    })
}

/// Yields `M` outputs of type `dtype` from inputs that broadcast, for a formula that `#[row]`
/// cannot express. `formula` sees everything as `dtype.computed()`.
pub fn elementwise<const M: usize>(
    inputs: &[&Tensor],
    dtype: DType,
    formula: Kernel,
) -> Result<[Tensor; M]> {
    let dims = broadcast_dims(inputs.iter().copied())?;
    kernels(
        std::array::from_fn(|_| Spec::new(dtype, &dims)),
        |outputs| {
            let arrays = inputs.iter().map(|input| input.array());
            let arrays = arrays.collect::<Result<SmallVec<[_; 4]>>>()?;
            walk::map(
                &arrays,
                outputs,
                (dtype.computed(), dtype.computed()),
                2 * M,
                formula,
            )
        },
    )
}
