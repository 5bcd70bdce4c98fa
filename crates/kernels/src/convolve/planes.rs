//! Convolution as a sum of shifted planes, for groups with few filters or few channels.
//!
//! Outputs are computed in the shape of a staged plane, so that they make one run. Those in its
//! margins are dropped.
#![allow(clippy::needless_range_loop)]

use super::staging::{self, Order, SLACK, Stage, Staging};
use crate::array::{Array, Output};
use crate::gemm::Real;
use crate::reduce::Fold;
use crate::window::Slide;
use crate::{simd, threads};
use jarosite_base::number::Fma;
use jarosite_base::{Element, Result};
use std::iter::zip;

/// Groups are staged together up to about so many elements.
const STAGED: usize = 40 << 10;

/// Where a group has many filters, so many share each load of the planes. Each has two vectors of
/// sums: more would not stay in the registers of AVX2.
const ABREAST: usize = 4;

/// A few groups of one image.
struct Planes {
    staging: Staging,
    outputs: [usize; 3],
    /// Those that are staged together, and the channels and filters of each.
    groups: usize,
    channels: usize,
    filters: usize,
    /// The run of one filter's outputs, in whole blocks.
    span: usize,
}

/// How many groups go together. It divides their number.
pub fn groups_together(slides: [Slide; 3], groups: usize, channels: usize) -> usize {
    let size = slides.iter().fold(channels, |size, s| size * s.input);
    let most = (STAGED / size.max(1)).clamp(1, groups);
    let fits = (1..=most).rev().find(|count| groups.is_multiple_of(*count));
    fits.unwrap_or(1)
}

impl Planes {
    fn new(slides: [Slide; 3], [groups, channels, filters]: [usize; 3]) -> Result<Self> {
        let staging = Staging::new(slides, groups * channels, Order::Planes)?;
        let outputs = slides.map(|slide| slide.output);
        Ok(Self {
            span: (outputs[0] * staging.position_steps[0]).next_multiple_of(SLACK),
            staging,
            outputs,
            groups,
            channels,
            filters,
        })
    }

    /// The runs of all filters, and the outputs among them as [1, three axes, filters].
    fn runs<T: Real>(&self) -> Result<(Output, Array)> {
        let ([_, high, wide], count) = (self.staging.lens(), self.groups * self.filters);
        let runs = Output::zeros(T::DTYPE, &[count, self.span])?;
        let outputs = runs
            .sliced(1, 0, self.outputs[0] * high * wide, 1)?
            .reshaped(&[1, count, self.outputs[0], high, wide])?
            .sliced(3, 0, self.outputs[1], 1)?
            .sliced(4, 0, self.outputs[2], 1)?;
        Ok((runs, outputs.permuted(&[0, 2, 3, 4, 1])))
    }

    /// What a filter sees, from the start of its run.
    fn seen<'a, T>(&self, staged: &'a [T], filter: usize) -> &'a [T] {
        &staged[filter / self.filters * self.channels * self.staging.channel_step..]
    }

    /// From the first output of a run to the last.
    fn reach(&self) -> usize {
        let steps = zip(self.outputs, self.staging.position_steps);
        steps.map(|(size, step)| (size - 1) * step).sum::<usize>() + 1
    }

    /// The blocks of a run that hold outputs.
    fn used(&self) -> usize {
        self.reach().div_ceil(SLACK)
    }
}

/// The weights are filters by channels and taps.
pub fn convolve<T: Real>(
    (weights, groups): (&[T], usize),
    slides: [Slide; 3],
    images: &Array,
    bias: &[T],
    outputs: &mut Output,
) -> Result<()> {
    let (channels, filters) = (images.sizes()[4] / groups, bias.len() / groups);
    let is_abreast = filters >= ABREAST - 1 && filters * images.sizes()[0] > 2 * ABREAST;
    let together = match is_abreast {
        true => 1,
        false => groups_together(slides, groups, channels),
    };
    let planes = Planes::new(slides, [together, channels, filters])?;
    let (taps, outputs) = (planes.staging.taps(channels)?, &**outputs);
    let per_image = groups / together;
    let work = block_work(&taps).saturating_mul(together * filters * planes.used());
    staging::share_out(images.sizes()[0] * per_image, work, |units| {
        let (mut stage, (mut runs, results)) = (Stage::new(&planes.staging), planes.runs::<T>()?);
        for unit in units {
            let first = unit % per_image * together;
            let part = |all: &Array, each: usize| {
                all.sliced(0, unit / per_image, 1, 1)?
                    .sliced(4, first * each, together * each, 1)
            };
            let staged = stage.load::<T>(&part(images, channels)?)?;
            let terms = Terms {
                weights: &weights[first * filters * taps.len()..],
                bias: &bias[first * filters..],
                taps: &taps,
            };
            match is_abreast {
                true => planes.sum_abreast(terms, staged, runs.slice_mut())?,
                false => planes.sum_singly(terms, staged, runs.slice_mut())?,
            }
            part(outputs, filters)?.into_output().assign(&results)?;
        }
        Ok(())
    })
}

fn block_work(taps: &[u64]) -> usize {
    SLACK * (taps.len() / 8 + 2)
}

/// Those of the staged groups' filters.
#[derive(Clone, Copy)]
struct Terms<'a, T> {
    weights: &'a [T],
    bias: &'a [T],
    taps: &'a [u64],
}

