//! Batch norm as it is in training, by the statistics of the batch itself.
//!
//! The kernels take [batch, channels, plane] and finish one channel before the next, so that all
//! passes but the first find it in the cache.

use crate::catalog::prelude::*;
use jarosite_base::memory::Reservation;

/// For smaller planes, reductions across all channels at once are faster.
const LEAST_PLANE: usize = 16;
/// So many sums run side by side.
const WIDTH: usize = 16;
/// Sums of about so many elements are added up as doubles.
const BLOCK: usize = 2048;

/// x as [batch, channels, plane], if the kernels suit it.
fn as_planes(x: &Tensor, axis: usize) -> Result<Option<Tensor>> {
    let (front, back) = (&x.dims()[..axis], &x.dims()[axis + 1..]);
    let dims = [Dim::product(front), x.dims()[axis], Dim::product(back)];
    let suits = x.dtype().is_float()
        && x.count().known().is_some_and(|count| count > 0)
        && dims[2].known().is_some_and(|plane| plane >= LEAST_PLANE);
    suits.then(|| x.reshaped(&dims)).transpose()
}

/// Yields the result, and the mean and the variance at each position of `axis`. The gain and the
/// offset are one value, or one for each position. `rectifies` makes negative results 0.
#[op(internal)]
fn normalized_by_batch(
    x: &Tensor,
    gain: &Tensor,
    offset: &Tensor,
    axis: i64,
    epsilon: f64,
    rectifies: bool,
) -> Result<[Tensor; 3]> {
    x.float_type("values")?;
    let channels = [x.dim(axis)?];
    let spread = |values: &Tensor| values.flat()?.broadcast(&channels)?.to(x.dtype());
    let (gain, offset) = (spread(gain)?, spread(offset)?);
    if let Some(planes) = as_planes(x, x.axis(axis)?)? {
        let [y, mean, variance] = normalized_planes(&planes, &gain, &offset, epsilon, rectifies)?;
        return Ok([y.reshaped_like(x)?, mean, variance]);
    }
    let last = x.moved(axis, -1)?;
    let rows = last.reshaped(&[Dim::product(&last.dims()[..x.rank() - 1]), channels[0]])?;
    let mean = rows.mean(Over::axis(0))?;
    let centred = rows.sub(&mean)?;
    let variance = centred.square()?.mean(Over::axis(0))?;
    let scale = variance.add(epsilon)?.rsqrt()?.mul(gain)?;
    let y = centred.mul(scale)?.add(offset)?;
    let y = if rectifies { y.relu(0.0)? } else { y };
    Ok([y.reshaped_like(&last)?.moved(-1, axis)?, mean, variance])
}

/// The gradients of x, the gain and the offset, for a batch norm that used this mean and variance.
/// Those count as the batch's own, so their effect is in the gradient of x.
#[op(internal)]
fn normalized_by_batch_gradient(
    x: &Tensor,
    gradient: &Tensor,
    gain: &Tensor,
    mean: &Tensor,
    variance: &Tensor,
    axis: i64,
    epsilon: f64,
) -> Result<[Tensor; 3]> {
    x.float_type("values")?;
    gradient.expect_dims("a gradient", x.dims())?;
    let channels = [x.dim(axis)?];
    let spread = |values: &Tensor| values.flat()?.broadcast(&channels)?.to(x.dtype());
    let (gain, mean, variance) = (spread(gain)?, spread(mean)?, spread(variance)?);
    if let Some(planes) = as_planes(x, x.axis(axis)?)? {
        let none = mean.zeros_like()?;
        let by_channel = stacked(&[gain, none.clone(), mean, variance, none.clone(), none], 1)?;
        let gradient = gradient.reshaped_like(&planes)?;
        let [of_x, of_gain, of_offset] =
            planes_gradient(&planes, &gradient, &by_channel, epsilon, false)?;
        return Ok([of_x.reshaped_like(x)?, of_gain, of_offset]);
    }
    let share = channels[0].get()? as f64 / x.count().get()? as f64;
    let (mean, gain) = (x.along(axis, &mean)?, x.along(axis, &gain)?);
    let inverse_deviation = x.along(axis, &variance)?.add(epsilon)?.rsqrt()?;
    let centred = x.sub(&mean)?;
    let of_offset = gradient.sum_like(&mean)?;
    let of_gain = gradient.mul(&centred)?.sum_like(&mean)?;
    let of_gain = of_gain.mul(&inverse_deviation)?;
    let slope = of_gain.mul(&inverse_deviation)?.mul(share)?;
    let drift = centred.sum_like(&mean)?.mul(share)?;
    let explained = centred.rescaled(drift, slope, of_offset.mul(share))?;
    let of_x = gradient.rescaled(explained, inverse_deviation.mul(gain), 0.0)?;
    Ok([of_x.to(x.dtype())?, of_gain.flat()?, of_offset.flat()?])
}

