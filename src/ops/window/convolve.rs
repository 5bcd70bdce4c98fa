//! The three convolution primitives, each of which has its gradients in the other two.
//!
//! Images are [batch, channels, plane...] and weights [filters, channels of a group, kernel...].

use super::Window;
use crate::cpu::convolve::Convolution;
use crate::ops::prelude::*;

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

fn plan(images: &[usize], outputs: &[usize], window: Window, groups: usize) -> Convolution {
    let geometry = window.geometry(images, outputs);
    Convolution {
        geometry,
        groups,
        channels: images[1] / groups,
        filters: outputs[1] / groups,
    }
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
        let plan = plan(x.sizes()?, output.sizes(), window, groups);
        with_float!(dtype, T => {
            let bias = bias.map(Tensor::values::<T>).transpose()?;
            plan.forward(&x.values()?, &weights.values()?, bias.as_deref(), &mut output.values_mut()?)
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
        let plan = plan(images.sizes(), outputs.sizes()?, window, groups);
        with_float!(dtype, T => plan.backward::<T>(&outputs.values()?, &weights.values()?, &mut images.values_mut()?))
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
        let plan = plan(x.sizes()?, outputs.sizes()?, window, groups);
        let sizes = [groups, plan.channels * plan.geometry.taps(), plan.filters];
        let mut totals = Output::new(dtype.computed(), &sizes)?;
        with_float!(dtype, T => plan.weight_gradient::<T>(&x.values()?, &outputs.values()?, totals.slice_mut())?);
        weights.assign(&totals.permuted(&[0, 2, 1]).reshaped(weights.sizes())?)
    })
}
