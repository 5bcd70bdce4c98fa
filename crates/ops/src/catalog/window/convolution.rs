//! ND4J's convolutions, in every layout of images and weights.

use super::arguments::{Channels, Extent, Padding, Sliding};
use super::convolve::{convolve, convolve_back, convolve_last};
use crate::catalog::prelude::*;

/// The order of the axes of weights.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    KernelInOut,
    OutInKernel,
    OutKernelIn,
}

choice!(Format: KernelInOut, OutInKernel, OutKernelIn);

/// The two integers that end the arguments of every convolution.
#[derive(Clone, Copy)]
struct Layouts {
    channels: Channels,
    format: Format,
}

impl Argument<'_> for Layouts {
    const KIND: Kind = Kind::Int;
    const IS_OPTIONAL: bool = true;

    fn read(reader: &mut Reader, _: &str) -> Result<Option<Self>> {
        Ok(Some(Self {
            channels: reader.optional("data format")?.unwrap_or(Channels::First),
            format: reader
                .optional("weights format")?
                .unwrap_or(Format::KernelInOut),
        }))
    }

    fn write(&self, args: &mut OwnedArgs) {
        self.channels.write(args);
        self.format.write(args);
    }
}

impl Layouts {
    /// The weights as [out, in, kernel...].
    fn weights(self, weights: &Tensor) -> Result<Tensor> {
        match self.format {
            Format::KernelInOut => weights.moved(-2, 0)?.moved(-1, 0),
            Format::OutInKernel => Ok(weights.clone()),
            Format::OutKernelIn => weights.moved(-1, 1),
        }
    }
}

fn grouped<const N: usize>(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    sliding: Sliding<N>,
    channels: Channels,
    groups: usize,
) -> Result<Tensor> {
    let (window, bias) = (
        sliding.window_for(weights)?,
        bias.map(Tensor::flat).transpose()?,
    );
    if channels == Channels::Last {
        return convolve_last(x, weights, bias.as_ref(), window, groups);
    }
    channels.around(x, |x| convolve(x, weights, bias.as_ref(), window, groups))
}

fn ungrouped<const N: usize>(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    sliding: Sliding<N>,
    layouts: Layouts,
) -> Result<Tensor> {
    let weights = layouts.weights(weights)?;
    grouped(x, &weights, bias, sliding, layouts.channels, 1)
}

#[op(bp)]
fn conv1d(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    sliding: Sliding<1>,
    layouts: Layouts,
) -> Result<Tensor> {
    ungrouped(x, weights, bias, sliding, layouts)
}

#[op(bp)]
fn conv2d(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    sliding: Sliding<2>,
    layouts: Layouts,
) -> Result<Tensor> {
    ungrouped(x, weights, bias, sliding, layouts)
}

#[op(bp)]
fn conv3dnew(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    sliding: Sliding<3>,
    layouts: Layouts,
) -> Result<Tensor> {
    ungrouped(x, weights, bias, sliding, layouts)
}

#[op]
fn pointwise_conv2d(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    layouts: Layouts,
) -> Result<Tensor> {
    conv2d(
        x,
        weights,
        bias,
        Sliding {
            extents: [Extent::UNIT; 2],
            padding: Padding::Given,
        },
        layouts,
    )
}

/// The "out" axis of the weights is the number of filters for each channel.
#[op(bp)]
fn depthwise_conv2d(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    sliding: Sliding<2>,
    layouts: Layouts,
) -> Result<Tensor> {
    let weights = layouts.weights(weights)?.moved(1, 0)?;
    let [channels, each, high, wide] = weights.dims_of("weights")?;
    let weights = weights.reshaped(&dims![channels * each, 1, high, wide])?;
    grouped(
        x,
        &weights,
        bias,
        sliding,
        layouts.channels,
        channels.get()?,
    )
}

/// A depthwise convolution, then a pointwise one if there are weights for it. A bias comes last.
#[op]
fn sconv2d(
    x: &Tensor,
    weights: &Tensor,
    rest: &[Tensor],
    sliding: Sliding<2>,
    layouts: Layouts,
) -> Result<Tensor> {
    ensure!(
        rest.len() <= 2,
        "wanted at most 4 inputs, got {}",
        rest.len() + 2
    );
    match rest.split_first() {
        Some((pointwise, bias)) if pointwise.rank() == 4 => pointwise_conv2d(
            &depthwise_conv2d(x, weights, None, sliding, layouts)?,
            pointwise,
            bias.first(),
            layouts,
        ),
        _ => depthwise_conv2d(x, weights, rest.first(), sliding, layouts),
    }
}

/// Unlike its relatives, it takes the gradient second.
#[op]
fn sconv2d_bp(
    x: &Tensor,
    gradient: &Tensor,
    weights: &Tensor,
    rest: &[Tensor],
    sliding: Sliding<2>,
    layouts: Layouts,
) -> Result<Vec<Tensor>> {
    let inputs = [&[x.clone(), weights.clone()], rest].concat();
    gradients(&inputs, std::slice::from_ref(gradient), |x| {
        Ok(vec![sconv2d(&x[0], &x[1], &x[2..], sliding, layouts)?])
    })
}

/// The weights are those of the convolution that this one transposes.
fn transposed<const N: usize>(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    sliding: Sliding<N>,
    layouts: Layouts,
) -> Result<Tensor> {
    let weights = layouts.weights(weights)?;
    let window = sliding.window_for(&weights)?;
    layouts.channels.around(x, |x| {
        let (batch, _, plane) = window.split(x.dims())?;
        let like = zeros(
            x.dtype(),
            [dims![batch, weights.dim(1)?], window.input_plane(plane)].concat(),
        )?;
        let images = convolve_back(x, &weights, &like, window, 1)?;
        bias.map_or(Ok(images.clone()), |bias| images.add(images.along(1, bias)))
    })
}

#[op(bp)]
fn deconv2d(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    sliding: Sliding<2>,
    layouts: Layouts,
) -> Result<Tensor> {
    transposed(x, weights, bias, sliding, layouts)
}

#[op(bp)]
fn deconv3d(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    sliding: Sliding<3>,
    layouts: Layouts,
) -> Result<Tensor> {
    transposed(x, weights, bias, sliding, layouts)
}

/// The gradient of `conv2d` for images of the given shape.
#[op(twin = "conv2d_input_bp")]
fn deconv2d_tf(
    shape: &Tensor,
    weights: &Tensor,
    outputs: &Tensor,
    sliding: Sliding<2>,
    layouts: Layouts,
) -> Result<Tensor> {
    let (weights, outputs) = (
        layouts.weights(weights)?,
        layouts.channels.to_first(outputs)?,
    );
    let window = sliding.window_for(&weights)?;
    let like = zeros(outputs.dtype(), shape.as_dims()?)?;
    layouts.channels.around(&like, |like| {
        convolve_back(&outputs, &weights, like, window, 1)
    })
}
