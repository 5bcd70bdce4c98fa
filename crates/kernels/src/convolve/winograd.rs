//! Winograd's convolution for 3 x 3 windows that move by one.
//!
//! A tile of pixels and a filter are each taken as a polynomial, and evaluated at a few points.
//! There a tile of outputs costs one product for each point: 36 in place of 144 for 4 x 4 outputs,
//! and 16 in place of 36 for 2 x 2. The rounding errors are a few times those of a plain sum.
#![allow(clippy::needless_range_loop)]

use super::points::{LANES, Tile, evaluate, from_points, lane_groups, lanes, plus};
use super::staging::{self, Order, Staging};
use crate::array::{Array, Output};
use crate::gemm::{self, Finish, Matrix, MatrixMut, Outcome, Packed, Real};
use crate::window::Slide;
use crate::{Scratch, simd, threads};
use jarosite_base::Result;
use jarosite_base::number::Fma;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The tiles that one thread takes through all three steps, while they stay in its cache.
const BAND: usize = 24;
/// Weights past this size are too dear to read again for each such band.
const CACHED_WEIGHT_BYTES: usize = 1 << 20;
const TALL_BAND: usize = 96;

pub struct Winograd<T: Real> {
    tile: Tile,
    /// For each point, channels by filters.
    points: Vec<Packed<T>>,
}

impl<T: Real> Winograd<T> {
    /// From [filters, channels, 3, 3]. `None` if a weight is not finite.
    pub fn new(weights: &Array, tile: Tile) -> Result<Option<Self>> {
        let (filters, channels) = (weights.sizes()[0], weights.sizes()[1]);
        let by_tap = weights.reshaped(&[filters, channels, 9])?;
        let (by_tap, factors) = (by_tap.permuted(&[2, 1, 0]).values::<T>()?, tile.factors());
        if !is_finite(&by_tap) {
            return Ok(None);
        }
        let (len, side) = (channels * filters, tile.seen());
        let points: Vec<_> = (0..side * side).map(|_| Mutex::new(None)).collect();
        threads::each(points.iter().enumerate(), 4 * len, |(point, slot)| {
            let mut sums = Scratch::<T>::zeros(len)?;
            for (tap, weights) in by_tap.chunks(len).enumerate() {
                let factor = factors[point / side][tap / 3] * factors[point % side][tap % 3];
                simd::run_fused(
                    #[inline(always)]
                    |fma| {
                        let terms = if factor == 0.0 { &[] } else { weights };
                        for (sum, &weight) in sums.iter_mut().zip(terms) {
                            *sum = fma.apply(T::of(factor), weight, *sum);
                        }
                    },
                );
            }
            let packed = Packed::new(Matrix::by_rows(&sums, channels, filters))?;
            *slot.lock().expect("no one else has it") = Some(packed);
            Ok(())
        })?;
        let points = points.into_iter().map(|slot| slot.into_inner().ok()?);
        Ok(points
            .collect::<Option<_>>()
            .map(|points| Self { tile, points }))
    }

    pub fn bytes(&self) -> usize {
        self.points.iter().map(Packed::bytes).sum()
    }

    /// The weights that it was made from, within rounding.
    pub fn weights(&self) -> Result<Array> {
        let (channels, filters) = (self.points[0].depth(), self.points[0].cols());
        let (factors, side) = (self.tile.factors(), self.tile.seen());
        let middle = 0.5 / factors[1][1];
        let taps: [&[(usize, f64)]; 3] = [
            &[(0, 1.0 / factors[0][0])],
            &[(1, middle), (2, -middle)],
            &[(side - 1, 1.0)],
        ];
        let mut weights = Output::new(T::DTYPE, &[filters, channels, 3, 3])?;
        for (index, weight) in weights.slice_mut::<T>().iter_mut().enumerate() {
            let (filter, channel) = (index / 9 / channels, index / 9 % channels);
            let mut sum = 0.0;
            for &(row, down) in taps[index / 3 % 3] {
                for &(col, across) in taps[index % 3] {
                    let value = self.points[row * side + col].element(channel, filter);
                    sum += down * across * value.to_f64();
                }
            }
            *weight = T::of(sum);
        }
        Ok(weights.finish())
    }

