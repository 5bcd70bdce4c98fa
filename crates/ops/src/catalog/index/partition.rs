//! Ops that deal slices out to several tensors, and put them together again.

use super::take::{Combine, checked_indices, count_named};
use crate::catalog::prelude::*;
use crate::catalog::shape::slice::{merged_front, parts};

/// x with one slice for each of the labels, whose shape must start its own.
fn labelled_slices(x: &Tensor, labels: &Tensor) -> Result<Tensor> {
    let front = &x.dims()[..labels.rank().min(x.rank())];
    labels.expect_dims("indices", front)?;
    merged_front(x, front.len())
}

#[op]
fn dynamic_partition(x: &Tensor, labels: &Tensor, count: usize) -> Result<Vec<Tensor>> {
    let slices = labelled_slices(x, labels)?;
    if labels.array().is_ok() {
        checked_indices(labels, count)?;
    }
    let labels = labels.to(DType::I64)?;
    parts(count, |part| {
        slices.take(&labels.eq(part as f64)?.true_positions()?, 0)
    })
}

/// As on stock, the labels stand for their own gradient.
#[op]
fn dynamic_partition_bp(
    x: &Tensor,
    labels: &Tensor,
    seeds: &[Tensor],
    count: usize,
) -> Result<[Tensor; 2]> {
    let mut all = gradients(std::slice::from_ref(x), seeds, |x| {
        dynamic_partition(&x[0], labels, count)
    })?;
    Ok([all.remove(0), labels.clone()])
}

/// Takes tensors of indices, and then as many of slices. Of two slices for one place the later stays.
#[op]
fn dynamic_stitch(inputs: &[Tensor]) -> Result<Tensor> {
    let (indices, data) = inputs.split_at(inputs.len() / 2);
    ensure!(
        indices.len() == data.len(),
        "wanted data for each tensor of indices, got {} inputs",
        inputs.len()
    );
    let slices = zip(data, indices).map(|(data, indices)| labelled_slices(data, indices));
    let slices = joined(&slices.collect::<Result<Vec<_>>>()?, 0)?;
    let indices = indices.iter().map(|indices| indices.to(DType::I64)?.flat());
    let indices = joined(&indices.collect::<Result<Vec<_>>>()?, 0)?;
    zeros(slices.dtype(), slices.dims_with(0, count_named(&indices)?))?.put(
        &indices,
        &slices,
        0,
        Combine::Replace,
    )
}
