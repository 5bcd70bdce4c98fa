//! Convolution as a product: each output pixel's patch, read where it lies, times packed filters.

use super::staging::{self, Order, Patches, Staging};
use crate::array::{Array, Output};
use crate::gemm::{self, Finish, Gathered, Matrix, MatrixMut, Outcome, Packed, Real};
use crate::threads;
use crate::window::Slide;
use jarosite_base::Result;

/// For each group, taps and channels by filters.
pub fn pack<T: Real>(weights: &Array, groups: usize) -> Result<Vec<Packed<T>>> {
    let (rank, filters) = (weights.sizes().len(), weights.sizes()[0]);
    let (depth, each) = (weights.sizes()[1..].iter().product(), filters / groups);
    let by_filters = weights.permuted(&(2..rank).chain([1, 0]).collect::<Vec<_>>());
    let by_filters = by_filters
        .reshaped(&[depth, filters])?
        .converted(T::DTYPE)?;
    let all = Matrix::within(&by_filters, &[], 0);
    (0..groups)
        .map(|group| Packed::new(all.block(0..depth, group * each..(group + 1) * each)))
        .collect()
}

pub fn convolve<T: Real>(
    groups: &[Packed<T>],
    slides: [Slide; 3],
    images: &Array,
    finish: Finish<T>,
    outputs: &mut Output,
) -> Result<()> {
    let filters = finish.bias.len();
    let (seen, each) = (images.sizes()[4] / groups.len(), filters / groups.len());
    let patches = Patches::new(slides, images, seen)?;
    let (windows, segments, run) = (&patches.windows, patches.segments(), patches.run);
    let work = gemm::work(patches.pixels, groups[0].depth(), filters);
    let (staging, arrays, together) = (&patches.staging, (images, outputs), patches.together);
    staging::for_each_chunk(staging, arrays, together, work, |staged, first, sums| {
        let (rows, finish) = (sums.len() / filters, finish.skipping(first));
        for (group, packed) in groups.iter().enumerate() {
            let finish = Finish {
                bias: &finish.bias[group * each..],
                residual: finish.residual.map(|all| &all[group * each..]),
                ..finish
            };
            packed.apply(
                Gathered::new(&staged[group * seen..], &windows[..rows], segments, run),
                Outcome::Finished(finish),
                MatrixMut::spaced(&mut sums[group * each..], rows, each, filters),
            )?;
        }
        Ok(())
    })
}

/// A window of one element, on dense images and outputs with their channels first. The weights are
/// then the left operand of a plain product.
pub fn mix_planes<T: Real>(
    weights: &[T],
    [groups, plane]: [usize; 2],
    images: &[T],
    bias: &[T],
    outputs: &mut [T],
) -> Result<()> {
    let (filters, channels) = (bias.len() / groups, weights.len() / bias.len());
    let has_bias = bias.iter().any(|bias| *bias != T::ZERO);
    let work = gemm::work(filters, channels, plane);
    threads::rows(outputs, filters * plane, work, |unit, sums| {
        let first = unit % groups * filters;
        if has_bias {
            let planes = sums.chunks_mut(plane).zip(&bias[first..]);
            planes.for_each(|(plane, bias)| plane.fill(*bias));
        }
        gemm::gemm(
            MatrixMut::by_rows(sums, filters, plane),
            Matrix::by_rows(&weights[first * channels..], filters, channels),
            Matrix::by_rows(&images[unit * channels * plane..], channels, plane),
            T::ONE,
            if has_bias { T::ONE } else { T::ZERO },
        )
    })
}

/// Adds one group's gradient of the weights to `sums`, as channels and taps by filters.
pub fn add_weight_gradient<T: Real>(
    slides: [Slide; 3],
    images: &Array,
    gradients: &Array,
    sums: &mut [T],
) -> Result<()> {
    let (batch, channels, filters) = (images.sizes()[0], images.sizes()[4], gradients.sizes()[4]);
    let staging = Staging::new(slides, channels, Order::Planes)?;
    let [deep, high, wide] = slides.map(|slide| slide.output);
    let together = staging::images_together(batch, deep * high * wide);
    let (taps, mut stage) = (staging.taps(channels)?, staging::Stage::new(&staging));
    for first in (0..batch).step_by(together) {
        let count = together.min(batch - first);
        let by_pixel = gradients
            .sliced(0, first, count, 1)?
            .reshaped(&[count * deep * high * wide, filters])?
            .converted(T::DTYPE)?;
        let packed = Packed::new(Matrix::within(&by_pixel, &[], 0))?;
        let mut lines = staging.windows(count, [deep, high, 1])?;
        let (segments, run) = staging::merged(&mut lines, wide);
        stage.view(&images.sliced(0, first, count, 1)?, |staged| {
            packed.apply(
                Gathered::new(staged, &taps, segments, run),
                Outcome::Added,
                MatrixMut::by_rows(sums, taps.len(), filters),
            )
        })?;
    }
    Ok(())
}
