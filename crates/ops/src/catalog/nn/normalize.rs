//! Normalisation and moments.

use super::dense::channel_axis;
use super::fused_norm::normalized_lanes;
use crate::catalog::prelude::*;
use crate::catalog::shape::describe::counted;
use crate::catalog::window::pooling::sum_pool;
use crate::catalog::window::{Extent, Padding, Window};
use crate::op::is_eager;

#[row(internal, grad = [g.mul(scale)?, g.mul(scale)?.neg()?, g.mul(x.sub(centre))?, g.clone()])]
fn rescaled<T: Float>(x: T, centre: T, scale: T, offset: T) -> T {
    (x - centre) * scale + offset
}

/// The operands of a batch norm, each viewed so that it broadcasts against x.
struct BatchNorm {
    mean: Tensor,
    inverse_deviation: Tensor,
    gain: Option<Tensor>,
    offset: Option<Tensor>,
}

impl BatchNorm {
    /// `statistics` are the mean, the variance, and then whichever of gain and offset there are.
    fn new(
        x: &Tensor,
        statistics: &[Tensor],
        has: [Flag; 2],
        axes: &[i64],
        epsilon: f64,
    ) -> Result<Self> {
        let (wanted, given) = (2 + has.iter().filter(|has| has.0).count(), statistics.len());
        ensure!(
            given == wanted,
            "wanted {wanted} inputs of statistics and parameters, got {given}"
        );
        let is_kept = Over::axes(if axes.is_empty() { &[-1] } else { axes }).test(x.rank())?;
        let dims: Dims = zip(0.., x.dims())
            .map(|(axis, &size)| if is_kept(axis) { size } else { Dim::ONE })
            .collect();
        let views = statistics
            .iter()
            .map(|values| values.reshaped(&dims))
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            mean: views[0].clone(),
            inverse_deviation: views[1].add(epsilon)?.rsqrt()?,
            gain: has[0].0.then(|| views[2].clone()),
            offset: has[1].0.then(|| views[wanted - 1].clone()),
        })
    }

    fn scale(&self) -> Result<Tensor> {
        self.gain
            .iter()
            .try_fold(self.inverse_deviation.clone(), |scale, gain| {
                scale.mul(gain)
            })
    }
}

/// The axes are those with statistics of their own; by default the last.
#[op]
pub fn batchnorm(
    x: &Tensor,
    statistics: &[Tensor],
    has_gain: Flag,
    has_offset: Flag,
    axes: &[i64],
    epsilon: f64,
) -> Result<Tensor> {
    let norm = BatchNorm::new(x, statistics, [has_gain, has_offset], axes, epsilon)?;
    x.rescaled(
        &norm.mean,
        norm.scale(),
        norm.offset.clone().map_or_else(|| 0.0.beside(x), Ok),
    )
}

/// Takes the mean and the variance to be those of the batch, so their effect is in the gradient of
/// x, and their own gradients are zeros.
#[op]
fn batchnorm_bp(
    x: &Tensor,
    rest: &[Tensor],
    has_gain: Flag,
    has_offset: Flag,
    axes: &[i64],
    epsilon: f64,
) -> Result<Vec<Tensor>> {
    let Some((gradient, statistics)) = rest.split_last() else {
        bail!("wanted statistics and a gradient, got none")
    };
    gradient.expect_dims("a gradient", x.dims())?;
    let norm = BatchNorm::new(x, statistics, [has_gain, has_offset], axes, epsilon)?;
    let share = norm.mean.count().get()? as f64 / x.count().get()? as f64;
    let centred = x.sub(&norm.mean)?;
    let offset_gradient = gradient.sum_like(&norm.mean)?;
    let gain_gradient = gradient
        .mul(&centred)?
        .sum_like(&norm.mean)?
        .mul(&norm.inverse_deviation)?;

    let slope = gain_gradient.mul(&norm.inverse_deviation)?.mul(share)?;
    let drift = centred.sum_like(&norm.mean)?.mul(share)?;
    let explained = centred.rescaled(drift, slope, offset_gradient.mul(share))?;
    let mut gradients = vec![gradient.rescaled(explained, norm.scale(), 0.0)?];
    gradients.extend([statistics[0].zeros_like()?, statistics[1].zeros_like()?]);
    for (has, parameter) in [(has_gain, gain_gradient), (has_offset, offset_gradient)] {
        if has.0 {
            gradients.push(parameter.reshaped_like(&statistics[gradients.len() - 1])?);
        }
    }
    Ok(gradients)
}

