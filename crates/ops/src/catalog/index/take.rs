//! The two indexing primitives, each the other's gradient.

use crate::catalog::prelude::*;
use jarosite_kernels::Values;

/// Reads indices, which must all lie below `size`.
pub fn checked_indices(indices: &Tensor, size: usize) -> Result<Values<i64>> {
    let values = indices.values::<i64>()?;
    match values.iter().find(|&&index| index as usize >= size) {
        Some(index) => bail!("wanted indices from 0 to below {size}, got {index}"),
        None => Ok(values),
    }
}

/// The least size that holds all the indices.
pub fn count_named(indices: &Tensor) -> Result<Dim> {
    let highest = indices.values::<i64>()?.iter().copied().max();
    Dim::checked(highest.map_or(0, |index| index.max(-1).saturating_add(1)))
}

/// The shape of x with that of the indices in place of an axis.
fn taken_dims(x: &Tensor, indices: &Tensor, axis: usize) -> Dims {
    [&x.dims()[..axis], indices.dims(), &x.dims()[axis + 1..]]
        .concat()
        .into()
}

/// The elements before an axis, along it, and after it.
fn around(sizes: &[usize], axis: usize) -> [usize; 3] {
    [
        sizes[..axis].iter().product(),
        sizes[axis],
        sizes[axis + 1..].iter().product(),
    ]
}

/// Whether it is a matrix in f order whose rows are meant, as DL4J's tables of embeddings are.
fn is_by_columns(x: &Array, axis: usize) -> bool {
    axis == 0
        && x.sizes().len() == 2
        && !x.layout().is_dense()
        && x.permuted(&[1, 0]).layout().is_dense()
}

/// Memory gives cache lines several times as fast in order as at random. So where the picks would
/// meet most lines of a row that the cache can hold, this reads them in order first.
fn fetch_if_mostly_picked<T: Element>(row: &[T], picks: usize) {
    let per_line = 64 / size_of::<T>();
    if (4 << 10..=256 << 10).contains(&size_of_val(row)) && picks * per_line >= row.len() {
        for value in row.iter().step_by(per_line) {
            std::hint::black_box(*value);
        }
    }
}

/// The positions of an axis that `indices` name.
#[op(internal, method, grad = [x.zeros_like()?.put(indices, g, axis, Combine::Add)?])]
pub fn take(x: &Tensor, indices: &Tensor, axis: i64) -> Result<Tensor> {
    let axis = x.axis(axis)?;
    kernel(
        Spec::new(x.dtype(), taken_dims(x, indices, axis)),
        |output| {
            let x = x.array()?;
            let [_, size, inner] = around(x.sizes(), axis);
            let indices = checked_indices(indices, size)?;
            if is_by_columns(x, axis) && output.layout().is_dense() && indices.len() >= 16 {
                let turned = take(
                    &x.permuted(&[1, 0]).into(),
                    &Tensor::vector(DType::I64, &indices)?,
                    1,
                )?;
                let rows = turned.array()?.permuted(&[1, 0]);
                return output.through(|all| all.reshaped(rows.sizes()), |all| all.assign(&rows));
            }
            if !x.layout().is_dense() && indices.len() < size / 4 {
                return take_few(x, &indices, axis, output);
            }
            with_bits!(x.dtype(), T => output.as_bits(|output| {
                let x = x.bits().values::<T>()?;
                if inner == 1 && indices.len() >= 16 && x.len() / size >= 16 {
                    return output.write_blocks::<T>(indices.len(), 2 * indices.len(), |first, run| {
                        for (row, x) in zip(run.chunks_exact_mut(indices.len()), x[first * size..].chunks(size)) {
                            fetch_if_mostly_picked(x, indices.len());
                            zip(row, &*indices).for_each(|(taken, &index)| *taken = x[index as usize]);
                        }
                        Ok(())
                    });
                }
                output.write_blocks::<T>(inner, inner + 4, |first, run| {
                    let (mut outer, mut position) = (first / indices.len(), first % indices.len());
                    for row in run.chunks_exact_mut(inner) {
                        let from = &x[(outer * size + indices[position] as usize) * inner..];
                        match row {
                            [only] => *only = from[0],
                            _ => row.copy_from_slice(&from[..inner]),
                        }
                        position += 1;
                        if position == indices.len() {
                            (outer, position) = (outer + 1, 0);
                        }
                    }
                    Ok(())
                })
            }))
        },
    )
}

