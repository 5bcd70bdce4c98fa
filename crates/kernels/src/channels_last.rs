//! Windows over images that keep their channels last: a pixel's patch is a few runs of memory.

use super::gemm::Real;
use super::window::Geometry;
use super::{simd, threads};
use jarosite_base::Result;
use std::ops::Range;

/// Visits the patches of pixels that are counted through all images, with the first pixel of the
/// image that each lies in.
#[inline(always)]
pub(crate) fn for_each_pixel(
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
