//! Ops that make tensors from a shape and a few numbers.

use crate::catalog::prelude::*;

/// One value in any shape. It is a broadcast view, and takes no memory.
pub fn full(dtype: DType, dims: impl AsRef<[Dim]>, value: f64) -> Result<Tensor> {
    Tensor::scalar(dtype, value)?.broadcast(dims.as_ref())
}

pub fn zeros(dtype: DType, dims: impl AsRef<[Dim]>) -> Result<Tensor> {
    Tensor::from(Output::zeros(dtype, &[])?).broadcast(dims.as_ref())
}

impl Tensor {
    pub fn zeros_like(&self) -> Result<Tensor> {
        zeros(self.dtype(), [])?.broadcast_like(self)
    }
}

#[op(alias = "zeroslike zeros_like")]
fn zeros_as(x: &Tensor, dtype: Option<DType>) -> Result<Tensor> {
    zeros(dtype.unwrap_or(x.dtype()), [])?.broadcast_like(x)
}

#[op]
fn ones_as(x: &Tensor, dtype: Option<DType>) -> Result<Tensor> {
    Tensor::scalar(dtype.unwrap_or(x.dtype()), 1.0)?.broadcast_like(x)
}

/// 0, 1, 2 and so on.
#[op(internal, primitive)]
pub fn iota(count: Dim, dtype: DType) -> Result<Tensor> {
    kernel(Spec::new(dtype, [count]), |output| {
        zip(0.., output.values_mut::<i64>()?.iter_mut()).for_each(|(index, value)| *value = index);
        Ok(())
    })
}

/// `count` values, `step` apart. They are computed wide, so that errors do not add up.
fn progression(start: f64, step: f64, count: Dim, dtype: DType) -> Result<Tensor> {
    iota(count, DType::F64)?.axpy(start, step)?.to(dtype)
}

/// Takes a limit, a start and a limit, or those and a step: as inputs, integers or floats.
#[op]
fn range(inputs: &[Tensor], ints: &[i64], floats: &[f64], dtype: Option<DType>) -> Result<Tensor> {
    fn spread<T: Number>(given: &[T]) -> Result<[T; 3]> {
        let [start, limit, step] = match *given {
            [limit] => [T::ZERO, limit, T::ONE],
            [start, limit] => [start, limit, T::ONE],
            [start, limit, step, ..] => [start, limit, step],
            [] => bail!("wanted a limit, got no arguments"),
        };
        let is_directed = start == limit
            || (start < limit && step > T::ZERO)
            || (start > limit && step < T::ZERO);
        ensure!(
            is_directed,
            "wanted a step that leads from {start:?} to {limit:?}, got {step:?}"
        );
        Ok([start, limit, step])
    }
    fn items<T: Element>(inputs: &[Tensor]) -> Result<Vec<T>> {
        inputs
            .iter()
            .map(|input| input.item("a bound or a step"))
            .collect()
    }

    let are_integers = inputs.iter().all(|input| input.dtype().is_integer());
    if are_integers && (!inputs.is_empty() || !ints.is_empty()) {
        let [start, limit, step] = spread(&if inputs.is_empty() {
            ints.to_vec()
        } else {
            items(inputs)?
        })?;
        let count = limit.abs_diff(start).div_ceil(step.unsigned_abs().max(1)) as usize;
        let fitting = if i32::try_from(limit).is_ok() {
            DType::I32
        } else {
            DType::I64
        };
        let dtype = dtype
            .or(inputs.first().map(Tensor::dtype))
            .unwrap_or(fitting);
        let wide = |value: i64| Tensor::scalar(DType::I64, value);
        return iota(count.into(), DType::I64)?
            .mul(wide(step))?
            .add(wide(start))?
            .to(dtype);
    }
    let [start, limit, step] = spread(&if inputs.is_empty() {
        floats.to_vec()
    } else {
        items(inputs)?
    })?;
    let dtype = dtype
        .or(inputs.first().map(Tensor::dtype))
        .unwrap_or(DType::F32);
    let steps = (limit - start) / step;
    // A value that only rounding keeps below the limit is not wanted.
    let slack = if dtype == DType::F64 {
        4.0 * f64::EPSILON
    } else {
        f32::EPSILON.into()
    };
    progression(
        start,
        step,
        ((steps * (1.0 - slack)).ceil() as usize).into(),
        dtype,
    )
}

/// Takes the first value, the last and their count: as inputs, or as two floats and an integer.
#[op]
fn lin_space(
    inputs: &[Tensor],
    count: Option<i64>,
    ends: &[f64],
    dtype: Option<DType>,
) -> Result<Tensor> {
    let (first, last, count) = match (inputs, ends, count) {
        ([first, last, count], ..) => (
            first.item("the start")?,
            last.item("the end")?,
            count.item("the count")?,
        ),
        ([], &[first, last, ..], Some(count)) => (first, last, count),
        _ => bail!(
            "wanted 3 inputs, or 2 floats and an integer; got {} inputs and {} floats",
            inputs.len(),
            ends.len()
        ),
    };
    let dtype = dtype
        .or(inputs.first().map(Tensor::dtype))
        .unwrap_or(DType::F32);
    progression(
        first,
        (last - first) / (count.max(2) - 1) as f64,
        Dim::checked(count)?,
        dtype,
    )
}

/// Fills the shape of `like` from `first` on: by `step`, or evenly up to `last` if that is 0.
///
/// ND4J counts it among its random ops, so it advances the stream.
#[op(random, internal, legacy = "RANDOM/4")]
fn linspace_like(
    like: &Tensor,
    first: f64,
    last: f64,
    #[default(0.0)] step: f64,
) -> Result<Tensor> {
    crate::op::next_stream(like.count().known().unwrap_or(0));
    let even = (last - first) / (like.count().known().unwrap_or(0).max(2) - 1) as f64;
    progression(
        first,
        if step == 0.0 { even } else { step },
        like.count(),
        like.dtype(),
    )?
    .reshaped_like(like)
}
