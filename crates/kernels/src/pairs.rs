//! Sums over the elements of every pair of rows of two matrices, for distances.
//!
//! The differences are taken one by one. A product of the matrices would be no faster than twice
//! this, and would lose the distance of rows that are close.
#![allow(clippy::needless_range_loop)]

use crate::gemm::{Matrix, Real};
use crate::{Scratch, simd, threads};
use jarosite_base::Result;
use jarosite_base::number::Fma;
use std::iter::zip;

const ROWS: usize = 4;
const PANEL: usize = 16;
/// Sums of so many terms are added up apart, which keeps long ones accurate.
const DEPTH: usize = 256;
/// So many rows stay in the cache while the panels pass.
const BAND: usize = 16 * ROWS;

#[derive(Clone, Copy, PartialEq)]
pub enum Distance {
    Euclidean,
    Manhattan,
}

/// Fills the dense rows of `distances`. The rows of x and y have `depth` elements, and not none.
pub fn distances<T: Real>(
    kind: Distance,
    [x, y]: [&[T]; 2],
    depth: usize,
    distances: &mut [T],
) -> Result<()> {
    let cols = y.len() / depth;
    let mut panels = Scratch::<T>::zeros(cols.next_multiple_of(PANEL) * depth)?;
    threads::rows(&mut panels, PANEL * depth, PANEL * depth, |nth, panel| {
        let count = PANEL.min(cols - nth * PANEL);
        let rows = &y[nth * PANEL * depth..][..count * depth];
        if count == PANEL {
            Matrix::by_rows(rows, count, depth)
                .transposed()
                .copied_to(panel);
        } else {
            for (lane, row) in rows.chunks(depth).enumerate() {
                zip(panel[lane..].iter_mut().step_by(PANEL), row).for_each(|(to, y)| *to = *y);
            }
        }
        Ok(())
    })?;
    let panels = panels.as_chunks().0;
    threads::blocks(distances, cols, cols * depth / 6, |first, distances| {
        for (x, band) in zip(
            x[first * depth..].chunks(BAND * depth),
            distances.chunks_mut(BAND * cols),
        ) {
            simd::run_fused(
                #[inline(always)]
                |fma| match kind {
                    Distance::Euclidean => fill::<T, true>(fma, x, panels, [depth, cols], band),
                    Distance::Manhattan => fill::<T, false>(fma, x, panels, [depth, cols], band),
                },
            );
        }
        Ok(())
    })
}

#[inline(always)]
fn fill<T: Real, const SQUARES: bool>(
    fma: Fma,
    x: &[T],
    panels: &[[T; PANEL]],
    [depth, cols]: [usize; 2],
    band: &mut [T],
) {
    for (col, panel) in zip((0..cols).step_by(PANEL), panels.chunks(depth)) {
        for (x, strip) in zip(x.chunks(ROWS * depth), band.chunks_mut(ROWS * cols)) {
            let mut totals = [[T::ZERO; PANEL]; ROWS];
            for (start, panel) in zip((0..).step_by(DEPTH), panel.chunks(DEPTH)) {
                // A short strip repeats its last row.
                let mut rows = [&x[..0]; ROWS];
                for row in 0..ROWS {
                    rows[row] = &x[(row * depth).min(x.len() - depth) + start..][..panel.len()];
                }
                let mut sums = [[T::ZERO; PANEL]; ROWS];
                for step in 0..panel.len() {
                    for row in 0..ROWS {
                        for lane in 0..PANEL {
                            let gap = rows[row][step] - panel[step][lane];
                            sums[row][lane] = match SQUARES {
                                true => fma.apply(gap, gap, sums[row][lane]),
                                false => gap.abs() + sums[row][lane],
                            };
                        }
                    }
                }
                for (total, sum) in zip(totals.as_flattened_mut(), sums.as_flattened()) {
                    *total += *sum;
                }
            }
            if SQUARES {
                totals
                    .as_flattened_mut()
                    .iter_mut()
                    .for_each(|total| *total = total.sqrt());
            }
            for (row, totals) in zip(strip.chunks_mut(cols), &totals) {
                match row[col..].first_chunk_mut() {
                    Some(whole) => *whole = *totals,
                    None => row[col..].copy_from_slice(&totals[..cols - col]),
                }
            }
        }
    }
}
