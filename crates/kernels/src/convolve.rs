//! Convolution and its two gradients, as products with patches that are unfolded a band at a time.
//!
//! Images are dense, channels first. Weights are [filters, channels of a group, taps]. One group of
//! one image is a unit of work, and its band of patches stays in the second-level cache.
//!
//! With a stride of 1, the taps along the first axis see the same patches, some lines apart. Then
//! only the other axes are unfolded, and each of those taps is a product with a shifted band.

use super::gemm::{self, Matrix, MatrixMut, Real, gemm};
use super::window::{Geometry, Shifts};
use super::{Scratch, threads};
use crate::array::{Array, Output};
use jarosite_base::Result;
use std::ops::Range;

const BAND_BYTES: usize = 256 << 10;
/// A narrower band would read the weights too often.
const LEAST_BAND: usize = 192;
/// A shallower product spends more on its result than shifting saves.
const LEAST_SHIFTED_PATCH: usize = 24;
/// The gradient of the weights is summed in up to so many parts, if they are small.
const MOST_PARTS: usize = 16;
const PARTS_ELEMENTS: usize = 1 << 20;

pub struct Convolution {
    /// What is unfolded.
    geometry: Geometry,
    shifts: Shifts,
    /// In one plane.
    outputs: usize,
    groups: usize,
    /// In one group.
    channels: usize,
    /// In one group.
    filters: usize,
}

/// Some outputs of a plane, and the lines of patches that they need.
struct Band {
    outputs: Range<usize>,
    lines: Range<usize>,
    /// The patches in those lines.
    width: usize,
}

impl Convolution {
    /// The channels and the filters are those of one group.
    pub fn new(whole: Geometry, groups: usize, channels: usize, filters: usize) -> Result<Self> {
        let outputs = whole.outputs();
        let is_deep =
            |(part, _): &(Geometry, Shifts)| channels * part.taps() >= LEAST_SHIFTED_PATCH;
        let split = whole.split_first()?.filter(is_deep);
        let (geometry, shifts) = split.unwrap_or((whole, Shifts { count: 1, step: 0 }));
        Ok(Self {
            geometry,
            shifts,
            outputs,
            groups,
            channels,
            filters,
        })
    }

    fn patch(&self) -> usize {
        self.channels * self.geometry.taps()
    }

    fn input_unit(&self) -> usize {
        self.channels * self.geometry.inputs()
    }

    fn output_unit(&self) -> usize {
        self.filters * self.outputs
    }

    fn unit_work(&self) -> usize {
        gemm::work(
            self.filters + 8,
            self.patch() * self.shifts.count,
            self.outputs,
        )
    }

    /// How many more patches than outputs a band has.
    fn halo(&self) -> usize {
        (self.shifts.count - 1) * self.shifts.step
    }

    /// The outputs in a band: whole lines, as even as can be.
    fn band_len<T>(&self) -> usize {
        let line = self.geometry.line().max(1);
        if self.geometry.is_pointwise() || self.geometry.all_lines().len() <= 1 {
            return self.outputs.max(1);
        }
        let fitting = BAND_BYTES / size_of::<T>() / self.patch().max(1);
        let most = fitting.max(LEAST_BAND).max(2 * self.halo()).div_ceil(line);
        let lines = (self.outputs / line).max(1);
        lines.div_ceil(lines.div_ceil(most)) * line
    }

    fn bands<T>(&self) -> impl Iterator<Item = Band> {
        let (len, line) = (self.band_len::<T>(), self.geometry.line());
        (0..self.outputs).step_by(len).map(move |start| {
            let outputs = start..self.outputs.min(start + len);
            Band {
                lines: start / line..(outputs.end + self.halo()) / line,
                width: outputs.len() + self.halo(),
                outputs,
            }
        })
    }

    fn band_scratch<T: Real>(&self) -> Result<Scratch<T>> {
        let width = match self.geometry.is_pointwise() {
            true => 0,
            false => self.band_len::<T>() + self.halo(),
        };
        Scratch::new(self.patch().saturating_mul(width))
    }

