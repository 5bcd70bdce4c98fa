//! Resizing, and sampling at the places of a grid.

use super::Catalog;
use super::indexing::coordinate;
use super::shapes::with_unknown_axes;
use crate::call::{Call, unsupported};
use jarosite_base::layout::MAX_RANK;
use jarosite_base::memory::list_of;
use jarosite_base::{DType, Dim, Dims, Error, Result, bail, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::image::resample::{Filter, Sampler};
use jarosite_ops::catalog::shape::{full, iota, stacked};
use std::iter::zip;

pub fn declare(ops: &mut Catalog) {
    let signature = "1-4 antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside \
                     extrapolation_value keep_aspect_ratio_policy mode nearest_mode";
    ops.one("Resize", signature, resize);
    ops.one("Upsample", "1-2 mode scales", resize);
    ops.one(
        "GridSample",
        "2 align_corners mode padding_mode",
        grid_sample,
    );
    ops.one("AffineGrid", "2 align_corners", affine_grid);
}

/// What becomes of one axis.
struct Stretch {
    axis: i64,
    old: usize,
    new: usize,
    scale: f64,
    /// The part of it that is sampled, in fractions.
    region: [f64; 2],
}

fn few_floats(x: &Tensor, count: usize, what: &str) -> Result<Vec<f64>> {
    ensure!(x.count().agrees(count), "wanted {count} {what}, got {x:?}");
    Ok(x.values::<f64>()?.to_vec())
}

/// Before opset 11 the scales are the second input, or an attribute.
fn stretches(x: &Call, axes: &[i64]) -> Result<Vec<Stretch>> {
    let scales = match x.opset < 11 {
        true => x.optional(1).cloned().or(x.maybe_tensor(&["scales"])?),
        false => x.filled(2).cloned(),
    };
    let olds = axes
        .iter()
        .map(|&axis| Ok(x[0].dim(axis)?.get()? as f64))
        .collect::<Result<Vec<_>>>()?;
    let (scales, news): (Vec<_>, Vec<_>) = match (scales, x.filled(3)) {
        (Some(scales), None) => {
            let scales = few_floats(&scales, axes.len(), "scales")?;
            zip(scales, &olds)
                .map(|(scale, old)| (scale, f64::from((old * scale) as f32).floor()))
                .unzip()
        }
        (None, Some(sizes)) => {
            let news = few_floats(sizes, axes.len(), "sizes")?;
            let scales: Vec<_> = zip(&news, &olds).map(|(new, old)| new / old).collect();
            let common = match x.text("keep_aspect_ratio_policy", "stretch")? {
                "stretch" => None,
                "not_larger" => scales.iter().copied().reduce(f64::min),
                "not_smaller" => scales.iter().copied().reduce(f64::max),
                other => bail!("wanted a known policy for the aspect ratio, got `{other}`"),
            };
            match common {
                Some(scale) => olds
                    .iter()
                    .map(|old| (scale, (old * scale).round()))
                    .unzip(),
                None => (scales, news),
            }
        }
        _ => bail!("wanted either scales or sizes"),
    };
    let crops = x.text("coordinate_transformation_mode", "")? == "tf_crop_and_resize";
    let region = x
        .filled(1)
        .filter(|_| crops)
        .map(|all| few_floats(all, 2 * axes.len(), "bounds"));
    let region = region.transpose()?;
    let stretch = |nth: usize| {
        ensure!(news[nth] >= 0.0, "wanted sizes of 0 or more, got {news:?}");
        Ok(Stretch {
            axis: axes[nth],
            old: olds[nth] as usize,
            new: news[nth] as usize,
            scale: scales[nth],
            region: region
                .as_ref()
                .map_or([0.0, 1.0], |all| [all[nth], all[axes.len() + nth]]),
        })
    };
    (0..axes.len()).map(stretch).collect()
}

impl Stretch {
    /// Where in the old axis each new position lies.
    fn places(&self, mode: &str) -> Result<Vec<f64>> {
        let (old, new, scale, [start, end]) =
            (self.old as f64, self.new as f64, self.scale, self.region);
        let exact = old * scale;
        let (first, step) = match mode {
            "asymmetric" => (0.0, 1.0 / scale),
            "pytorch_half_pixel" if self.new == 1 => (0.0, 0.0),
            "half_pixel" | "pytorch_half_pixel" => (0.5 / scale - 0.5, 1.0 / scale),
            "half_pixel_symmetric" => (
                old / 2.0 * (1.0 - new / exact) + 0.5 / scale - 0.5,
                1.0 / scale,
            ),
            "tf_half_pixel_for_nn" => (0.5 / scale, 1.0 / scale),
            "align_corners" if self.new == 1 => (0.0, 0.0),
            "align_corners" => (0.0, (old - 1.0) / (exact - 1.0)),
            "tf_crop_and_resize" if self.new == 1 => ((start + end) / 2.0 * (old - 1.0), 0.0),
            "tf_crop_and_resize" => (
                start * (old - 1.0),
                (end - start) * (old - 1.0) / (exact - 1.0),
            ),
            other => bail!("wanted a known way to transform coordinates, got `{other}`"),
        };
        // A place that only rounding keeps from a whole or a half is taken to be on it.
        let tidy = |place: f64| match (2.0 * place).round() / 2.0 {
            near if (near - place).abs() < 1e-9 => near,
            _ => place,
        };
        list_of(self.new, |position| {
            Ok(tidy(first + position as f64 * step))
        })
    }
}

fn resized(x: &Call, image: Tensor, stretch: &Stretch) -> Result<Tensor> {
    let (is_old, axis) = (x.opset < 11, stretch.axis);
    if stretch.scale == 1.0 && stretch.region == [0.0, 1.0] {
        return Ok(image);
    }
    let transform = x.text(
        "coordinate_transformation_mode",
        if is_old { "asymmetric" } else { "half_pixel" },
    )?;
    let (places, last) = (stretch.places(transform)?, stretch.old as f64 - 1.0);
    let filter = match x.text("mode", "nearest")? {
        "nearest" => None,
        "linear" | "bilinear" => Some(Filter::Triangle),
        "cubic" => Some(Filter::Cubic(x.float("cubic_coeff_a", -0.75)?)),
        other => bail!("wanted the mode nearest, linear or cubic, got `{other}`"),
    };
    let exact = Tensor::from_values(&[places.len()], &places)?;
    Ok(match filter {
        Some(filter) => {
            let sampler = Sampler {
                filter,
                stretch: if x.flag("antialias", false)? {
                    stretch.scale.min(1.0).recip()
                } else {
                    1.0
                },
                excludes_outside: x.flag("exclude_outside", false)?,
            };
            let floats = image.to(image.dtype().or_float())?;
            sampler.resample(&floats, axis, places.len(), |position| places[position])?
        }
        None => {
            let old_rounding = if stretch.scale < 1.0 { "ceil" } else { "floor" };
            let nearest = match x.text(
                "nearest_mode",
                if is_old {
                    old_rounding
                } else {
                    "round_prefer_floor"
                },
            )? {
                "round_prefer_floor" => exact.sub(0.5)?.ceil()?,
                "round_prefer_ceil" => exact.add(0.5)?.floor()?,
                "floor" => exact.floor()?,
                "ceil" => exact.ceil()?,
                other => bail!("wanted a known way to round, got `{other}`"),
            };
            image.take(&nearest.clamp(0.0, last)?.to(DType::I64)?, axis)?
        }
    })
}

fn resize(x: &Call) -> Result<Tensor> {
    let axes = x
        .maybe_ints("axes")?
        .map_or_else(|| (0..x[0].rank() as i64).collect(), <[i64]>::to_vec);
    ensure!(
        axes.len() <= MAX_RANK,
        "wanted at most {MAX_RANK} axes, got {}",
        axes.len()
    );
    let stretches = match stretches(x, &axes) {
        Err(Error::Unknown) => return with_unknown_axes(&x[0], &axes),
        stretches => stretches?,
    };
    let mut image = stretches
        .iter()
        .try_fold(x[0].clone(), |image, stretch| resized(x, image, stretch))?;
    for stretch in stretches
        .iter()
        .filter(|stretch| stretch.region != [0.0, 1.0])
    {
        let places = Tensor::from_values(&[stretch.new], &stretch.places("tf_crop_and_resize")?)?;
        let is_inside = places.clamp(0.0, stretch.old as f64 - 1.0)?.eq(&places)?;
        image = image
            .along(stretch.axis, &is_inside)?
            .select(&image, x.float("extrapolation_value", 0.0)?)?;
    }
    match image.dtype() == x[0].dtype() {
        true => Ok(image),
        false => super::quantized::saturated(&image.rint()?, x[0].dtype()),
    }
}

/// One axis of the images that a grid samples.
struct GridAxis<'a> {
    size: f64,
    aligns_corners: bool,
    padding: &'a str,
}

