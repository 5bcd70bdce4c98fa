//! Attention in one kernel, which the compiler puts in place of its spelled-out forms.

use crate::catalog::linear::product::product_dims;
use crate::catalog::prelude::*;
use jarosite_kernels::attention::attend;

/// softmax(`scale` `queries` `keys` + `mask`) `values`, over the last two axes. The other axes
/// broadcast, and so does the mask. The keys are `[..., features, steps]`.
#[op(internal, primitive)]
pub fn attention(
    queries: &Tensor,
    keys: &Tensor,
    values: &Tensor,
    mask: Option<&Tensor>,
    scale: f64,
) -> Result<Tensor> {
    let dtype = queries.float_type("queries")?;
    let unmasked = product_dims(queries.dims(), keys.dims())?;
    let scores = Dim::broadcast(&unmasked, mask.map_or(&[], Tensor::dims))?;
    let dims = product_dims(&scores, values.dims())?;
    kernel(Spec { dtype, dims }, |output| {
        // A mask may stretch a single query or key.
        let &[.., rows, steps] = &scores[..] else {
            unreachable!("a product has two axes")
        };
        let stretched = |x: &Tensor, from_last: usize, size: Dim| {
            let x = x.to(dtype.computed())?;
            x.broadcast(&x.dims_with(x.rank() - from_last, size))
        };
        let (queries, keys) = (stretched(queries, 2, rows)?, stretched(keys, 1, steps)?);
        let values = values.to(dtype.computed())?;
        let mask = mask.map(|mask| mask.broadcast(&Dim::broadcast(mask.dims(), &[steps])?));
        let mask = mask.transpose()?;
        let mask = mask.as_ref().map(Tensor::array).transpose()?;
        let operands = [queries.array()?, keys.array()?, values.array()?];
        with_float!(dtype, T => attend::<T>(operands, mask, T::of(scale), output))
    })
}