/// TensorFlow's form. In training it uses and yields the batch's statistics, the variance
/// corrected for bias; otherwise it takes them as inputs, and yields zeros in their place.
#[op]
fn fused_batch_norm(
    x: &Tensor,
    gain: &Tensor,
    offset: &Tensor,
    given: &[Tensor],
    channels_first: Flag,
    is_training: Flag,
    #[default(0.001)] epsilon: f64,
) -> Result<[Tensor; 3]> {
    x.dims_of::<4>("images")?;
    let (x, over) = (
        x.to(gain.float_type("a gain")?)?,
        Over::axes(if channels_first.0 {
            &[0, 2, 3]
        } else {
            &[0, 1, 2]
        }),
    );
    let (used, yielded) = match given {
        _ if is_training.0 => (moments(&x, over)?, [x.mean(over)?, x.variance(over, true)?]),
        [mean, variance] => (
            [mean.clone(), variance.clone()],
            [gain.zeros_like()?, gain.zeros_like()?],
        ),
        _ => bail!(
            "wanted a mean and a variance outside training, got {} inputs for them",
            given.len()
        ),
    };
    let statistics = [used, [gain.clone(), offset.clone()]].concat();
    let axis = [channel_axis(channels_first.0)];
    let [mean, variance] = yielded;
    Ok([
        batchnorm(
            &x,
            &statistics,
            Flag(true),
            Flag(true),
            &axis,
            epsilon.max(1.001e-5),
        )?,
        mean,
        variance,
    ])
}

/// Whether the fused kernel can normalise x over these axes now.
fn is_by_lanes(x: &Tensor, axes: &[i64]) -> Result<bool> {
    let is_fit = is_eager() && x.dtype().is_float() && x.rank() > 0 && x.count() != 0;
    Ok(is_fit && Over::axes(axes).resolve(x)? == [x.rank() as i64 - 1])
}

/// Zero mean and unit deviation; 0 where all values are equal.
#[op(bp)]
fn standardize(x: &Tensor, axes: Axes) -> Result<Tensor> {
    if is_by_lanes(x, &axes)? {
        return normalized_lanes(x, &1.0.beside(x)?, &0.0.beside(x)?, 0.0, true);
    }
    let over = Over::axes(&axes).keep();
    let x = x.to(x.dtype().or_float())?;
    // The first mean is rounded, and what it leaves of equal values would be scaled up to 1.
    let centred = x.sub(x.mean(over))?;
    let centred = centred.sub(centred.mean(over))?;
    let share = counted(over.count(&x)?)?.to(DType::F64)?.pow(-0.5)?;
    centred.divide_no_nan(centred.norm2(over)?.mul(share.to(x.dtype())))
}

#[op(bp)]
fn layer_norm(
    x: &Tensor,
    gain: &Tensor,
    bias: Option<&Tensor>,
    axes: Axes,
    #[default(true)] channels_first: bool,
) -> Result<Tensor> {
    let axis = channel_axis(channels_first);
    let bias = bias.map_or_else(|| 0.0.beside(x), |bias| x.along(axis, bias));
    let (gain, bias) = (x.along(axis, gain)?, bias?);
    let is_alike = gain.dtype() == x.dtype() && bias.dtype() == x.dtype();
    if is_alike && is_by_lanes(x, &axes)? && x.axis(axis)? == x.rank() - 1 {
        return normalized_lanes(x, &gain, &bias, 0.0, true);
    }
    standardize(x, axes)?.rescaled(0.0, gain, bias)
}

/// Divides by a power of the summed squares of the neighbours, up to `depth` away on the last axis.
#[op(alias = "local_response_normalization", bp)]
fn lrn(x: &Tensor, depth: usize, bias: f64, alpha: f64, beta: f64) -> Result<Tensor> {
    let channels = x.dim(-1)?;
    let window = Window::new(
        &[Extent {
            kernel: depth.saturating_mul(2) | 1,
            ..Extent::UNIT
        }],
        Padding::Same,
    )?;
    let squares = x
        .square()?
        .reshaped(&dims![1, x.count() / channels, channels])?;
    x.mul(
        sum_pool(&squares, window)?
            .reshaped_like(x)?
            .axpy(bias, alpha)?
            .pow(-beta),
    )
}

#[op]
fn moments(x: &Tensor, over: Over) -> Result<[Tensor; 2]> {
    Ok([x.mean(over)?, x.variance(over, false)?])
}

/// The count, the sum and the sum of squares; and the shift, if there is one.
#[op(outputs = 3)]
fn sufficient_statistics(x: &Tensor, axes: Axes, shift: Option<f64>) -> Result<Vec<Tensor>> {
    let over = Over::axes(&axes);
    let count = Tensor::scalar(x.dtype(), over.count(x)?.get()? as u64)?;
    let statistics = [Ok(count), x.sum(over), x.square()?.sum(over)];
    statistics
        .into_iter()
        .chain(shift.map(|shift| shift.beside(x)))
        .collect()
}

/// The mean and the variance, from sufficient statistics of shifted values.
#[op]
fn normalize_moments(
    count: &Tensor,
    sum: &Tensor,
    squares: &Tensor,
    #[default(0.0)] shift: f64,
) -> Result<[Tensor; 2]> {
    let count = count.reshaped(&[])?;
    let mean = sum.div(&count)?;
    Ok([mean.add(shift)?, squares.div(&count)?.sub(mean.square())?])
}

#[op]
fn reduce_logsumexp(x: &Tensor, over: Over) -> Result<Tensor> {
    let largest = x.max(over)?.stop_gradient()?;
    let shift = largest.is_finite()?.select(&largest, 0.0)?;
    x.sub(over.restore(&shift, x))?
        .exp()?
        .sum(over)?
        .ln()?
        .add(shift)
}
