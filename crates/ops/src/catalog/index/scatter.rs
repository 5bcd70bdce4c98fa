//! Ops that read or update slices of a table, which one index or a row of coordinates names.

use super::take::{Combine, checked_indices, combine_into};
use crate::catalog::prelude::*;
use crate::catalog::shape::slice::merged_front;
use crate::catalog::shape::views::inverse;
use crate::op::{callers_output, is_dry_run};

/// The position in c order, within `dims`, of each row of coordinates.
#[op(internal, grad = [])]
pub fn raveled(coordinates: &Tensor, dims: &[Dim]) -> Result<Tensor> {
    let (rows, depth) = (
        &coordinates.dims()[..coordinates.axis(-1)?],
        coordinates.dim(-1)?,
    );
    ensure!(
        depth.agrees(dims.len()),
        "wanted {} coordinates in a row, got {depth}",
        dims.len()
    );
    kernel(Spec::new(DType::I64, rows), |output| {
        let (coordinates, sizes) = (coordinates.values::<i64>()?, Dim::sizes(dims)?);
        for (row, position) in output.values_mut::<i64>()?.iter_mut().enumerate() {
            *position = 0;
            for (&index, &size) in zip(&coordinates[row * sizes.len()..], sizes) {
                ensure!(
                    (index as usize) < size,
                    "wanted indices from 0 to below {size}, got {index}"
                );
                *position = position.wrapping_mul(size as i64).wrapping_add(index);
            }
        }
        Ok(())
    })
}

/// How many leading axes of x the coordinates name, and their positions once those are merged.
fn located(x: &Tensor, coordinates: &Tensor) -> Result<(usize, Tensor)> {
    let depth = coordinates.dim(-1)?.get()?;
    ensure!(
        depth <= x.rank(),
        "wanted at most {} coordinates in a row, got {depth}",
        x.rank()
    );
    Ok((depth, raveled(coordinates, &x.dims()[..depth])?))
}

#[op]
fn gather_nd(x: &Tensor, coordinates: &Tensor) -> Result<Tensor> {
    let (depth, positions) = located(x, coordinates)?;
    merged_front(x, depth)?.take(&positions, 0)
}

/// The indices come last. They name rows of one table, or whole tensors if there are several.
#[op]
fn embedding_lookup(inputs: &[Tensor]) -> Result<Tensor> {
    match inputs {
        [table, indices] => table.take(indices, 0),
        [tables @ .., indices] if !tables.is_empty() => {
            stacked(tables, 0)?.take(&indices.flat()?, 0)
        }
        _ => bail!("wanted a table and indices, got {} inputs", inputs.len()),
    }
}

/// Whether the caller wants the result where x lies, and the other inputs lie elsewhere.
fn may_overwrite(x: &Tensor, others: [&Tensor; 2]) -> bool {
    let (Some(output), Ok(x)) = (callers_output(), x.array()) else {
        return false;
    };
    let is_apart = |other: &&Tensor| other.array().is_ok_and(|other| !other.overlaps(x));
    !is_dry_run()
        && output.dtype() == x.dtype()
        && output.coincides(x)
        && others.iter().all(is_apart)
}

/// Updates the slices of x that `positions` name along its first `depth` axes.
///
/// In place, it touches those slices alone. The updates may also be one value for all.
fn scattered(
    x: &Tensor,
    depth: usize,
    positions: &Tensor,
    updates: &Tensor,
    combine: Combine,
) -> Result<Tensor> {
    ensure!(
        depth <= x.rank(),
        "wanted a table of rank {depth} or more, got {x:?}"
    );
    let wanted = [positions.dims(), &x.dims()[depth..]].concat();
    let updates = if updates.count() == 1 {
        updates.reshaped(&[])?.broadcast(&wanted)?
    } else {
        ensure!(
            updates.count().agrees(Dim::product(&wanted)),
            "wanted updates of shape {wanted:?}, got {:?}",
            updates.dims()
        );
        updates.reshaped(&wanted)?
    };
    let table = merged_front(x, depth)?;
    if may_overwrite(x, [positions, &updates]) && table.array()?.overlaps(x.array()?) {
        let positions = checked_indices(positions, table.sizes()?[0])?;
        let mut table = table.array()?.clone().into_output();
        combine_into(&mut table, &positions, updates.array()?, 0, combine)?;
        return Ok(x.clone());
    }
    table.put(positions, &updates, 0, combine)?.reshaped_like(x)
}

macro_rules! by_index {
    ($($name:ident $alias:literal $combine:ident),+) => {$(
        #[op(alias = $alias)]
        fn $name(x: &Tensor, indices: &Tensor, updates: &Tensor) -> Result<Tensor> {
            scattered(x, 1, indices, updates, Combine::$combine)
        }
    )+};
}

by_index! {
    scatter_upd "ScatterUpdate" Replace,
    scatter_add "ScatterAdd" Add,
    scatter_sub "ScatterSub" Subtract,
    scatter_mul "ScatterMul" Multiply,
    scatter_div "ScatterDiv" Divide,
    scatter_max "ScatterMax" Max,
    scatter_min "ScatterMin" Min
}

macro_rules! by_coordinates {
    ($($name:ident $combine:ident),+) => {$(
        #[op]
        pub fn $name(x: &Tensor, coordinates: &Tensor, updates: &Tensor) -> Result<Tensor> {
            let (depth, positions) = located(x, coordinates)?;
            scattered(x, depth, &positions, updates, Combine::$combine)
        }
    )+};
}

by_coordinates! {
    scatter_nd_update Replace,
    scatter_nd_add Add,
    scatter_nd_sub Subtract
}

#[op]
fn scatter_nd(coordinates: &Tensor, updates: &Tensor, shape: &Tensor) -> Result<Tensor> {
    scatter_nd_add(
        &zeros(updates.dtype(), shape.as_dims()?)?,
        coordinates,
        updates,
    )
}

/// Updates sub-tensors. The integers are the operation, the axes that a sub-tensor spans, and the
/// indices; each list follows its length.
///
/// SameDiff's class of this name sends the indices as an input instead, and replaces rows.
#[op(alias = "scatterupdate")]
fn scatter_update(x: &Tensor, inputs: &[Tensor], ints: &[i64]) -> Result<Tensor> {
    use Combine::*;
    let (updates, code, rank, lists) = match (inputs, ints) {
        ([indices, updates], _) => return scatter_upd(x, indices, updates),
        ([updates], &[code @ 0..=6, rank, ref lists @ ..]) if (rank as usize) < lists.len() => {
            (updates, code as usize, rank as usize, lists)
        }
        _ => bail!(
            "wanted updates, an operation from 0 to 6, axes and indices; got {inputs:?} and {ints:?}"
        ),
    };
    let combine = [
        Add,
        Subtract,
        Multiply,
        Divide,
        SubtractFrom,
        DivideInto,
        Replace,
    ][code];
    let (order, depth) = Over::axes(&lists[..rank]).order(x)?;
    let indices = Tensor::vector(DType::I64, &lists[rank + 1..])?;
    let updates = if updates.rank() == x.rank() {
        updates.permuted(&order)?
    } else {
        updates.clone()
    };
    scattered(&x.permuted(&order)?, depth, &indices, &updates, combine)?
        .permuted(&inverse(x, &order)?)
}
