//! The convolution primitives, which have their gradients in each other.
//!
//! Images are [batch, channels, plane...] and weights [filters, channels of a group, kernel...].

use super::Window;
use crate::catalog::prelude::*;
use jarosite_kernels::convolve::{self as loops, Filters};
use jarosite_kernels::gemm::{Finish, Real};
use jarosite_kernels::window::Geometry;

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

/// The view that the loops take.
fn with_channels_last(images: &Array) -> Array {
    let order = [0].into_iter().chain(2..images.sizes().len()).chain([1]);
    images.permuted(&order.collect::<Vec<_>>())
}

/// For images and outputs with their channels last.
fn geometry(window: Window, images: &Array, outputs: &Array) -> Result<Geometry> {
    let last = images.sizes().len() - 1;
    window.geometry(&images.sizes()[..last], &outputs.sizes()[..last])
}

fn fill_outputs(
    x: &Array,
    (weights, groups): (&Tensor, usize),
    bias: Option<&Tensor>,
    window: Window,
    output: &mut Output,
    dtype: DType,
) -> Result<()> {
    let bias = bias.map_or_else(|| zeros(dtype, [weights.dim(0)?]), |bias| Ok(bias.clone()))?;
    let (geometry, weights) = (geometry(window, x, output)?, (weights.array()?, groups));
    with_float!(dtype, T => loops::convolve::<T>(&geometry, x, weights, &bias.values()?, output))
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
        let output = &mut with_channels_last(output).into_output();
        let x = with_channels_last(x.array()?);
        fill_outputs(&x, (weights, groups), bias, window, output, dtype)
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
        let images = &mut with_channels_last(images).into_output();
        let (outputs, weights) = (
            with_channels_last(outputs.array()?),
            (weights.array()?, groups),
        );
        let geometry = geometry(window, images, &outputs)?;
        with_float!(dtype, T => loops::image_gradient::<T>(&geometry, &outputs, weights, images))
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
        let (x, outputs) = (
            with_channels_last(x.array()?),
            with_channels_last(outputs.array()?),
        );
        let geometry = geometry(window, &x, &outputs)?;
        with_float!(dtype, T => loops::weight_gradient::<T>(&geometry, &x, &outputs, groups, weights))
    })
}

/// `convolve` for images that keep their channels last.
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
    dims[1..].rotate_left(1);
    let dtype = float_result(x, weights);
    kernel(Spec { dtype, dims }, |output| {
        fill_outputs(x.array()?, (weights, groups), bias, window, output, dtype)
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
    filters.convolve(&geometry(window, x, output)?, x, finish, output)
}
