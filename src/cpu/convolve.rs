//! Convolution and its two gradients, as products with patches that are unfolded a band at a time.
//!
//! Images are dense, channels first. Weights are [filters, channels of a group, taps]. One group of
//! one image is a unit of work, and its band of patches stays in the second-level cache.

use super::gemm::{self, Matrix, MatrixMut, Real, gemm};
use super::window::Geometry;
use super::{Scratch, threads};
use crate::error::Result;
use std::ops::Range;

const BAND_BYTES: usize = 256 << 10;
/// A narrower band would read the weights too often.
const LEAST_BAND: usize = 192;
/// The gradient of the weights is summed in up to so many parts, if they are small.
const MOST_PARTS: usize = 16;
const PARTS_ELEMENTS: usize = 1 << 20;

pub struct Convolution {
    pub geometry: Geometry,
    pub groups: usize,
    /// In one group.
    pub channels: usize,
    /// In one group.
    pub filters: usize,
}

impl Convolution {
    fn patch(&self) -> usize {
        self.channels * self.geometry.taps()
    }

    fn input_unit(&self) -> usize {
        self.channels * self.geometry.inputs()
    }

    fn output_unit(&self) -> usize {
        self.filters * self.geometry.outputs()
    }

    fn unit_work(&self) -> usize {
        gemm::work(self.filters + 8, self.patch(), self.geometry.outputs())
    }

    fn lines_per_band<T>(&self) -> usize {
        let all = self.geometry.all_lines().len().max(1);
        if self.geometry.is_pointwise() {
            return all;
        }
        let width = (BAND_BYTES / size_of::<T>() / self.patch().max(1)).max(LEAST_BAND);
        all.div_ceil(all.div_ceil(width.div_ceil(self.geometry.line().max(1))))
    }

    /// The lines of each band, and the outputs in them.
    fn bands<T>(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let (all, step, line) = (
            self.geometry.all_lines(),
            self.lines_per_band::<T>(),
            self.geometry.line(),
        );
        all.clone().step_by(step).map(move |start| {
            let end = all.end.min(start + step);
            (start..end, start * line..end * line)
        })
    }

    fn band_scratch<T: Real>(&self) -> Result<Scratch<T>> {
        let width = if self.geometry.is_pointwise() {
            0
        } else {
            self.lines_per_band::<T>() * self.geometry.line()
        };
        Scratch::new(self.patch().saturating_mul(width))
    }

