//! The resize ops. Images are [height, width, channels], with or without a batch axis in front.
//!
//! Places are computed in `f32`, as TensorFlow does, so that they round to the same pixels.

use super::resample::{Filter, Sampler};
use crate::catalog::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Bilinear,
    Nearest,
    Bicubic,
    Area,
    Gaussian,
    Lanczos3,
    Lanczos5,
    Mitchell,
}

choice!(Method: Bilinear, Nearest, Bicubic, Area, Gaussian, Lanczos3, Lanczos5, Mitchell);

/// Where a new pixel lies among the old ones.
#[derive(Clone, Copy, PartialEq)]
enum Grid {
    /// The first pixels coincide.
    Asymmetric,
    /// The outer edges coincide.
    HalfPixel,
    /// As `HalfPixel`, but measured from the edge, so that rounding down finds the nearest.
    FromEdge,
}

choice!(Grid: Asymmetric, HalfPixel, FromEdge);

#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    Down,
    HalfDown,
    HalfUp,
    Up,
}

choice!(Rounding: Down, HalfDown, HalfUp, Up);

/// The new height and width: the next input if there is one, otherwise two integers.
#[derive(Clone, Copy)]
pub(super) struct Size(pub [usize; 2]);

impl Size {
    fn of(input: &Tensor) -> Result<Self> {
        match *Dim::sizes(&input.as_dims()?)? {
            [height, width] => Ok(Self([height, width])),
            _ => bail!("wanted a height and a width, got {input:?}"),
        }
    }

    /// Keeps the height, and takes the width that keeps the images' proportions.
    fn proportional_if(self, is_wanted: bool, x: &Tensor) -> Result<Self> {
        if !is_wanted {
            return Ok(self);
        }
        let (height, width) = (x.dim(-3)?.get()?.max(1), x.dim(-2)?.get()?);
        Ok(Self([
            self.0[0],
            self.0[0].saturating_mul(width).div_ceil(height),
        ]))
    }
}

impl Argument<'_> for Size {
    const KIND: Kind = Kind::Int;
    const IS_LIST: bool = true;

    fn read(reader: &mut Reader, name: &str) -> Result<Option<Self>> {
        match reader.optional::<&Tensor>(name)? {
            Some(input) => Self::of(input).map(Some),
            None => Ok(Some(Self([
                reader.required("height")?,
                reader.required("width")?,
            ]))),
        }
    }

    fn write(&self, args: &mut OwnedArgs) {
        self.0.iter().for_each(|size| size.write(args));
    }
}

struct Resize {
    method: Method,
    grid: Grid,
    rounding: Rounding,
    /// The last pixels coincide too.
    aligns_corners: bool,
    antialiases: bool,
    excludes_outside: bool,
    cubic_coefficient: f64,
}

impl Resize {
    /// The conventions of TensorFlow 1.
    fn classic(method: Method, aligns_corners: bool, half_pixel: bool) -> Result<Self> {
        ensure!(
            !(aligns_corners && half_pixel),
            "wanted aligned corners or half-pixel centres, got both"
        );
        Ok(Self {
            method,
            grid: match method {
                _ if !half_pixel => Grid::Asymmetric,
                Method::Nearest => Grid::FromEdge,
                _ => Grid::HalfPixel,
            },
            rounding: if aligns_corners {
                Rounding::HalfUp
            } else {
                Rounding::Down
            },
            aligns_corners,
            antialiases: false,
            excludes_outside: half_pixel,
            cubic_coefficient: if half_pixel { -0.5 } else { -0.75 },
        })
    }

    /// `dtype` is that of the result, unless pixels are only copied.
    fn run(&self, x: &Tensor, Size([height, width]): Size, dtype: DType) -> Result<Tensor> {
        ensure!(
            matches!(x.rank(), 3 | 4),
            "wanted images of rank 3 or 4, got {x:?}"
        );
        ensure!(
            x.dim(-3)? != 0 && x.dim(-2)? != 0 && height > 0 && width > 0,
            "wanted heights and widths above 0, got {x:?} and {height} by {width}"
        );
        if self.method == Method::Nearest {
            return self.along(&self.along(x, -2, width)?, -3, height);
        }
        let x = x.to(dtype.computed())?;
        // Columns cost far more than rows, so they are done while the image has the fewer rows.
        match x.dim(-3)?.known() {
            Some(rows) if rows > height => self.along(&self.along(&x, -3, height)?, -2, width),
            _ => self.along(&self.along(&x, -2, width)?, -3, height),
        }?
        .to(dtype)
    }

