//! The convolution primitives, which have their gradients in each other.
//!
//! Images are [batch, channels, plane...] and weights [filters, channels of a group, kernel...].

use super::Window;
use crate::catalog::prelude::*;
use jarosite_kernels::channels_last::Filters;
use jarosite_kernels::convolve::Convolution;
use jarosite_kernels::gemm::{Finish, Real};

/// Checks the three shapes against each other, and returns that of the outputs.
fn output_dims(images: &[Dim], weights: &[Dim], window: Window, groups: usize) -> Result<Dims> {
    let ((_, channels, _), (filters, per_group, kernel)) =
        (window.split(images)?, window.split(weights)?);
    let wanted = window.kernel_dims();
    ensure!(
        Dim::all_agree(kernel, &wanted),
        "wanted weights with a kernel of {wanted:?}, got {kernel:?}"
    );
    ensure!(
        groups > 0
            && channels.agrees(per_group * groups)
            && filters.agrees(filters / groups * groups),
        "wanted weights for {channels} channels, got some for {}",
        per_group * groups
    );
    window.output_dims(images, filters)
}

fn plan(images: &[usize], outputs: &[usize], window: Window, groups: usize) -> Result<Convolution> {
    let geometry = window.geometry(images, outputs)?;
    Convolution::new(geometry, groups, images[1] / groups, outputs[1] / groups)
}

fn float_result(x: &Tensor, y: &Tensor) -> DType {
    x.dtype().promote(y.dtype()).or_float()
}

#[op(
    internal,
    grad = [
        convolve_back(g, weights, &x.zeros_like()?, window, groups)?,
        weight_gradient(x, g, window, groups)?,
        g.moved(1, 0)?.sum(Over::axes(&(1..g.rank() as i64).collect::<Vec<_>>()))?,
    ]
)]
pub fn convolve(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    window: Window,
    groups: usize,
) -> Result<Tensor> {
    let (dtype, dims) = (
        float_result(x, weights),
        output_dims(x.dims(), weights.dims(), window, groups)?,
    );
    bias.map_or(Ok(()), |bias| bias.expect_dims("a bias", &dims[1..2]))?;
    kernel(Spec { dtype, dims }, |output| {
        let plan = plan(x.sizes()?, output.sizes(), window, groups)?;
        with_float!(dtype, T => {
            let bias = bias.map(Tensor::values::<T>).transpose()?;
            plan.forward(&x.values()?, weights.array()?, bias.as_deref(), &mut output.values_mut()?)
        })
    })
}

/// Spreads outputs back over images in the shape of `like`: a transposed convolution.
#[op(internal, grad = [convolve(g, weights, None, window, groups)?, weight_gradient(g, outputs, window, groups)?])]
pub fn convolve_back(
    outputs: &Tensor,
    weights: &Tensor,
    like: &Tensor,
    window: Window,
    groups: usize,
) -> Result<Tensor> {
    outputs.expect_dims(
        "an input",
        &output_dims(like.dims(), weights.dims(), window, groups)?,
    )?;
    let dtype = float_result(outputs, weights);
    kernel(Spec::new(dtype, like.dims()), |images| {
        let plan = plan(images.sizes(), outputs.sizes()?, window, groups)?;
        with_float!(dtype, T => plan.backward::<T>(&outputs.values()?, weights.array()?, &mut images.values_mut()?))
    })
}

#[op(
    internal,
    grad = [convolve_back(outputs, g, &x.zeros_like()?, window, groups)?, convolve(x, g, None, window, groups)?]
)]
fn weight_gradient(x: &Tensor, outputs: &Tensor, window: Window, groups: usize) -> Result<Tensor> {
    let mut dims = dims![outputs.dim(1)?, x.dim(1)? / groups];
    dims.extend(window.kernel_dims());
    outputs.expect_dims("a gradient", &output_dims(x.dims(), &dims, window, groups)?)?;
    let dtype = float_result(x, outputs);
    kernel(Spec { dtype, dims }, |weights| {
        let plan = plan(x.sizes()?, outputs.sizes()?, window, groups)?;
        with_float!(dtype, T => plan.weight_gradient::<T>(&x.values()?, &outputs.values()?, weights))
    })
}

/// `convolve` for images that keep their channels last, with one group or one for each channel.
#[op(
    internal,
    grad = [
        convolve_back(&g.moved(-1, 1)?, weights, &x.zeros_like()?.moved(-1, 1)?, window, groups)?.moved(1, -1)?,
        weight_gradient(&x.moved(-1, 1)?, &g.moved(-1, 1)?, window, groups)?,
        g.clone(),
    ]
)]
pub fn convolve_last(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    window: Window,
    groups: usize,
) -> Result<Tensor> {
    let mut dims = output_dims(x.moved(-1, 1)?.dims(), weights.dims(), window, groups)?;
    bias.map_or(Ok(()), |bias| bias.expect_dims("a bias", &dims[1..2]))?;
    let is_supported = groups == 1 || (dims[1].agrees(groups) && weights.dim(1)?.agrees(1));
    ensure!(
        is_supported,
        "wanted one group or one for each channel, got {groups}"
    );
    dims[1..].rotate_left(1);
    let dtype = float_result(x, weights);
    kernel(Spec { dtype, dims }, |output| {
        let bias = bias.map_or_else(|| zeros(dtype, [weights.dim(0)?]), |bias| Ok(bias.clone()))?;
        with_float!(dtype, T => {
            let filters = Filters::<T>::new(weights.array()?, groups > 1)?;
            apply_filters(&filters, x.array()?, window, Finish::adding(&bias.values()?), output)
        })
    })
}

/// The loop of [`convolve_last`], for filters that were made ready ahead.
pub fn apply_filters<T: Real>(
    filters: &Filters<T>,
    x: &Array,
    window: Window,
    finish: Finish<T>,
    output: &mut Output,
) -> Result<()> {
    let without_channels = |sizes: &[usize]| sizes[..sizes.len() - 1].to_vec();
    let geometry = window.geometry(
        &without_channels(x.sizes()),
        &without_channels(output.sizes()),
    )?;
    filters.convolve(&geometry, &x.values()?, finish, &mut output.values_mut()?)
}
