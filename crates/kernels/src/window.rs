//! A window that slides over one plane of up to three axes: the loops under convolution and pooling.
//!
//! A tap is one position within the window. For each tap, the outputs that see a real element and
//! not padding form a box, and every loop here works on such boxes.

use super::boxes::{self, Corner};
use super::threads;
use jarosite_base::Result;
use jarosite_base::memory::Reservation;
use jarosite_base::number::Number;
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

    /// The taps that see an element from one output, each with that element.
    fn seen_from(&self, output: usize) -> impl Iterator<Item = (usize, usize)> {
        let seen = move |tap: usize| {
            (output * self.stride + tap * self.dilation).wrapping_sub(self.padding)
        };
        (0..self.kernel)
            .map(move |tap| (tap, seen(tap)))
            .filter(|(_, input)| *input < self.input)
    }

    /// A tap that sees anything pairs an output with an element, and no two taps share a pair.
    fn most_reaches(&self) -> usize {
        self.kernel.min(self.input.saturating_mul(self.output))
    }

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

/// Planes are taken in groups of about so many elements, which every tap then finds in the cache.
const GROUP: usize = 4096;

/// What one tap sees of one layer of a plane.
#[derive(Clone, Copy)]
struct Sight {
    tap: usize,
    first_input: usize,
    first_output: usize,
    rows: usize,
    cols: usize,
}

pub struct Geometry {
    slides: [Slide; 3],
    reaches: [Vec<Reach>; 3],
    _room: Reservation,
}

impl Geometry {
    pub fn new(given: &[Slide]) -> Result<Self> {
        let mut slides = [Slide::UNIT; 3];
        slides[3 - given.len()..].copy_from_slice(given);
        let most = slides.iter().map(Slide::most_reaches).sum();
        let room = Reservation::new(most, size_of::<Reach>())?;
        Ok(Self {
            slides,
            reaches: slides.map(|slide| slide.reaches()),
            _room: room,
        })
    }

