//! The two gradients of a convolution.

use super::staging::{common_divisor, share_out};
use super::{are_few, convolve, patches, planes, spreading, with_three_axes};
use crate::array::{Array, Output};
use crate::gemm::{self, Real};
use crate::window::{Geometry, Slide};
use crate::{Scratch, threads};
use jarosite_base::Result;

/// The gradient of the weights is summed in up to so many parts, if they are small.
const MOST_PARTS: usize = 16;
const PARTS_ELEMENTS: usize = 1 << 20;

/// Along one axis, the elements that are a stride apart and so are seen by the same taps. Their
/// gradient is a convolution of the outputs' gradient with those taps, in reverse.
struct Phase {
    first_element: usize,
    last_tap: usize,
    tap_step: usize,
    /// The outputs before this see none of the elements.
    first_output: usize,
    slide: Slide,
}

impl Phase {
    /// How many phases any tap sees.
    fn count(slide: Slide) -> usize {
        (slide.stride / common_divisor(slide.stride, slide.dilation)).min(slide.kernel)
    }

    /// The one that a tap among the first [`Phase::count`] sees, unless it has no elements.
    fn of(slide: Slide, tap: usize) -> Option<Self> {
        let (stride, common) = (slide.stride, common_divisor(slide.stride, slide.dilation));
        let (tap_step, offset) = (stride / common, |tap: usize| {
            (tap * slide.dilation) as i64 - slide.padding as i64
        });
        let (kernel, first_element) = (
            (slide.kernel - tap).div_ceil(tap_step),
            offset(tap).rem_euclid(stride as i64) as usize,
        );
        let last_tap = tap + (kernel - 1) * tap_step;
        let padding = offset(last_tap).div_euclid(stride as i64);
        let first_output = (-padding).max(0) as usize;
        (first_element < slide.input && first_output < slide.output).then(|| Self {
            first_element,
            last_tap,
            tap_step,
            first_output,
            slide: Slide {
                input: slide.output - first_output,
                output: (slide.input - first_element).div_ceil(stride),
                kernel,
                stride: 1,
                dilation: slide.dilation / common,
                padding: padding.max(0) as usize,
            },
        })
    }
}

/// The gradient of the images, which is also a transposed convolution.
pub fn image_gradient<T: Real>(
    geometry: &Geometry,
    gradients: &Array,
    (weights, groups): (&Array, usize),
    images: &mut Output,
) -> Result<()> {
    if gradients.is_empty() || images.is_empty() {
        return images.clear();
    }
    let (slides, (filters, channels)) =
        (geometry.slides(), (weights.sizes()[0], weights.sizes()[1]));
    let (gradients, images) = (with_three_axes(gradients)?, with_three_axes(images)?);
    if groups == 1 && spreading::suits::<T>(geometry, channels, filters) {
        return spreading::spread::<T>(slides, &gradients, weights, &images);
    }
    let [deep, high, wide] = slides.map(|slide| slide.kernel);
    let turned = weights
        .reshaped(&[groups, filters / groups, channels, deep, high, wide])?
        .permuted(&[0, 2, 1, 3, 4, 5])
        .reshaped(&[groups * channels, filters / groups, deep, high, wide])?;
    let phases =
        |slide: Slide| (0..Phase::count(slide)).filter_map(move |tap| Phase::of(slide, tap));
    let is_covered = |slide: Slide| phases(slide).count() == slide.stride.min(slide.input);
    if !slides.into_iter().all(is_covered) {
        images.clone().into_output().clear()?;
    }
    let no_bias = Scratch::<T>::zeros(groups * channels)?;
    let one = |own: [&Phase; 3]| {
        let (mut from, mut taps, mut to) = (gradients.clone(), turned.clone(), images.clone());
        for (axis, phase) in own.into_iter().enumerate() {
            let Slide {
                input,
                output,
                kernel,
                ..
            } = phase.slide;
            from = from.sliced(1 + axis, phase.first_output, input, 1)?;
            taps = taps.sliced(2 + axis, phase.last_tap, kernel, -(phase.tap_step as isize))?;
            to = to.sliced(
                1 + axis,
                phase.first_element,
                output,
                slides[axis].stride as isize,
            )?;
        }
        let geometry = Geometry::new(&own.map(|phase| phase.slide))?;
        convolve(
            &geometry,
            &from,
            (&taps, groups),
            &no_bias,
            &mut to.into_output(),
        )
    };
    for front in phases(slides[0]) {
        for top in phases(slides[1]) {
            phases(slides[2]).try_for_each(|left| one([&front, &top, &left]))?;
        }
    }
    Ok(())
}

pub fn weight_gradient<T: Real>(
    geometry: &Geometry,
    images: &Array,
    gradients: &Array,
    groups: usize,
    weights: &mut Output,
) -> Result<()> {
    if weights.is_empty() || gradients.is_empty() {
        return weights.clear();
    }
    let (images, gradients) = (with_three_axes(images)?, with_three_axes(gradients)?);
    let (slides, batch, len) = (geometry.slides(), images.sizes()[0], weights.len());
    let (filters, channels) = (weights.sizes()[0] / groups, weights.sizes()[1]);
    let together = match are_few::<T>(filters) {
        true => planes::groups_together(slides, groups, channels),
        false => 1,
    };
    // Each part has enough pixels to repay its own sums.
    let (per_part, by_pixels) = (groups / together, batch * geometry.outputs() / 256);
    let parts = (PARTS_ELEMENTS / len).min(by_pixels).min(batch);
    let parts = parts.clamp(1, MOST_PARTS.div_ceil(per_part));
    let parts = 1 << parts.ilog2();
    let mut partial = Output::zeros(T::DTYPE, &[parts * per_part, len / per_part])?;
    let pixels = batch / parts * geometry.outputs();
    let work = gemm::work(channels * geometry.taps(), pixels, filters).saturating_mul(together);
    share_out(parts * per_part, work, |units| {
        for unit in units {
            let own = threads::part(batch, parts, unit / per_part);
            let part = |all: &Array, each: usize| {
                let count = together * each;
                all.sliced(0, own.start, own.len(), 1)?
                    .sliced(4, unit % per_part * count, count, 1)
            };
            let (images, gradients) = (part(&images, channels)?, part(&gradients, filters)?);
            let mut sums = partial.sliced(0, unit, 1, 1)?.into_output();
            let sums = sums.slice_mut::<T>();
            match are_few::<T>(filters) {
                true => planes::add_weight_gradient((slides, together), &images, &gradients, sums)?,
                false => patches::add_weight_gradient(slides, &images, &gradients, sums)?,
            }
        }
        Ok(())
    })?;
    let (totals, others) = partial.slice_mut::<T>().split_at_mut(len);
    threads::blocks(totals, 1, parts, |first, totals| {
        for part in others.chunks(len) {
            let pairs = totals.iter_mut().zip(&part[first..]);
            pairs.for_each(|(total, part)| *total += *part);
        }
        Ok(())
    })?;
    let totals = partial.sliced(0, 0, per_part, 1)?;
    let totals = totals.reshaped(&[groups, channels * geometry.taps(), filters])?;
    weights.assign(&totals.permuted(&[0, 2, 1]).reshaped(weights.sizes())?)
}