    fn along(&self, x: &Tensor, axis: i64, count: usize) -> Result<Tensor> {
        let size = x.dim(axis)?.get()?;
        let ends = usize::from(self.aligns_corners && count > 1);
        let scale = (size - ends) as f32 / (count - ends) as f32;
        let place = |position: usize| {
            f64::from(match self.grid {
                Grid::Asymmetric => position as f32 * scale,
                Grid::HalfPixel => (position as f32 + 0.5) * scale - 0.5,
                Grid::FromEdge => (position as f32 + 0.5) * scale,
            })
        };
        let scale = f64::from(scale);
        let sampler = |filter| Sampler {
            filter,
            stretch: if self.antialiases {
                scale.max(1.0)
            } else {
                1.0
            },
            excludes_outside: self.excludes_outside,
        };
        let filter = match self.method {
            Method::Nearest => return x.take(&self.nearest(size, count, place)?, axis),
            Method::Area => {
                let middle = |position| (position as f64 + 0.5) * scale - 0.5;
                let filter = Filter::Area(scale.max(1e-6));
                return Sampler {
                    filter,
                    stretch: 1.0,
                    excludes_outside: false,
                }
                .resample(x, axis, count, middle);
            }
            Method::Bicubic if !self.antialiases => {
                // TensorFlow reads these weights from a table with 1024 steps to a pixel.
                let tabled = |position| (place(position) * 1024.0 + 0.5).floor() / 1024.0;
                return sampler(Filter::Cubic(self.cubic_coefficient))
                    .resample(x, axis, count, tabled);
            }
            Method::Bicubic => Filter::Cubic(self.cubic_coefficient),
            Method::Bilinear => Filter::Triangle,
            Method::Gaussian => Filter::Gaussian,
            Method::Lanczos3 => Filter::Lanczos(3.0),
            Method::Lanczos5 => Filter::Lanczos(5.0),
            Method::Mitchell => Filter::Mitchell,
        };
        sampler(filter).resample(x, axis, count, place)
    }

    fn nearest(&self, size: usize, count: usize, place: impl Fn(usize) -> f64) -> Result<Tensor> {
        let mut pixels = Output::new(DType::I64, &[count])?;
        for (position, pixel) in pixels.slice_mut::<i64>().iter_mut().enumerate() {
            let rounded = match self.rounding {
                _ if size == count => position as f64,
                Rounding::Down => place(position).floor(),
                Rounding::HalfDown => (place(position) - 0.5).ceil(),
                Rounding::HalfUp => (place(position) + 0.5).floor(),
                Rounding::Up => place(position).ceil(),
            };
            *pixel = (rounded as i64).clamp(0, size as i64 - 1);
        }
        Ok(pixels.into())
    }
}

#[op]
fn resize_bilinear(
    x: &Tensor,
    size: Size,
    #[default(false)] aligns_corners: bool,
    #[default(false)] half_pixel: bool,
) -> Result<Tensor> {
    Resize::classic(Method::Bilinear, aligns_corners, half_pixel)?.run(
        x,
        size,
        x.dtype().or_float(),
    )
}

#[op]
fn resize_nearest_neighbor(
    x: &Tensor,
    size: Size,
    #[default(false)] aligns_corners: bool,
    #[default(false)] half_pixel: bool,
) -> Result<Tensor> {
    Resize::classic(Method::Nearest, aligns_corners, half_pixel)?.run(x, size, x.dtype())
}

#[op]
fn resize_bicubic(
    x: &Tensor,
    size: Size,
    #[default(false)] aligns_corners: bool,
    #[default(false)] half_pixel: bool,
) -> Result<Tensor> {
    Resize::classic(Method::Bicubic, aligns_corners, half_pixel)?.run(x, size, DType::F32)
}

#[op]
fn resize_area(x: &Tensor, size: Size, #[default(false)] aligns_corners: bool) -> Result<Tensor> {
    Resize::classic(Method::Area, aligns_corners, false)?.run(x, size, DType::F32)
}

/// The method comes as an input or as an integer.
#[op]
fn resize_images(
    x: &Tensor,
    size: Size,
    #[default(Setting(0))] method: Setting<i64>,
    #[default(false)] aligns_corners: bool,
    #[default(false)] keeps_proportions: bool,
) -> Result<Tensor> {
    let methods = [
        Method::Bilinear,
        Method::Nearest,
        Method::Bicubic,
        Method::Area,
    ];
    let Some(&method) = methods.get(method.0 as usize) else {
        bail!("wanted a method from 0 to 3, got {}", method.0)
    };
    Resize::classic(method, aligns_corners, false)?.run(
        x,
        size.proportional_if(keeps_proportions, x)?,
        DType::F32,
    )
}

/// The conventions of TensorFlow 2, with ONNX's grids and roundings as options.
#[op]
fn image_resize(
    x: &Tensor,
    size: Size,
    #[default(Method::Bilinear)] method: Method,
    grid: Option<Grid>,
    #[default(Rounding::Down)] rounding: Rounding,
    #[default(false)] keeps_proportions: bool,
    #[default(false)] antialiases: bool,
    #[default(true)] excludes_outside: bool,
    #[default(-0.5)] cubic_coefficient: f64,
) -> Result<Tensor> {
    let usual = Resize::classic(method, false, true)?;
    let resize = Resize {
        grid: grid.unwrap_or(usual.grid),
        rounding,
        antialiases,
        excludes_outside,
        cubic_coefficient,
        ..usual
    };
    resize.run(x, size.proportional_if(keeps_proportions, x)?, DType::F32)
}
