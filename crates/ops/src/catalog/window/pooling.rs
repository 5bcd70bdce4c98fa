//! Pooling.

use super::Window;
use super::arguments::{Channels, Sliding};
use crate::catalog::prelude::*;
use jarosite_base::memory::Reservation;
use jarosite_kernels::channels_last::pool;
use jarosite_kernels::window::Geometry;

/// Runs `fill(geometry, planes, outputs)` over runs of planes, in parallel.
fn pooled<T: Number>(
    x: &Tensor,
    window: Window,
    output: &mut Output,
    fill: impl Fn(&Geometry, &[T], &mut [T]) + Sync,
) -> Result<()> {
    let (geometry, x) = (
        window.geometry(x.sizes()?, output.sizes())?,
        x.values::<T>()?,
    );
    let work = geometry
        .outputs()
        .saturating_mul(geometry.taps())
        .saturating_mul(3);
    threads::blocks(
        &mut output.values_mut::<T>()?,
        geometry.outputs(),
        work,
        |first, outputs| {
            fill(&geometry, &x[first * geometry.inputs()..], outputs);
            Ok(())
        },
    )
}

fn pooled_spec(x: &Tensor, window: Window) -> Result<Spec> {
    Ok(Spec::new(
        x.dtype(),
        window.output_dims(x.dims(), x.dim(1)?)?,
    ))
}

/// A window that sees only padding gives the lowest value.
#[op(internal, grad = [spread_to_largest(x, g, window)?])]
pub fn max_pool(x: &Tensor, window: Window) -> Result<Tensor> {
    kernel(pooled_spec(x, window)?, |output| {
        with_number!(x.dtype(), T => pooled::<T>(x, window, output, |geometry, planes, outputs| {
            outputs.fill(T::LOWEST);
            geometry.pool(planes, outputs, |largest, seen, _| largest.at_least(seen));
        }))
    })
}

/// [`max_pool`], or else [`sum_pool`], for floats that keep their channels last.
#[op(internal, primitive)]
pub fn pool_last(x: &Tensor, window: Window, takes_largest: bool) -> Result<Tensor> {
    let dtype = x.float_type("images")?;
    let mut dims = pooled_spec(&x.moved(-1, 1)?, window)?.dims;
    dims[1..].rotate_left(1);
    kernel(Spec { dtype, dims }, |output| {
        let (sizes, last) = (x.sizes()?, x.rank() - 1);
        let geometry = window.geometry(&sizes[..last], &output.sizes()[..last])?;
        with_float!(dtype, T => {
            let (images, outputs) = (&x.values::<T>()?, &mut output.values_mut::<T>()?);
            match takes_largest {
                true => pool(&geometry, sizes[last], images, outputs, T::LOWEST, T::at_least),
                false => pool(&geometry, sizes[last], images, outputs, 0.0, T::plus),
            }
        })
    })
}

/// Cuts `rows`, one of `row_len` for each plane of x, into groups. Gives `visit` each group, its
/// first plane, and for each output the largest element seen and its index within the group of
/// planes. The index is -1 for an output that sees only padding.
fn with_largest<T: Number, U: Send>(
    x: &Tensor,
    window: Window,
    (rows, row_len): (&mut [U], usize),
    visit: impl Fn(usize, &mut [U], &[(T, i32)]) + Sync,
) -> Result<()> {
    let outputs = pooled_spec(x, window)?.dims;
    let (geometry, x) = (
        window.geometry(x.sizes()?, Dim::sizes(&outputs)?)?,
        x.values::<T>()?,
    );
    let (plane, outputs) = (geometry.inputs(), geometry.outputs());
    ensure!(
        plane.max(outputs) < 1 << 28,
        "wanted fewer than 2^28 elements in a plane, got {plane}"
    );
    let group = (4096 / plane.max(outputs).max(1)).max(1);
    let work = outputs.saturating_mul(geometry.taps()).saturating_mul(6);
    threads::blocks(rows, row_len, work, |first, rows| {
        let _room = Reservation::new(group * outputs, size_of::<(T, i32)>())?;
        let mut largest = Vec::new();
        for (first, rows) in zip((first..).step_by(group), rows.chunks_mut(group * row_len)) {
            largest.clear();
            largest.resize(rows.len() / row_len * outputs, (T::LOWEST, -1));
            geometry.pool(
                &x[first * plane..],
                &mut largest,
                |(value, at), seen, index| {
                    // A branch here would be mispredicted half the time.
                    let wins = (seen > value) | (at < 0);
                    (
                        value.at_least(seen),
                        std::hint::select_unpredictable(wins, index as i32, at),
                    )
                },
            );
            visit(first, rows, &largest);
        }
        Ok(())
    })
}

