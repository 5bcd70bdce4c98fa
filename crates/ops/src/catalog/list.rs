//! Tensor lists and `Switch`, for direct calls. SameDiff interprets both itself, and needs only
//! their names.
//!
//! A list is its members stacked along axis 0, and an op that changes one yields the new list. A
//! list without elements takes its members' shape and type from the first that are written.

use crate::catalog::index::take::{Combine, count_named};
use crate::catalog::prelude::*;

/// Yields a list of zeros, and the scalar by which TensorFlow orders the ops on it.
#[op(alias = "TensorArrayV3 tensorarrayv3 TensorArrayCreateV3 tensorarraycreatev3")]
fn create_list(
    #[default(Setting(0))] length: Setting<i64>,
    member_shape: Option<&Tensor>,
    #[default(DType::F32)] dtype: DType,
) -> Result<[Tensor; 2]> {
    let mut dims = member_shape.map_or(Ok(dims![0]), Tensor::as_dims)?;
    dims.insert(0, Dim::checked(length.0)?);
    Ok([zeros(dtype, dims)?, zeros(DType::F32, [])?])
}

/// The list grows with zeros if it is too short.
#[op(alias = "TensorArrayScatterV3 tensorarrayscatterv3")]
fn scatter_list(list: &Tensor, indices: &Tensor, members: &Tensor) -> Result<Tensor> {
    let length = list.dim(0)?;
    let list = match list.count().get()? {
        0 => zeros(members.dtype(), members.dims_with(members.axis(0)?, length))?,
        _ => list.clone(),
    };
    let margins = [0.into(), count_named(indices)? - length];
    list.padded(0, margins, &zeros(list.dtype(), [])?)?.put(
        &indices.flat()?,
        members,
        0,
        Combine::Replace,
    )
}

#[op(alias = "TensorArrayWriteV3 tensorarraywritev3")]
fn write_list(list: &Tensor, member: &Tensor, index: Setting<i64>) -> Result<Tensor> {
    scatter_list(
        list,
        &Tensor::scalar(DType::I64, index.0)?,
        &member.expanded(0)?,
    )
}

#[op(alias = "TensorArrayReadV3 tensorarrayreadv3")]
fn read_list(list: &Tensor, index: Setting<i64>) -> Result<Tensor> {
    list.at(0, Dim::checked(index.0)?.get()?)
}

/// The indices come as an input or as integers.
#[op(alias = "TensorArrayGatherV3 tensorarraygatherv3", twin = "pick_list")]
fn gather_list(list: &Tensor, input: Option<&Tensor>, indices: &[i64]) -> Result<Tensor> {
    list.take(
        &input.map_or_else(|| Tensor::vector(DType::I64, indices), Tensor::flat)?,
        0,
    )
}

/// Removes a member. A negative index counts from the end.
#[op]
fn delete_list(list: &Tensor, #[default(Setting(-1))] index: Setting<i64>) -> Result<Tensor> {
    let length = list.dim(0)?.get()?;
    let place = if index.0 < 0 {
        index.0 + length as i64
    } else {
        index.0
    } as usize;
    ensure!(
        place < length,
        "wanted an index into {length} members, got {}",
        index.0
    );
    joined(
        &[
            list.narrowed(0, 0, place)?,
            list.narrowed(0, place + 1, length - place - 1)?,
        ],
        0,
    )
}

#[op(alias = "TensorArraySizeV3 tensorarraysizev3", grad = [])]
fn size_list(list: &Tensor) -> Result<Tensor> {
    Tensor::scalar(DType::I32, list.dim(0)?.get()? as i64)
}

#[op(
    alias = "TensorArrayConcatV3 tensorarrayconcatv3",
    twin = "clone_list TensorArrayIdentityV3=clone_list tensorarrayidentityv3=clone_list"
)]
fn stack_list(list: &Tensor) -> Result<Tensor> {
    list.axis(0)?;
    list.identity()
}

#[op]
fn unstack_list(x: &Tensor, #[default(0)] axis: i64) -> Result<Tensor> {
    x.moved(axis, 0)
}

/// Cuts axis 0 into members of the given sizes, which must be equal. A list in front is replaced.
#[op(alias = "TensorArraySplitV3 tensorarraysplitv3")]
fn split_list(inputs: &[Tensor]) -> Result<Tensor> {
    let ([x, sizes] | [_, x, sizes]) = inputs else {
        bail!("wanted a tensor and sizes, got {} inputs", inputs.len())
    };
    stacked(
        &crate::catalog::shape::slice::split_v(x, sizes, Setting(0))?,
        0,
    )
}

/// Yields x second if the condition holds, and otherwise first. The other output is zeros.
#[op(name = "Switch", alias = "switch if")]
fn switch(x: &Tensor, condition: &Tensor) -> Result<[Tensor; 2]> {
    Ok(match condition.item::<Bool>("the condition")?.get() {
        true => [x.zeros_like()?, x.clone()],
        false => [x.clone(), x.zeros_like()?],
    })
}
