//! Ops that treat the elements as a set, and keep the order in which they first appear.

use super::take::Combine;
use crate::catalog::prelude::*;

/// For each element of a vector, the position of the first that equals it.
fn first_positions(x: &Tensor) -> Result<Tensor> {
    let keys = if x.dtype() == DType::Utf8 {
        x.reinterpreted(DType::U64)?
    } else {
        x.clone()
    };
    let order = keys.argsort(false)?;
    let count = x.count().get()?;
    if count == 0 {
        return Ok(order);
    }
    let sorted = keys.take(&order, 0)?;
    let changes = sorted
        .narrowed(0, 1, count - 1)?
        .ne(sorted.narrowed(0, 0, count - 1))?;
    let starts_run = joined(&[full(DType::Bool, [Dim::ONE], 1.0)?, changes], 0)?;
    let firsts = order
        .take(&starts_run.true_positions()?, 0)?
        .take(&ordinals(&starts_run)?, 0)?;
    order.put(&order, &firsts, 0, Combine::Replace)
}

/// Numbers the true elements from 0. A false one has the number of the last true one.
fn ordinals(mask: &Tensor) -> Result<Tensor> {
    mask.to(DType::I64)?.running_sum(false)?.sub(1.0)
}

/// The distinct values, and the position among them of each element.
#[op]
fn unique(x: &Tensor) -> Result<[Tensor; 2]> {
    let x = x.flat()?;
    let firsts = first_positions(&x)?;
    let is_first = firsts.eq(iota(x.count(), DType::I64))?;
    Ok([
        x.take(&is_first.true_positions()?, 0)?,
        ordinals(&is_first)?.take(&firsts, 0)?,
    ])
}

#[op]
fn unique_with_counts(x: &Tensor) -> Result<[Tensor; 3]> {
    let [values, positions] = unique(x)?;
    let counts = super::count::tally(&positions, None, values.count(), DType::I64)?;
    Ok([values, positions, counts])
}

/// The elements of x that `unwanted` lacks, and their positions.
#[op]
fn listdiff(x: &Tensor, unwanted: &Tensor) -> Result<[Tensor; 2]> {
    let ([count], [skipped]) = (x.dims_of("values")?, unwanted.dims_of("values")?);
    let firsts = first_positions(&joined(&[unwanted.clone(), x.clone()], 0)?)?;
    let skipped = skipped.get()?;
    let kept = firsts
        .narrowed(0, skipped, count)?
        .ge(skipped as f64)?
        .true_positions()?;
    Ok([x.take(&kept, 0)?, kept])
}
