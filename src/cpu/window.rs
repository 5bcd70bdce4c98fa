//! A window that slides over one plane of up to three axes: the loops under convolution and pooling.
//!
//! A tap is one position within the window. For each tap, the outputs that see a real element and
//! not padding form runs along the last axis, and every loop here works on such runs.

use super::simd;
use crate::number::Number;
use std::ops::Range;

/// The window along one axis.
#[derive(Clone, Copy, Debug)]
pub struct Slide {
    pub input: usize,
    pub output: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The padding before the first element.
    pub padding: usize,
}

/// The outputs at which one tap of one axis sees an element, and the first such element.
struct Reach {
    tap: usize,
    outputs: Range<usize>,
    first_input: usize,
}

impl Slide {
    const UNIT: Slide = Slide {
        input: 1,
        output: 1,
        kernel: 1,
        stride: 1,
        dilation: 1,
        padding: 0,
    };

    fn reaches(&self) -> Vec<Reach> {
        let reach = |tap: usize| {
            let offset = tap * self.dilation;
            let start = self.padding.saturating_sub(offset).div_ceil(self.stride);
            let end = (self.input + self.padding)
                .saturating_sub(offset)
                .div_ceil(self.stride);
            let outputs = start..end.min(self.output);
            (!outputs.is_empty()).then(|| Reach {
                tap,
                outputs,
                first_input: start * self.stride + offset - self.padding,
            })
        };
        (0..self.kernel).filter_map(reach).collect()
    }
}

/// Elements of the input plane, a stride apart, and the adjacent outputs that see them.
#[derive(Clone, Copy)]
struct Run {
    tap: usize,
    input: usize,
    output: usize,
    len: usize,
}

pub struct Geometry {
    slides: [Slide; 3],
    reaches: [Vec<Reach>; 3],
}

/// Calls `$body` with `$stride` as a constant where that lets the loop be vectorised.
macro_rules! with_stride {
    ($value:expr, $stride:ident => $body:expr) => {
        simd::run_narrow(
            #[inline(always)]
            || match $value {
                1 => {
                    let $stride = 1;
                    $body
                }
                2 => {
                    let $stride = 2;
                    $body
                }
                $stride => $body,
            },
        )
    };
}

impl Geometry {
    pub fn new(given: &[Slide]) -> Self {
        let mut slides = [Slide::UNIT; 3];
        slides[3 - given.len()..].copy_from_slice(given);
        Self {
            slides,
            reaches: slides.map(|slide| slide.reaches()),
        }
    }

    fn product(&self, of: impl Fn(&Slide) -> usize) -> usize {
        self.slides.iter().map(of).fold(1, usize::saturating_mul)
    }

    pub fn inputs(&self) -> usize {
        self.product(|slide| slide.input)
    }

    pub fn outputs(&self) -> usize {
        self.product(|slide| slide.output)
    }

    pub fn taps(&self) -> usize {
        self.product(|slide| slide.kernel)
    }

    /// The outputs along the last axis, which make one line.
    pub fn line(&self) -> usize {
        self.slides[2].output
    }

    pub fn all_lines(&self) -> Range<usize> {
        0..self.slides[0].output * self.slides[1].output
    }

    /// Whether each output sees exactly its own element.
    pub fn is_pointwise(&self) -> bool {
        self.slides
            .iter()
            .all(|s| s.kernel == 1 && s.stride == 1 && s.padding == 0 && s.input == s.output)
    }

    /// Whether every tap sees an element at every output.
    fn is_unpadded(&self) -> bool {
        let is_whole = |(slide, reaches): (&Slide, &Vec<Reach>)| {
            reaches.len() == slide.kernel
                && reaches
                    .iter()
                    .all(|reach| reach.outputs.len() == slide.output)
        };
        self.slides.iter().zip(&self.reaches).all(is_whole)
    }

    /// Visits the runs of some lines, tap by tap. Outputs count from the first of those lines.
    #[inline(always)]
    fn for_each_run(&self, lines: &Range<usize>, mut visit: impl FnMut(Run)) {
        let [deep, high, wide] = &self.slides;
        for front in &self.reaches[0] {
            for (nth, layer) in front.outputs.clone().enumerate() {
                let first_line = layer * high.output;
                let input_layer = (front.first_input + nth * deep.stride) * high.input;
                for top in &self.reaches[1] {
                    let start = top
                        .outputs
                        .start
                        .max(lines.start.saturating_sub(first_line));
                    let end = top.outputs.end.min(lines.end.saturating_sub(first_line));
                    for left in &self.reaches[2] {
                        let tap = (front.tap * high.kernel + top.tap) * wide.kernel + left.tap;
                        for row in start..end {
                            let input_row =
                                top.first_input + (row - top.outputs.start) * high.stride;
                            visit(Run {
                                tap,
                                input: (input_layer + input_row) * wide.input + left.first_input,
                                output: (first_line + row - lines.start) * wide.output
                                    + left.outputs.start,
                                len: left.outputs.len(),
                            });
                        }
                    }
                }
            }
        }
    }

