//! Pools, local and global.

use super::Catalog;
use super::convolution::seen_positions;
use super::indexing::{coordinate, taken_along};
use super::window::{Sliding, sizes};
use crate::call::Call;
use jarosite_base::{DType, Dim, Dims, Result, dims, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::index::take::Combine;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::describe::counted;
use jarosite_ops::catalog::shape::{full, iota, zeros};
use jarosite_ops::catalog::window::patches::unfold;
use jarosite_ops::catalog::window::pooling::{max_pool, sum_pool};
use std::iter::zip;

pub fn declare(ops: &mut Catalog) {
    ops.many(
        "MaxPool",
        "1 auto_pad ceil_mode dilations kernel_shape pads strides storage_order",
        largest,
    );
    ops.one(
        "AveragePool",
        "1 auto_pad ceil_mode dilations kernel_shape pads strides count_include_pad",
        average,
    );
    ops.one(
        "LpPool",
        "1 auto_pad ceil_mode dilations kernel_shape pads strides p",
        |x| {
            let power = x.int("p", 2)? as f64;
            slidings(x)?[1]
                .over(&x[0].abs()?.pow(power)?, 0.0, sum_pool)?
                .pow(1.0 / power)
        },
    );
    ops.one("MaxUnpool", "2-3 kernel_shape pads strides", unpooled);
    ops.one("GlobalAveragePool", "1", |x| x[0].mean(plane_of(&x[0])?));
    ops.one("GlobalMaxPool", "1", |x| x[0].max(plane_of(&x[0])?));
    ops.one("GlobalLpPool", "1 p", |x| {
        let power = x.int("p", 2)? as f64;
        x[0].abs()?
            .pow(power)?
            .sum(plane_of(&x[0])?)?
            .pow(1.0 / power)
    });
}

pub(super) fn plane_of(images: &Tensor) -> Result<Over> {
    ensure!(
        images.rank() > 2,
        "wanted images of rank 3 or more, got {images:?}"
    );
    Ok(Over::axes(&Vec::from_iter(2..images.rank() as i64)).keep())
}

fn kernel(x: &Call) -> Result<Vec<usize>> {
    sizes(x, "kernel_shape", x[0].rank().saturating_sub(2), 1)
}

/// With the margins that the node states, and with those that its last windows reach.
fn slidings(x: &Call) -> Result<[Sliding; 2]> {
    let stated = Sliding::new(x, &x[0], &kernel(x)?)?;
    let reached = match x.flag("ceil_mode", false)? {
        true => stated.rounded_up(&x[0].dims()[2..])?,
        false => Sliding::new(x, &x[0], &kernel(x)?)?,
    };
    Ok([stated, reached])
}

fn largest(x: &Call) -> Result<Vec<Tensor>> {
    let [_, sliding] = slidings(x)?;
    let lowest = if x[0].dtype().is_unsigned() {
        0.0
    } else if x[0].dtype().is_float() {
        f64::NEG_INFINITY
    } else {
        i8::MIN.into()
    };
    let pooled = sliding.over(&x[0], lowest, max_pool)?;
    if x.outputs < 2 {
        return Ok(vec![pooled]);
    }
    let (images, plane) = x[0].dims().split_at(2);
    let by_tap = |all: Tensor| {
        let dims = [
            &all.dims()[..2],
            &[Dim::product(&all.dims()[2..2 + plane.len()])],
            &pooled.dims()[2..],
        ];
        all.reshaped(&dims.concat())
    };
    let floor = f64::NEG_INFINITY;
    let patches = sliding.over(&x[0].to(DType::F64)?, floor, |x, window| {
        unfold(x, window, floor)
    })?;
    let patches = by_tap(patches)?;
    let seen = by_tap(seen_positions(&sliding, plane)?)?.broadcast(patches.dims())?;
    let taps = patches.argmax(Over::axis(2).keep(), DType::I64)?;
    let mut places = taken_along(&seen, &taps, 2)?.squeezed(2)?.to(DType::I64)?;
    if x.flag("storage_order", false)? {
        let turned: Dims = plane.iter().rev().copied().collect();
        let by_columns = iota(Dim::product(plane), DType::I64)?
            .reshaped(&turned)?
            .transposed()?;
        places = by_columns.flat()?.take(&places, 0)?;
    }
    let column = [&[Dim::product(images)], &vec![Dim::ONE; plane.len()][..]].concat();
    let starts = coordinate(&column, 0)?.mul(counted(Dim::product(plane)))?;
    let starts = starts.reshaped(&[images, &column[1..]].concat())?;
    Ok(vec![pooled, places.add(starts)?])
}

pub(super) fn average(x: &Call) -> Result<Tensor> {
    let [stated, reached] = slidings(x)?;
    let sums = reached.over(&x[0], 0.0, sum_pool)?;
    let counts_margins = x.flag("count_include_pad", false)?;
    let uncounted = |(stated, reached): (&[i64; 2], &[i64; 2])| match counts_margins {
        true => [0, reached[1] - stated[1]],
        false => *reached,
    };
    let margins: Vec<_> = zip(&stated.margins, &reached.margins)
        .map(uncounted)
        .collect();
    if margins.as_flattened().iter().all(|margin| *margin == 0) {
        return sums.div(kernel(x)?.iter().map(|&size| size as f64).product::<f64>());
    }
    let mut ones = full(
        sums.dtype(),
        [&dims![1, 1], &x[0].dims()[2..]].concat(),
        1.0,
    )?;
    if counts_margins {
        ones = stated.framed(&ones, 1.0)?;
    }
    sums.div(Sliding { margins, ..reached }.over(&ones, 0.0, sum_pool))
}

fn unpooled(x: &Call) -> Result<Tensor> {
    let sliding = Sliding::as_given(x, &kernel(x)?)?;
    let mut dims = Dims::from_slice(x[0].dims());
    let whole = sliding.window(false)?.input_plane(&dims[2..]);
    for ((size, whole), [before, after]) in zip(&mut dims[2..], whole).zip(&sliding.margins) {
        *size = whole - (before + after) as usize;
    }
    let spread =
        zeros(x[0].dtype(), [Dim::product(&dims)])?.put(&x[1], &x[0], 0, Combine::Replace)?;
    let wanted = x
        .optional(2)
        .map_or_else(|| Ok(dims.clone()), Tensor::as_dims)?;
    ensure!(
        wanted.len() == dims.len(),
        "wanted a shape of rank {}, got {wanted:?}",
        dims.len()
    );
    let zero = zeros(x[0].dtype(), [])?;
    zip(0.., zip(&wanted, &dims))
        .try_fold(spread.reshaped(&dims)?, |all, (axis, (wanted, size))| {
            all.padded(axis, [0.into(), *wanted - *size], &zero)
        })
}
