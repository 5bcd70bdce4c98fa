//! Copies of images with their padding, in which each tap of a window is one offset.
//!
//! An axis with a stride is dealt out into phases, so that the next output always sees the next
//! position of a phase. Elements that no tap sees are left out, so a copy is never larger than all
//! the patches, and usually about as large as the images.

use crate::array::{Array, Output};
use crate::gemm::Real;
use crate::window::Slide;
use crate::{Scratch, threads};
use jarosite_base::{Error, Result};

/// So many elements after the last image may be read.
pub const SLACK: usize = 64;
/// Small images go through a product together, until it has so many rows.
const LEAST_PIXELS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// Channels last, and the phases interleaved.
    Pixels,
    /// A plane for each channel and phase.
    Planes,
}

#[derive(Clone, Copy)]
struct Axis {
    slide: Slide,
    /// Taps that are so many apart share a phase.
    phases: usize,
    /// The positions between two such taps.
    shift: usize,
    /// The positions of a phase.
    len: usize,
}

pub fn common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

impl Axis {
    fn new(slide: Slide) -> Self {
        let common = common_divisor(slide.stride, slide.dilation);
        let with = |phases: usize| Self {
            slide,
            phases,
            shift: slide.dilation / common,
            len: slide.output + (slide.kernel - 1) / phases * (slide.dilation / common),
        };
        let (shared, apart) = (
            with((slide.stride / common).min(slide.kernel)),
            with(slide.kernel),
        );
        let size = |axis: Self| axis.phases.saturating_mul(axis.len);
        if size(shared) <= size(apart) {
            shared
        } else {
            apart
        }
    }

    /// The first position of a phase that is no padding, its element, and how many follow.
    fn filled(&self, phase: usize) -> Option<[usize; 3]> {
        let (slide, offset) = (self.slide, phase * self.slide.dilation);
        let position = |of: usize| of.saturating_sub(offset).div_ceil(slide.stride);
        let (start, end) = (
            position(slide.padding),
            position(slide.input + slide.padding).min(self.len),
        );
        let first = || start * slide.stride + offset - slide.padding;
        (start < end).then(|| [start, first(), end - start])
    }

    /// Interleaved phases that leave nothing out are the padded axis as it stands.
    fn interleaved(self) -> Self {
        if self.slide.dilation > 1 || self.phases != self.slide.stride {
            return self;
        }
        Self {
            slide: Slide {
                stride: 1,
                ..self.slide
            },
            phases: 1,
            len: self.len * self.phases,
            ..self
        }
    }

    fn is_whole(&self) -> bool {
        let slide = self.slide;
        slide.stride * self.phases == 1 && slide.padding == 0 && self.len == slide.input
    }
}

pub struct Staging {
    axes: [Axis; 3],
    order: Order,
    channels: usize,
    /// In elements.
    pub position_steps: [usize; 3],
    phase_steps: [usize; 3],
    pub channel_step: usize,
    pub image_step: usize,
}

impl Staging {
    pub fn new(slides: [Slide; 3], channels: usize, order: Order) -> Result<Self> {
        let axes = slides.map(Axis::new);
        let (mut position_steps, mut phase_steps, mut size) = ([0; 3], [0; 3], 1usize);
        let mut next = |count: usize| {
            let step = size;
            size = size.saturating_mul(count);
            step
        };
        let channel_step = match order {
            Order::Pixels => {
                next(channels);
                for axis in [2, 1, 0] {
                    phase_steps[axis] = next(axes[axis].phases);
                    position_steps[axis] = next(axes[axis].len);
                }
                1
            }
            Order::Planes => {
                for axis in [2, 1, 0] {
                    position_steps[axis] = next(axes[axis].len);
                }
                for axis in [2, 1, 0] {
                    phase_steps[axis] = next(axes[axis].phases);
                }
                next(channels)
            }
        };
        // No offset in a copy overflows, then.
        if size > isize::MAX as usize >> 16 {
            return Err(Error::OutOfMemory(size));
        }
        Ok(Self {
            axes,
            order,
            channels,
            position_steps,
            phase_steps,
            channel_step,
            image_step: size,
        })
    }

    /// The positions of a phase, along each axis.
    pub fn lens(&self) -> [usize; 3] {
        self.axes.map(|axis| axis.len)
    }

