//! One filter for each channel, on images that keep their channels last.

use crate::channels_last::for_each_pixel;
use crate::gemm::{Finish, Real};
use crate::window::Geometry;
use crate::{simd, threads};
use jarosite_base::Result;
use jarosite_base::number::Fma;

/// The weights are taps by channels.
pub fn convolve<T: Real>(
    weights: &[T],
    geometry: &Geometry,
    images: &[T],
    finish: Finish<T>,
    outputs: &mut [T],
) -> Result<()> {
    let (channels, _room) = (finish.bias.len(), geometry.room_for_patches()?);
    let work = channels * geometry.taps() / 2;
    threads::blocks(outputs, channels, work, |first, outputs| {
        let finish = finish.skipping(first);
        fill(weights, geometry, images, finish, first, outputs);
        Ok(())
    })
}

fn fill<T: Real>(
    weights: &[T],
    geometry: &Geometry,
    images: &[T],
    finish: Finish<T>,
    first: usize,
    outputs: &mut [T],
) {
    let channels = finish.bias.len();
    simd::run_fused(
        #[inline(always)]
        |fma| {
            for_each_pixel(
                geometry,
                first..first + outputs.len() / channels,
                #[inline(always)]
                |place, image, runs| {
                    let pixel = Pixel {
                        fma,
                        weights,
                        image: &images[image * channels..],
                        runs,
                        finish: finish.skipping(place),
                    };
                    let output = &mut outputs[place * channels..][..channels];
                    let done = pixel.groups::<64>(0, output);
                    let done = pixel.groups::<32>(done, output);
                    let done = pixel.groups::<16>(done, output);
                    pixel.groups::<1>(done, output);
                },
            );
        },
    );
}

/// What one output pixel of a depthwise convolution reads.
struct Pixel<'a, T> {
    fma: Fma,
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
                        sums[lane] = self.fma.apply(weights[lane], seen[lane], sums[lane]);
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