/// Reads a strided x where it lies: making all of it dense would cost more than what is taken.
fn take_few(x: &Array, indices: &[i64], axis: usize, output: &mut Output) -> Result<()> {
    let mut sizes = x.sizes().to_vec();
    sizes[axis] = indices.len();
    let mut taken = Output::new(x.dtype(), &sizes)?;
    for (position, &index) in indices.iter().enumerate() {
        let slice = x.sliced(axis, index as usize, 1, 1)?;
        taken.through(
            |all| all.sliced(axis, position, 1, 1),
            |part| part.assign(&slice),
        )?;
    }
    output.assign(&taken.reshaped(output.sizes())?)
}

/// How an update meets the value that is there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combine {
    Replace,
    Add,
    Subtract,
    Multiply,
    Divide,
    Max,
    Min,
    SubtractFrom,
    DivideInto,
}

choice!(Combine: Replace, Add, Subtract, Multiply, Divide, Max, Min, SubtractFrom, DivideInto);

impl Combine {
    pub(crate) fn apply<T: Number>(self, values: &mut [T], updates: &[T]) {
        fn each<T: Copy>(values: &mut [T], updates: &[T], combine: impl Fn(T, T) -> T) {
            zip(values, updates).for_each(|(value, update)| *value = combine(*value, *update));
        }
        match self {
            Self::Replace => values.copy_from_slice(updates),
            Self::Add => each(values, updates, T::plus),
            Self::Subtract => each(values, updates, T::minus),
            Self::Multiply => each(values, updates, T::times),
            Self::Divide => each(values, updates, T::over),
            Self::Max => each(values, updates, T::at_least),
            Self::Min => each(values, updates, T::at_most),
            Self::SubtractFrom => each(values, updates, |value, update| update.minus(value)),
            Self::DivideInto => each(values, updates, |value, update| update.over(value)),
        }
    }
}

/// x with `updates` combined, in order, into the positions of an axis that `indices` name.
///
/// The updates have the shape that `take` would give. The reversed ways to combine have no
/// gradient.
#[op(internal, method, grad_with = put_gradient)]
pub fn put(
    x: &Tensor,
    indices: &Tensor,
    updates: &Tensor,
    axis: i64,
    combine: Combine,
) -> Result<Tensor> {
    let axis = x.axis(axis)?;
    updates.expect_dims("updates", &taken_dims(x, indices, axis))?;
    kernel(x.spec(), |output| {
        let indices = checked_indices(indices, output.sizes()[axis])?;
        output.assign(x.array()?)?;
        combine_into(output, &indices, updates.array()?, axis, combine)
    })
}

/// Does the work of [`put`] on a table where it lies. The indices must have been checked.
pub fn combine_into(
    table: &mut Output,
    indices: &[i64],
    updates: &Array,
    axis: usize,
    combine: Combine,
) -> Result<()> {
    if table.dtype() == DType::Utf8 {
        ensure!(
            updates.dtype() == DType::Utf8 && combine == Combine::Replace,
            "wanted strings to replace strings, got {} to {combine:?}",
            updates.dtype()
        );
        return table.as_bits(|keys| combine_into(keys, indices, &updates.bits(), axis, combine));
    }
    let [_, size, inner] = around(table.sizes(), axis);
    let computed = table.dtype().computed();
    if table.is_empty() {
        return Ok(());
    }
    if is_by_columns(table, axis) {
        let turned = updates.reshaped(&[indices.len(), inner])?.permuted(&[1, 0]);
        let combine = |all: &mut Output| combine_into(all, indices, &turned, 1, combine);
        return table.through(|all| Ok(all.permuted(&[1, 0])), combine);
    }
    if table.dtype() == computed && table.layout().is_dense() {
        return with_number!(computed, T => {
            let (updates, span) = (updates.values::<T>()?, indices.len() * inner);
            threads::rows(&mut table.values_mut::<T>()?, size * inner, 2 * span, |outer, values| {
                if inner == 1 && combine == Combine::Add {
                    fetch_if_mostly_picked(values, indices.len());
                    for (&index, &update) in zip(indices, &updates[outer * span..]) {
                        values[index as usize] = values[index as usize].plus(update);
                    }
                    return Ok(());
                }
                for (&index, update) in zip(indices, updates[outer * span..].chunks_exact(inner)) {
                    combine.apply(&mut values[index as usize * inner..][..inner], update);
                }
                Ok(())
            })
        });
    }
    if indices.len() >= size / 16 {
        let mut converted = table.duplicated(computed)?.into_output();
        combine_into(&mut converted, indices, updates, axis, combine)?;
        return table.assign(&converted);
    }
    // Converting the whole table would cost more than converting the few slices that change.
    let mut sizes = table.sizes().to_vec();
    sizes[axis] = indices.len();
    let updates = updates.reshaped(&sizes)?;
    indices
        .iter()
        .enumerate()
        .try_for_each(|(position, &index)| {
            table.through(
                |all| all.sliced(axis, index as usize, 1, 1),
                |slice| {
                    combine_into(
                        slice,
                        &[0],
                        &updates.sliced(axis, position, 1, 1)?,
                        axis,
                        combine,
                    )
                },
            )
        })
}