    /// Writes, for each plane and tap, a row of what the outputs of `lines` see there.
    pub fn unfold<T: Number>(
        &self,
        planes: &[T],
        lines: &Range<usize>,
        padding: T,
        rows: &mut [T],
    ) {
        let width = lines.len() * self.line();
        if !self.is_unpadded() {
            rows.fill(padding);
        }
        with_stride!(self.slides[2].stride, stride => {
            for (plane, rows) in pairs(planes.chunks(self.inputs().max(1)), rows, self.taps() * width) {
                self.for_each_run(lines, #[inline(always)] |run| {
                    let row = &mut rows[run.tap * width + run.output..][..run.len];
                    combine(row, 1, &plane[run.input..], stride, run.len, |_, seen| seen);
                });
            }
        });
    }

    /// Adds such rows to the elements that they came from.
    pub fn fold<T: Number>(&self, rows: &[T], lines: &Range<usize>, planes: &mut [T]) {
        let width = lines.len() * self.line();
        with_stride!(self.slides[2].stride, stride => {
            for (rows, plane) in pairs(rows.chunks((self.taps() * width).max(1)), planes, self.inputs()) {
                self.for_each_run(lines, #[inline(always)] |run| {
                    let row = &rows[run.tap * width + run.output..];
                    combine(&mut plane[run.input..], stride, row, 1, run.len, T::plus);
                });
            }
        });
    }

    /// Folds what each output sees into it, plane by plane. Padding takes no part.
    #[inline(always)]
    pub fn pool<T: Number>(
        &self,
        planes: &[T],
        outputs: &mut [T],
        fold: impl Fn(T, T) -> T + Copy,
    ) {
        with_stride!(self.slides[2].stride, stride => {
            for (plane, outputs) in pairs(planes.chunks(self.inputs().max(1)), outputs, self.outputs()) {
                self.for_each_run(&self.all_lines(), #[inline(always)] |run| {
                    combine(&mut outputs[run.output..], 1, &plane[run.input..], stride, run.len, fold);
                });
            }
        });
    }

    /// Adds each output to every element that it sees.
    pub fn spread<T: Number>(&self, outputs: &[T], planes: &mut [T]) {
        with_stride!(self.slides[2].stride, stride => {
            for (outputs, plane) in pairs(outputs.chunks(self.outputs().max(1)), planes, self.inputs()) {
                self.for_each_run(&self.all_lines(), #[inline(always)] |run| {
                    combine(&mut plane[run.input..], stride, &outputs[run.output..], 1, run.len, T::plus);
                });
            }
        });
    }

    /// Finds the first largest element that each output of one plane sees, and its position. The
    /// position is -1 where there is only padding. `largest` is working space.
    pub fn locate_largest<T: Number>(&self, plane: &[T], largest: &mut [T], positions: &mut [i32]) {
        largest.fill(T::LOWEST);
        positions.fill(-1);
        with_stride!(self.slides[2].stride, stride => {
            self.for_each_run(&self.all_lines(), #[inline(always)] |run| {
                let seen = &plane[run.input..][..(run.len - 1) * stride + 1];
                let largest = &mut largest[run.output..][..run.len];
                let positions = &mut positions[run.output..][..run.len];
                for nth in 0..run.len {
                    let value = seen[nth * stride];
                    // A mask and not a branch, which would be mispredicted half the time.
                    let wins = -i32::from((value > largest[nth]) | (positions[nth] < 0));
                    positions[nth] = (positions[nth] & !wins) | ((run.input + nth * stride) as i32 & wins);
                    largest[nth] = largest[nth].at_least(value);
                }
            });
        });
    }
}

#[inline(always)]
fn pairs<'a, T: 'a>(
    read: impl Iterator<Item = &'a [T]>,
    written: &'a mut [T],
    each: usize,
) -> impl Iterator<Item = (&'a [T], &'a mut [T])> {
    read.zip(written.chunks_mut(each.max(1)))
}

/// Combines `len` strided elements into others. Runs are short, so they go in fixed groups, which
/// need none of a vector loop's set-up.
#[inline(always)]
fn combine<T: Number>(
    to: &mut [T],
    to_step: usize,
    from: &[T],
    from_step: usize,
    len: usize,
    with: impl Fn(T, T) -> T,
) {
    #[inline(always)]
    fn groups<T: Number, const N: usize>(
        (to, to_step): (&mut [T], usize),
        (from, from_step): (&[T], usize),
        rest: &mut Range<usize>,
        with: &impl Fn(T, T) -> T,
    ) {
        while rest.end - rest.start >= N {
            let to = &mut to[rest.start * to_step..][..(N - 1) * to_step + 1];
            let from = &from[rest.start * from_step..][..(N - 1) * from_step + 1];
            let mut group = [T::ZERO; N];
            for (nth, value) in group.iter_mut().enumerate() {
                *value = with(to[nth * to_step], from[nth * from_step]);
            }
            for (nth, value) in group.into_iter().enumerate() {
                to[nth * to_step] = value;
            }
            rest.start += N;
        }
    }
    let rest = &mut (0..len);
    groups::<T, 8>((to, to_step), (from, from_step), rest, &with);
    groups::<T, 4>((to, to_step), (from, from_step), rest, &with);
    groups::<T, 1>((to, to_step), (from, from_step), rest, &with);
}