    /// The patches of a band, as a matrix with a column for each output.
    fn patches<'a, T: Real>(
        &self,
        image: &'a [T],
        lines: &Range<usize>,
        scratch: &'a mut [T],
    ) -> Result<Matrix<'a, T>> {
        let (width, plane) = (lines.len() * self.geometry.line(), self.geometry.inputs());
        if self.geometry.is_pointwise() {
            return Ok(Matrix::by_rows(image, self.patch(), width));
        }
        let per_channel = self.geometry.taps() * width;
        threads::blocks(
            &mut scratch[..self.patch() * width],
            per_channel,
            per_channel,
            |first, rows| {
                self.geometry
                    .unfold(&image[first * plane..], lines, T::ZERO, rows);
                Ok(())
            },
        )?;
        Ok(Matrix::by_rows(scratch, self.patch(), width))
    }

    fn weights_of<'a, T>(&self, weights: &'a [T], unit: usize) -> Matrix<'a, T> {
        let start = unit % self.groups * self.filters * self.patch();
        Matrix::by_rows(&weights[start..], self.filters, self.patch())
    }

    fn band_of<'a, T>(&self, outputs: &'a [T], unit: usize, band: &Range<usize>) -> Matrix<'a, T> {
        let start = unit * self.output_unit() + band.start;
        Matrix::spaced(
            &outputs[start..],
            self.filters,
            band.len(),
            self.geometry.outputs(),
        )
    }

    pub fn forward<T: Real>(
        &self,
        images: &[T],
        weights: &[T],
        bias: Option<&[T]>,
        outputs: &mut [T],
    ) -> Result<()> {
        let plane = self.geometry.outputs();
        threads::blocks(
            outputs,
            self.output_unit(),
            self.unit_work(),
            |first, outputs| {
                let mut scratch = self.band_scratch()?;
                for (unit, output) in (first..).zip(outputs.chunks_mut(self.output_unit())) {
                    let image = &images[unit * self.input_unit()..][..self.input_unit()];
                    let biases =
                        bias.map_or(&[][..], |bias| &bias[unit % self.groups * self.filters..]);
                    for (lines, band) in self.bands::<T>() {
                        for (plane, &bias) in output.chunks_mut(plane).zip(biases) {
                            plane[band.clone()].fill(bias);
                        }
                        let c = MatrixMut::spaced(
                            &mut output[band.start..],
                            self.filters,
                            band.len(),
                            plane,
                        );
                        let (weights, patches) = (
                            self.weights_of(weights, unit),
                            self.patches(image, &lines, &mut scratch)?,
                        );
                        gemm(
                            c,
                            weights,
                            patches,
                            T::ONE,
                            if bias.is_some() { T::ONE } else { T::ZERO },
                        )?;
                    }
                }
                Ok(())
            },
        )
    }

    /// The gradient of the images, which is also a transposed convolution.
    pub fn backward<T: Real>(
        &self,
        gradients: &[T],
        weights: &[T],
        images: &mut [T],
    ) -> Result<()> {
        if gradients.is_empty() {
            images.fill(T::ZERO);
            return Ok(());
        }
        threads::blocks(
            images,
            self.input_unit(),
            self.unit_work(),
            |first, images| {
                let mut scratch = self.band_scratch()?;
                for (unit, image) in (first..).zip(images.chunks_mut(self.input_unit())) {
                    image.fill(T::ZERO);
                    for (lines, band) in self.bands::<T>() {
                        let is_direct = self.geometry.is_pointwise();
                        let patches = if is_direct {
                            &mut *image
                        } else {
                            &mut scratch[..]
                        };
                        let c = MatrixMut::by_rows(patches, self.patch(), band.len());
                        let weights = self.weights_of(weights, unit).transposed();
                        gemm(
                            c,
                            weights,
                            self.band_of(gradients, unit, &band),
                            T::ONE,
                            T::ZERO,
                        )?;
                        if !is_direct {
                            self.geometry.fold(&scratch, &lines, image);
                        }
                    }
                }
                Ok(())
            },
        )
    }

    /// The gradient of the weights, transposed: [groups, channels and taps, filters]. That way the
    /// smaller operand is the one that gets packed.
    pub fn weight_gradient<T: Real>(
        &self,
        images: &[T],
        gradients: &[T],
        totals: &mut [T],
    ) -> Result<()> {
        totals.fill(T::ZERO);
        if totals.is_empty() || gradients.is_empty() {
            return Ok(());
        }
        let batch = gradients.len() / (self.groups * self.output_unit());
        let parts = (PARTS_ELEMENTS / totals.len())
            .clamp(1, MOST_PARTS)
            .min(batch);
        let mut partial = Scratch::<T>::zeros(parts * totals.len())?;
        let (share, work) = (
            self.patch() * self.filters,
            self.unit_work().saturating_mul(batch / parts),
        );
        threads::blocks(&mut partial, share, work, |first, sums| {
            let mut scratch = self.band_scratch()?;
            for (index, sums) in (first..).zip(sums.chunks_mut(share)) {
                for image in threads::part(batch, parts, index / self.groups) {
                    let unit = image * self.groups + index % self.groups;
                    let image = &images[unit * self.input_unit()..][..self.input_unit()];
                    for (lines, band) in self.bands::<T>() {
                        let c = MatrixMut::by_rows(sums, self.patch(), self.filters);
                        let gradients = self.band_of(gradients, unit, &band).transposed();
                        gemm(
                            c,
                            self.patches(image, &lines, &mut scratch)?,
                            gradients,
                            T::ONE,
                            T::ONE,
                        )?;
                    }
                }
            }
            Ok(())
        })?;
        for part in partial.chunks(totals.len()) {
            totals
                .iter_mut()
                .zip(part)
                .for_each(|(total, part)| *total += *part);
        }
        Ok(())
    }
}
