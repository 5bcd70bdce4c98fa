//! Convolution and pooling of images that keep their channels last.
//!
//! A pixel's patch is then a few runs of memory, and its outputs are one row of a product.

use super::gemm::{self, Finish, Matrix, Packed, Real};
use super::window::Geometry;
use super::{Scratch, Values, simd, threads};
use crate::array::Array;
use jarosite_base::Result;
use std::ops::Range;

/// The patches of a band of pixels stay in the second-level cache.
const BAND_BYTES: usize = 192 << 10;
/// Weights past this size are too dear to read again for each small band.
const CACHED_WEIGHT_BYTES: usize = 768 << 10;
/// The pixels in a band for such weights.
const TALL_BAND: usize = 420;

/// Weights in the form that the loops read.
pub enum Filters<T: Real> {
    /// Taps and channels by filters.
    Dense(Packed<T>),
    /// Taps by channels: one filter for each channel.
    Depthwise(Values<T>),
}

impl<T: Real> Filters<T> {
    /// From weights of [filters, channels of a group, kernel...].
    pub fn new(weights: &Array, is_depthwise: bool) -> Result<Self> {
        let (rank, filters) = (weights.sizes().len(), weights.sizes()[0]);
        let values = weights
            .permuted(&(2..rank).chain([1, 0]).collect::<Vec<_>>())
            .values()?;
        if is_depthwise {
            return Ok(Self::Depthwise(values));
        }
        let depth = weights.sizes()[1..].iter().product();
        Packed::new(Matrix::by_rows(&values, depth, filters)).map(Self::Dense)
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Dense(packed) => packed.bytes(),
            Self::Depthwise(values) => size_of_val(&**values),
        }
    }

    pub fn convolve(
        &self,
        geometry: &Geometry,
        images: &[T],
        finish: Finish<T>,
        outputs: &mut [T],
    ) -> Result<()> {
        if outputs.is_empty() {
            return Ok(());
        }
        let _room = geometry.room_for_patches()?;
        match self {
            Self::Dense(packed) if geometry.is_pointwise() || packed.depth() == 0 => {
                packed.multiply(images, finish, outputs)
            }
            Self::Dense(packed) => dense(packed, geometry, images, finish, outputs),
            Self::Depthwise(weights) => {
                let channels = finish.bias.len();
                threads::blocks(
                    outputs,
                    channels,
                    channels * geometry.taps() / 2,
                    |first, outputs| {
                        depthwise(
                            weights,
                            geometry,
                            images,
                            finish.skipping(first),
                            first,
                            outputs,
                        );
                        Ok(())
                    },
                )
            }
        }
    }
}

/// Visits the patches of pixels that are counted through all images, with the first pixel of the
/// image that each lies in.
#[inline(always)]
fn for_each_pixel(
    geometry: &Geometry,
    pixels: Range<usize>,
    mut visit: impl FnMut(usize, usize, &[[usize; 3]]),
) {
    let plane = geometry.outputs();
    for image in pixels.start / plane..pixels.end.div_ceil(plane) {
        let (start, end) = (
            pixels.start.max(image * plane),
            pixels.end.min((image + 1) * plane),
        );
        geometry.for_each_patch(
            start - image * plane..end - image * plane,
            #[inline(always)]
            |place, runs| {
                visit(
                    start - pixels.start + place,
                    image * geometry.inputs(),
                    runs,
                )
            },
        );
    }
}

/// Folds what each window sees into its output pixel, channel by channel, from `start` on.
pub fn pool<T: Real>(
    geometry: &Geometry,
    channels: usize,
    images: &[T],
    outputs: &mut [T],
    start: T,
    fold: impl Fn(T, T) -> T + Sync,
) -> Result<()> {
    let _room = geometry.room_for_patches()?;
    let work = channels.saturating_mul(geometry.taps()) / 2;
    threads::blocks(outputs, channels, work, |first, outputs| {
        simd::run(
            #[inline(always)]
            || {
                for_each_pixel(
                    geometry,
                    first..first + outputs.len() / channels,
                    #[inline(always)]
                    |place, image, runs| {
                        let output = &mut outputs[place * channels..][..channels];
                        output.fill(start);
                        for &[_, input, count] in runs {
                            let seen = &images[(image + input) * channels..][..count * channels];
                            for pixel in seen.chunks_exact(channels) {
                                for (total, &value) in output.iter_mut().zip(pixel) {
                                    *total = fold(*total, value);
                                }
                            }
                        }
                    },
                );
            },
        );
        Ok(())
    })
}