    /// Returns whether all sums were finite. If not, the outputs are of no use: within a tile, an
    /// infinity or a NaN reaches outputs that do not see it.
    pub fn convolve(
        &self,
        mut slides: [Slide; 3],
        images: &Array,
        finish: Finish<T>,
        outputs: &mut Output,
    ) -> Result<bool> {
        let (channels, filters) = (self.points[0].depth(), self.points[0].cols());
        let (plane, side) = ([slides[1].output, slides[2].output], self.tile as usize);
        for slide in &mut slides[1..] {
            slide.output = slide.output.next_multiple_of(side);
        }
        let staging = Staging::new(slides, channels, Order::Pixels)?;
        let tiling = Tiling {
            staging: &staging,
            side,
            plane,
            tiles: plane.map(|size| size.div_ceil(side)),
        };
        let per_image = tiling.tiles[0] * tiling.tiles[1];
        let together = staging::images_together(images.sizes()[0], per_image * 4);
        let tile_work = gemm::work(6, channels, filters) / 6 * self.points.len();
        let (is_spoilt, arrays) = (AtomicBool::new(false), (images, outputs));
        let work = tile_work.saturating_mul(per_image);
        staging::for_each_chunk(&staging, arrays, together, work, |staged, first, all| {
            let count = all.len() / (plane[0] * plane[1] * filters) * per_image;
            let chunk = Chunk {
                tiling: &tiling,
                staged,
                finish: finish.skipping(first),
                lines: tiling.lines(all, filters),
                is_spoilt: &is_spoilt,
            };
            let is_cached = self.bytes() <= CACHED_WEIGHT_BYTES;
            let bands = count.div_ceil(if is_cached { BAND } else { TALL_BAND });
            let band = count.div_ceil(bands).next_multiple_of(6);
            let run = |bands: std::ops::Range<usize>| {
                let mut seen = Scratch::new(band * spaced(self.points.len() * channels))?;
                let mut sums = Scratch::new(self.points.len() * spaced(band * filters))?;
                for first in bands.map(|nth| nth * band) {
                    self.band(&chunk, first, band.min(count - first), &mut seen, &mut sums)?;
                }
                Ok(())
            };
            match is_cached {
                true => threads::ranges(count.div_ceil(band), band * tile_work, run),
                false => run(0..count.div_ceil(band)),
            }
        })?;
        Ok(!is_spoilt.into_inner())
    }

    /// `seen` is tiles by points by channels, and `sums` is points by tiles by filters.
    fn band(
        &self,
        chunk: &Chunk<T>,
        first: usize,
        count: usize,
        seen: &mut [T],
        sums: &mut [T],
    ) -> Result<()> {
        let (channels, filters) = (self.points[0].depth(), self.points[0].cols());
        let points = self.points.len();
        let (tile_step, point_step) = (spaced(points * channels), spaced(count * filters));
        let seen = &mut seen[..count * tile_step];
        threads::rows(seen, tile_step, 2 * tile_step, |nth, seen| {
            let pixels = &chunk.staged[chunk.tiling.corner(first + nth)..];
            let line = chunk.tiling.staging.position_steps[1];
            simd::run_fused(
                #[inline(always)]
                |fma| match self.tile {
                    Tile::Small => evaluate::<T, 4>(fma, pixels, [line, channels], seen),
                    Tile::Large => evaluate::<T, 6>(fma, pixels, [line, channels], seen),
                },
            );
            Ok(())
        })?;
        let (sums, work) = (
            &mut sums[..points * point_step],
            gemm::work(count, channels, filters),
        );
        threads::rows(sums, point_step, work, |point, sums| {
            self.points[point].apply(
                Matrix::spaced(&seen[point * channels..], count, channels, tile_step).into(),
                Outcome::Stored,
                MatrixMut::by_rows(sums, count, filters),
            )
        })?;
        threads::ranges(count, 2 * points * filters, |tiles| {
            simd::run_fused(
                #[inline(always)]
                |fma| {
                    for nth in tiles {
                        let sums = (&sums[nth * filters..], point_step);
                        match self.tile {
                            Tile::Small => chunk.interpolate::<4, 2>(fma, first + nth, sums),
                            Tile::Large => chunk.interpolate::<6, 4>(fma, first + nth, sums),
                        }
                    }
                },
            );
            Ok(())
        })
    }
}