impl GridAxis<'_> {
    /// Brings places outside the axis into it, as the padding says.
    fn inside(&self, places: &Tensor) -> Result<Tensor> {
        let (low, last) = (
            if self.aligns_corners { 0.0 } else { -0.5 },
            self.size - 1.0,
        );
        let span = last - 2.0 * low;
        match self.padding {
            "zeros" => Ok(places.clone()),
            "border" => places.clamp(0.0, last),
            "reflection" if span == 0.0 => places.zeros_like(),
            "reflection" => places
                .sub(low)?
                .floormod(2.0 * span)?
                .sub(span)?
                .abs()?
                .rsub(span + low),
            other => bail!("wanted the padding zeros, border or reflection, got `{other}`"),
        }
    }

    /// The pixels that count for each place of the grid, with their weights.
    fn taps(&self, grid: &Tensor, mode: &str) -> Result<Vec<[Tensor; 2]>> {
        let places = match self.aligns_corners {
            true => grid.add(1.0)?.mul((self.size - 1.0) / 2.0)?,
            false => grid.add(1.0)?.mul(self.size)?.sub(1.0)?.div(2.0)?,
        };
        let (places, offsets) = match mode {
            "nearest" => (self.inside(&places)?.rint()?, 0..=0),
            "linear" | "bilinear" => (self.inside(&places)?, 0..=1),
            "cubic" | "bicubic" => (places, -1..=2),
            other => bail!("wanted the mode nearest, linear or cubic, got `{other}`"),
        };
        let (base, is_cubic) = (places.floor()?, *offsets.start() < 0);
        let tap = |offset: i32| {
            let pixel = base.add(f64::from(offset))?;
            let distance = pixel.sub(&places)?.abs()?;
            // Keys's cubic, with the coefficient -0.75.
            let weight = match offset {
                _ if !is_cubic => distance.one_minus()?,
                0 | 1 => distance
                    .mul(1.25)?
                    .sub(2.25)?
                    .mul(distance.square())?
                    .add(1.0)?,
                _ => distance
                    .sub(1.0)?
                    .mul(distance.sub(2.0)?.square())?
                    .mul(-0.75)?,
            };
            let pixel = self.inside(&pixel)?.rint()?;
            let nearest = pixel.replace_nan(0.0)?.clamp(0.0, self.size - 1.0)?;
            let is_lost = nearest
                .ne(&pixel)?
                .and(f64::from(u8::from(self.padding == "zeros")), 0.0)?;
            Ok([nearest.to(DType::I64)?, is_lost.select(0.0, weight)?])
        };
        offsets.map(tap).collect()
    }
}

