//! Upsampling, which repeats each element of a plane.

use crate::catalog::prelude::*;

/// Repeats along each axis of the plane. Unlike elsewhere, ND4J's switch here is for channels first.
fn upsampled(x: &Tensor, factors: &[Dim], channels_first: Flag) -> Result<Tensor> {
    ensure!(
        x.rank() == factors.len() + 2,
        "wanted an array of rank {}, got shape {:?}",
        factors.len() + 2,
        x.dims()
    );
    let first = 1 + usize::from(channels_first.0);
    // An axis at a time, the innermost first, so that the later copies are of whole rows.
    let mut axes = zip(first..first + factors.len(), factors).rev();
    axes.try_fold(x.clone(), |x, (axis, &factor)| {
        x.repeated(axis as i64, factor)
    })
}

#[op(alias = "upsampling")]
fn upsampling2d(
    x: &Tensor,
    high: usize,
    wide: usize,
    #[default(Flag(false))] channels_first: Flag,
) -> Result<Tensor> {
    upsampled(x, &dims![high, wide], channels_first)
}

#[op]
fn upsampling3d(
    x: &Tensor,
    deep: usize,
    high: usize,
    wide: usize,
    #[default(Flag(false))] channels_first: Flag,
) -> Result<Tensor> {
    upsampled(x, &dims![deep, high, wide], channels_first)
}

/// The factors are those between the two shapes.
#[op(alias = "upsampling_bp", twin = "upsampling3d_bp")]
fn upsampling2d_bp(x: &Tensor, gradient: &Tensor) -> Result<Tensor> {
    let blocks: Dims = zip(x.dims(), gradient.dims())
        .flat_map(|(&size, &grown)| [size, grown / size])
        .collect();
    ensure!(
        x.rank() == gradient.rank(),
        "wanted a gradient of rank {}, got shape {:?}",
        x.rank(),
        gradient.dims()
    );
    let within: Vec<i64> = (0..x.rank() as i64).map(|axis| 2 * axis + 1).collect();
    gradient.reshaped(&blocks)?.sum(Over::axes(&within))
}
