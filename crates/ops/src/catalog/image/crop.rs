//! Cuts boxes out of images, and samples each at one size.

use super::resize::Size;
use crate::catalog::prelude::*;

/// For each box, `count` places among `size` pixels: evenly from one of its sides to the other.
fn places_across(boxes: &Tensor, side: usize, size: Dim, count: usize) -> Result<Tensor> {
    let last = size.get()? as f64 - 1.0;
    let (from, to) = (boxes.narrowed(1, side, 1)?, boxes.narrowed(1, side + 2, 1)?);
    if count == 1 {
        return from.add(to)?.mul(0.5 * last);
    }
    let step = to.sub(&from)?.mul(last)?.div(count as f64 - 1.0)?;
    iota(count.into(), boxes.dtype())?
        .mul(step)?
        .add(from.mul(last))
}

/// A box is top, left, bottom and right, as fractions of the image that `owners` names for it.
#[op]
fn crop_and_resize(
    images: &Tensor,
    boxes: &Tensor,
    owners: &Tensor,
    size: Size,
    #[default(Flag(false))] takes_nearest: Flag,
    #[default(0.0)] outside: f64,
) -> Result<Tensor> {
    let [batch, height, width, channels] = images.dims_of("images")?;
    boxes.expect_dims("boxes", &dims![owners.count(), 4])?;
    let boxes = boxes.to(boxes.float_type("boxes")?.computed())?;
    let ys = places_across(&boxes, 0, height, size.0[0])?.expanded(2)?;
    let xs = places_across(&boxes, 1, width, size.0[1])?.expanded(1)?;
    let (height, width) = (height.get()? as f64, width.get()? as f64);
    let (rows, cols) = (ys.clamp(0.0, height - 1.0)?, xs.clamp(0.0, width - 1.0)?);
    let is_inside = rows.eq(ys)?.and(cols.eq(xs), 0.0)?;

    let pixels = images.reshaped(&[batch * images.dim(1)? * images.dim(2)?, channels])?;
    let first_rows = owners
        .to(DType::I64)?
        .reshaped(&dims![owners.count(), 1, 1])?
        .mul(height)?;
    let at = |rows: &Tensor, cols: &Tensor| {
        let positions = first_rows
            .add(rows.to(DType::I64))?
            .mul(width)?
            .add(cols.to(DType::I64))?;
        pixels
            .take(&positions, 0)?
            .to(images.dtype().or_float().computed())
    };
    let sampled = match takes_nearest.0 {
        true => at(&rows.round()?, &cols.round()?)?,
        false => between(&rows, |rows| between(&cols, |cols| at(rows, cols)))?,
    };
    is_inside
        .expanded(-1)?
        .select(sampled, outside)?
        .to(images.dtype())
}

/// Interpolates between the pixels that `at` gives for the whole numbers around each place.
fn between(places: &Tensor, at: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let below = places.floor()?;
    let (low, high) = (at(&below)?, at(&places.ceil()?)?);
    high.sub(&low)?
        .mul(places.sub(below)?.expanded(-1))?
        .add(low)
}
