//! Attention, a block of queries and a block of keys at a time, so that no matrix of scores exists.
//!
//! Each query keeps its largest score so far, and what it has summed is scaled down when a block
//! holds a larger one.
#![allow(clippy::needless_range_loop)]

use crate::array::{Array, Output};
use crate::gemm::{self, Matrix, MatrixMut, Outcome, Packed, Real};
use crate::reduce::Fold;
use crate::{Scratch, simd, threads};
use jarosite_base::number::Fma;
use jarosite_base::{Layout, Result};
use std::iter::zip;

/// A block's scores, keys and values stay in the second-level cache together.
const QUERIES: usize = 96;
const KEYS: usize = 320;
/// So few queries do not repay packing the keys and values.
const FEW_QUERIES: usize = 12;
/// A row of scores is filled up to a multiple of this.
const LANES: usize = 16;

/// The right operand of a product.
enum Right<'a, T: Real> {
    InPlace(Matrix<'a, T>),
    Packed(Packed<T>),
}

impl<'a, T: Real> Right<'a, T> {
    fn new(matrix: Matrix<'a, T>, rows: usize) -> Result<Self> {
        match rows {
            ..=FEW_QUERIES => Ok(Self::InPlace(matrix)),
            _ => Packed::new(matrix).map(Self::Packed),
        }
    }

    fn multiply(&self, a: Matrix<T>, adds: bool, c: MatrixMut<T>) -> Result<()> {
        match (self, adds) {
            (Self::InPlace(b), _) => gemm::gemm(c, a, *b, T::ONE, T::of(u8::from(adds).into())),
            (Self::Packed(b), true) => b.apply(a.into(), Outcome::Added, c),
            (Self::Packed(b), false) => b.apply(a.into(), Outcome::Stored, c),
        }
    }
}

