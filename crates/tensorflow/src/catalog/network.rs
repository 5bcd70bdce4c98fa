//! Activations, convolution, pooling, normalisation and losses.

use super::{Call, Catalog, Item};
use crate::attribute::Attribute;
use jarosite_base::{DType, Dim, Result, bail, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::gradients;
use jarosite_ops::catalog::nn::normalize::batchnorm;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::{iota, zeros};
use jarosite_ops::catalog::window::convolve::{convolve, convolve_last};
use jarosite_ops::catalog::window::patches::unfold;
use jarosite_ops::catalog::window::pooling::{average_pool, max_pool};
use jarosite_ops::catalog::window::{Extent, Padding, Window};
use jarosite_ops::op::Flag;

pub fn declare(ops: &mut Catalog) {
    activations(ops);
    convolutions(ops);
    pools(ops);
    normalisations(ops);
}

fn activations(ops: &mut Catalog) {
    ops.forward(
        "features: T -> activations: T; T: number",
        "Relu=relu | Relu6=relu6",
    );
    ops.forward(
        "features: T -> activations: T; T: real",
        "Elu=elu | Selu=selu | Softplus=softplus | Softsign=softsign",
    );
    ops.forward(
        "features: T -> activations: T; alpha: float = 0.2, T: real = float",
        "LeakyRelu=lrelu t=alpha",
    );
    ops.forward(
        "gradients: T, features: T -> backprops: T; T: real",
        "ReluGrad=relu_bp x=1,0",
    );
    ops.forward("logits: T -> softmax: T; T: real", "Softmax=softmax");
    ops.forward(
        "logits: T -> logsoftmax: T; T: real",
        "LogSoftmax=log_softmax",
    );
    ops.many(
        "SoftmaxCrossEntropyWithLogits",
        "features: T, labels: T -> loss: T, backprop: T; T: real",
        |x| cross_entropy(&x[0], &x[1]),
    );
    ops.many(
        "SparseSoftmaxCrossEntropyWithLogits",
        "features: T, labels: Tlabels -> loss: T, backprop: T; T: real, Tlabels: index = int64",
        |x| {
            let [rows, classes] = x[0].dims_of("logits")?;
            x[1].expect_dims("labels", &[rows])?;
            // Taking them from the list of classes refuses a label that is not one.
            let classes = iota(classes, x[1].dtype())?;
            cross_entropy(
                &x[0],
                &classes
                    .take(&x[1], 0)?
                    .expanded(1)?
                    .eq(&classes)?
                    .to(x[0].dtype())?,
            )
        },
    );
}

/// The loss of each row, and its gradient for the logits.
fn cross_entropy(logits: &Tensor, labels: &Tensor) -> Result<Vec<Tensor>> {
    logits.dims_of::<2>("logits")?;
    let logs = logits.log_softmax(-1)?;
    let terms = labels.ne(0.0)?.select(logs.mul(labels), 0.0)?;
    Ok(vec![
        terms.sum(Over::axis(-1))?.neg()?,
        logs.exp()?.sub(labels)?,
    ])
}

fn has_channels_last(x: Call) -> Result<bool> {
    match &*x.text("data_format") {
        "NHWC" | "NDHWC" => Ok(true),
        "NCHW" | "NCDHW" => Ok(false),
        other => bail!("wanted a data format such as NHWC or NCHW, got `{other}`"),
    }
}

fn channel_axis(x: Call) -> Result<i64> {
    Ok(if has_channels_last(x)? { -1 } else { 1 })
}

/// Applies a function of channels-last images to the first input.
pub fn channels_last(x: Call, function: impl FnOnce(Tensor) -> Result<Tensor>) -> Result<Tensor> {
    if has_channels_last(x)? {
        function(x[0].clone())
    } else {
        function(x[0].moved(1, -1)?)?.moved(-1, 1)
    }
}

/// The entries of an attribute for the axes of the plane, `each` for an axis.
fn along_plane(x: Call, name: &str, each: usize) -> Result<Vec<usize>> {
    let (all, rank) = (x.ints(name), x.text("data_format").len());
    ensure!(
        all.len() == each * rank && all.iter().all(|entry| *entry >= 0),
        "wanted {} sizes for `{name}`, got {all:?}",
        each * rank
    );
    let plane = if has_channels_last(x)? {
        each..each * (rank - 1)
    } else {
        2 * each..each * rank
    };
    let is_neutral = |at: usize| plane.contains(&at) || all[at] == i64::from(each == 1);
    ensure!(
        (0..all.len()).all(is_neutral),
        "wanted `{name}` to leave batch and channels alone, got {all:?}"
    );
    Ok(all[plane].iter().map(|&entry| entry as usize).collect())
}

/// Gives channels-last images any explicit padding, and returns them with their window.
fn windowed(x: Call, mut images: Tensor, kernel: &[usize]) -> Result<(Tensor, Window)> {
    let strides = along_plane(x, "strides", 1)?;
    let dilations = if x.attributes.contains_key("dilations") {
        along_plane(x, "dilations", 1)?
    } else {
        vec![1; strides.len()]
    };
    ensure!(
        kernel.len() == strides.len(),
        "wanted a kernel over {} axes, got {kernel:?}",
        strides.len()
    );
    let padding = match &*x.text("padding") {
        "VALID" => Padding::Given,
        "SAME" => Padding::Same,
        "EXPLICIT" if x.attributes.contains_key("explicit_paddings") => {
            // The one pool that takes such padding is the maximum, and it must not see the padding.
            let is_pool = x.attributes.contains_key("ksize");
            let padding = match images.dtype() {
                dtype if !is_pool || dtype.is_unsigned() => zeros(dtype, [])?,
                dtype if dtype.is_float() => Tensor::scalar(dtype, f64::NEG_INFINITY)?,
                dtype => Tensor::scalar(dtype, i64::MIN >> (64 - 8 * dtype.width()))?,
            };
            for (axis, sides) in (1..).zip(along_plane(x, "explicit_paddings", 2)?.chunks(2)) {
                let size = kernel[axis as usize - 1];
                ensure!(
                    !is_pool || sides.iter().all(|side| *side < size),
                    "wanted less padding than the window's {size}, got {sides:?}"
                );
                images = images.padded(axis, [sides[0].into(), sides[1].into()], &padding)?;
            }
            Padding::Given
        }
        other => bail!("wanted the padding SAME or VALID, got `{other}`"),
    };
    let extent = |axis: usize| Extent {
        kernel: kernel[axis],
        stride: strides[axis],
        padding: 0,
        dilation: dilations[axis],
    };
    Ok((
        images,
        Window::new(&(0..kernel.len()).map(extent).collect::<Vec<_>>(), padding)?,
    ))
}

/// The weights are [filters, channels of a group, kernel...].
fn convolution(x: Call, weights: &Tensor) -> Result<Tensor> {
    channels_last(x, |images| {
        let (images, window) = windowed(x, images, Dim::sizes(&weights.dims()[2..])?)?;
        let groups = (images.dim(-1)? / weights.dim(1)?)
            .known()
            .unwrap_or(1)
            .max(1);
        if groups == 1 || weights.dims()[..2] == [groups, 1] {
            return convolve_last(&images, weights, None, window, groups);
        }
        convolve(&images.moved(-1, 1)?, weights, None, window, groups)?.moved(1, -1)
    })
}

fn plain_convolution(x: Call) -> Result<Tensor> {
    convolution(x, &x[1].moved(-2, 0)?.moved(-1, 0)?)
}

/// The gradient of a convolution for one of its two inputs, given the other and the one's shape.
fn convolution_gradient(x: Call, position: usize) -> Result<Tensor> {
    let mut inputs = x.inputs[..2].to_vec();
    inputs[position] = zeros(x[2].dtype(), x[position].as_dims()?)?;
    let derived = gradients(&inputs[position..=position], &x.inputs[2..], |varied| {
        let mut inputs = inputs.clone();
        inputs[position] = varied[0].clone();
        let outputs = plain_convolution(Call {
            inputs: &inputs,
            ..x
        })?;
        x[2].expect_dims("a gradient", outputs.dims())
            .map(|()| vec![outputs])
    });
    Ok(derived?.swap_remove(0))
}

macro_rules! convolution_2d {
    ($arguments:literal) => {
        concat!(
            $arguments,
            "; T: real, strides: [int], use_cudnn_on_gpu: bool = true, padding: string, \
             explicit_paddings: [int] =, data_format: string = NHWC, dilations: [int] = 1/1/1/1"
        )
    };
}

fn convolutions(ops: &mut Catalog) {
    ops.one(
        "Conv2D",
        convolution_2d!("input: T, filter: T -> output: T"),
        plain_convolution,
    );
    ops.one(
        "Conv2DBackpropInput",
        convolution_2d!("input_sizes: int32, filter: T, out_backprop: T -> output: T"),
        |x| convolution_gradient(x, 0),
    );
    ops.one(
        "Conv2DBackpropFilter",
        convolution_2d!("input: T, filter_sizes: int32, out_backprop: T -> output: T"),
        |x| convolution_gradient(x, 1),
    );
    ops.one(
        "Conv3D",
        "input: T, filter: T -> output: T; T: real, strides: [int], padding: string, data_format: string = NDHWC, dilations: [int] = 1/1/1/1/1",
        plain_convolution,
    );
    ops.one(
        "Conv3DBackpropInputV2",
        "input_sizes: Tshape, filter: T, out_backprop: T -> output: T; T: real, strides: [int], padding: string, \
         data_format: string = NDHWC, dilations: [int] = 1/1/1/1/1, Tshape: index = int32",
        |x| convolution_gradient(x, 0),
    );
    ops.one(
        "DepthwiseConv2dNative",
        "input: T, filter: T -> output: T; T: real, strides: [int], padding: string, +explicit_paddings: [int] =, \
         data_format: string = NHWC, dilations: [int] = 1/1/1/1",
        |x| {
            let [high, wide, channels, each] = x[1].dims_of("a filter")?;
            let given = x[0].dim(channel_axis(x)?)?;
            ensure!(given.get()? == channels.get()?, "wanted a filter for {given} channels, got {channels}");
            convolution(x, &x[1].reshaped(&[high, wide, Dim::ONE, channels * each])?.permuted(&[3, 2, 0, 1])?)
        },
    );
    ops.one(
        "BiasAdd",
        "value: T, bias: T -> output: T; T: number, data_format: string = NHWC",
        |x| {
            x[1].dims_of::<1>("a bias")?;
            x[0].add(x[0].along(channel_axis(x)?, &x[1]))
        },
    );
    ops.one(
        "BiasAddGrad",
        "out_backprop: T -> output: T; T: number, data_format: string = NHWC",
        |x| {
            let by_channel = x[0].moved(channel_axis(x)?, 0)?.expanded(-1)?;
            by_channel.sum(Over::axes(
                &(1..by_channel.rank() as i64).collect::<Vec<_>>(),
            ))
        },
    );
}

fn pooled(x: Call, pool: fn(&Tensor, Window) -> Result<Tensor>) -> Result<Tensor> {
    channels_last(x, |images| {
        let (images, window) = windowed(x, images, &along_plane(x, "ksize", 1)?)?;
        pool(&images.moved(-1, 1)?, window)?.moved(1, -1)
    })
}

/// Each maximum, and the first position in its image, or in the batch, that has it.
fn max_pool_with_positions(x: Call) -> Result<Vec<Tensor>> {
    let mut attributes = x.attributes.clone();
    attributes.insert(
        "data_format".into(),
        Attribute::One(Item::Text(b"NHWC".into())),
    );
    let x = Call {
        attributes: &attributes,
        ..x
    };
    let dims = x[0].dims_of::<4>("images")?;
    let counted = &dims[usize::from(!x.flag("include_batch_in_index"))..];
    let positions = iota(Dim::product(counted), DType::F64)?.reshaped(counted)?;
    let (images, window) = windowed(x, x[0].to(DType::F64)?, &along_plane(x, "ksize", 1)?)?;
    let patches =
        |all: &Tensor, padding| unfold(&all.broadcast(&dims)?.moved(-1, 1)?, window, padding);
    let (values, kernel) = (patches(&images, f64::NEG_INFINITY)?, Over::axes(&[2, 3]));
    let is_greatest = values.eq(values.max(kernel.keep()))?;
    let candidates = is_greatest.select(patches(&positions, f64::INFINITY), f64::INFINITY)?;
    Ok(vec![
        values.max(kernel)?.moved(1, -1)?,
        candidates.min(kernel)?.moved(1, -1)?,
    ])
}

fn resized(x: Call, mapping: &str) -> Result<Tensor> {
    x[0].dims_of::<4>("images")?;
    x.apply(mapping, x.inputs)
}

fn pools(ops: &mut Catalog) {
    let average: fn(Call) -> Result<Tensor> =
        |x| pooled(x, |images, window| average_pool(images, window, false));
    ops.one(
        "MaxPool",
        "input: T -> output: T; T: number = float, ksize: [int], strides: [int], padding: string, +explicit_paddings: [int] =, data_format: string = NHWC",
        |x| pooled(x, max_pool),
    );
    ops.one("AvgPool", "value: T -> output: T; ksize: [int], strides: [int], padding: string, data_format: string = NHWC, T: real", average);
    ops.many(
        "MaxPoolWithArgmax",
        "input: T -> output: T, argmax: Targmax; ksize: [int], strides: [int], Targmax: index = int64, \
         padding: string, include_batch_in_index: bool = false, T: number",
        max_pool_with_positions,
    );
    let volumes = "input: T -> output: T; ksize: [int], strides: [int], padding: string, data_format: string = NDHWC, T: real";
    ops.one("MaxPool3D", volumes, |x| pooled(x, max_pool));
    ops.one("AvgPool3D", volumes, average);
    ops.one(
        "ResizeBilinear",
        "images: T, size: int32 -> resized_images: float; T: number, align_corners: bool = false, half_pixel_centers: bool = false",
        |x| resized(x, "resize_bilinear b=align_corners,half_pixel_centers"),
    );
    ops.one(
        "ResizeNearestNeighbor",
        "images: T, size: int32 -> resized_images: T; T: number, align_corners: bool = false, half_pixel_centers: bool = false",
        |x| resized(x, "resize_nearest_neighbor b=align_corners,half_pixel_centers"),
    );
}

/// The result, the running mean and variance, and then what TensorFlow keeps for its own gradient.
fn fused_batch_norm(x: Call, outputs: usize) -> Result<Vec<Tensor>> {
    let axis = x[0].axis(channel_axis(x)?)? as i64;
    let (mut used, mut running) = (x.inputs[3..].to_vec(), x.inputs[3..].to_vec());
    if x.flag("is_training") {
        let over = Over::axes(
            &(0..x[0].rank() as i64)
                .filter(|own| *own != axis)
                .collect::<Vec<_>>(),
        );
        let (wide, share) = (x[0].to(x[1].dtype())?, x.float("exponential_avg_factor"));
        used = vec![wide.mean(over)?, wide.variance(over, false)?];
        for (running, batch) in running
            .iter_mut()
            .zip([used[0].clone(), wide.variance(over, true)?])
        {
            *running = if share == 1.0 {
                batch
            } else {
                batch.sub(&*running)?.axpy(&*running, share)?
            };
        }
    }
    let statistics = [&used[..], &x.inputs[1..3]].concat();
    let y = batchnorm(
        &x[0],
        &statistics,
        Flag(true),
        Flag(true),
        &[axis],
        x.float("epsilon"),
    )?;
    let mut results = [vec![y], running, used, vec![zeros(x[1].dtype(), [])?]].concat();
    results.truncate(outputs);
    Ok(results)
}

macro_rules! batch_norm {
    ($arguments:literal, $types:literal) => {
        concat!(
            $arguments,
            "; ",
            $types,
            ", epsilon: float = 0.0001, +exponential_avg_factor: float = 1, \
             data_format: string = NHWC, is_training: bool = true"
        )
    };
}

fn normalisations(ops: &mut Catalog) {
    ops.many(
        "FusedBatchNorm",
        batch_norm!(
            "x: T, scale: T, offset: T, mean: T, variance: T -> y: T, batch_mean: T, \
             batch_variance: T, reserve_space_1: T, reserve_space_2: T",
            "T: real"
        ),
        |x| fused_batch_norm(x, 5),
    );
    ops.many(
        "FusedBatchNormV2",
        batch_norm!(
            "x: T, scale: U, offset: U, mean: U, variance: U -> y: T, batch_mean: U, \
             batch_variance: U, reserve_space_1: U, reserve_space_2: U",
            "T: real, U: real"
        ),
        |x| fused_batch_norm(x, 5),
    );
    ops.many(
        "FusedBatchNormV3",
        batch_norm!(
            "x: T, scale: U, offset: U, mean: U, variance: U -> y: T, batch_mean: U, \
             batch_variance: U, reserve_space_1: U, reserve_space_2: U, reserve_space_3: U",
            "T: real, U: real"
        ),
        |x| fused_batch_norm(x, 6),
    );
    ops.forward(
        "input: T -> output: T; depth_radius: int = 5, bias: float = 1, alpha: float = 1, beta: float = 0.5, T: real = float",
        "LRN=lrn i=depth_radius t=bias,alpha,beta",
    );
}