impl<T: Real> Terms<'_, T> {
    /// `N` outputs of each of `F` filters, summed in registers.
    #[inline(always)]
    fn sums<const F: usize, const N: usize>(
        self,
        fma: Fma,
        filters: [usize; F],
        seen: &[T],
    ) -> [[T; N]; F] {
        let (mut sums, mut weights) = ([[T::ZERO; N]; F], [self.weights; F]);
        for own in 0..F {
            sums[own] = [self.bias[filters[own]]; N];
            weights[own] = &self.weights[filters[own] * self.taps.len()..][..self.taps.len()];
        }
        for (nth, &tap) in self.taps.iter().enumerate() {
            let seen: &[T; N] = seen[tap as usize..].first_chunk().expect("there is slack");
            for own in 0..F {
                for lane in 0..N {
                    sums[own][lane] = fma.apply(weights[own][nth], seen[lane], sums[own][lane]);
                }
            }
        }
        sums
    }

    /// Fills the first so many outputs of up to [`ABREAST`] runs.
    #[inline(always)]
    fn fill<const N: usize>(
        self,
        fma: Fma,
        first: usize,
        staged: &[T],
        [span, len]: [usize; 2],
        runs: &mut [T],
    ) {
        let last = first + runs.len() / span - 1;
        let filters = std::array::from_fn(|own| last.min(first + own));
        for start in (0..len).step_by(N) {
            let sums = self.sums::<ABREAST, N>(fma, filters, &staged[start..]);
            for own in 0..ABREAST {
                runs[(filters[own] - first) * span + start..][..N].copy_from_slice(&sums[own]);
            }
        }
    }
}

impl Planes {
    /// For one group.
    fn sum_abreast<T: Real>(&self, terms: Terms<T>, staged: &[T], runs: &mut [T]) -> Result<()> {
        let (sizes, work) = (
            [self.span, self.reach()],
            block_work(terms.taps) * self.used(),
        );
        let runs = runs.chunks_mut(ABREAST * self.span).enumerate();
        threads::each(runs, 2 * work, |(nth, runs)| {
            simd::run_fused(
                #[inline(always)]
                |fma| match (size_of::<T>(), simd::level() == simd::Level::Avx512) {
                    (4, true) => terms.fill::<32>(fma, nth * ABREAST, staged, sizes, runs),
                    (8, false) => terms.fill::<8>(fma, nth * ABREAST, staged, sizes, runs),
                    _ => terms.fill::<16>(fma, nth * ABREAST, staged, sizes, runs),
                },
            );
            Ok(())
        })
    }

    fn sum_singly<T: Real>(&self, terms: Terms<T>, staged: &[T], runs: &mut [T]) -> Result<()> {
        const HALF: usize = SLACK / 2;
        let (blocks, used) = (self.span / SLACK, self.used());
        threads::blocks(runs, SLACK, block_work(terms.taps), |start, sums| {
            simd::run_fused(
                #[inline(always)]
                |fma| {
                    let (mut filter, mut block) = (start / blocks, start % blocks);
                    let mut seen = self.seen(staged, filter);
                    for sums in sums.as_chunks_mut::<SLACK>().0 {
                        if block == blocks {
                            (filter, block) = (filter + 1, 0);
                            seen = self.seen(staged, filter);
                        }
                        if block < used && size_of::<T>() == 4 {
                            [*sums] = terms.sums(fma, [filter], &seen[block * SLACK..]);
                        } else if block < used {
                            for (half, sums) in zip(2 * block.., sums.as_chunks_mut::<HALF>().0) {
                                [*sums] = terms.sums(fma, [filter], &seen[half * HALF..]);
                            }
                        }
                        block += 1;
                    }
                },
            );
            Ok(())
        })
    }
}

/// Adds the gradient of a few groups' weights to `sums`, as groups by channels and taps by filters.
pub fn add_weight_gradient<T: Real>(
    (slides, groups): ([Slide; 3], usize),
    images: &Array,
    gradients: &Array,
    sums: &mut [T],
) -> Result<()> {
    let (channels, filters) = (images.sizes()[4] / groups, gradients.sizes()[4] / groups);
    let planes = Planes::new(slides, [groups, channels, filters])?;
    let (taps, len) = (planes.staging.taps(channels)?, planes.used() * SLACK);
    let (mut stage, (runs, within)) = (Stage::new(&planes.staging), planes.runs::<T>()?);
    for image in 0..images.sizes()[0] {
        let staged = stage.load::<T>(&images.sliced(0, image, 1, 1)?)?;
        let own = gradients.sliced(0, image, 1, 1)?;
        within.clone().into_output().assign(&own)?;
        let runs: &[T] = runs.as_slice().expect("they were made so");
        simd::run_fused(
            #[inline(always)]
            |fma| {
                for (filter, run) in runs.chunks(planes.span).enumerate() {
                    let seen = planes.seen(staged, filter);
                    let first = filter / filters * taps.len() * filters + filter % filters;
                    for (sum, &tap) in zip(sums[first..].iter_mut().step_by(filters), &*taps) {
                        *sum += dot(fma, &run[..len], &seen[tap as usize..][..len]);
                    }
                }
            },
        );
    }
    Ok(())
}

#[inline(always)]
fn dot<T: Real>(fma: Fma, x: &[T], y: &[T]) -> T {
    const LANES: usize = SLACK / 2;
    let mut sums = [T::ZERO; LANES];
    for (x, y) in zip(x.as_chunks::<LANES>().0, y.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] = fma.apply(x[lane], y[lane], sums[lane]);
        }
    }
    Fold::Sum.slice(&sums).cast()
}
