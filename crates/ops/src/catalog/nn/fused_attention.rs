//! Attention in one kernel, which the compiler puts in place of its spelled-out forms.

use super::softmax::normalise;
use crate::catalog::linear::product::product_dims;
use crate::catalog::prelude::*;
use jarosite_base::Layout;
use jarosite_kernels::gemm::{self, Matrix, MatrixMut, Real, gemm};

/// The scores of so many bytes, and their weights, stay in the second-level cache.
const BAND_BYTES: usize = 128 << 10;
/// A band has enough queries to repay the packing of the keys.
const FEWEST_QUERIES: usize = 96;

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

/// Takes each head's queries a band at a time, so the whole matrix of scores never exists.
fn attend<T: Real>(
    [queries, keys, values]: [&Array; 3],
    mask: Option<&Array>,
    scale: T,
    output: &mut Output,
) -> Result<()> {
    let sizes = output.sizes().to_vec();
    let (&[ref batch @ .., rows, cols], &[.., depth, steps]) = (&sizes[..], keys.sizes()) else {
        unreachable!("a product has two axes")
    };
    if steps == 0 {
        return output.clear();
    }
    let mask = match mask {
        Some(mask) => {
            let everywhere = [batch, &[rows, steps]].concat();
            let layout = Layout::dense(mask.sizes())?.broadcast(&everywhere)?;
            Some((mask.values::<T>()?, layout))
        }
        None => None,
    };
    let band = (BAND_BYTES / size_of::<T>() / steps)
        .max(FEWEST_QUERIES)
        .min(rows);
    let work = gemm::work(rows, depth + cols, steps).saturating_add(4 * rows * steps);
    let attend_heads = |first: usize, heads: &mut [T]| {
        let mut all_scores = Scratch::<T>::new(band.saturating_mul(steps))?;
        let mut all_weights = Scratch::<T>::new(band * steps)?;
        for (head, results) in zip(first.., heads.chunks_mut(rows * cols)) {
            let [queries, keys, values] =
                [queries, keys, values].map(|array| Matrix::within(array, batch, head));
            for (row, results) in zip((0..).step_by(band), results.chunks_mut(band * cols)) {
                let count = results.len() / cols;
                let scores = &mut all_scores[..count * steps];
                let weights = &mut all_weights[..count * steps];
                let queries = queries.block(row..row + count, 0..depth);
                let product = MatrixMut::by_rows(scores, count, steps);
                gemm(product, queries, keys, scale, T::ZERO)?;
                simd::run(
                    #[inline(always)]
                    || {
                        if let Some((mask, layout)) = &mask {
                            for (row, scores) in zip(head * rows + row.., scores.chunks_mut(steps))
                            {
                                let added = &mask[layout.offset_of(row * steps) as usize..];
                                zip(scores, added).for_each(|(score, added)| *score += *added);
                            }
                        }
                        normalise(scores, weights, steps, false);
                    },
                );
                let weights = Matrix::by_rows(weights, count, steps);
                let results = MatrixMut::by_rows(results, count, cols);
                gemm(results, weights, values, T::ONE, T::ZERO)?;
            }
        }
        Ok(())
    };
    threads::blocks(&mut output.values_mut()?, rows * cols, work, attend_heads)
}
