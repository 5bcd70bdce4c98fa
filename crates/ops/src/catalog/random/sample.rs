//! Ops that keep, drop or reorder parts of a tensor by chance.

use super::distribution::fine_uniform_like;
use super::stream::uniform_like;
use crate::catalog::prelude::*;
use crate::op::with_stream;
use jarosite_kernels::Stream;

/// Shuffles the positions of axis 0.
#[op(random)]
fn random_shuffle(x: &Tensor, #[default(0)] seed: i64) -> Result<Tensor> {
    let Some(&count) = x.dims().first() else {
        return Ok(x.clone());
    };
    x.take(
        &fine_uniform_like(&zeros(DType::F64, [count])?, seed)?.argsort(false)?,
        0,
    )
}

/// A block of the given shape, at any of the places where it fits.
#[op(random)]
fn random_crop(x: &Tensor, shape: &Tensor, #[default(0)] seed: i64) -> Result<Tensor> {
    let (sizes, shape) = (x.sizes()?, shape.as_dims()?);
    let wanted = Dim::sizes(&shape)?;
    ensure!(
        wanted.len() == sizes.len() && zip(wanted, sizes).all(|(wanted, size)| wanted <= size),
        "wanted a shape within {sizes:?}, got {wanted:?}"
    );
    let draws = fine_uniform_like(&zeros(DType::F64, dims![sizes.len()])?, seed)?;
    (0..sizes.len())
        .filter(|&axis| wanted[axis] < sizes[axis])
        .try_fold(x.clone(), |x, axis| {
            let start = draws
                .at(0, axis)?
                .mul((sizes[axis] - wanted[axis] + 1) as f64)?;
            x.take(
                &iota(shape[axis], DType::I64)?.add(start.to(DType::I64))?,
                axis as i64,
            )
        })
}

/// The draws of a mask. They depend on the seed alone, so that a `_bp` op finds the same mask.
/// The constants are those that give a seed the mask that it has on libnd4j.
#[op(random, internal, grad = [])]
fn mask_draws(like: &Tensor, seed: i64) -> Result<Tensor> {
    let node = if seed == 0 {
        1_298_567_341
    } else {
        seed as u64
    };
    with_stream(&mut Stream { root: 3019, node }, || {
        uniform_like(like, 0.0, 1.0)
    })
}

/// `chance` is that of keeping an element. A mask with a shape of its own broadcasts.
#[op(random)]
fn dropout(x: &Tensor, mask_shape: Option<&Tensor>, chance: f64, seed: i64) -> Result<Tensor> {
    ensure!(
        chance > 0.0 && chance <= 1.0,
        "wanted a chance above 0 and at most 1, got {chance}"
    );
    let dims = mask_shape.map_or_else(|| Ok(x.dims().into()), Tensor::as_dims)?;
    let draws = mask_draws(&zeros(x.float_type("values")?, dims)?, seed)?;
    x.kept(draws.broadcast_like(x), chance, chance)
}

#[op(random)]
fn dropout_bp(
    x: &Tensor,
    gradient: &Tensor,
    mask_shape: Option<&Tensor>,
    chance: f64,
    seed: i64,
) -> Result<Tensor> {
    gradient.expect_dims("a gradient", x.dims())?;
    dropout(gradient, mask_shape, chance, seed)
}

/// The gradient of a dropout that multiplies what it keeps by `scale`.
#[op(random)]
fn alpha_dropout_bp(
    x: &Tensor,
    gradient: &Tensor,
    mask_shape: Option<&Tensor>,
    chance: f64,
    scale: f64,
    seed: i64,
) -> Result<Tensor> {
    dropout_bp(x, gradient, mask_shape, chance, seed)?.mul(chance * scale)
}
