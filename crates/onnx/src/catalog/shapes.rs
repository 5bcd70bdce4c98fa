//! Ops that make, describe, cut and rearrange tensors.

use super::Catalog;
use crate::call::{Call, engine, unsupported};
use jarosite_base::layout::MAX_RANK;
use jarosite_base::{DType, Dim, Dims, Error, Result, bail, dims, ensure, invalid};
use jarosite_ops::catalog::linear::diagonal::diagonal_offsets;
use jarosite_ops::catalog::random::stream::{normal_like, uniform_below};
use jarosite_ops::catalog::shape::describe::{counted, listed};
use jarosite_ops::catalog::shape::slice::{parts, ranged, split_v};
use jarosite_ops::catalog::shape::{Setting, iota, joined, zeros};
use jarosite_ops::{Spec, Tensor};
use std::collections::BTreeSet;
use std::iter::zip;

pub fn declare(ops: &mut Catalog) {
    making(ops);
    shaping(ops);
    cutting(ops);
}

fn range(x: &Call) -> Result<Tensor> {
    let is = |input: usize, wanted: i64| {
        x[input].constant().is_some() && x[input].item::<f64>("a bound") == Ok(wanted as f64)
    };
    if let Some(&[limit]) = x[1].symbolic_words().filter(|_| is(0, 0) && is(2, 1)) {
        return iota(Dim::checked(limit)?, x[1].dtype());
    }
    let dtype = x[0].dtype();
    let count = || {
        let number = |input: usize| x[input].item::<f64>("a bound or a step");
        let (span, step) = (number(1)? - number(0)?, number(2)?);
        ensure!(step != 0.0, "wanted a step other than 0, got 0");
        let steps = match dtype {
            DType::F32 => f64::from(span as f32 / step as f32),
            _ => span / step,
        };
        Ok(Dim::from(steps.ceil() as usize))
    };
    match count() {
        Err(Error::Unknown) => Ok(Spec::new(dtype, [Dim::UNKNOWN]).into()),
        count => iota(count?, dtype)?
            .mul(x[2].reshaped(&[]))?
            .add(x[0].reshaped(&[])),
    }
}

/// Zeros of the type and the shape that a random op is to give.
fn blank(x: &Call) -> Result<Tensor> {
    let like = x.optional(0);
    let dtype = x
        .dtype("dtype")?
        .or(like.map(Tensor::dtype))
        .unwrap_or(DType::F32);
    let declared = x.ints("shape")?.iter().map(|&size| Dim::checked(size));
    let declared = declared.collect::<Result<Dims>>()?;
    zeros(dtype, like.map_or(&declared[..], Tensor::dims))
}

fn making(ops: &mut Catalog) {
    ops.one("ConstantOfShape", "1 value", |x| {
        let value = x
            .maybe_tensor(&["value"])?
            .map_or_else(|| zeros(DType::F32, []), Ok)?;
        value.reshaped(&[])?.broadcast(&x[0].as_dims()?)
    });
    ops.one("Range", "3", range);
    ops.one("EyeLike", "1 dtype k", |x| {
        let [rows, cols] = x[0].dims_of("a matrix")?;
        let is_on = diagonal_offsets(rows, cols)?.eq(x.int("k", 0)? as f64)?;
        is_on.to(x.dtype("dtype")?.unwrap_or(x[0].dtype()))
    });
    ops.one("Trilu", "1-2 upper", |x| {
        let offsets = diagonal_offsets(x[0].dim(-2)?, x[0].dim(-1)?)?;
        let edge = x
            .optional(1)
            .map_or_else(|| zeros(DType::I64, []), |k| k.reshaped(&[]));
        let is_kept = if x.flag("upper", true)? {
            offsets.ge(edge)
        } else {
            offsets.le(edge)
        };
        is_kept?.select(&x[0], 0.0)
    });
    let normal = |x: &Call| {
        normal_like(&blank(x)?)?
            .mul(x.float("scale", 1.0)?)?
            .add(x.float("mean", 0.0)?)
    };
    ops.one("RandomNormal", "0 shape dtype seed scale mean", normal);
    ops.one("RandomNormalLike", "1 dtype seed scale mean", normal);
    ops.one("RandomUniform", "0 shape dtype seed low high", |x| {
        uniform_below(&blank(x)?, x.float("low", 0.0)?, x.float("high", 1.0)?)
    });
    ops.many("Dropout", "1-3 ratio seed", |x| {
        let is_training = x
            .optional(2)
            .map_or(Ok(0), |mode| mode.item::<u8>("the mode"))?
            != 0;
        if is_training
            && x.optional(1)
                .map_or(Ok(0.5), |ratio| ratio.item("the ratio"))?
                != 0.0
        {
            return Err(unsupported("dropout in training mode"));
        }
        let kept = Tensor::scalar(
            if x.opset < 10 {
                x[0].dtype()
            } else {
                DType::Bool
            },
            1,
        )?;
        Ok(vec![x[0].clone(), kept.broadcast(x[0].dims())?])
    });
}

