//! Ops that tell of shapes and types, and read no elements of the tensors they describe.

use crate::catalog::prelude::*;

/// Sizes as a vector, which has no values unless all are known.
#[op(internal, grad = [])]
pub fn listed(dims: &[Dim], dtype: DType) -> Result<Tensor> {
    let (spec, words) = (
        Spec::new(dtype, dims![dims.len()]),
        bytemuck::cast_slice(dims),
    );
    match Dim::sizes(dims) {
        Ok(_) => Tensor::vector::<i64>(dtype, words),
        Err(_) if dims.iter().any(|dim| dim.is(Dim::UNKNOWN)) => Ok(spec.into()),
        Err(_) if matches!(dtype, DType::I32 | DType::I64) => Ok(Tensor::symbolic(spec, words)),
        Err(_) => Ok(spec.into()),
    }
}

/// One size as a scalar.
pub fn counted(size: Dim) -> Result<Tensor> {
    listed(&[size], DType::I64)?.reshaped(&[])
}

#[op(alias = "shape", grad = [])]
fn shape_of(x: &Tensor, type_code: Option<i64>, dtype: Option<DType>) -> Result<Tensor> {
    let coded = type_code.map(DType::from_code).transpose()?;
    listed(x.dims(), coded.or(dtype).unwrap_or(DType::I64))
}

#[op(alias = "shape_n")]
fn shapes_of(inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    inputs.iter().map(|x| shape_of(x, None, None)).collect()
}

#[op(grad = [])]
fn size(x: &Tensor) -> Result<Tensor> {
    counted(x.count())
}

#[op(grad = [])]
fn size_at(x: &Tensor, axis: i64) -> Result<Tensor> {
    counted(x.dim(axis)?)
}

#[op]
fn rank(x: &Tensor) -> Result<Tensor> {
    Tensor::scalar(DType::I32, x.rank() as i64)
}

#[op]
fn broadcast_dynamic_shape(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    left.dims_of::<1>("a shape")?;
    right.dims_of::<1>("a shape")?;
    listed(
        &Dim::broadcast(&left.as_dims()?, &right.as_dims()?)?,
        left.dtype(),
    )
}

/// For each of two shapes, the axes of their broadcast over which its gradient is summed.
#[op(alias = "BroadcastGradientArgs")]
fn broadcastgradientargs(left: &Tensor, right: &Tensor) -> Result<[Tensor; 2]> {
    let shapes = [left.as_dims()?, right.as_dims()?];
    let rank = Dim::broadcast(&shapes[0], &shapes[1])?.len();
    let summed = |shape: &Dims| {
        let (sizes, added) = (Dim::sizes(shape)?, rank - shape.len());
        let axes = (0..rank).filter(|&axis| axis < added || sizes[axis - added] == 1);
        let axes: Vec<i64> = axes
            .filter(|_| shapes[0] != shapes[1])
            .map(|axis| axis as i64)
            .collect();
        Tensor::vector(left.dtype(), &axes)
    };
    Ok([summed(&shapes[0])?, summed(&shapes[1])?])
}

/// The shape that a reduction gives. `as_matrix` is ND4J's old rule that none has a rank below 2.
#[op]
fn evaluate_reduction_shape(
    shape: &Tensor,
    axes: Axes,
    #[default(false)] keep: bool,
    #[default(false)] as_matrix: bool,
) -> Result<Tensor> {
    let mut dims = Over::axes(&axes)
        .keep_if(keep)
        .reduce_dims(&shape.as_dims()?)?;
    while as_matrix && dims.len() < 2 {
        let place = if axes.first() == Some(&0) {
            0
        } else {
            dims.len()
        };
        dims.insert(place, Dim::ONE);
    }
    listed(&dims, DType::I64)
}

/// The largest finite value of a type, as a scalar.
pub fn largest(dtype: DType) -> Result<Tensor> {
    let unused_bits = 64 - 8 * dtype.width();
    match dtype {
        DType::F16 => Tensor::scalar(dtype, half::f16::MAX),
        DType::BF16 => Tensor::scalar(dtype, half::bf16::MAX),
        DType::F32 => Tensor::scalar(dtype, f32::MAX),
        DType::F64 => Tensor::scalar(dtype, f64::MAX),
        _ if dtype.is_unsigned() => Tensor::scalar(dtype, u64::MAX >> unused_bits),
        _ => Tensor::scalar(dtype, i64::MAX >> unused_bits),
    }
}

/// The least value of a type, as C++ has it: for floats, the smallest normal one above 0.
fn least(dtype: DType) -> Result<Tensor> {
    match dtype {
        DType::F16 => Tensor::scalar(dtype, half::f16::MIN_POSITIVE),
        DType::BF16 | DType::F32 => Tensor::scalar(dtype, f32::MIN_POSITIVE),
        DType::F64 => Tensor::scalar(dtype, f64::MIN_POSITIVE),
        _ if dtype.is_unsigned() || dtype == DType::Bool => zeros(dtype, []),
        _ => Tensor::scalar(dtype, i64::MIN >> (64 - 8 * dtype.width())),
    }
}

#[op]
fn min_max_datatype(type_code: i64, wants_largest: Flag) -> Result<Tensor> {
    let dtype = DType::from_code(type_code)?;
    if wants_largest.0 {
        largest(dtype)
    } else {
        least(dtype)
    }
}