fn plane_of(sizes: &[usize]) -> usize {
    sizes[2..].iter().product()
}

/// Adds each output's gradient to the first largest element that it sees.
#[op(internal, primitive)]
fn spread_to_largest(x: &Tensor, gradient: &Tensor, window: Window) -> Result<Tensor> {
    gradient.expect_dims("a gradient", &pooled_spec(x, window)?.dims)?;
    kernel(x.spec(), |output| {
        let (plane, outputs) = (plane_of(output.sizes()), plane_of(gradient.sizes()?));
        with_float!(x.dtype(), T => {
            let (gradient, mut planes) = (gradient.values::<T>()?, output.values_mut::<T>()?);
            with_largest::<T, T>(x, window, (&mut planes, plane), |first, planes, largest| {
                planes.fill(0.0);
                for (&(_, index), &share) in zip(largest, &gradient[first * outputs..]) {
                    if let Some(element) = planes.get_mut(index as usize) {
                        *element += share;
                    }
                }
            })
        })
    })
}

/// Where in its plane each output's first largest element lies.
#[op(internal, primitive)]
fn largest_positions(x: &Tensor, window: Window) -> Result<Tensor> {
    kernel(
        Spec {
            dtype: DType::I32,
            ..pooled_spec(x, window)?
        },
        |output| {
            let (plane, outputs) = (plane_of(x.sizes()?).max(1) as i32, plane_of(output.sizes()));
            let mut positions = output.values_mut::<i32>()?;
            with_number!(x.dtype(), T => {
                with_largest::<T, i32>(x, window, (&mut positions, outputs), |_, positions, largest| {
                    zip(positions, largest).for_each(|(position, found)| *position = found.1 % plane);
                })
            })
        },
    )
}

#[op(internal, grad = [spread(g, &x.zeros_like()?, window)?])]
pub fn sum_pool(x: &Tensor, window: Window) -> Result<Tensor> {
    let dtype = x.dtype().or_float();
    kernel(
        Spec {
            dtype,
            ..pooled_spec(x, window)?
        },
        |output| {
            with_float!(dtype, T => pooled::<T>(x, window, output, |geometry, planes, outputs| {
                outputs.fill(0.0);
                geometry.pool(planes, outputs, |total, seen, _| total + seen);
            }))
        },
    )
}

/// Adds each output to all that it sees of images in the shape of `like`.
#[op(internal, grad = [sum_pool(g, window)?])]
fn spread(outputs: &Tensor, like: &Tensor, window: Window) -> Result<Tensor> {
    outputs.expect_dims("a gradient", &pooled_spec(like, window)?.dims)?;
    kernel(Spec::new(outputs.dtype(), like.dims()), |images| {
        let geometry = window.geometry(images.sizes(), outputs.sizes()?)?;
        let work = geometry
            .outputs()
            .saturating_mul(geometry.taps())
            .saturating_mul(3);
        with_float!(outputs.dtype(), T => {
            let outputs = outputs.values::<T>()?;
            threads::blocks(&mut images.values_mut::<T>()?, geometry.inputs(), work, |first, planes| {
                planes.fill(0.0);
                geometry.spread(&outputs[first * geometry.outputs()..], planes);
                Ok(())
            })
        })
    })
}