/// A place between axes, as a bound of a slice of them.
fn boundary(place: i64, rank: usize) -> usize {
    let rank = rank as i64;
    if place < 0 { place + rank } else { place }.clamp(0, rank) as usize
}

/// The axes before a place as rows, and the others as columns.
pub(super) fn as_matrix(x: &Tensor, place: i64) -> Result<Tensor> {
    let rank = x.rank() as i64;
    ensure!(
        (-rank..=rank).contains(&place),
        "wanted an axis of {x:?}, got {place}"
    );
    let (rows, cols) = x.dims().split_at(boundary(place, x.rank()));
    x.reshaped(&[Dim::product(rows), Dim::product(cols)])
}

fn reshape(x: &Call) -> Result<Tensor> {
    let sizes = match x[1].few_sizes(MAX_RANK) {
        // Without the sizes, the rank is still known.
        Err(Error::Unknown) => return Ok(Spec::new(x[0].dtype(), x[1].as_dims()?).into()),
        sizes => sizes?,
    };
    let keeps_zeros = x.flag("allowzero", false)?;
    let size = |(axis, &size): (i64, &i64)| match size {
        0 if !keeps_zeros => x[0].dim(axis),
        _ => Dim::checked_or_unknown(size),
    };
    let open = sizes.iter().filter(|size| **size == -1).count();
    ensure!(open <= 1, "wanted at most one size of -1, got {sizes:?}");
    x[0].reshaped(&zip(0.., &sizes).map(size).collect::<Result<Dims>>()?)
}

fn distinct_axes(axes: &[i64], rank: usize) -> Result<BTreeSet<usize>> {
    let resolved = axes.iter().map(|&axis| Tensor::axis_among(axis, rank));
    let resolved = resolved.collect::<Result<BTreeSet<_>>>()?;
    ensure!(
        resolved.len() == axes.len(),
        "wanted each axis once, got {axes:?}"
    );
    Ok(resolved)
}