    /// For each of so many channels and each tap, where it lies from a window's first element.
    pub fn taps(&self, channels: usize) -> Result<Scratch<u64>> {
        let along = |axis: usize, tap: usize| {
            let Axis { phases, shift, .. } = self.axes[axis];
            tap % phases * self.phase_steps[axis] + tap / phases * shift * self.position_steps[axis]
        };
        let [deep, high, wide] = self.axes.map(|axis| axis.slide.kernel);
        table([channels, deep, high, wide], |axis, index| match axis {
            0 => index * self.channel_step,
            _ => along(axis - 1, index),
        })
    }

    /// Where the windows of so many images start, with so many along each axis.
    pub fn windows(&self, images: usize, [deep, high, wide]: [usize; 3]) -> Result<Scratch<u64>> {
        table([images, deep, high, wide], |axis, index| match axis {
            0 => index * self.image_step,
            _ => index * self.position_steps[axis - 1],
        })
    }

    fn axes_to_copy(&self) -> [Axis; 3] {
        match self.order {
            Order::Pixels => self.axes.map(Axis::interleaved),
            Order::Planes => self.axes,
        }
    }

    /// Whether a copy holds no element twice, and has a single phase.
    pub fn is_plain(slides: [Slide; 3]) -> bool {
        let is_plain = |slide: Slide| Axis::new(slide).interleaved().phases == 1;
        slides.into_iter().all(is_plain)
    }

    /// Shows `visit` each part of the images that a copy holds, and its place in the copy.
    pub fn for_each_part(
        &self,
        images: &Array,
        room: &Array,
        visit: impl Fn(Array, Array) -> Result<()>,
    ) -> Result<()> {
        let axes = self.axes_to_copy();
        let ([deep, high, wide], count) = (axes, images.sizes()[0]);
        let room = room.sliced(0, 0, count * self.image_step, 1)?;
        let (phases, size) = (deep.phases * high.phases * wide.phases, |axis: Axis| {
            axis.len * axis.phases
        });
        let planes = |count| [count, self.channels, deep.len, high.len, wide.len];
        for nth in 0..phases {
            let phase = [
                nth / wide.phases / high.phases,
                nth / wide.phases % high.phases,
                nth % wide.phases,
            ];
            let filled = [0, 1, 2].map(|axis| axes[axis].filled(phase[axis]));
            if filled.contains(&None) {
                continue;
            }
            let mut to = match self.order {
                Order::Pixels => {
                    room.reshaped(&[count, size(deep), size(high), size(wide), self.channels])?
                }
                Order::Planes => room
                    .reshaped(&[count * self.channels, phases, self.phase_steps[2]])?
                    .sliced(1, nth, 1, 1)?
                    .reshaped(&planes(count))?
                    .permuted(&[0, 2, 3, 4, 1]),
            };
            let mut from = images.clone();
            for (axis, [start, first, len]) in filled.into_iter().flatten().enumerate() {
                let Axis { slide, phases, .. } = axes[axis];
                from = from.sliced(1 + axis, first, len, slide.stride as isize)?;
                to = match self.order {
                    Order::Pixels => {
                        to.sliced(1 + axis, start * phases + phase[axis], len, phases as isize)?
                    }
                    Order::Planes => to.sliced(1 + axis, start, len, 1)?,
                };
            }
            visit(from, to)?;
        }
        Ok(())
    }
}

/// The sums of an offset along each of four axes, in c order. No size is 0.
fn table(sizes: [usize; 4], offset: impl Fn(usize, usize) -> usize) -> Result<Scratch<u64>> {
    let mut all = Scratch::new(sizes.into_iter().fold(1, usize::saturating_mul))?;
    let mut filled = 1;
    all[0] = 0;
    for axis in [3, 2, 1, 0] {
        let (inner, rest) = all.split_at_mut(filled);
        for (index, copy) in (1..sizes[axis]).zip(rest.chunks_mut(filled)) {
            let offset = offset(axis, index) as u64;
            for (copy, inner) in copy.iter_mut().zip(&*inner) {
                *copy = inner + offset;
            }
        }
        filled *= sizes[axis];
    }
    Ok(all)
}

/// Joins runs that follow each other. Returns those that are left, and their length.
pub fn merged(segments: &mut [u64], run: usize) -> (&[u64], usize) {
    let follows = |pair: &[u64]| pair[1] == pair[0] + run as u64;
    let streak = 1 + segments.windows(2).take_while(|pair| follows(pair)).count();
    let is_joined = |group: &[u64]| group.len() == streak && group.windows(2).all(follows);
    if !segments.chunks(streak).all(is_joined) {
        return (segments, run);
    }
    let count = segments.len() / streak;
    for nth in 0..count {
        segments[nth] = segments[nth * streak];
    }
    (&segments[..count], run * streak)
}

