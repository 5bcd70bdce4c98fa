//! The attributes that convolutions and pools share.

use super::shapes::resized;
use crate::call::Settings;
use jarosite_base::{Dim, Result, bail, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::window::{Extent, Padding, Window};
use std::iter::zip;

/// A window, and how much lies before and after each axis of the plane.
pub struct Sliding {
    /// They have no padding.
    pub extents: Vec<Extent>,
    pub margins: Vec<[i64; 2]>,
}

/// A list with so many values of at least `least`, which is also the default of each.
pub fn sizes(settings: &Settings, name: &str, count: usize, least: i64) -> Result<Vec<usize>> {
    let Some(given) = settings.maybe_ints(name)? else {
        return Ok(vec![least as usize; count]);
    };
    ensure!(
        given.len() == count && given.iter().all(|size| (least..1 << 24).contains(size)),
        "wanted {count} sizes of {least} or more for `{name}`, got {given:?}"
    );
    Ok(given.iter().map(|&size| size as usize).collect())
}

pub fn span(extent: &Extent) -> usize {
    (extent.kernel - 1) * extent.dilation + 1
}

/// The two shares of an amount. `SAME_UPPER` puts an odd one at the end, and all else in front.
pub fn halves(total: i64, mode: &str) -> [i64; 2] {
    let smaller = total.div_euclid(2);
    if mode == "SAME_UPPER" {
        [smaller, total - smaller]
    } else {
        [total - smaller, smaller]
    }
}

impl Sliding {
    /// With the margins that `pads` gives.
    pub fn as_given(settings: &Settings, kernel: &[usize]) -> Result<Self> {
        let rank = kernel.len();
        let (strides, dilations) = (
            sizes(settings, "strides", rank, 1)?,
            sizes(settings, "dilations", rank, 1)?,
        );
        let extent = |axis: usize| Extent {
            kernel: kernel[axis],
            stride: strides[axis],
            padding: 0,
            dilation: dilations[axis],
        };
        let extents: Vec<_> = (0..rank).map(extent).collect();
        Window::new(&extents, Padding::Given)?;
        let pads = sizes(settings, "pads", 2 * rank, 0)?;
        let margins = (0..rank).map(|axis| [pads[axis] as i64, pads[rank + axis] as i64]);
        Ok(Self {
            extents,
            margins: margins.collect(),
        })
    }

    pub fn new(settings: &Settings, images: &Tensor, kernel: &[usize]) -> Result<Self> {
        let mut sliding = Self::as_given(settings, kernel)?;
        let plane = sliding.window(false)?.split(images.dims())?.2;
        let mode = settings.text("auto_pad", "NOTSET")?;
        for ((margins, extent), size) in zip(&mut sliding.margins, &sliding.extents).zip(plane) {
            match mode {
                "NOTSET" => {}
                "VALID" => *margins = [0, 0],
                "SAME_UPPER" | "SAME_LOWER" => {
                    let past_last_start = match extent.stride {
                        1 => 1,
                        stride => size.get()?.saturating_sub(1) % stride + 1,
                    };
                    *margins = halves(span(extent).saturating_sub(past_last_start) as i64, mode);
                }
                other => bail!("wanted a known `auto_pad`, got `{other}`"),
            }
        }
        Ok(sliding)
    }

    /// Widens the far margins to fit one more window, where the last would leave something out and
    /// that one starts before the far margin.
    pub fn rounded_up(&self, plane: &[Dim]) -> Result<Self> {
        let mut margins = self.margins.clone();
        for (([before, after], extent), size) in zip(&mut margins, &self.extents).zip(plane) {
            let (size, span, stride) = (
                size.get()? as i64,
                span(extent) as i64,
                extent.stride as i64,
            );
            let last_start =
                (size + *before + *after - span + stride - 1).div_euclid(stride) * stride;
            if last_start < size + *before {
                *after = (*after).max(last_start + span - size - *before);
            }
        }
        Ok(Self {
            extents: self.extents.clone(),
            margins,
        })
    }

    pub fn is_symmetric(&self) -> bool {
        self.margins.iter().all(|[before, after]| before == after)
    }

    /// `has_margins` is for margins that are symmetric.
    pub fn window(&self, has_margins: bool) -> Result<Window> {
        let padded = |(extent, margins): (&Extent, &[i64; 2])| Extent {
            padding: if has_margins { margins[0] as usize } else { 0 },
            ..*extent
        };
        Window::new(
            &Vec::from_iter(zip(&self.extents, &self.margins).map(padded)),
            Padding::Given,
        )
    }

    /// The images with their margins, which hold `value`.
    pub fn framed(&self, images: &Tensor, value: f64) -> Result<Tensor> {
        let value = Tensor::scalar(images.dtype(), value)?;
        zip(2.., &self.margins).try_fold(images.clone(), |x, (axis, sides)| {
            resized(&x, axis, *sides, &value)
        })
    }

    /// Slides an op of the engine over the images. Its own padding must act as `value` does.
    pub fn over(
        &self,
        images: &Tensor,
        value: f64,
        op: impl FnOnce(&Tensor, Window) -> Result<Tensor>,
    ) -> Result<Tensor> {
        match self.is_symmetric() {
            true => op(images, self.window(true)?),
            false => op(&self.framed(images, value)?, self.window(false)?),
        }
    }
}