#[op(internal, grad_with = normalized_planes_gradient)]
fn normalized_planes(
    x: &Tensor,
    gain: &Tensor,
    offset: &Tensor,
    epsilon: f64,
    rectifies: bool,
) -> Result<[Tensor; 3]> {
    let [_, channels, _] = x.dims_of("planes")?;
    gain.expect_dims("a gain", &[channels])?;
    offset.expect_dims("an offset", &[channels])?;
    let each = Spec::new(x.float_type("planes")?, [channels]);
    kernels([x.spec(), each.clone(), each], |outputs| {
        with_float!(x.dtype(), T => {
            let (gain, offset) = (gain.values::<T>()?, offset.values::<T>()?);
            let (sizes, x) = (x.sizes()?, x.values::<T>()?);
            by_channel::<T>(sizes, outputs, |channel, results| simd::run(#[inline(always)] || {
                let planes = || channel.planes(&x).map(|x| (x, x));
                let [mean] = channel.means(planes(), #[inline(always)] |x, _| [x]).map(T::of);
                let [variance] = channel.means(planes(), #[inline(always)] |x, _| [(x - mean) * (x - mean)]);
                let variance = T::of(variance);
                let scale = gain[channel.index] * inverse_deviation(variance, epsilon);
                let offset = offset[channel.index];
                for (result, x) in zip(results, channel.planes(&x)) {
                    for (result, &x) in zip(&mut **result, x) {
                        let y = (x - mean) * scale + offset;
                        *result = if rectifies & (y < 0.0) { 0.0 } else { y };
                    }
                }
                [mean, variance]
            }))
        })
    })
}

fn normalized_planes_gradient(
    back: &Backward,
    x: &Tensor,
    gain: &Tensor,
    offset: &Tensor,
    epsilon: f64,
    rectifies: bool,
) -> Result<Gradients> {
    let (mean, variance) = (back.output(1), back.output(2));
    let columns = [
        gain,
        offset,
        mean,
        variance,
        back.gradient(1),
        back.gradient(2),
    ];
    let by_channel = stacked(&columns.map(Tensor::clone), 1)?;
    let all = planes_gradient(x, back.gradient(0), &by_channel, epsilon, rectifies)?;
    Ok(all.map(Some).into())
}

/// `settings` has a row for each channel: the gain, the offset, the mean and the variance, and the
/// gradients of the last two.
#[op(internal, primitive)]
fn planes_gradient(
    x: &Tensor,
    gradient: &Tensor,
    settings: &Tensor,
    epsilon: f64,
    rectifies: bool,
) -> Result<[Tensor; 3]> {
    let [_, channels, _] = x.dims_of("planes")?;
    gradient.expect_dims("a gradient", x.dims())?;
    settings.expect_dims("settings", &dims![channels, 6])?;
    let each = Spec::new(x.float_type("planes")?, [channels]);
    kernels([x.spec(), each.clone(), each], |outputs| {
        with_float!(x.dtype(), T => {
            let (gradient, settings) = (gradient.values::<T>()?, settings.values::<T>()?);
            let (sizes, x) = (x.sizes()?, x.values::<T>()?);
            by_channel::<T>(sizes, outputs, |channel, results| simd::run(#[inline(always)] || {
                let [gain, offset, mean, variance, of_mean, of_variance] = settings.as_chunks().0[channel.index];
                let inverse = inverse_deviation(variance, epsilon);
                let (scale, count) = (gain * inverse, T::of(channel.count()));
                let passed = move |x: T, g: T| {
                    if rectifies & ((x - mean) * scale + offset <= 0.0) { 0.0 } else { g }
                };
                let planes = || zip(channel.planes(&x), channel.planes(&gradient));
                let [level, moment, drift] = channel
                    .means(planes(), #[inline(always)] |x, g| [passed(x, g), passed(x, g) * (x - mean), x - mean])
                    .map(T::of);
                let slope = 2.0 * of_variance / count - moment * inverse * inverse * scale;
                let shift = of_mean / count - level * scale - drift * slope;
                for (result, (x, gradient)) in zip(results, planes()) {
                    for (result, (&x, &g)) in zip(&mut **result, zip(x, gradient)) {
                        *result = passed(x, g) * scale + ((x - mean) * slope + shift);
                    }
                }
                [moment * inverse * count, level * count]
            }))
        })
    })
}

#[inline(always)]
fn inverse_deviation<T: Float>(variance: T, epsilon: f64) -> T {
    T::of(1.0 / (variance.to_f64() + epsilon).sqrt())
}

#[derive(Clone, Copy)]
struct Channel {
    index: usize,
    /// Batch, channels and plane.
    sizes: [usize; 3],
}

impl Channel {
    fn count(self) -> f64 {
        (self.sizes[0] * self.sizes[2]) as f64
    }

    #[inline(always)]
    fn planes<T>(self, all: &[T]) -> impl Iterator<Item = &[T]> {
        let [batch, channels, plane] = self.sizes;
        (0..batch).map(move |image| &all[(image * channels + self.index) * plane..][..plane])
    }

    /// The mean of each of `K` terms of the elements of two arrays.
    #[inline(always)]
    fn means<'a, T: Float, const K: usize>(
        self,
        planes: impl Iterator<Item = (&'a [T], &'a [T])>,
        terms: impl Fn(T, T) -> [T; K],
    ) -> [f64; K] {
        let mut totals = [[0.0; WIDTH]; K];
        for (x, y) in planes {
            for (x, y) in zip(x.chunks(BLOCK), y.chunks(BLOCK)) {
                let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<WIDTH>(), y.as_chunks::<WIDTH>());
                let mut sums = [[T::ZERO; WIDTH]; K];
                for (x, y) in zip(x, y) {
                    for lane in 0..WIDTH {
                        let terms = terms(x[lane], y[lane]);
                        for k in 0..K {
                            sums[k][lane] += terms[k];
                        }
                    }
                }
                for (totals, sums) in zip(&mut totals, sums) {
                    for lane in 0..WIDTH {
                        totals[lane] += sums[lane].to_f64();
                    }
                }
                for (lane, (&x, &y)) in zip(x_rest, y_rest).enumerate() {
                    for (totals, term) in zip(&mut totals, terms(x, y)) {
                        totals[lane] += term.to_f64();
                    }
                }
            }
        }
        totals.map(|lanes| lanes.iter().sum::<f64>() / self.count())
    }
}