/// Where each output pixel's patch lies in a copy of a few images with their channels last.
pub struct Patches {
    pub staging: Staging,
    /// The outputs of one image, and how many images go together.
    pub pixels: usize,
    pub together: usize,
    /// Where each patch starts.
    pub windows: Scratch<u64>,
    /// The length of each of a patch's runs.
    pub run: usize,
    taps: Scratch<u64>,
    runs: usize,
}

impl Patches {
    /// A patch holds `seen` of the channels of the images.
    pub fn new(slides: [Slide; 3], images: &Array, seen: usize) -> Result<Self> {
        let staging = Staging::new(slides, images.sizes()[4], Order::Pixels)?;
        let plane = slides.map(|slide| slide.output);
        let pixels = plane.iter().product();
        let together = images_together(images.sizes()[0], pixels);
        let (windows, mut taps) = (staging.windows(together, plane)?, staging.taps(1)?);
        let (segments, run) = merged(&mut taps, seen);
        Ok(Self {
            runs: segments.len(),
            staging,
            pixels,
            together,
            windows,
            run,
            taps,
        })
    }

    /// Where each run starts within a patch.
    pub fn segments(&self) -> &[u64] {
        &self.taps[..self.runs]
    }
}

/// One thread's copy, which serves again and again: its padding is written once.
pub struct Stage<'a> {
    staging: &'a Staging,
    room: Option<Array>,
}

impl<'a> Stage<'a> {
    pub fn new(staging: &'a Staging) -> Self {
        Self {
            staging,
            room: None,
        }
    }

    /// The images are [batch, three axes, channels]. No later call has more than the first.
    pub fn load<'b, T: Real>(&'b mut self, images: &Array) -> Result<&'b [T]> {
        let room = match &mut self.room {
            Some(room) => room,
            none => {
                let len = images.sizes()[0].saturating_mul(self.staging.image_step);
                let mut room = Output::new(T::DTYPE, &[len.saturating_add(SLACK)])?;
                room.clear()?;
                none.insert(room.finish())
            }
        };
        let copy = |part: Array, place: Array| place.into_output().assign(&part);
        self.staging.for_each_part(images, room, copy)?;
        Ok(room.as_slice().expect("it was made so"))
    }

    /// As [`Stage::load`] but with no slack, and no copy of images that lie right already.
    pub fn view<T: Real, R>(
        &mut self,
        images: &Array,
        read: impl FnOnce(&[T]) -> Result<R>,
    ) -> Result<R> {
        match self.staging.order {
            _ if !self.staging.axes_to_copy().iter().all(Axis::is_whole) => {
                read(self.load(images)?)
            }
            Order::Pixels => read(&images.values()?),
            Order::Planes => read(&images.permuted(&[0, 4, 1, 2, 3]).values()?),
        }
    }
}

/// How many images of a batch go together, for outputs of so many pixels each.
pub fn images_together(batch: usize, pixels: usize) -> usize {
    let chunks = batch.div_ceil(LEAST_PIXELS.div_ceil(pixels));
    batch.div_ceil(chunks)
}

/// Runs `body` on ranges of so many parts: in parallel if that keeps the threads evenly busy, and
/// otherwise on this thread, where it can use the pool itself.
pub fn share_out(
    parts: usize,
    work_each: usize,
    body: impl Fn(std::ops::Range<usize>) -> Result<()> + Sync,
) -> Result<()> {
    match parts.is_multiple_of(threads::count()) || parts >= 4 * threads::count() {
        true => threads::ranges(parts, work_each, body),
        false => body(0..parts),
    }
}

/// Gives `body` staged images, `together` at a time, the number of their first output pixel, and
/// their outputs to fill, channels last.
pub fn for_each_chunk<T: Real>(
    staging: &Staging,
    (images, outputs): (&Array, &mut Output),
    together: usize,
    work_per_image: usize,
    body: impl Fn(&[T], usize, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    let (batch, outputs) = (images.sizes()[0], &**outputs);
    let pixels: usize = outputs.sizes()[1..4].iter().product();
    let work = work_per_image.saturating_mul(together);
    share_out(batch.div_ceil(together), work, |chunks| {
        let mut stage = Stage::new(staging);
        for first in chunks.map(|chunk| chunk * together) {
            let part = |all: &Array| all.sliced(0, first, together.min(batch - first), 1);
            let mut outputs = part(outputs)?.into_output();
            stage.view(&part(images)?, |staged| {
                body(staged, first * pixels, &mut outputs.values_mut()?)
            })?;
        }
        Ok(())
    })
}
