//! Ops that pick elements of each lane along the last axis by their rank.

use super::take::checked_indices;
use crate::catalog::prelude::*;
use jarosite_kernels::sort;

/// The positions of the `count` largest or smallest elements of each lane, the most extreme first.
/// Equal values keep their order.
#[op(internal, primitive)]
pub fn extreme_positions(x: &Tensor, count: usize, largest: bool) -> Result<Tensor> {
    let lane = x.dim(-1)?;
    ensure!(
        count > 0 && lane.known().is_none_or(|lane| count <= lane),
        "wanted from 1 to {lane} elements of each lane, got {count}"
    );
    kernel(
        Spec::new(DType::I64, x.dims_with(x.rank() - 1, count)),
        |output| {
            with_number!(x.dtype(), T => {
                let (x, lane) = (x.values::<T>()?, lane.get()?);
                threads::blocks(&mut output.values_mut::<i64>()?, count, lane * 16, |first, run| {
                    let mut positions = Scratch::<i64>::new(lane)?;
                    for (values, best) in zip(x[first * lane..].chunks(lane), run.chunks_mut(count)) {
                        sort::extreme_positions(values, largest, best, &mut positions);
                    }
                    Ok(())
                })
            })
        },
    )
}

/// The elements of each lane of x that the same lane of `positions` names.
fn taken_along(x: &Tensor, positions: &Tensor) -> Result<Tensor> {
    let lanes = x.dims_with(x.axis(-1)?, 1);
    let starts = iota(Dim::product(&lanes), DType::I64)?.mul(x.dim(-1)?.get()? as f64)?;
    x.flat()?.take(&starts.reshaped(&lanes)?.add(positions)?, 0)
}

/// The k largest values and their positions: from the largest down, or else in their own order.
#[op]
fn top_k(
    x: &Tensor,
    #[default(Setting(1))] k: Setting<i64>,
    #[default(true)] by_value: bool,
) -> Result<[Tensor; 2]> {
    let positions = extreme_positions(x, Dim::checked(k.0)?.get()?, true)?;
    let positions = if by_value {
        positions
    } else {
        positions.sorted()?
    };
    Ok([taken_along(x, &positions)?, positions])
}

/// Whether each row's target is among the positions that `top_k` gives.
#[op]
fn in_top_k(scores: &Tensor, targets: &Tensor, k: Setting<i64>) -> Result<Tensor> {
    let [rows, classes] = scores.dims_of("scores")?;
    targets.expect_dims("targets", &[rows])?;
    checked_indices(targets, classes.get()?)?;
    let best = extreme_positions(scores, Dim::checked(k.0)?.get()?, true)?;
    best.eq(targets.expanded(1))?.any(Over::axis(1))
}

/// The element that sorting would put at place n.
#[op]
fn nth_element(x: &Tensor, n: &Tensor, #[default(Flag(false))] descending: Flag) -> Result<Tensor> {
    let n = Dim::checked(n.item("n")?)?.get()?;
    let positions = extreme_positions(x, n + 1, descending.0)?;
    taken_along(x, &positions.narrowed(-1, n, 1)?)?.squeezed(-1)
}
