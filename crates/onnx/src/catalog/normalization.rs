//! Norms by batch, layer, group and neighbours.

use super::Catalog;
use super::shapes::as_matrix;
use crate::call::{Call, unsupported};
use jarosite_base::{Dim, Result, bail, dims, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::nn::fused_norm::normalized_lanes;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::window::pooling::sum_pool;
use jarosite_ops::catalog::window::{Extent, Padding, Window};

pub fn declare(ops: &mut Catalog) {
    ops.many(
        "BatchNormalization",
        "5 epsilon momentum training_mode spatial",
        batch_norm,
    );
    // Halves are computed as floats, which is all that `stash_type` can ask for.
    ops.many("LayerNormalization", "2-3 axis epsilon stash_type", |x| {
        let (axis, epsilon) = (x.int("axis", -1)?, x.float("epsilon", 1e-5)?);
        let mut results = vec![layer_norm(&x[0], axis, epsilon, &x[1], x.optional(2))?];
        if x.outputs > 1 {
            let over = axes_from(&x[0], axis)?;
            results.extend([
                x[0].mean(over)?,
                x[0].variance(over, false)?.add(epsilon)?.rsqrt()?,
            ]);
        }
        Ok(results)
    });
    ops.one(
        "RMSNormalization SimplifiedLayerNormalization",
        "2 axis epsilon stash_type",
        |x| rms_norm(&x[0], x.int("axis", -1)?, x.float("epsilon", 1e-5)?, &x[1]),
    );
    ops.one("InstanceNormalization", "3 epsilon", |x| {
        group_norm(x, x[0].dim(1)?)
    });
    ops.one(
        "GroupNormalization",
        "3 epsilon num_groups stash_type",
        |x| group_norm(x, x.count("num_groups")?.into()),
    );
    ops.one("MeanVarianceNormalization", "1 axes", |x| {
        let over = Over::axes(x.maybe_ints("axes")?.unwrap_or(&[0, 2, 3])).keep();
        x[0].sub(x[0].mean(over))?
            .div(x[0].variance(over, false)?.sqrt()?.add(1e-9))
    });
    ops.one("LpNormalization", "1 axis p", |x| {
        let over = Over::axis(x.int("axis", -1)?).keep();
        match x.int("p", 2)? {
            1 => x[0].div(x[0].norm1(over)),
            2 => x[0].div(x[0].norm2(over)),
            other => bail!("wanted a norm of power 1 or 2, got {other}"),
        }
    });
    ops.one("LRN", "1 alpha beta bias size", |x| {
        let kernel = x.count("size")?;
        let window = Window::new(
            &[Extent {
                kernel,
                ..Extent::UNIT
            }],
            Padding::Same,
        )?;
        let squares = x[0].square()?.moved(1, -1)?;
        let sums = sum_pool(&as_matrix(&squares, -1)?.expanded(0)?, window)?;
        let sums = sums.reshaped(squares.dims())?.moved(-1, 1)?;
        let base = sums
            .mul(x.float("alpha", 1e-4)? / kernel as f64)?
            .add(x.float("bias", 1.0)?)?;
        x[0].div(base.pow(x.float("beta", 0.75)?))
    });
}

fn axes_from(x: &Tensor, axis: i64) -> Result<Over> {
    Ok(Over::axes(&Vec::from_iter(x.axis(axis)? as i64..x.rank() as i64)).keep())
}

/// Zero mean and unit variance over the axes from one on.
fn standardized(x: &Tensor, axis: i64, epsilon: f64) -> Result<Tensor> {
    let (outer, inner) = x.dims().split_at(x.axis(axis)?);
    let lanes = x.reshaped(&[outer, &[Dim::product(inner)]].concat())?;
    let [one, zero] = [1, 0].map(|number| Tensor::scalar(x.dtype(), number));
    normalized_lanes(&lanes, &one?, &zero?, epsilon, false)?.reshaped(x.dims())
}

pub(super) fn layer_norm(
    x: &Tensor,
    axis: i64,
    epsilon: f64,
    gain: &Tensor,
    offset: Option<&Tensor>,
) -> Result<Tensor> {
    let scaled = standardized(x, axis, epsilon)?.mul(gain)?;
    offset
        .into_iter()
        .try_fold(scaled, |scaled, offset| scaled.add(offset))
}

pub(super) fn rms_norm(x: &Tensor, axis: i64, epsilon: f64, gain: &Tensor) -> Result<Tensor> {
    x.mul(x.square()?.mean(axes_from(x, axis)?)?.add(epsilon)?.rsqrt())?
        .mul(gain)
}

fn group_norm(x: &Call, groups: Dim) -> Result<Tensor> {
    let (batch, channels) = (x[0].dim(0)?, x[0].dim(1)?);
    let each = if groups.is(channels) {
        Dim::ONE
    } else {
        channels / groups
    };
    let grouped = x[0].reshaped(&dims![
        batch,
        groups,
        each * Dim::product(&x[0].dims()[2..])
    ])?;
    let norm = standardized(&grouped, 2, x.float("epsilon", 1e-5)?)?.reshaped(x[0].dims())?;
    // Before opset 21 there is a gain and an offset for each group.
    let by_channel = |own: &Tensor| {
        norm.along(
            1,
            &own.repeated(0, if x.opset < 21 { each } else { Dim::ONE })?,
        )
    };
    norm.mul(by_channel(&x[1]))?.add(by_channel(&x[2]))
}

fn batch_norm(x: &Call) -> Result<Vec<Tensor>> {
    if !x.flag("spatial", true)? || (x.opset < 14 && x.outputs > 1) {
        return Err(unsupported("this form of old opsets"));
    }
    ensure!(
        x[0].rank() > 1,
        "wanted a batch of rank 2 or more, got {:?}",
        x[0]
    );
    let (mut used, mut results) = ([x[3].clone(), x[4].clone()], Vec::new());
    if x.flag("training_mode", false)? {
        let over = Over::axes(&Vec::from_iter(
            (0..x[0].rank() as i64).filter(|axis| *axis != 1),
        ));
        let momentum = x.float("momentum", 0.9)?;
        used = [x[0].mean(over)?, x[0].variance(over, false)?];
        for (running, own) in [(&x[3], &used[0]), (&x[4], &used[1])] {
            results.push(running.mul(momentum)?.add(own.mul(1.0 - momentum))?);
        }
    }
    let scale = x[1].mul(used[1].add(x.float("epsilon", 1e-5)?)?.rsqrt())?;
    let by_channel = |own: &Tensor| {
        own.reshaped(&[&[own.count()], &vec![Dim::ONE; x[0].rank() - 2][..]].concat())
    };
    results.insert(
        0,
        x[0].rescaled(by_channel(&used[0]), by_channel(&scale), by_channel(&x[2]))?,
    );
    Ok(results)
}
