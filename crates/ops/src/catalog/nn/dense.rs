//! Biases, dense layers and activations with parameters.

use crate::catalog::prelude::*;

impl Tensor {
    /// Views `values`, one for each position of an axis of this tensor, so that they broadcast.
    pub fn along(&self, axis: i64, values: &Tensor) -> Result<Tensor> {
        let (size, given) = (self.dim(axis)?, values.dims());
        ensure!(
            values.count().agrees(size),
            "wanted {size} values for axis {axis}, got shape {given:?}"
        );
        let mut dims = Dims::from_elem(Dim::ONE, self.rank() - self.axis(axis)?);
        dims[0] = size.or(values.count());
        values.reshaped(&dims)
    }
}

pub fn channel_axis(channels_first: bool) -> i64 {
    if channels_first { 1 } else { -1 }
}

#[op(alias = "bias_add", in_place, bp = "BiasAddGrad")]
fn biasadd(x: &Tensor, bias: &Tensor, #[default(false)] channels_first: bool) -> Result<Tensor> {
    x.add(x.along(channel_axis(channels_first), bias))
}

#[op(bp)]
fn xw_plus_b(
    x: &Tensor,
    weights: &Tensor,
    bias: &Tensor,
    #[default(Flag(false))] transpose: Flag,
) -> Result<Tensor> {
    biasadd(
        &x.mmul(&if transpose.0 {
            weights.t()?
        } else {
            weights.clone()
        })?,
        bias,
        false,
    )
}

#[op]
fn relu_layer(
    x: &Tensor,
    weights: &Tensor,
    bias: &Tensor,
    #[default(0.0)] floor: f64,
) -> Result<Tensor> {
    xw_plus_b(x, weights, bias, Flag(false))?.relu(floor)
}

/// There is a slope for each element of an example, but for the shared axes.
#[op(bp)]
fn prelu(x: &Tensor, slopes: &Tensor, shared: &[i64]) -> Result<Tensor> {
    let mut dims = x.dims_with(x.axis(0)?, 1);
    for &axis in shared {
        // ND4J counts an axis of 0 or less back from the last.
        dims[x.axis(if axis > 0 {
            axis
        } else {
            axis.saturating_sub(1)
        })?] = Dim::ONE;
    }
    x.leaky_relu(slopes.reshaped(&dims))
}

/// The positive and the negative parts, side by side along the last axis.
#[op(bp)]
fn crelu(x: &Tensor) -> Result<Tensor> {
    joined(&[x.clone(), x.neg()?], -1)?.relu(0.0)
}