    /// The patches of a band: a row for each channel and tap.
    fn patches<'a, T: Real>(
        &self,
        image: &'a [T],
        band: &Band,
        scratch: &'a mut [T],
    ) -> Result<&'a [T]> {
        if self.geometry.is_pointwise() {
            return Ok(image);
        }
        let (per_channel, plane) = (self.geometry.taps() * band.width, self.geometry.inputs());
        let patches = &mut scratch[..self.patch() * band.width];
        threads::blocks(patches, per_channel, per_channel, |first, rows| {
            self.geometry
                .unfold(&image[first * plane..], &band.lines, T::ZERO, rows);
            Ok(())
        })?;
        Ok(patches)
    }

    /// The patches of a band as one tap along the first axis sees them.
    fn shifted<'a, T: Real>(&self, patches: &'a [T], band: &Band, shift: usize) -> Matrix<'a, T> {
        let patches = &patches[shift * self.shifts.step..];
        Matrix::spaced(patches, self.patch(), band.outputs.len(), band.width)
    }

    /// The sizes of weights, with the taps along the first axis apart from the others.
    fn weight_sizes(&self) -> [usize; 5] {
        let (shifts, taps) = (self.shifts.count, self.geometry.taps());
        [self.groups, self.filters, self.channels, shifts, taps]
    }

    /// Weights as [groups, shifts, filters, patch].
    fn arranged<T: Real>(&self, weights: &Array) -> Result<super::Values<T>> {
        weights
            .reshaped(&self.weight_sizes())?
            .permuted(&[0, 3, 1, 2, 4])
            .values()
    }

    fn weights_of<'a, T: Real>(
        &self,
        arranged: &'a [T],
        unit: usize,
        shift: usize,
    ) -> Matrix<'a, T> {
        let nth = unit % self.groups * self.shifts.count + shift;
        Matrix::by_rows(
            &arranged[nth * self.filters * self.patch()..],
            self.filters,
            self.patch(),
        )
    }

    fn band_of<'a, T: Real>(&self, outputs: &'a [T], unit: usize, band: &Band) -> Matrix<'a, T> {
        let outputs = &outputs[unit * self.output_unit() + band.outputs.start..];
        Matrix::spaced(outputs, self.filters, band.outputs.len(), self.outputs)
    }

    pub fn forward<T: Real>(
        &self,
        images: &[T],
        weights: &Array,
        bias: Option<&[T]>,
        outputs: &mut [T],
    ) -> Result<()> {
        let weights = self.arranged::<T>(weights)?;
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
                    for band in self.bands::<T>() {
                        for (plane, &bias) in output.chunks_mut(self.outputs).zip(biases) {
                            plane[band.outputs.clone()].fill(bias);
                        }
                        let patches = self.patches(image, &band, &mut scratch)?;
                        for shift in 0..self.shifts.count {
                            let sums = &mut output[band.outputs.start..];
                            let c = MatrixMut::spaced(
                                sums,
                                self.filters,
                                band.outputs.len(),
                                self.outputs,
                            );
                            let beta = if shift > 0 || bias.is_some() {
                                T::ONE
                            } else {
                                T::ZERO
                            };
                            let weights = self.weights_of(&weights, unit, shift);
                            gemm(
                                c,
                                weights,
                                self.shifted(patches, &band, shift),
                                T::ONE,
                                beta,
                            )?;
                        }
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
        weights: &Array,
        images: &mut [T],
    ) -> Result<()> {
        if gradients.is_empty() {
            images.fill(T::ZERO);
            return Ok(());
        }
        let (weights, is_direct) = (self.arranged::<T>(weights)?, self.geometry.is_pointwise());
        threads::blocks(
            images,
            self.input_unit(),
            self.unit_work(),
            |first, images| {
                let mut scratch = self.band_scratch()?;
                for (unit, image) in (first..).zip(images.chunks_mut(self.input_unit())) {
                    image.fill(T::ZERO);
                    for band in self.bands::<T>() {
                        let patches = if is_direct {
                            &mut *image
                        } else {
                            &mut scratch[..]
                        };
                        let len = band.outputs.len();
                        for row in patches.chunks_mut(band.width).take(self.patch()) {
                            row[len..].fill(T::ZERO);
                        }
                        for shift in 0..self.shifts.count {
                            let sums = &mut patches[shift * self.shifts.step..];
                            let c = MatrixMut::spaced(sums, self.patch(), len, band.width);
                            let beta = if shift > 0 { T::ONE } else { T::ZERO };
                            let weights = self.weights_of(&weights, unit, shift).transposed();
                            gemm(
                                c,
                                weights,
                                self.band_of(gradients, unit, &band),
                                T::ONE,
                                beta,
                            )?;
                        }
                        if !is_direct {
                            self.geometry.fold(&scratch, &band.lines, image);
                        }
                    }
                }
                Ok(())
            },
        )
    }

    /// Sums each shift's gradient as patch by filters, so that the smaller operand is transposed.
    pub fn weight_gradient<T: Real>(
        &self,
        images: &[T],
        gradients: &[T],
        weights: &mut Output,
    ) -> Result<()> {
        if weights.is_empty() || gradients.is_empty() {
            return weights.clear();
        }
        let batch = gradients.len() / (self.groups * self.output_unit());
        let parts = (PARTS_ELEMENTS / weights.len())
            .clamp(1, MOST_PARTS)
            .min(batch);
        let mut partial = Output::zeros(T::DTYPE, &[parts, weights.len()])?;
        let (share, work) = (
            weights.len() / self.groups,
            self.unit_work().saturating_mul(batch / parts),
        );
        threads::blocks(partial.slice_mut::<T>(), share, work, |first, sums| {
            let mut scratch = self.band_scratch()?;
            let mut transposed = Scratch::new(self.band_len::<T>() * self.filters)?;
            for (index, sums) in (first..).zip(sums.chunks_mut(share)) {
                for image in threads::part(batch, parts, index / self.groups) {
                    let unit = image * self.groups + index % self.groups;
                    let image = &images[unit * self.input_unit()..][..self.input_unit()];
                    for band in self.bands::<T>() {
                        let patches = self.patches(image, &band, &mut scratch)?;
                        let mut b = self.band_of(gradients, unit, &band).transposed();
                        if self.shifts.count > 1 {
                            b = b.copied_to(&mut transposed);
                        }
                        for (shift, sums) in sums.chunks_mut(share / self.shifts.count).enumerate()
                        {
                            let c = MatrixMut::by_rows(sums, self.patch(), self.filters);
                            gemm(c, self.shifted(patches, &band, shift), b, T::ONE, T::ONE)?;
                        }
                    }
                }
            }
            Ok(())
        })?;
        let (totals, others) = partial.slice_mut::<T>().split_at_mut(weights.len());
        for part in others.chunks(totals.len()) {
            totals
                .iter_mut()
                .zip(part)
                .for_each(|(total, part)| *total += *part);
        }
        let [groups, filters, channels, shifts, taps] = self.weight_sizes();
        let totals = partial
            .sliced(0, 0, 1, 1)?
            .reshaped(&[groups, shifts, channels, taps, filters])?;
        weights.assign(
            &totals
                .permuted(&[0, 4, 2, 1, 3])
                .reshaped(weights.sizes())?,
        )
    }
}