/// An odd number of cache lines, so that rows which are read together fall in different sets.
fn spaced(len: usize) -> usize {
    (len.div_ceil(16) | 1) * 16
}

fn is_finite<T: Real>(values: &[T]) -> bool {
    values
        .iter()
        .fold(true, |all, value| all & (value.abs() < T::HIGHEST))
}

/// How tiles, counted through all images, cover the outputs.
struct Tiling<'a> {
    staging: &'a Staging,
    side: usize,
    plane: [usize; 2],
    tiles: [usize; 2],
}

/// A tile's outputs: the place of the first among all, and the part of each line.
type Lines<'a, T> = Mutex<(usize, [&'a mut [T]; 4])>;

impl Tiling<'_> {
    /// Where the pixels start that a tile sees.
    fn corner(&self, tile: usize) -> usize {
        let (row, col) = (tile / self.tiles[1], tile % self.tiles[1]);
        let [_, down, across] = self.staging.position_steps;
        row / self.tiles[0] * self.staging.image_step
            + (row % self.tiles[0] * down + col * across) * self.side
    }

    /// Deals the outputs out to the tiles, so that any thread can write any tile.
    fn lines<'a, T>(&self, outputs: &'a mut [T], filters: usize) -> Vec<Lines<'a, T>> {
        let (line, mut all, mut start) = (self.plane[1] * filters, Vec::new(), 0);
        for image in outputs.chunks_mut(self.plane[0] * line) {
            for row in image.chunks_mut(self.side * line) {
                let len = row.len();
                let mut lines = row.chunks_mut(line);
                let mut parts: [_; 4] = std::array::from_fn(|_| {
                    let line = lines.next().unwrap_or_default();
                    line.chunks_mut(self.side * filters)
                });
                for col in 0..self.tiles[1] {
                    let parts = parts.each_mut().map(|all| all.next().unwrap_or_default());
                    all.push(Mutex::new((start + col * self.side * filters, parts)));
                }
                start += len;
            }
        }
        all
    }
}

/// Some staged images, and their outputs.
struct Chunk<'a, T> {
    tiling: &'a Tiling<'a>,
    staged: &'a [T],
    finish: Finish<'a, T>,
    lines: Vec<Lines<'a, T>>,
    is_spoilt: &'a AtomicBool,
}

impl<T: Real> Chunk<'_, T> {
    /// Finishes a tile's outputs from its sums, whose points are `step` apart.
    #[inline(always)]
    fn interpolate<const N: usize, const M: usize>(
        &self,
        fma: Fma,
        tile: usize,
        (sums, step): (&[T], usize),
    ) {
        let Finish {
            bias,
            residual,
            low,
            high,
        } = self.finish;
        let (filters, line) = (bias.len(), self.tiling.plane[1] * bias.len());
        let (first, lines) = &mut *self.lines[tile].lock().expect("no one else has it");
        let mut halfway = [[[T::ZERO; LANES]; N]; M];
        // Any infinity or NaN makes NaN of these.
        let mut witness = [T::ZERO; LANES];
        for start in lane_groups(filters) {
            for col in 0..N {
                let mut given = [[T::ZERO; LANES]; N];
                for row in 0..N {
                    given[row] = lanes(sums, (row * N + col) * step + start);
                }
                let values = from_points::<T, N, M>(fma, given);
                for row in 0..M {
                    halfway[row][col] = values[row];
                }
            }
            for row in 0..M {
                let values = from_points::<T, N, M>(fma, halfway[row]);
                for col in 0..M {
                    let at = col * filters + start;
                    let Some(output) = lines[row].get_mut(at..at + LANES) else {
                        break;
                    };
                    witness = plus(fma, 0.0, values[col], witness);
                    let mut value = plus(fma, 1.0, lanes(bias, start), values[col]);
                    if let Some(residual) = residual {
                        value = plus(fma, 1.0, lanes(residual, *first + row * line + at), value);
                    }
                    for lane in 0..LANES {
                        value[lane] = value[lane].at_least(low).at_most(high);
                    }
                    output.copy_from_slice(&value);
                }
            }
        }
        if !is_finite(&witness) {
            self.is_spoilt.store(true, Relaxed);
        }
    }
}
