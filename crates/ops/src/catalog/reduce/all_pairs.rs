//! Reductions that meet each row of one matrix with each of another.

use crate::catalog::prelude::*;
use jarosite_kernels::pairs::{Distance, distances};

/// With fewer rows on either side, a plain reduction is as fast.
const FEWEST_ROWS: usize = 4;

/// Floats of shapes [m, 1, k] and [1, n, k], with the last axis reduced.
pub(super) struct AllPairs {
    x: Tensor,
    y: Tensor,
    result: Spec,
}

impl AllPairs {
    pub fn of(x: &Tensor, y: &Tensor, over: Over) -> Result<Option<Self>> {
        let sizes = x.array().ok().zip(y.array().ok());
        let Some((&[m, 1, depth], &[1, n, other])) = sizes.map(|(x, y)| (x.sizes(), y.sizes()))
        else {
            return Ok(None);
        };
        let is_reduced = over.test(3)?;
        if [0, 1, 2].map(is_reduced) != [false, false, true]
            || m.min(n) < FEWEST_ROWS
            || depth != other
            || depth == 0
            || x.dtype() != y.dtype()
            || !matches!(x.dtype(), DType::F32 | DType::F64)
        {
            return Ok(None);
        }
        Ok(Some(Self {
            x: x.squeezed(1)?,
            y: y.squeezed(0)?,
            result: Spec::new(x.dtype(), over.reduce_dims(&dims![m, n, depth])?),
        }))
    }

    pub fn products(&self) -> Result<Tensor> {
        self.x.mmul(&self.y.t()?)?.reshaped(&self.result.dims)
    }

    pub fn distances(&self, kind: Distance) -> Result<Tensor> {
        let (dtype, depth) = (self.x.dtype(), self.x.dim(1)?.get()?);
        kernel(self.result.clone(), |output| {
            with_float!(dtype, T => {
                let (x, y) = (self.x.values::<T>()?, self.y.values::<T>()?);
                distances(kind, [&x, &y], depth, &mut output.values_mut()?)
            })
        })
    }
}
