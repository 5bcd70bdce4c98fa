//! Ops that take a block of a tensor, or cut it into several.

use crate::catalog::prelude::*;
use jarosite_base::layout::MAX_RANK;
use jarosite_base::memory::list_of;

/// An op makes no more outputs than this: each costs memory even if it is empty.
const MOST_PARTS: usize = 1 << 20;

/// Makes `count` outputs.
pub fn parts(count: usize, part: impl FnMut(usize) -> Result<Tensor>) -> Result<Vec<Tensor>> {
    ensure!(
        count <= MOST_PARTS,
        "wanted at most {MOST_PARTS} parts, got {count}"
    );
    list_of(count, part)
}

/// Lists of one length, end to end: the inputs if there are any, otherwise the integers.
fn bounds(inputs: &[Tensor], ints: &[i64]) -> Result<Vec<i64>> {
    let mut all = if inputs.is_empty() {
        ints.to_vec()
    } else {
        Vec::new()
    };
    for input in inputs {
        let count = input.count().get()?;
        ensure!(
            count <= 2 * MAX_RANK && inputs[0].count() == count,
            "wanted short lists of bounds of one length, got {inputs:?}"
        );
        all.extend_from_slice(&input.values()?);
    }
    Ok(all)
}

/// Takes the start on each axis and then the size on each, with -1 for all that is left.
#[op]
fn slice(x: &Tensor, inputs: &[Tensor], ints: &[i64]) -> Result<Tensor> {
    let (bounds, rank) = (bounds(inputs, ints)?, x.rank());
    ensure!(
        bounds.len() == 2 * rank,
        "wanted a start and a size for each axis of {x:?}, got {bounds:?}"
    );
    (0..rank).try_fold(x.clone(), |x, axis| {
        let (size, start) = (x.dims()[axis], Dim::checked(bounds[axis])?.get()?);
        ensure!(
            start == 0 || size.known().is_none_or(|size| start <= size),
            "wanted a start of at most {size} on axis {axis}, got {start}"
        );
        match bounds[rank + axis] {
            -1 if start == 0 => Ok(x),
            -1 => x.narrowed(axis as i64, start, size - start),
            count => x.narrowed(axis as i64, start, Dim::checked(count)?),
        }
    })
}

/// The gradient comes after the bounds.
#[op]
fn slice_bp(x: &Tensor, inputs: &[Tensor], ints: &[i64]) -> Result<Tensor> {
    let Some((gradient, bounds)) = inputs.split_last() else {
        bail!("wanted a gradient, got 1 input")
    };
    gradient_of(x, gradient, |x| slice(x, bounds, ints))
}

/// Python's `begin:end:step` on an axis.
pub fn ranged(x: &Tensor, axis: i64, [begin, end]: [Option<i64>; 2], step: i64) -> Result<Tensor> {
    ensure!(step != 0, "wanted a stride other than 0, got 0");
    if begin.unwrap_or(0) == 0 && end.is_none() && step == 1 {
        return Ok(x.clone());
    }
    let size = x.dim(axis)?.get()? as i64;
    let (first, past) = if step > 0 { (0, size) } else { (size - 1, -1) };
    let place = |index: i64| {
        let counted = if index < 0 { index + size } else { index };
        counted.clamp(first.min(past), first.max(past))
    };
    let (begin, end) = (begin.map_or(first, place), end.map_or(past, place));
    let span = ((end - begin) * step.signum()).max(0) as u64;
    let count = span.div_ceil(step.unsigned_abs()) as usize;
    match count {
        0 => x.narrowed(axis, 0, 0),
        1 => x.narrowed(axis, begin as usize, 1),
        _ => x.sliced(axis, begin as usize, count.into(), step),
    }
}

/// Python's indexing, as TensorFlow encodes it: lists of begins, ends and strides, and masks in
/// which bit i says that entry i has no begin, is `...`, has no end, is a new axis, or is one index.
#[op(alias = "stridedslice")]
fn strided_slice(
    x: &Tensor,
    inputs: &[Tensor],
    no_begin: i64,
    ellipsis: i64,
    no_end: i64,
    new_axis: i64,
    single: i64,
    ints: &[i64],
) -> Result<Tensor> {
    let mut bounds = bounds(inputs, ints)?;
    if inputs.len() == 2 {
        bounds.resize(bounds.len() / 2 * 3, 1);
    }
    let count = bounds.len() / 3;
    ensure!(
        bounds.len() == 3 * count && count < 64 && ellipsis.count_ones() <= 1,
        "wanted as many begins, ends and strides, and at most one ellipsis; got {bounds:?} and the mask {ellipsis}"
    );
    let (mut x, mut axis) = (x.clone(), 0);
    for entry in 0..count {
        let has = |mask: i64| mask >> entry & 1 == 1;
        let [begin, end, step] = [0, 1, 2].map(|list| bounds[list * count + entry]);
        if has(ellipsis) {
            let later = (entry + 1..count).filter(|later| new_axis >> later & 1 == 0);
            axis = axis.max(x.rank() as i64 - later.count() as i64);
        } else if has(new_axis) {
            (x, axis) = (x.expanded(axis)?, axis + 1);
        } else if has(single) {
            let wrap = if begin < 0 {
                x.dim(axis)?.get()? as i64
            } else {
                0
            };
            ensure!(
                begin + wrap >= 0,
                "wanted an index of at least -{wrap}, got {begin}"
            );
            x = x.at(axis, (begin + wrap) as usize)?;
        } else {
            let ends = [
                (!has(no_begin)).then_some(begin),
                (!has(no_end)).then_some(end),
            ];
            (x, axis) = (ranged(&x, axis, ends, step)?, axis + 1);
        }
    }
    Ok(x)
}

