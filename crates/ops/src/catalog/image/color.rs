//! Colour spaces, and adjustments of colour. An integer argument names the axis of the channels.

use crate::catalog::prelude::*;

fn check_channels(x: &Tensor, axis: i64) -> Result<()> {
    ensure!(
        x.dim(axis)?.agrees(3),
        "wanted 3 channels on axis {axis}, got {x:?}"
    );
    Ok(())
}

/// Applies a function to the three channels, and makes channels of its results.
fn recolored<const N: usize>(
    x: &Tensor,
    axis: i64,
    convert: impl Fn([Tensor; 3]) -> Result<[Tensor; N]>,
) -> Result<Tensor> {
    check_channels(x, axis)?;
    let wide = x.to(x.dtype().or_float().computed())?;
    let channels = [wide.at(axis, 0)?, wide.at(axis, 1)?, wide.at(axis, 2)?];
    stacked(&convert(channels)?, axis)?.to(x.dtype())
}

/// Each row of the matrix gives a new channel.
fn mixed(x: &Tensor, axis: i64, matrix: &[[f64; 3]]) -> Result<Tensor> {
    check_channels(x, axis)?;
    let dtype = x.dtype().or_float().computed();
    let matrix = Tensor::from_values(&[matrix.len(), 3], matrix.as_flattened())?.to(dtype)?;
    let mixed = crate::catalog::linear::product::tensordot(&x.to(dtype)?, &matrix, &[axis], &[1])?;
    mixed.moved(-1, axis)?.to(x.dtype())
}

#[op]
fn rgb_to_grs(x: &Tensor, #[default(-1)] axis: i64) -> Result<Tensor> {
    mixed(x, axis, &[[0.2989, 0.587, 0.114]])
}

const LUMA: [f64; 3] = [0.299, 0.587, 0.114];

#[op]
fn rgb_to_yuv(x: &Tensor, #[default(-1)] axis: i64) -> Result<Tensor> {
    let u = [-0.14714119, -0.28886916, 0.43601035];
    let v = [0.61497538, -0.51496512, -0.10001026];
    mixed(x, axis, &[LUMA, u, v])
}

#[op]
fn yuv_to_rgb(x: &Tensor, #[default(-1)] axis: i64) -> Result<Tensor> {
    let red = [1.0, 0.0, 1.13988303];
    let green = [1.0, -0.394642334, -0.58062185];
    let blue = [1.0, 2.03206185, 0.0];
    mixed(x, axis, &[red, green, blue])
}

#[op]
fn rgb_to_yiq(x: &Tensor, #[default(-1)] axis: i64) -> Result<Tensor> {
    let i = [0.59590059, -0.27455667, -0.32134392];
    let q = [0.2115, -0.52273617, 0.31119955];
    mixed(x, axis, &[LUMA, i, q])
}

#[op]
fn yiq_to_rgb(x: &Tensor, #[default(-1)] axis: i64) -> Result<Tensor> {
    let red = [1.0, 0.95598634, 0.6208248];
    let green = [1.0, -0.27201283, -0.64720424];
    let blue = [1.0, -1.10674021, 1.70423049];
    mixed(x, axis, &[red, green, blue])
}

/// As a fraction of a turn from red; 0 for grey.
#[row(internal)]
fn hue<T: Float>(red: T, green: T, blue: T) -> T {
    let most = red.at_least(green).at_least(blue);
    let chroma = most - red.at_most(green).at_most(blue);
    let sixths = if chroma == T::ZERO {
        T::ZERO
    } else if most == red {
        (green - blue) / chroma
    } else if most == green {
        (blue - red) / chroma + T::of(2.0)
    } else {
        (red - green) / chroma + T::of(4.0)
    };
    let turns = sixths / T::of(6.0);
    turns - turns.floor()
}

/// How much a colour has of the primary whose hue is `primary`.
#[row(internal)]
fn primary_share<T: Float>(hue: T, saturation: T, value: T, #[default(0.0)] primary: T) -> T {
    let turns = hue - primary;
    let sixths_away = T::of(6.0) * (turns - turns.round()).abs();
    value * (T::ONE - saturation * (sixths_away - T::ONE).at_least(T::ZERO).at_most(T::ONE))
}

fn hsv([red, green, blue]: [Tensor; 3]) -> Result<[Tensor; 3]> {
    let value = red.maximum(&green)?.maximum(&blue)?;
    let chroma = value.sub(red.minimum(&green)?.minimum(&blue))?;
    Ok([red.hue(green, blue)?, chroma.divide_no_nan(&value)?, value])
}

fn rgb([hue, saturation, value]: [Tensor; 3]) -> Result<[Tensor; 3]> {
    let share = |third: f64| hue.primary_share(&saturation, &value, third / 3.0);
    Ok([share(0.0)?, share(1.0)?, share(2.0)?])
}

#[op]
fn rgb_to_hsv(x: &Tensor, #[default(-1)] axis: i64) -> Result<Tensor> {
    recolored(x, axis, hsv)
}

#[op]
fn hsv_to_rgb(x: &Tensor, #[default(-1)] axis: i64) -> Result<Tensor> {
    recolored(x, axis, rgb)
}

#[op]
fn adjust_hue(x: &Tensor, turns: Setting<f64>, #[default(-1)] axis: i64) -> Result<Tensor> {
    ensure!(
        turns.0.abs() <= 1.0,
        "wanted a change of hue from -1 to 1, got {}",
        turns.0
    );
    recolored(x, axis, |channels| {
        let [hue, saturation, value] = hsv(channels)?;
        rgb([hue.add(turns.0)?, saturation, value])
    })
}

#[op]
fn adjust_saturation(x: &Tensor, factor: Setting<f64>, #[default(-1)] axis: i64) -> Result<Tensor> {
    recolored(x, axis, |channels| {
        let [hue, saturation, value] = hsv(channels)?;
        rgb([hue, saturation.mul(factor.0)?.clamp(0.0, 1.0)?, value])
    })
}

/// Scales each channel's distance from its mean over `axes`.
fn contrasted(x: &Tensor, factor: f64, axes: &[i64]) -> Result<Tensor> {
    ensure!(x.rank() >= 3, "wanted images of rank 3 or more, got {x:?}");
    let wide = x.to(x.dtype().or_float().computed())?;
    let mean = wide.mean(Over::axes(axes).keep())?;
    wide.sub(&mean)?.axpy(mean, factor)?.to(x.dtype())
}

/// The mean is that of the whole batch.
#[op]
fn adjust_contrast(x: &Tensor, factor: Setting<f64>) -> Result<Tensor> {
    contrasted(x, factor.0, &Vec::from_iter(0..x.rank() as i64 - 1))
}

/// Each image has its own mean.
#[op]
fn adjust_contrast_v2(x: &Tensor, factor: Setting<f64>) -> Result<Tensor> {
    contrasted(x, factor.0, &[-3, -2])
}
