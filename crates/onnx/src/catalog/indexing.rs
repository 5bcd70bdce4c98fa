//! Ops that read or write the elements that indices name, and ops that find indices.

use super::Catalog;
use super::elementwise::{chosen, comparable};
use crate::call::{Call, engine};
use jarosite_base::{DType, Dim, Dims, Result, bail, dims, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::index::ranking::extreme_positions;
use jarosite_ops::catalog::index::scatter::raveled;
use jarosite_ops::catalog::index::take::Combine;
use jarosite_ops::catalog::shape::describe::{counted, listed};
use jarosite_ops::catalog::shape::slice::merged_front;
use jarosite_ops::catalog::shape::{full, iota, joined, stacked, zeros};
use std::iter::zip;

pub fn declare(ops: &mut Catalog) {
    ops.one("Gather", "2 axis", |x| {
        let axis = x.int("axis", 0)?;
        x[0].take(&from_start(&x[1], &counted(x[0].dim(axis)?)?)?, axis)
    });
    ops.one("GatherElements", "2 axis", |x| {
        taken_along(&x[0], &x[1], x.int("axis", 0)?)
    });
    ops.one("GatherND", "2 batch_dims", gather_rows);
    ops.one("ScatterElements Scatter", "3 axis reduction", |x| {
        let places = places_along(&x[0], &x[1], x.int("axis", 0)?)?;
        x[0].flat()?
            .put(&places, &x[2], 0, combine(x)?)?
            .reshaped(x[0].dims())
    });
    ops.one("ScatterND", "3 reduction", |x| {
        let (depth, places) = located(&x[0], &x[1], 0)?;
        merged_front(&x[0], depth)?
            .put(&places, &x[2], 0, combine(x)?)?
            .reshaped(x[0].dims())
    });
    ops.one("TensorScatter", "2-3 axis mode", cache_update);
    ops.one("Compress", "2 axis", |x| match x.maybe_int("axis")? {
        Some(axis) => x[0].take(&x[1].true_positions()?, axis),
        None => x[0].flat()?.take(&x[1].true_positions()?, 0),
    });
    ops.one("NonZero", "1", |x| match x[0].rank() {
        0 => zeros(
            DType::I64,
            [0.into(), x[0].flat()?.true_positions()?.count()],
        ),
        _ => engine("Where", &[x[0].to(DType::Bool)?], &[])?.t(),
    });
    ops.one("OneHot", "3 axis", |x| {
        let (depth, axis) = (Dim::checked(x[1].item("the depth")?)?, x.int("axis", -1)?);
        let indices = from_start(&x[0].to(DType::I64)?, &counted(depth)?)?;
        let is_on = indices
            .expanded(-1)?
            .eq(iota(depth, DType::I64))?
            .moved(-1, axis)?;
        chosen(&is_on, &x[2].at(0, 1)?, &x[2].at(0, 0)?)
    });
    ops.many("TopK", "1-2 axis k largest sorted", |x| {
        let (axis, largest) = (x.int("axis", -1)?, x.flag("largest", true)?);
        let count = x
            .optional(1)
            .map_or(x.int("k", -1), |count| count.item("k"))?;
        let lanes = x[0].moved(axis, -1)?;
        let places = match Dim::checked(count)?.get()? {
            0 => zeros(DType::I64, lanes.dims_with(lanes.rank() - 1, 0))?,
            count => extreme_positions(&lanes, count, largest)?,
        };
        let places = places.moved(-1, axis)?;
        Ok(vec![taken_along(&x[0], &places, axis)?, places])
    });
    ops.many("Unique", "1 axis sorted", unique);
    ops.one("NonMaxSuppression", "2-5 center_point_box", suppress);
}

/// Negative indices count from the end of axes of these sizes.
fn from_start(indices: &Tensor, sizes: &Tensor) -> Result<Tensor> {
    ensure!(
        indices.dtype().is_integer(),
        "wanted integers for indices, got {indices:?}"
    );
    let indices = indices.to(DType::I64)?;
    indices.lt(0.0)?.select(indices.add(sizes)?, &indices)
}

fn combine(x: &Call) -> Result<Combine> {
    Ok(match x.text("reduction", "none")? {
        "none" => Combine::Replace,
        "add" => Combine::Add,
        "mul" => Combine::Multiply,
        "max" => Combine::Max,
        "min" => Combine::Min,
        other => bail!("wanted the reduction none, add, mul, max or min, got `{other}`"),
    })
}

/// The position along an axis of each element of a shape.
pub(super) fn coordinate(dims: &[Dim], axis: usize) -> Result<Tensor> {
    let mut along = Dims::from_elem(Dim::ONE, dims.len());
    along[axis] = dims[axis];
    iota(dims[axis], DType::I64)?
        .reshaped(&along)?
        .broadcast(dims)
}

/// For each index, the place in x of the element with its coordinates, but for that on `axis`.
fn places_along(x: &Tensor, indices: &Tensor, axis: i64) -> Result<Tensor> {
    ensure!(
        x.rank() == indices.rank(),
        "wanted indices of the rank of {x:?}, got {indices:?}"
    );
    let named = x.axis(axis)?;
    let part = |own: usize| match own == named {
        true => from_start(indices, &counted(x.dims()[own])?),
        false => coordinate(indices.dims(), own),
    };
    let parts = (0..x.rank()).map(part).collect::<Result<Vec<_>>>()?;
    raveled(&stacked(&parts, -1)?, x.dims())
}

pub(super) fn taken_along(x: &Tensor, indices: &Tensor, axis: i64) -> Result<Tensor> {
    x.flat()?.take(&places_along(x, indices, axis)?, 0)
}

/// How many leading axes of x the batch and a row of indices name, and each row's place once those
/// are merged.
fn located(x: &Tensor, indices: &Tensor, batch: usize) -> Result<(usize, Tensor)> {
    let depth = indices.dim(-1)?.get()?.saturating_add(batch);
    ensure!(
        depth <= x.rank() && batch < indices.rank(),
        "wanted rows of at most {} indices, got {indices:?}",
        x.rank().saturating_sub(batch)
    );
    let column = indices.dims_with(indices.rank() - 1, 1);
    let mut parts = (0..batch)
        .map(|axis| coordinate(&column, axis))
        .collect::<Result<Vec<_>>>()?;
    parts.push(from_start(
        indices,
        &listed(&x.dims()[batch..depth], DType::I64)?,
    )?);
    Ok((depth, raveled(&joined(&parts, -1)?, &x.dims()[..depth])?))
}

fn gather_rows(x: &Call) -> Result<Tensor> {
    let (depth, places) = located(&x[0], &x[1], Dim::checked(x.int("batch_dims", 0)?)?.get()?)?;
    merged_front(&x[0], depth)?.take(&places, 0)
}

/// Writes each example's update into its cache, from a position of its own on.
fn cache_update(x: &Call) -> Result<Tensor> {
    let axis = x.int("axis", -2)?;
    let (cache, update) = (x[0].moved(axis, 1)?, x[1].moved(axis, 1)?);
    let starts = x
        .optional(2)
        .map_or_else(|| zeros(DType::I64, [Dim::ONE]), |own| Ok(own.clone()))?;
    let steps = starts
        .expanded(1)?
        .add(coordinate(&update.dims()[..2], 1))?;
    let steps = match x.text("mode", "linear")? {
        "linear" => steps,
        "circular" => steps.floormod(counted(cache.dim(1)?))?,
        other => bail!("wanted the mode linear or circular, got `{other}`"),
    };
    let places = raveled(
        &stacked(&[coordinate(steps.dims(), 0)?, steps], -1)?,
        &cache.dims()[..2],
    )?;
    let written = merged_front(&cache, 2)?.put(&places, &update, 0, Combine::Replace)?;
    written.reshaped(cache.dims())?.moved(1, axis)
}

/// The distinct slices, the first place of each, which one each slice is, and their counts.
fn unique(x: &Call) -> Result<Vec<Tensor>> {
    let (all, axis) = match x.maybe_int("axis")? {
        Some(axis) => (x[0].clone(), axis),
        None => (x[0].flat()?, 0),
    };
    if all.dtype() == DType::Utf8 && x.flag("sorted", true)? {
        return Err(crate::call::unsupported("sorting strings"));
    }
    let rows = super::shapes::as_matrix(&comparable(&all)?.moved(axis, 0)?, 1)?;
    let [count, width] = rows.dims_of("slices")?;
    // Stable sorts by each column, the last first, order the rows.
    let mut order = iota(count, DType::I64)?;
    for column in (0..width.get()?).rev() {
        order = order.take(&rows.at(1, column)?.take(&order, 0)?.argsort(false)?, 0)?;
    }
    let (sorted, first) = (rows.take(&order, 0)?, count.get()?.min(1));
    let differs = sorted
        .narrowed(0, first, count - 1)?
        .ne(sorted.narrowed(0, 0, count - 1))?;
    let differs = differs.any(jarosite_ops::catalog::reduce::Over::axis(1))?;
    let starts_run = joined(&[full(DType::Bool, [first.into()], 1.0)?, differs], 0)?;
    let runs = starts_run.to(DType::I64)?.running_sum(false)?.sub(1.0)?;
    let mut firsts = order.take(&starts_run.true_positions()?, 0)?;
    let mut which = order.put(&order, &runs, 0, Combine::Replace)?;
    if !x.flag("sorted", true)? {
        let by_place = firsts.argsort(false)?;
        (firsts, which) = (
            firsts.take(&by_place, 0)?,
            by_place.argsort(false)?.take(&which, 0)?,
        );
    }
    let counts =
        firsts
            .zeros_like()?
            .put(&which, &full(DType::I64, [count], 1.0)?, 0, Combine::Add)?;
    Ok(vec![all.take(&firsts, axis)?, firsts, which, counts])
}

/// A row of example, class and box for each box that is kept.
fn suppress(x: &Call) -> Result<Tensor> {
    let [examples, classes, _] = x[1].dims_of("scores")?;
    let mut boxes = x[0].clone();
    if x.flag("center_point_box", false)? {
        let (centres, reach) = (
            boxes.narrowed(-1, 0, 2)?,
            boxes.narrowed(-1, 2, 2)?.mul(0.5)?,
        );
        boxes = joined(&[centres.sub(&reach)?, centres.add(&reach)?], -1)?;
    }
    let setting = |input: usize, default: f64| {
        x.filled(input)
            .map_or(Ok(default), |own| own.item("a setting"))
    };
    let settings = [
        setting(2, 0.0)?.min(i32::MAX.into()),
        setting(3, 0.0)?,
        setting(4, f64::NEG_INFINITY)?,
    ];
    let settings = settings
        .iter()
        .map(|&own| Tensor::scalar(DType::F64, own))
        .collect::<Result<Vec<_>>>()?;
    let mut rows = vec![zeros(DType::I64, dims![0, 3])?];
    for example in (0..examples.get()?).filter(|_| !x[1].count().is(0)) {
        for class in 0..classes.get()? {
            let operands = [boxes.at(0, example)?, x[1].at(0, example)?.at(0, class)?];
            let kept = engine(
                "non_max_suppression_v3",
                &[&operands[..], &settings].concat(),
                &[],
            )?;
            let mut columns = vec![kept.to(DType::I64)?; 3];
            for (column, number) in zip(&mut columns, [example, class]) {
                *column = full(DType::I64, kept.dims(), number as f64)?;
            }
            rows.push(stacked(&columns, 1)?);
        }
    }
    joined(&rows, 0)
}
