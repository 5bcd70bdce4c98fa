//! Ops that move blocks of an image into its channels or its batch, and back.

use crate::catalog::prelude::*;

/// How many blocks make up a size.
fn blocks_in(size: Dim, block: Dim) -> Result<Dim> {
    ensure!(
        block != 0 && (size / block * block).agrees(size),
        "wanted a block size that divides {size}, got {block}"
    );
    Ok(size / block)
}

/// Applies a function of [batch, height, width, channels] to images of either format.
fn channels_last(
    x: &Tensor,
    is_nhwc: Flag,
    apply: impl Fn(&Tensor, [Dim; 4]) -> Result<Tensor>,
) -> Result<Tensor> {
    let channel_axis = if is_nhwc.0 { 3 } else { 1 };
    x.dims_of::<4>("images")?;
    let x = x.moved(channel_axis, 3)?;
    apply(&x, x.dims_of("images")?)?.moved(3, channel_axis)
}

#[op]
fn space_to_depth(x: &Tensor, block: usize, is_nhwc: Flag) -> Result<Tensor> {
    channels_last(x, is_nhwc, |x, [batch, height, width, channels]| {
        let (rows, cols) = (
            blocks_in(height, block.into())?,
            blocks_in(width, block.into())?,
        );
        x.reshaped(&dims![batch, rows, block, cols, block, channels])?
            .moved(2, 3)?
            .reshaped(&[batch, rows, cols, channels * block * block])
    })
}

#[op]
fn depth_to_space(x: &Tensor, block: usize, is_nhwc: Flag) -> Result<Tensor> {
    channels_last(x, is_nhwc, |x, [batch, rows, cols, depth]| {
        let channels = blocks_in(depth, Dim::from(block) * block)?;
        x.reshaped(&dims![batch, rows, cols, block, block, channels])?
            .moved(2, 3)?
            .reshaped(&[batch, rows * block, cols * block, channels])
    })
}

/// For each axis after the batch that has a block: its size, and the margins before and after.
fn spatial_axes(x: &Tensor, blocks: &Tensor, margins: &Tensor) -> Result<Vec<[Dim; 3]>> {
    let blocks = blocks.as_dims()?;
    ensure!(
        blocks.len() < x.rank(),
        "wanted a batch axis and {} more, got {x:?}",
        blocks.len()
    );
    margins.expect_dims("margins", &dims![blocks.len(), 2])?;
    zip(blocks, margins.values::<i64>()?.chunks(2))
        .map(|(block, sides)| Ok([block, Dim::checked(sides[0])?, Dim::checked(sides[1])?]))
        .collect()
}

/// The order that takes [batch, rows, block, cols, block, ...] to [block, block, batch, rows, ...].
fn blocks_first(spatial: usize, rank: usize) -> Vec<i64> {
    let is_block = |axis: &i64| axis % 2 == 0 && (2..=2 * spatial as i64).contains(axis);
    let (blocks, others): (Vec<i64>, Vec<i64>) = (0..rank as i64).partition(is_block);
    [blocks, others].concat()
}

#[op]
fn space_to_batch_nd(x: &Tensor, blocks: &Tensor, paddings: &Tensor) -> Result<Tensor> {
    let axes = spatial_axes(x, blocks, paddings)?;
    let (mut padded, zero) = (x.clone(), zeros(x.dtype(), [])?);
    let (mut split, mut result) = (dims![x.dim(0)?], Dims::from_slice(x.dims()));
    for (axis, &[block, before, after]) in zip(1.., &axes) {
        padded = padded.padded(axis as i64, [before, after], &zero)?;
        result[axis] = blocks_in(padded.dims()[axis], block)?;
        result[0] = result[0] * block;
        split.extend([result[axis], block]);
    }
    split.extend_from_slice(&x.dims()[axes.len() + 1..]);
    padded
        .reshaped(&split)?
        .permuted(&blocks_first(axes.len(), split.len()))?
        .reshaped(&result)
}

#[op]
fn batch_to_space_nd(x: &Tensor, blocks: &Tensor, crops: &Tensor) -> Result<Tensor> {
    let axes = spatial_axes(x, blocks, crops)?;
    let mut split: Dims = axes.iter().map(|[block, ..]| *block).collect();
    let mut whole = x.dims_with(0, blocks_in(x.dim(0)?, Dim::product(&split))?);
    split.extend_from_slice(&whole);
    zip(&mut whole[1..], &axes).for_each(|(size, [block, ..])| *size = *size * *block);
    let split = x.reshaped(&split)?;
    let order = super::views::inverse(&split, &blocks_first(axes.len(), split.rank()))?;
    let whole = split.permuted(&order)?.reshaped(&whole)?;
    zip(1.., axes).try_fold(whole, |x, (axis, [_, before, after])| {
        let (size, cropped) = (x.dim(axis)?, (before + after).get()?);
        ensure!(
            size.known().is_none_or(|size| cropped <= size),
            "wanted to crop at most {size} from axis {axis}, got {cropped}"
        );
        x.narrowed(axis, before.get()?, size - cropped)
    })
}

#[op]
fn space_to_batch(x: &Tensor, paddings: &Tensor, high: i64, wide: Option<i64>) -> Result<Tensor> {
    space_to_batch_nd(
        x,
        &Tensor::vector(DType::I64, &[high, wide.unwrap_or(high)])?,
        paddings,
    )
}

#[op]
fn batch_to_space(x: &Tensor, crops: &Tensor, high: i64, wide: Option<i64>) -> Result<Tensor> {
    batch_to_space_nd(
        x,
        &Tensor::vector(DType::I64, &[high, wide.unwrap_or(high)])?,
        crops,
    )
}