pub fn average_pool(x: &Tensor, window: Window, counts_padding: bool) -> Result<Tensor> {
    let sums = sum_pool(x, window)?;
    if counts_padding {
        return sums.div(Dim::product(&window.kernel_dims()).get()? as f64);
    }
    let ones = full(
        sums.dtype().computed(),
        [&dims![1, 1], &x.dims()[2..]].concat(),
        1.0,
    )?;
    sums.divide_no_nan(sum_pool(&ones, window)?)
}

#[op(alias = "MaxPool2D MaxPool maxpool", bp = "MaxPool2D_bp MaxPool_bp")]
fn maxpool2d(
    x: &Tensor,
    sliding: Sliding<2>,
    _unused: Option<i64>,
    #[default(Channels::First)] channels: Channels,
) -> Result<Tensor> {
    channels.around(x, |x| max_pool(x, sliding.window()?))
}

#[op(bp)]
fn maxpool3dnew(
    x: &Tensor,
    sliding: Sliding<3>,
    _unused: Option<i64>,
    #[default(Channels::First)] channels: Channels,
) -> Result<Tensor> {
    channels.around(x, |x| max_pool(x, sliding.window()?))
}

#[op(alias = "AvgPool2D AvgPool avgpool", bp)]
fn avgpool2d(
    x: &Tensor,
    sliding: Sliding<2>,
    counts_padding: Flag,
    #[default(Channels::First)] channels: Channels,
) -> Result<Tensor> {
    channels.around(x, |x| average_pool(x, sliding.window()?, counts_padding.0))
}

#[op(bp)]
fn avgpool3dnew(
    x: &Tensor,
    sliding: Sliding<3>,
    counts_padding: Flag,
    #[default(Channels::First)] channels: Channels,
) -> Result<Tensor> {
    channels.around(x, |x| average_pool(x, sliding.window()?, counts_padding.0))
}

/// A root whose gradient at 0 is 0, so that a window of zeros passes none back.
#[row(internal, grad = [g.mul(z.divide_no_nan(x))?.div(degree)?])]
fn root<T: Float>(x: T, #[default(2.0)] degree: T) -> T {
    x.pow(T::ONE / degree)
}

#[op(alias = "PnormPool2D PnormPool pnormpool", bp)]
fn pnormpool2d(
    x: &Tensor,
    sliding: Sliding<2>,
    power: usize,
    #[default(Channels::First)] channels: Channels,
) -> Result<Tensor> {
    ensure!(power > 0, "wanted a norm of power 1 or more, got {power}");
    let power = power as f64;
    channels.around(x, |x| {
        sum_pool(&x.abs()?.pow(power)?, sliding.window()?)?.root(power)
    })
}

/// Also yields where each largest element lies in its image, counted in the image's own layout.
#[op]
fn max_pool_with_argmax(
    x: &Tensor,
    sliding: Sliding<2>,
    _unused: Option<i64>,
    #[default(Channels::First)] channels: Channels,
    #[default(DType::I64)] dtype: DType,
) -> Result<[Tensor; 2]> {
    let window = sliding.window()?;
    let positions = channels.around(x, |x| {
        let within_plane = largest_positions(x, window)?.to(DType::I64)?;
        let channel = within_plane.along(1, &iota(x.dim(1)?, DType::I64)?)?;
        match channels {
            Channels::First => {
                channel.axpy(within_plane, Dim::product(&x.dims()[2..]).get()? as f64)
            }
            Channels::Last => within_plane.axpy(channel, x.dim(1)?.get()? as f64),
        }
    })?;
    Ok([
        channels.around(x, |x| max_pool(x, window))?,
        positions.to(dtype)?,
    ])
}