fn put_gradient(
    back: &Backward,
    x: &Tensor,
    indices: &Tensor,
    updates: &Tensor,
    axis: i64,
    combine: Combine,
) -> Result<Gradients> {
    let gradient = back.gradient(0);
    let taken = gradient.take(indices, axis)?;
    let (of_table, of_updates) = match combine {
        Combine::Add => (gradient.clone(), taken),
        Combine::Subtract => (gradient.clone(), taken.neg()?),
        Combine::Replace => {
            let cleared = gradient.put(indices, &taken.zeros_like()?, axis, combine)?;
            (cleared, taken.mul(are_last(indices, gradient, axis))?)
        }
        Combine::Multiply => {
            let others = products_of_others(x, indices, updates, axis)?;
            (
                gradient.put(indices, updates, axis, combine)?,
                taken.mul(others)?,
            )
        }
        Combine::Divide => {
            let shares = taken.mul(back.output(0).take(indices, axis))?;
            (
                gradient.put(indices, updates, axis, combine)?,
                shares.div(updates)?.neg()?,
            )
        }
        // Updates that tie share the gradient, and the table gets it only if none wins.
        Combine::Max | Combine::Min => {
            let wins = updates
                .eq(back.output(0).take(indices, axis))?
                .to(x.dtype())?;
            let winners = x.zeros_like()?.put(indices, &wins, axis, Combine::Add)?;
            let shares = wins.divide_no_nan(winners.take(indices, axis))?;
            (winners.select(0.0, gradient)?, taken.mul(shares)?)
        }
        _ => bail!("an update by {combine:?} has no gradient"),
    };
    Ok(vec![Some(of_table), None, Some(of_updates)])
}

/// For each update, the product of x and the other updates of its position. It holds at zeros too.
fn products_of_others(x: &Tensor, indices: &Tensor, updates: &Tensor, axis: i64) -> Result<Tensor> {
    let is_zero = updates.eq(0.0)?.to(x.dtype())?;
    let factors = updates.add(&is_zero)?;
    let products = x.put(indices, &factors, axis, Combine::Multiply)?;
    let zeros = x.zeros_like()?.put(indices, &is_zero, axis, Combine::Add)?;
    let other_zeros = zeros.take(indices, axis)?.sub(is_zero)?;
    other_zeros.select(0.0, products.take(indices, axis)?.div(factors))
}

/// Whether each index is the last to name its position, in a shape that broadcasts to the updates'.
fn are_last(indices: &Tensor, x: &Tensor, axis: i64) -> Result<Tensor> {
    let turns = iota(indices.count(), DType::I64)?.reshaped_like(indices)?;
    let last_turns =
        zeros(DType::I64, [x.dim(axis)?])?.put(indices, &turns, 0, Combine::Replace)?;
    let are_last = last_turns.take(indices, 0)?.eq(turns)?;
    (x.axis(axis)? + 1..x.rank()).try_fold(are_last, |mask, _| mask.expanded(-1))
}

/// The axis is a third input or the first integer. Without a second input, the other integers are
/// the indices, and a single one drops the axis.
#[op]
fn gather(x: &Tensor, indices: Option<&Tensor>, ints: Axes) -> Result<Tensor> {
    let axis = ints.first().copied().unwrap_or(0);
    match (indices, ints.get(1..).unwrap_or_default()) {
        (Some(indices), _) => x.take(indices, axis),
        (None, []) => bail!("wanted indices as an input or after the axis, got none"),
        (None, &[index]) => x.take(&Tensor::scalar(DType::I64, index)?, axis),
        (None, listed) => x.take(&Tensor::vector(DType::I64, listed)?, axis),
    }
}