/// The gradient comes before the bounds.
#[op]
fn strided_slice_bp(
    x: &Tensor,
    gradient: &Tensor,
    inputs: &[Tensor],
    no_begin: i64,
    ellipsis: i64,
    no_end: i64,
    new_axis: i64,
    single: i64,
    ints: &[i64],
) -> Result<Tensor> {
    gradient_of(x, gradient, |x| {
        strided_slice(
            x, inputs, no_begin, ellipsis, no_end, new_axis, single, ints,
        )
    })
}

/// The gradient of a function that only moves elements, of which x gives just the shape and type.
/// So x may hold integers.
pub fn gradient_of(
    x: &Tensor,
    gradient: &Tensor,
    forward: impl Fn(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let dtype = if x.dtype().is_float() {
        x.dtype()
    } else {
        DType::F64
    };
    let like = zeros(dtype, [])?.broadcast_like(x)?;
    let all = gradients(&[like], std::slice::from_ref(gradient), |x| {
        Ok(vec![forward(&x[0])?])
    })?;
    all[0].to(x.dtype())
}

/// ND4J's `get`. Each index is a vector: its kind (a point, an interval, all or a new axis), two
/// words that nothing reads, and then the point, or the begin, end, stride and whether the end is in.
#[op]
fn create_view(x: &Tensor, indices: &[Tensor]) -> Result<Tensor> {
    let (mut x, mut axis) = (x.clone(), 0);
    for index in indices {
        (x, axis) = match *index.values::<i64>()? {
            [0, _, _, point, ..] => (x.at(axis, Dim::checked(point)?.get()?)?, axis),
            [1, _, _, begin, end, step, inclusive] => {
                let end = end.saturating_add((inclusive > 0).into());
                (ranged(&x, axis, [Some(begin), Some(end)], step)?, axis + 1)
            }
            [2, ..] => (x, axis + 1),
            [3, ..] => (x.expanded(axis)?, axis + 1),
            _ => bail!("wanted an encoded point, interval, all or new axis, got {index:?}"),
        };
    }
    Ok(x)
}

/// Cuts an axis into equal parts. The axis is an integer, or a scalar before or after the tensor.
#[op]
fn split(
    first: &Tensor,
    second: Option<&Tensor>,
    count: usize,
    axis: Option<i64>,
) -> Result<Vec<Tensor>> {
    let (x, axis) = match second {
        None => (first, axis.unwrap_or(0)),
        Some(x) if first.rank() == 0 || x.count() != 1 => {
            (x, axis.map_or_else(|| first.item("the axis"), Ok)?)
        }
        Some(input) => (first, axis.map_or_else(|| input.item("the axis"), Ok)?),
    };
    let size = x.dim(axis)?.get()?;
    ensure!(
        count > 0 && size % count == 0,
        "wanted a number of parts that divides {size}, got {count}"
    );
    parts(count, |part| {
        x.narrowed(axis, part * (size / count), size / count)
    })
}

/// Cuts an axis into parts of the given sizes. One may be -1, for what the others leave.
#[op]
pub fn split_v(
    x: &Tensor,
    sizes: &Tensor,
    #[default(Setting(0))] axis: Setting<i64>,
) -> Result<Vec<Tensor>> {
    let (sizes, whole) = (sizes.values::<i64>()?, x.dim(axis.0)?);
    let given = sizes
        .iter()
        .fold(Dim::from(0), |total, &size| total + size.max(0) as usize);
    let mut end = Dim::from(0);
    let parts = parts(sizes.len(), |part| {
        let size = if sizes[part] == -1 {
            whole - given
        } else {
            Dim::checked(sizes[part])?
        };
        let start = end.get()?;
        end = end + size;
        x.narrowed(axis.0, start, size)
    })?;
    ensure!(
        end.agrees(whole),
        "wanted sizes that add up to {whole}, got a total of {end}"
    );
    Ok(parts)
}

#[op(alias = "unpack")]
fn unstack(x: &Tensor, axis: i64) -> Result<Vec<Tensor>> {
    parts(x.dim(axis)?.get()?, |position| x.at(axis, position))
}

/// Makes the first so many axes one.
pub fn merged_front(x: &Tensor, count: usize) -> Result<Tensor> {
    let (front, back) = x.dims().split_at(count);
    x.reshaped(&[&[Dim::product(front)], back].concat())
}

/// Every sub-tensor that spans the given axes.
#[op]
fn tear(x: &Tensor, axes: &[i64]) -> Result<Vec<Tensor>> {
    ensure!(!axes.is_empty(), "wanted at least 1 axis, got none");
    let (order, others) = Over::axes(axes).order(x)?;
    unstack(&merged_front(&x.permuted(&order)?, others)?, 0)
}