fn shaping(ops: &mut Catalog) {
    ops.one("Shape", "1 start end", |x| {
        let (start, end) = (x.int("start", 0)?, x.int("end", i64::MAX)?);
        let [start, end] = [start, end].map(|place| boundary(place, x[0].rank()));
        listed(&x[0].dims()[start..end.max(start)], DType::I64)
    });
    ops.one("Size", "1", |x| counted(x[0].count()));
    ops.one("Reshape", "2 allowzero", reshape);
    ops.one("Flatten", "1 axis", |x| as_matrix(&x[0], x.int("axis", 1)?));
    ops.one("Squeeze", "1-2 axes", |x| match x.list("axes", 1)? {
        None => engine("squeeze", &x.present()[..1], &[]),
        Some(axes) => {
            let mut axes = distinct_axes(&axes, x[0].rank())?.into_iter().rev();
            axes.try_fold(x[0].clone(), |x, axis| x.squeezed(axis as i64))
        }
    });
    ops.one("Unsqueeze", "1-2 axes", |x| {
        let axes = x
            .list("axes", 1)?
            .ok_or_else(|| invalid!("wanted axes, got none"))?;
        let mut dims = Dims::from_slice(x[0].dims());
        for axis in distinct_axes(&axes, dims.len() + axes.len())? {
            dims.insert(axis, Dim::ONE);
        }
        x[0].reshaped(&dims)
    });
    ops.one("Transpose", "1 perm", |x| match x.maybe_ints("perm")? {
        Some(axes) => x[0].permuted(axes),
        None => x[0].transposed(),
    });
    ops.one("Expand", "2", |x| {
        x[0].broadcast(&Dim::broadcast(x[0].dims(), &x[1].as_dims()?)?)
    });
    ops.one("Tile", "2", |x| engine("tile", &x.present(), &[]));
    ops.one("Concat", "1+ axis", |x| {
        joined(&x.present(), x.int("axis", 0)?)
    });
    ops.one("DepthToSpace", "1 blocksize mode", |x| {
        let ([batch, depth, high, wide], block) = (x[0].dims_of("images")?, x.count("blocksize")?);
        let channels = depth / block / block;
        let blocks = match x.text("mode", "DCR")? {
            "DCR" => x[0]
                .reshaped(&dims![batch, block, block, channels, high, wide])?
                .moved(3, 1)?,
            "CRD" => x[0].reshaped(&dims![batch, channels, block, block, high, wide])?,
            other => bail!("wanted the mode DCR or CRD, got `{other}`"),
        };
        blocks.permuted(&[0, 1, 4, 2, 5, 3])?.reshaped(&[
            batch,
            channels,
            high * block,
            wide * block,
        ])
    });
    ops.one("SpaceToDepth", "1 blocksize", |x| {
        let ([batch, depth, high, wide], block) = (x[0].dims_of("images")?, x.count("blocksize")?);
        let blocks = x[0].reshaped(&dims![
            batch,
            depth,
            high / block,
            block,
            wide / block,
            block
        ])?;
        let dims = [batch, depth * block * block, high / block, wide / block];
        blocks.permuted(&[0, 3, 5, 1, 2, 4])?.reshaped(&dims)
    });
    ops.one("ReverseSequence", "2 batch_axis time_axis", |x| {
        engine(
            "reverse_sequence",
            &x.present(),
            &[x.int("time_axis", 0)?, x.int("batch_axis", 1)?],
        )
    });
}

/// A tensor like x, but for sizes that only a run can tell.
pub(super) fn with_unknown_axes(x: &Tensor, axes: &[i64]) -> Result<Tensor> {
    let mut spec = x.spec();
    for &axis in axes {
        spec.dims[x.axis(axis)?] = Dim::UNKNOWN;
    }
    Ok(spec.into())
}

fn slice(x: &Call) -> Result<Tensor> {
    let count = x
        .optional(1)
        .map_or(Ok(x.ints("starts")?.len()), |starts| starts.count().get())?;
    let axes = x
        .list("axes", 3)?
        .unwrap_or_else(|| (0..count.min(MAX_RANK + 1) as i64).collect());
    distinct_axes(&axes, x[0].rank())?;
    let sliced = || {
        let (starts, ends) = (
            x.list("starts", 1)?.unwrap_or_default(),
            x.list("ends", 2)?.unwrap_or_default(),
        );
        let steps = x.list("steps", 4)?.unwrap_or_else(|| vec![1; axes.len()]);
        ensure!(
            [starts.len(), ends.len(), steps.len()] == [axes.len(); 3],
            "wanted a start, an end and a step for each of the axes {axes:?}"
        );
        (0..axes.len()).try_fold(x[0].clone(), |x, nth| {
            let (axis, start, step) = (axes[nth], starts[nth], steps[nth]);
            // No axis is so long, so exporters say "to the end" that way.
            let end = Some(ends[nth]).filter(|end| *end < i64::MAX || step < 0);
            let start = if step < 0 {
                start.max(-(x.dim(axis)?.get()? as i64))
            } else {
                start
            };
            ranged(&x, axis, [Some(start), end], step)
        })
    };
    match sliced() {
        Err(Error::Unknown) => with_unknown_axes(&x[0], &axes),
        sliced => sliced,
    }
}