    /// Always three: those that a plane lacks come first.
    pub fn slides(&self) -> [Slide; 3] {
        self.slides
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

    /// Room for the lists that [`Geometry::for_each_patch`] keeps, on each thread.
    pub fn room_for_patches(&self) -> Result<Reservation> {
        let seen = self.product(|slide| slide.kernel.min(slide.input));
        Reservation::new(seen, size_of::<[usize; 5]>() * threads::count())
    }

    /// For a run of outputs, tells `visit` each one's place in the run and then the taps that see
    /// an element: the first tap, its element, and how many adjacent taps see adjacent elements.
    #[inline(always)]
    pub fn for_each_patch(
        &self,
        outputs: Range<usize>,
        mut visit: impl FnMut(usize, &[[usize; 3]]),
    ) {
        let [deep, high, wide] = &self.slides;
        let (mut rows, mut runs) = (Vec::new(), Vec::new());
        let mut col = outputs.start % wide.output;
        let span = (wide.kernel - 1) * wide.dilation + 1;
        for (place, output) in outputs.enumerate() {
            if place == 0 || col == 0 {
                let (layer, row) = (
                    output / wide.output / high.output,
                    output / wide.output % high.output,
                );
                rows.clear();
                for (front, input_layer) in deep.seen_from(layer) {
                    for (top, input_row) in high.seen_from(row) {
                        let first_tap = (front * high.kernel + top) * wide.kernel;
                        rows.push((
                            first_tap,
                            (input_layer * high.input + input_row) * wide.input,
                        ));
                    }
                }
            }
            let start = col * wide.stride;
            let was_inside = place > 0 && start >= wide.padding + wide.stride;
            if was_inside && start + span <= wide.input + wide.padding {
                runs.iter_mut()
                    .for_each(|run: &mut [usize; 3]| run[1] += wide.stride);
            } else if wide.dilation == 1 {
                runs.clear();
                let taps = wide.padding.saturating_sub(start)
                    ..wide
                        .kernel
                        .min((wide.input + wide.padding).saturating_sub(start));
                for &(tap, input) in rows.iter().filter(|_| !taps.is_empty()) {
                    runs.push([
                        tap + taps.start,
                        input + start + taps.start - wide.padding,
                        taps.len(),
                    ]);
                }
            } else {
                runs.clear();
                for &(tap, input) in &rows {
                    runs.extend(
                        wide.seen_from(col)
                            .map(|(left, seen)| [tap + left, input + seen, 1]),
                    );
                }
            }
            visit(place, &runs);
            col = if col + 1 == wide.output { 0 } else { col + 1 };
        }
    }

    /// Visits what the taps see, in order. Outputs count from the first of `lines`.
    fn for_each_sight(&self, lines: &Range<usize>, mut visit: impl FnMut(Sight)) {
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
                    let input_row = top.first_input + (start - top.outputs.start) * high.stride;
                    for left in self.reaches[2].iter().filter(|_| start < end) {
                        visit(Sight {
                            tap: (front.tap * high.kernel + top.tap) * wide.kernel + left.tap,
                            first_input: (input_layer + input_row) * wide.input + left.first_input,
                            first_output: (first_line + start - lines.start) * wide.output
                                + left.outputs.start,
                            rows: end - start,
                            cols: left.outputs.len(),
                        });
                    }
                }
            }
        }
    }

    /// Gives `visit` the corners of matching boxes among the inputs and among the outputs, and
    /// their size. With `per_tap`, each tap has outputs of its own.
    fn for_each_box(
        &self,
        planes: usize,
        lines: &Range<usize>,
        per_tap: bool,
        mut visit: impl FnMut(Corner, Corner, [usize; 3]),
    ) {
        let [_, high, wide] = &self.slides;
        let width = lines.len() * wide.output;
        let (tap_step, plane_step) = if per_tap {
            (width, self.taps() * width)
        } else {
            (0, width)
        };
        let group = (GROUP / (width * high.stride * wide.stride).max(1)).max(1);
        for first in (0..planes).step_by(group) {
            self.for_each_sight(lines, |sight| {
                let inputs = Corner {
                    start: first * self.inputs() + sight.first_input,
                    steps: [self.inputs(), high.stride * wide.input, wide.stride],
                };
                let outputs = Corner {
                    start: first * plane_step + sight.tap * tap_step + sight.first_output,
                    steps: [plane_step, wide.output, 1],
                };
                visit(
                    inputs,
                    outputs,
                    [group.min(planes - first), sight.rows, sight.cols],
                );
            });
        }
    }

    /// Fills `rows`: for each plane and tap, a row of what the outputs of `lines` see there.
    pub fn unfold<T: Number>(
        &self,
        planes: &[T],
        lines: &Range<usize>,
        padding: T,
        rows: &mut [T],
    ) {
        if !self.is_unpadded() {
            rows.fill(padding);
        }
        let count = rows.len() / (self.taps() * lines.len() * self.line()).max(1);
        self.for_each_box(count, lines, true, |from, to, size| {
            boxes::combine((rows, to), (planes, from), size, |_, seen, _| seen);
        });
    }

    /// Adds such rows to the elements of `planes` that they came from.
    pub fn fold<T: Number>(&self, rows: &[T], lines: &Range<usize>, planes: &mut [T]) {
        self.add_back(rows, lines, true, planes);
    }

    /// Adds each output to every element of `planes` that it sees.
    pub fn spread<T: Number>(&self, outputs: &[T], planes: &mut [T]) {
        self.add_back(outputs, &self.all_lines(), false, planes);
    }

    fn add_back<T: Number>(
        &self,
        values: &[T],
        lines: &Range<usize>,
        per_tap: bool,
        planes: &mut [T],
    ) {
        self.for_each_box(
            planes.len() / self.inputs().max(1),
            lines,
            per_tap,
            |to, from, size| {
                boxes::combine((planes, to), (values, from), size, |total, value, _| {
                    total.plus(value)
                });
            },
        );
    }

    /// Folds into each output the elements that it sees, with their indices. Padding takes no part.
    pub fn pool<T: Copy, U: Copy>(
        &self,
        planes: &[T],
        outputs: &mut [U],
        fold: impl Fn(U, T, usize) -> U + Copy,
    ) {
        self.for_each_box(
            outputs.len() / self.outputs().max(1),
            &self.all_lines(),
            false,
            |from, to, size| {
                boxes::combine((outputs, to), (planes, from), size, fold);
            },
        );
    }
}
