//! Resampling of one axis by a filter. Every resize is this, once for the rows and once for the
//! columns.

use crate::catalog::index::take::{Combine, checked_indices};
use crate::catalog::prelude::*;
use std::f64::consts::PI;

/// How much a pixel counts, by its distance from the place that is sampled.
#[derive(Clone, Copy)]
pub enum Filter {
    Triangle,
    /// Keys's cubic, with its coefficient.
    Cubic(f64),
    Mitchell,
    Gaussian,
    /// With its radius.
    Lanczos(f64),
    /// The overlap of a pixel with a span of this width.
    Area(f64),
}

impl Filter {
    fn radius(self) -> f64 {
        match self {
            Self::Triangle => 1.0,
            Self::Cubic(_) | Self::Mitchell => 2.0,
            Self::Gaussian => 1.5,
            Self::Lanczos(radius) => radius,
            Self::Area(width) => (width + 1.0) / 2.0,
        }
    }

    /// Up to a constant factor.
    fn weight(self, distance: f64) -> f64 {
        let x = distance.abs();
        match self {
            _ if x >= self.radius() => 0.0,
            Self::Triangle => 1.0 - x,
            Self::Cubic(a) if x < 1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
            Self::Cubic(a) => a * (x - 1.0) * (x - 2.0).powi(2),
            Self::Mitchell if x < 1.0 => (21.0 * x - 36.0) * x * x + 16.0,
            Self::Mitchell => (8.0 - 7.0 * x) * (x - 2.0).powi(2),
            Self::Gaussian => (-2.0 * x * x).exp(),
            Self::Lanczos(_) if x < 1e-6 => 1.0,
            Self::Lanczos(radius) => {
                radius * (PI * x).sin() * (PI * x / radius).sin() / (PI * x).powi(2)
            }
            Self::Area(width) => (self.radius() - x).min(width).min(1.0),
        }
    }
}

pub struct Sampler {
    pub filter: Filter,
    /// Widens the filter, against aliasing.
    pub stretch: f64,
    /// Whether pixels beyond the edge are left out. Otherwise they repeat the edge.
    pub excludes_outside: bool,
}

impl Sampler {
    /// Gives an axis `count` positions, each sampled at `place(position)` in the old pixels.
    pub fn resample(
        &self,
        x: &Tensor,
        axis: i64,
        count: usize,
        place: impl Fn(usize) -> f64,
    ) -> Result<Tensor> {
        let last = x.dim(axis)?.get()? as i64 - 1;
        let radius = self.filter.radius() * self.stretch;
        let taps = (2.0 * radius).ceil() as usize;
        let mut pixels = Output::new(DType::I64, &[count, taps])?;
        let mut weights = Output::new(DType::F64, &[count, taps])?;
        let rows = zip(
            pixels.slice_mut::<i64>().chunks_mut(taps),
            weights.slice_mut::<f64>().chunks_mut(taps),
        );
        for (position, (pixels, weights)) in rows.enumerate() {
            let place = place(position);
            let first = (place - radius).floor() as i64 + 1;
            for (pixel, (nearest, weight)) in zip(first.., zip(pixels, &mut *weights)) {
                *nearest = pixel.min(last).max(0);
                *weight = match self.excludes_outside && *nearest != pixel {
                    true => 0.0,
                    false => self.filter.weight((pixel as f64 - place) / self.stretch),
                };
            }
            let total: f64 = weights.iter().sum();
            if total != 0.0 {
                weights.iter_mut().for_each(|weight| *weight /= total);
            }
        }
        blended(x, &pixels.into(), &weights.into(), axis)
    }
}

/// Position i of the axis becomes the sum of the positions in row i of `pixels`, by their weights.
#[op(internal, grad = [unblended(g, x, pixels, weights, axis)?])]
fn blended(x: &Tensor, pixels: &Tensor, weights: &Tensor, axis: i64) -> Result<Tensor> {
    let (axis, [count, taps]) = (x.axis(axis)?, pixels.dims_of("pixels")?);
    weights.expect_dims("weights", pixels.dims())?;
    kernel(Spec::new(x.dtype(), x.dims_with(axis, count)), |output| {
        let (count, taps, size) = (count.get()?, taps.get()?, x.sizes()?[axis]);
        let inner: usize = x.sizes()?[axis + 1..].iter().product();
        let pixels = checked_indices(pixels, size)?;
        with_float!(x.dtype(), T => {
            let (x, weights) = (x.values::<T>()?, weights.values::<T>()?);
            output.write_blocks::<T>(inner, (inner + 4) * taps, |first, run| {
                let (mut outer, mut position) = (first / count, first % count);
                for sums in run.chunks_exact_mut(inner) {
                    let row = position * taps..(position + 1) * taps;
                    blend(&x[outer * size * inner..], &pixels[row.clone()], &weights[row], sums);
                    position += 1;
                    if position == count {
                        (outer, position) = (outer + 1, 0);
                    }
                }
                Ok(())
            })
        })
    })
}

/// Sums some lines, each as long as `sums`. One without weight takes no part, even if it is NaN.
#[inline]
fn blend<T: Float>(lines: &[T], pixels: &[i64], weights: &[T], sums: &mut [T]) {
    let len = sums.len();
    let taps = zip(pixels, weights).filter(|(_, weight)| **weight != T::ZERO);
    let taps = taps.map(|(&pixel, &weight)| (pixel as usize * len, weight));
    if len < 8 {
        for (channel, sum) in sums.iter_mut().enumerate() {
            let add = |sum: T, (start, weight): (usize, T)| sum + weight * lines[start + channel];
            *sum = taps.clone().fold(T::ZERO, add);
        }
        return;
    }
    sums.fill(T::ZERO);
    for (start, weight) in taps {
        zip(&mut *sums, &lines[start..]).for_each(|(sum, &value)| *sum += weight * value);
    }
}

fn unblended(
    gradient: &Tensor,
    x: &Tensor,
    pixels: &Tensor,
    weights: &Tensor,
    axis: i64,
) -> Result<Tensor> {
    let shares = gradient.moved(axis, -1)?.expanded(-1)?.mul(weights)?;
    x.moved(axis, -1)?
        .zeros_like()?
        .put(pixels, &shares, -1, Combine::Add)?
        .moved(-1, axis)
}