fn dense<T: Real>(
    weights: &Packed<T>,
    geometry: &Geometry,
    images: &[T],
    finish: Finish<T>,
    outputs: &mut [T],
) -> Result<()> {
    let (patch, filters) = (weights.depth(), finish.bias.len());
    let channels = patch / geometry.taps();
    let unfold = |first: usize, patches: &mut [T]| {
        for_each_pixel(
            geometry,
            first..first + patches.len() / patch,
            |place, image, runs| {
                let row = &mut patches[place * patch..][..patch];
                if runs.iter().map(|run| run[2]).sum::<usize>() < geometry.taps() {
                    row.fill(T::ZERO);
                }
                for &[tap, input, count] in runs {
                    let seen = &images[(image + input) * channels..][..count * channels];
                    row[tap * channels..][..seen.len()].copy_from_slice(seen);
                }
            },
        );
        Ok(())
    };
    let bands = |first: usize, outputs: &mut [T], most: usize| {
        let pixels = outputs.len() / filters;
        let band = pixels.div_ceil(pixels.div_ceil(most)).next_multiple_of(6);
        let mut patches = Scratch::new(band.min(pixels).saturating_mul(patch))?;
        for (first, outputs) in (first..)
            .step_by(band)
            .zip(outputs.chunks_mut(band * filters))
        {
            let patches = &mut patches[..outputs.len() / filters * patch];
            threads::blocks(patches, patch, patch, |offset, patches| {
                unfold(first + offset, patches)
            })?;
            weights.multiply(patches, finish.skipping(first), outputs)?;
        }
        Ok(())
    };
    if weights.bytes() > CACHED_WEIGHT_BYTES {
        return bands(0, outputs, TALL_BAND);
    }
    let most = (BAND_BYTES / size_of::<T>() / patch).max(24);
    threads::blocks(
        outputs,
        filters,
        gemm::work(6, patch, filters) / 6,
        |first, outputs| bands(first, outputs, most),
    )
}

fn depthwise<T: Real>(
    weights: &[T],
    geometry: &Geometry,
    images: &[T],
    finish: Finish<T>,
    first: usize,
    outputs: &mut [T],
) {
    let channels = finish.bias.len();
    simd::run(
        #[inline(always)]
        || {
            for_each_pixel(
                geometry,
                first..first + outputs.len() / channels,
                #[inline(always)]
                |place, image, runs| {
                    let pixel = Pixel {
                        weights,
                        image: &images[image * channels..],
                        runs,
                        finish: finish.skipping(place),
                    };
                    let output = &mut outputs[place * channels..][..channels];
                    let done = pixel.groups::<64>(0, output);
                    let done = pixel.groups::<16>(done, output);
                    pixel.groups::<1>(done, output);
                },
            );
        },
    );
}

/// What one output pixel of a depthwise convolution reads.
struct Pixel<'a, T> {
    weights: &'a [T],
    image: &'a [T],
    runs: &'a [[usize; 3]],
    finish: Finish<'a, T>,
}

impl<T: Real> Pixel<'_, T> {
    /// Does as many groups of `N` channels as fit from `start` on, each summed in registers.
    #[inline(always)]
    fn groups<const N: usize>(&self, mut start: usize, output: &mut [T]) -> usize {
        #[inline(always)]
        fn group<T, const N: usize>(values: &[T], start: usize) -> &[T; N] {
            values[start..]
                .first_chunk()
                .expect("the channels are there")
        }
        let channels = output.len();
        while start + N <= channels {
            let mut sums = *group::<T, N>(self.finish.bias, start);
            for &[tap, input, count] in self.runs {
                for nth in 0..count {
                    let weights = group::<T, N>(self.weights, (tap + nth) * channels + start);
                    let seen = group::<T, N>(self.image, (input + nth) * channels + start);
                    for lane in 0..N {
                        sums[lane] += weights[lane] * seen[lane];
                    }
                }
            }
            if let Some(residual) = self.finish.residual {
                for (sum, residual) in sums.iter_mut().zip(group::<T, N>(residual, start)) {
                    *sum += *residual;
                }
            }
            for (output, sum) in output[start..][..N].iter_mut().zip(sums) {
                *output = sum.at_least(self.finish.low).at_most(self.finish.high);
            }
            start += N;
        }
        start
    }
}
