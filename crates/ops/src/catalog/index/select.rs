//! Selection by a mask.

use crate::catalog::prelude::*;

/// The positions in c order of the elements that are not zero.
#[op(internal, method, primitive)]
pub fn true_positions(mask: &Tensor) -> Result<Tensor> {
    if mask.array().is_err() {
        return Ok(Spec::new(DType::I64, [Dim::UNKNOWN]).into());
    }
    let mask = mask.values::<Bool>()?;
    let count = mask
        .iter()
        .map(|holds| usize::from(holds.get()))
        .sum::<usize>();
    kernel(Spec::new(DType::I64, dims![count]), |output| {
        let (mut positions, mut found) = (output.values_mut::<i64>()?, 0);
        // Writing every position costs less than a branch that cannot be predicted.
        for (at, holds) in (0..).zip(mask.iter()) {
            let Some(next) = positions.get_mut(found) else {
                break;
            };
            *next = at;
            found += usize::from(holds.get());
        }
        Ok(())
    })
}

/// For each axis, the coordinates of the elements that are not zero.
fn true_coordinates(mask: &Tensor) -> Result<Vec<Tensor>> {
    let (mut rest, mut coordinates) = (mask.true_positions()?, Vec::new());
    for size in mask.dims().iter().rev() {
        let size = size.known().unwrap_or(1) as f64;
        coordinates.insert(0, rest.floormod(size)?);
        rest = rest.floordiv(size)?;
    }
    Ok(coordinates)
}

/// A vector of conditions picks whole rows.
fn aligned(condition: &Tensor, x: &Tensor) -> Result<Tensor> {
    if condition.rank() != 1 || x.rank() < 2 || !condition.count().agrees(x.dims()[0]) {
        return Ok(condition.clone());
    }
    (1..x.rank()).try_fold(condition.clone(), |condition, _| condition.expanded(-1))
}

#[op]
pub fn select(condition: &Tensor, x: &Tensor, y: &Tensor) -> Result<Tensor> {
    aligned(condition, x)?.select(x, y)
}

/// With x and y it selects. Alone, the condition gives a row of coordinates for each true element.
#[op(name = "Where")]
fn where_true(condition: &Tensor, choices: &[Tensor]) -> Result<Tensor> {
    match choices {
        [] if condition.rank() == 0 => {
            zeros(DType::I64, dims![condition.true_positions()?.count(), 0])
        }
        [] => stacked(&true_coordinates(condition)?, 1),
        [x, y] => select(condition, x, y),
        _ => bail!("wanted 1 or 3 inputs, got {}", choices.len() + 1),
    }
}

/// With x and y, the true places of x take y's elements in turn, or its only one. Alone, the
/// condition gives its true coordinates for each axis.
#[op(outputs = 1)]
fn where_np(condition: &Tensor, choices: &[Tensor]) -> Result<Vec<Tensor>> {
    let (x, y) = match choices {
        [] => return true_coordinates(condition),
        [x, y] => (x, y),
        _ => bail!("wanted 1 or 3 inputs, got {}", choices.len() + 1),
    };
    if !Dim::all_agree(condition.dims(), x.dims()) {
        return Ok(vec![select(condition, x, y)?]);
    }
    if y.count() == 1 {
        return Ok(vec![condition.select(y.to(x.dtype())?.reshaped(&[]), x)?]);
    }
    // A false place reads a spare zero in front of y.
    let holds = condition.to(DType::Bool)?.flat()?;
    let turns = holds.to(DType::I64)?.running_sum(false)?.mul(holds)?;
    let values = joined(&[zeros(y.dtype(), [Dim::ONE])?, y.flat()?], 0)?;
    let taken = values.take(&turns, 0)?.to(x.dtype())?;
    Ok(vec![condition.select(taken.reshaped_like(x), x)?])
}