fn grid_sample(x: &Call) -> Result<Tensor> {
    let (rank, mode) = (x[0].rank(), x.text("mode", "linear")?);
    if !(3..=5).contains(&rank) {
        return Err(unsupported(format_args!("images of rank {rank}")));
    }
    let mut wanted = Dims::from_elem(Dim::UNKNOWN, rank);
    (wanted[0], wanted[rank - 1]) = (x[0].dim(0)?, (rank - 2).into());
    x[1].expect_dims("a grid", &wanted)?;
    let points = &x[1].dims()[..rank - 1];
    let mut taps = vec![[coordinate(points, 0)?, Tensor::scalar(x[1].dtype(), 1)?]];
    for axis in 2..rank {
        let along = GridAxis {
            size: x[0].dims()[axis].get()? as f64,
            aligns_corners: x.flag("align_corners", false)?,
            padding: x.text("padding_mode", "zeros")?,
        };
        let own = along.taps(&x[1].at(-1, rank - 1 - axis)?, mode)?;
        let pairs = taps
            .iter()
            .flat_map(|outer| own.iter().map(move |own| (outer, own)));
        let further = |([row, share], [pixel, weight]): (&[Tensor; 2], &[Tensor; 2])| {
            Ok([row.mul(along.size)?.add(pixel)?, share.mul(weight)?])
        };
        taps = pairs.map(further).collect::<Result<_>>()?;
    }
    let pixels = super::shapes::as_matrix(&x[0].moved(1, -1)?, -1)?;
    let add = |total: Tensor, [rows, weight]: &[Tensor; 2]| {
        total.add(pixels.take(rows, 0)?.mul(weight.expanded(-1)))
    };
    let total = taps
        .iter()
        .try_fold(Tensor::scalar(x[0].dtype().or_float(), 0)?, add)?;
    total.moved(-1, 1)?.to(x[0].dtype())
}

fn affine_grid(x: &Call) -> Result<Tensor> {
    let (sizes, dtype) = (x[1].as_dims()?, x[0].dtype());
    ensure!(
        matches!(sizes.len(), 4 | 5),
        "wanted 4 or 5 sizes, got {sizes:?}"
    );
    let (plane, mut columns) = (&sizes[2..], Vec::new());
    for (axis, size) in plane.iter().enumerate().rev() {
        let (steps, count) = (iota(*size, dtype)?.mul(2.0)?, size.get()? as f64);
        let places = match x.flag("align_corners", false)? {
            true => steps.div((count - 1.0).max(1.0))?.sub(1.0)?,
            false => steps.add(1.0)?.div(count)?.sub(1.0)?,
        };
        columns.push(places.take(&coordinate(plane, axis)?.flat()?, 0)?);
    }
    columns.push(full(dtype, [Dim::product(plane)], 1.0)?);
    let grid = stacked(&columns, 1)?.mmul(&x[0].t()?)?;
    grid.reshaped(&[&sizes[..1], plane, &[plane.len().into()]].concat())
}
