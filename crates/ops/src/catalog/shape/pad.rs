//! Padding.

use crate::catalog::prelude::*;

impl Tensor {
    /// Puts `value`, a scalar, before and after the positions of an axis.
    pub fn padded(&self, axis: i64, [before, after]: [Dim; 2], value: &Tensor) -> Result<Tensor> {
        if before.is(0) && after.is(0) {
            return Ok(self.clone());
        }
        let (value, index) = (value.to(self.dtype())?.reshaped(&[])?, self.axis(axis)?);
        let margin = |size| value.broadcast(&self.dims_with(index, size));
        joined(&[margin(before)?, self.clone(), margin(after)?], axis)
    }

    /// Mirrors an axis at both ends. `skipped` is 1 to leave the edge itself out, or 0.
    fn mirrored(&self, axis: i64, [before, after]: [Dim; 2], skipped: usize) -> Result<Tensor> {
        let size = self.dim(axis)?.get()?;
        let (most, widest) = (
            size.saturating_sub(skipped),
            before.get()?.max(after.get()?),
        );
        ensure!(
            widest <= most,
            "wanted at most {most} to mirror on axis {axis}, got {widest}"
        );
        let head = self.narrowed(axis, skipped, before)?.flipped(axis)?;
        let tail = self
            .narrowed(axis, most - after.get()?, after)?
            .flipped(axis)?;
        joined(&[head, self.clone(), tail], axis)
    }
}

/// Pads each axis by its row of `paddings`.
fn pad_each(
    x: &Tensor,
    paddings: &Tensor,
    pad: impl Fn(&Tensor, i64, [Dim; 2]) -> Result<Tensor>,
) -> Result<Tensor> {
    if !(x.rank() == 1 && paddings.count() == 2) {
        paddings.expect_dims("paddings", &dims![x.rank(), 2])?;
    }
    let paddings = paddings.values::<i64>()?;
    zip(0.., paddings.chunks(2)).try_fold(x.clone(), |x, (axis, sides)| {
        pad(&x, axis, [Dim::checked(sides[0])?, Dim::checked(sides[1])?])
    })
}

/// The mode is 0 for a constant, 1 to reflect, and 2 to mirror with the edge.
#[op]
pub fn pad(
    x: &Tensor,
    paddings: &Tensor,
    value_input: Option<&Tensor>,
    mode: i64,
    #[default(0.0)] value: f64,
) -> Result<Tensor> {
    ensure!((0..=2).contains(&mode), "wanted mode 0, 1 or 2, got {mode}");
    if mode > 0 {
        return mirror_pad(x, paddings, Flag(mode == 2));
    }
    let value = value_input.map_or_else(|| value.beside(x), |value| Ok(value.clone()))?;
    pad_each(x, paddings, |x, axis, sides| x.padded(axis, sides, &value))
}

#[op]
fn mirror_pad(x: &Tensor, paddings: &Tensor, repeats_edge: Flag) -> Result<Tensor> {
    pad_each(x, paddings, |x, axis, sides| {
        x.mirrored(axis, sides, usize::from(!repeats_edge.0))
    })
}