fn split(x: &Call) -> Result<Vec<Tensor>> {
    let axis = x.int("axis", 0)?;
    if let Some(sizes) = x.filled(1).cloned().or(x.maybe_tensor(&["split"])?) {
        return split_v(&x[0], &sizes, Setting(axis));
    }
    let count = x
        .maybe_int("num_outputs")?
        .map_or(Ok(x.outputs.max(1)), |_| x.count("num_outputs"))?;
    let size = x[0].dim(axis)?.get()?;
    ensure!(
        x.opset >= 18 || size % count == 0,
        "wanted a size that {count} divides, got {size}"
    );
    let edge = |part: usize| size.min(part.saturating_mul(size.div_ceil(count)));
    parts(count, |part| {
        x[0].narrowed(axis, edge(part), edge(part + 1) - edge(part))
    })
}

/// Puts `value` before and after an axis. A negative amount cuts instead.
pub(super) fn resized(x: &Tensor, axis: i64, sides: [i64; 2], value: &Tensor) -> Result<Tensor> {
    let [head, tail] = sides.map(|side| side.min(0).unsigned_abs() as usize);
    let kept = match head.saturating_add(tail) {
        0 => x.clone(),
        cut => x.narrowed(axis, head, x.dim(axis)? - cut)?,
    };
    kept.padded(
        axis,
        sides.map(|side| Dim::from(side.max(0) as usize)),
        value,
    )
}

fn pad(x: &Call) -> Result<Tensor> {
    let axes = x
        .list("axes", 3)?
        .unwrap_or_else(|| (0..x[0].rank() as i64).collect());
    let pads = match x.list("pads", 1) {
        Err(Error::Unknown) => return with_unknown_axes(&x[0], &axes),
        pads => pads?.unwrap_or_default(),
    };
    ensure!(
        pads.len() == 2 * axes.len(),
        "wanted 2 amounts for each of {} axes, got {pads:?}",
        axes.len()
    );
    let value = x
        .filled(2)
        .cloned()
        .map_or_else(|| Tensor::scalar(DType::F64, x.float("value", 0.0)?), Ok)?;
    let mode = x.text("mode", "constant")?;
    zip(&axes, 0..).try_fold(x[0].clone(), |x, (&axis, nth)| {
        let sides = [pads[nth], pads[axes.len() + nth]];
        if mode == "constant" || sides.iter().all(|side| *side <= 0) {
            return resized(&x, axis, sides, &value);
        }
        let x = resized(&x, axis, sides.map(|side| side.min(0)), &value)?;
        let ([before, after], size) = (sides.map(|side| side.max(0) as usize), x.dim(axis)?);
        let places = iota(size + before + after, DType::I64)?.sub(before as f64)?;
        let (size, last) = (counted(size)?, counted(size - 1)?);
        let sources = match mode {
            "edge" => places.clamp(0.0, &last)?,
            "wrap" => places.floormod(size.maximum(1.0))?,
            "reflect" => last.sub(
                places
                    .floormod(last.mul(2.0)?.maximum(1.0))?
                    .sub(&last)?
                    .abs(),
            )?,
            other => bail!("wanted the mode constant, reflect, edge or wrap, got `{other}`"),
        };
        x.take(&sources, axis)
    })
}

fn cutting(ops: &mut Catalog) {
    ops.one("Slice", "1-5 starts ends axes", slice);
    ops.many("Split", "1-2 axis split num_outputs", split);
    ops.one("Pad", "1-4 mode pads value", pad);
    ops.one("CenterCropPad", "2 axes", |x| {
        let axes = x
            .maybe_ints("axes")?
            .map_or_else(|| (0..x[0].rank() as i64).collect(), <[i64]>::to_vec);
        let (wanted, zero) = (x[1].as_dims()?, zeros(x[0].dtype(), [])?);
        ensure!(
            wanted.len() == axes.len(),
            "wanted a size for each of the axes {axes:?}"
        );
        zip(axes, wanted).try_fold(x[0].clone(), |x, (axis, wanted)| {
            let growth = wanted.get()? as i64 - x.dim(axis)?.get()? as i64;
            resized(&x, axis, [growth / 2, growth - growth / 2], &zero)
        })
    });
}