/// Gives `fill` each channel's planes of the first output. It returns the channel's element of the
/// other two.
fn by_channel<T: Float>(
    sizes: &[usize],
    [planes, first, second]: &mut [Output; 3],
    fill: impl Fn(Channel, &mut [&mut [T]]) -> [T; 2] + Sync,
) -> Result<()> {
    let sizes @ [batch, channels, plane] = [sizes[0], sizes[1], sizes[2]];
    ensure!(!planes.is_empty(), "wanted elements, got shape {sizes:?}");
    let _room = Reservation::new(batch * channels, 4 * size_of::<&[T]>())?;
    let mut planes = planes.values_mut::<T>()?;
    let (mut first, mut second) = (first.values_mut::<T>()?, second.values_mut::<T>()?);
    let mut lists: Vec<_> = (0..channels).map(|_| Vec::with_capacity(batch)).collect();
    for (position, plane) in planes.chunks_exact_mut(plane).enumerate() {
        lists[position % channels].push(plane);
    }
    let parts = zip(lists, zip(first.iter_mut(), second.iter_mut())).enumerate();
    threads::each(parts, 3 * batch * plane, |(index, (mut list, both))| {
        [*both.0, *both.1] = fill(Channel { index, sizes }, &mut list);
        Ok(())
    })
}
