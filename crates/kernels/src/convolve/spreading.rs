//! The gradient of images as a product whose rows are patches, each added to where it came from.
//!
//! The other way, a convolution, also multiplies by padding, which can be most of a small image.

use super::staging::{self, Patches, Staging};
use crate::array::{Array, Output};
use crate::gemm::{self, Matrix, MatrixMut, Outcome, Packed, Real};
use crate::window::{Geometry, Slide};
use crate::{Scratch, simd};
use jarosite_base::Result;
use std::iter::zip;

/// The patches that are made at a time stay in the second-level cache.
const BAND_BYTES: usize = 128 << 10;
const LEAST_BAND: usize = 48;

/// Whether a convolution would do a third more work, and this product is deep enough.
pub fn suits<T: Real>(geometry: &Geometry, channels: usize, filters: usize) -> bool {
    let slides = geometry.slides();
    let strides: usize = slides
        .iter()
        .map(|slide| slide.stride.min(slide.input))
        .product();
    let is_wasteful = 3 * (geometry.inputs() / strides.max(1)) > 4 * geometry.outputs();
    is_wasteful && filters >= 16 && !super::are_few::<T>(channels) && Staging::is_plain(slides)
}

pub fn spread<T: Real>(
    slides: [Slide; 3],
    gradients: &Array,
    weights: &Array,
    images: &Array,
) -> Result<()> {
    let (batch, channels, filters) = (images.sizes()[0], images.sizes()[4], weights.sizes()[0]);
    let patch = weights.len() / filters;
    let by_patch = weights.reshaped(&[filters, channels, patch / channels])?;
    let by_patch = by_patch.permuted(&[0, 2, 1]).values::<T>()?;
    let packed = Packed::new(Matrix::by_rows(&by_patch, filters, patch))?;
    let places = Patches::new(slides, images, channels)?;
    let (staging, together) = (&places.staging, places.together);
    let (windows, segments, run) = (&places.windows, places.segments(), places.run);
    let band = (BAND_BYTES / size_of::<T>() / patch / 6 * 6).max(LEAST_BAND);
    // No window sees what lies between strides or past the last of them.
    images.clone().into_output().clear()?;
    let work = gemm::work(together * places.pixels, filters, patch);
    staging::share_out(batch.div_ceil(together), work, |chunks| {
        let mut sums = Output::new(T::DTYPE, &[together.saturating_mul(staging.image_step)])?;
        let mut patches = Scratch::<T>::new(band.min(windows.len()) * patch)?;
        for first in chunks.map(|chunk| chunk * together) {
            let part = |all: &Array| all.sliced(0, first, together.min(batch - first), 1);
            let by_pixel = part(gradients)?.values::<T>()?;
            sums.clear()?;
            for (rows, windows) in zip(by_pixel.chunks(band * filters), windows.chunks(band)) {
                let count = rows.len() / filters;
                packed.apply(
                    Matrix::by_rows(rows, count, filters).into(),
                    Outcome::Stored,
                    MatrixMut::by_rows(&mut patches, count, patch),
                )?;
                let (sums, patches) = (sums.slice_mut::<T>(), &patches[..count * patch]);
                simd::run(
                    #[inline(always)]
                    || {
                        for (patch, window) in zip(patches.chunks(patch), windows) {
                            for (values, segment) in zip(patch.chunks(run), segments) {
                                let sums = &mut sums[(window + segment) as usize..];
                                zip(sums, values).for_each(|(sum, value)| *sum += *value);
                            }
                        }
                    },
                );
            }
            let copy_back = |part: Array, place: Array| part.into_output().assign(&place);
            staging.for_each_part(&part(images)?, &sums, copy_back)?;
        }
        Ok(())
    })
}