/// softmax(`scale` `queries` `keys` + `mask`) `values`, over the last two axes. The others
/// broadcast, and so do the mask's rows. The keys are [..., features, steps].
pub fn attend<T: Real>(
    [queries, keys, values]: [&Array; 3],
    mask: Option<&Array>,
    scale: T,
    output: &mut Output,
) -> Result<()> {
    let sizes = output.sizes().to_vec();
    let (&[ref batch @ .., rows, cols], &[.., depth, steps]) = (&sizes[..], keys.sizes()) else {
        panic!("a product has two axes")
    };
    if steps == 0 || output.is_empty() {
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
    let evened = |len: usize, most: usize| len.div_ceil(len.div_ceil(most));
    let (band, block) = (
        evened(rows, QUERIES).next_multiple_of(6).min(rows),
        evened(steps, KEYS).next_multiple_of(LANES),
    );
    let attend_part = |head: usize, first_row: usize, results: &mut [T]| {
        let [queries, keys, values] =
            [queries, keys, values].map(|array| Matrix::<T>::within(array, batch, head));
        let (count, mut all_scores) = (results.len() / cols, Scratch::<T>::new(band * block)?);
        let mut states = Scratch::<T>::new(2 * count)?;
        let states = states.as_chunks_mut().0;
        states.fill([T::LOWEST, T::ZERO]);
        for start in (0..steps).step_by(block) {
            let (len, end) = (block.min(steps - start), steps.min(start + block));
            let keys = Right::new(keys.block(0..depth, start..end), rows)?;
            let values = Right::new(values.block(start..end, 0..cols), rows)?;
            let bands = zip(results.chunks_mut(band * cols), states.chunks_mut(band));
            for (row, (results, states)) in zip((first_row..).step_by(band), bands) {
                let (count, width) = (states.len(), len.next_multiple_of(LANES));
                let scores = &mut all_scores[..count * width];
                let product = MatrixMut::spaced(scores, count, len, width);
                keys.multiply(queries.block(row..row + count, 0..depth), false, product)?;
                let mask = mask.as_ref().map(|(mask, layout)| {
                    let first = layout.offset_of((head * rows + row) * steps) as usize;
                    (&mask[first + start..], layout.broadcast_stride(1) as usize)
                });
                let sums = (start > 0).then_some((&mut *results, cols));
                simd::run_fused(
                    #[inline(always)]
                    |fma| weigh(fma, (scores, len), scale, mask, states, sums),
                );
                let weights = Matrix::spaced(scores, count, len, width);
                values.multiply(weights, start > 0, MatrixMut::by_rows(results, count, cols))?;
            }
        }
        simd::run(
            #[inline(always)]
            || {
                for (results, [_, total]) in zip(results.chunks_mut(cols), &*states) {
                    let share = T::ONE / *total;
                    results.iter_mut().for_each(|result| *result *= share);
                }
            },
        );
        Ok(())
    };

    // Few heads are cut into parts, each of which packs the keys and values again.
    let heads = output.len() / (rows * cols);
    let is_even = heads.is_multiple_of(threads::count()) || heads >= 4 * threads::count();
    let parts = if is_even { 1 } else { threads::count() };
    let part = rows.div_ceil(band).div_ceil(parts) * band;
    let work = gemm::work(part, depth + cols, steps).saturating_add(2 * part * steps);
    let mut results = output.values_mut::<T>()?;
    if part >= rows {
        return threads::rows(&mut results, rows * cols, work, |head, results| {
            attend_part(head, 0, results)
        });
    }
    let parts = results
        .chunks_mut(rows * cols)
        .enumerate()
        .flat_map(|(head, results)| {
            let parts = results.chunks_mut(part * cols).enumerate();
            parts.map(move |(nth, results)| (head, nth * part, results))
        });
    threads::each(parts.collect::<Vec<_>>(), work, |(head, row, results)| {
        attend_part(head, row, results)
    })
}

/// e^x for x up to 0. A weight too small for a normal float counts for nothing in the sums.
#[inline(always)]
fn weight<T: Real>(fma: Fma, x: T) -> T {
    match size_of::<T>() {
        4 => {
            let power = x * T::of(std::f64::consts::LOG2_E);
            T::of(fma.small_power_of_two(power.to_f64() as f32).into())
        }
        _ => fma.exp(x),
    }
}

/// Turns rows of `len` scores into weights. A query's state is its largest score and the sum of its
/// weights. `sums` are the results so far, with their width.
#[inline(always)]
fn weigh<T: Real>(
    fma: Fma,
    (scores, len): (&mut [T], usize),
    scale: T,
    mask: Option<(&[T], usize)>,
    states: &mut [[T; 2]],
    mut sums: Option<(&mut [T], usize)>,
) {
    let rows = scores.chunks_exact_mut(len.next_multiple_of(LANES));
    for (row, (scores, [largest, total])) in zip(rows, states).enumerate() {
        match mask {
            Some((mask, step)) => {
                for (score, &added) in zip(&mut *scores, &mask[row * step..][..len]) {
                    *score = fma.apply(*score, scale, added);
                }
            }
            None => scores[..len].iter_mut().for_each(|score| *score *= scale),
        }
        scores[len..].fill(T::LOWEST);
        let groups = scores.as_chunks_mut::<LANES>().0;
        let mut highs = [*largest; LANES];
        for group in &*groups {
            for lane in 0..LANES {
                highs[lane] = highs[lane].at_least(group[lane]);
            }
        }
        let high = Fold::Max.lanes(highs);
        // While all is masked, the weights are 0.
        let base = if high == T::LOWEST { T::ZERO } else { high };
        let mut totals = [T::ZERO; LANES];
        for group in groups {
            for lane in 0..LANES {
                group[lane] = weight(fma, group[lane] - base);
                totals[lane] += group[lane];
            }
        }
        if let Some((sums, cols)) = sums.as_mut().filter(|_| high > *largest) {
            let shrink = weight(fma, *largest - base);
            let sums = &mut sums[row * *cols..][..*cols];
            sums.iter_mut().for_each(|sum| *sum *= shrink);
            *total *= shrink;
        }
        (*largest, *total) = (high, *total + Fold::Sum.lanes(totals));
    }
}
