//! The two indexing primitives, each the other's gradient.

use crate::cpu::Values;
use crate::ops::prelude::*;

/// Reads indices, which must all lie below `size`.
pub fn checked_indices(indices: &Tensor, size: usize) -> Result<Values<i64>> {
    let values = indices.values::<i64>()?;
    match values.iter().find(|&&index| index as usize >= size) {
        Some(index) => bail!("wanted indices from 0 to below {size}, got {index}"),
        None => Ok(values),
    }
}

/// The shape of x with that of the indices in place of an axis.
fn taken_dims(x: &Tensor, indices: &Tensor, axis: usize) -> Dims {
    [&x.dims()[..axis], indices.dims(), &x.dims()[axis + 1..]]
        .concat()
        .into()
}

/// The elements before an axis, along it, and after it.
fn around(sizes: &[usize], axis: usize) -> [usize; 3] {
    [
        sizes[..axis].iter().product(),
        sizes[axis],
        sizes[axis + 1..].iter().product(),
    ]
}

/// The positions of an axis that `indices` name.
#[op(internal, method, grad = [x.zeros_like()?.put(indices, g, axis, Combine::Add)?])]
pub fn take(x: &Tensor, indices: &Tensor, axis: i64) -> Result<Tensor> {
    let axis = x.axis(axis)?;
    kernel(
        Spec::new(x.dtype(), taken_dims(x, indices, axis)),
        |output| {
            let x = x.array()?;
            let [_, size, inner] = around(x.sizes(), axis);
            let indices = checked_indices(indices, size)?;
            if !x.layout().is_dense() && indices.len() < size / 4 {
                return take_few(x, &indices, axis, output);
            }
            with_bits!(x.dtype(), T => output.as_bits(|output| {
                let x = x.bits().values::<T>()?;
                threads::blocks(&mut output.values_mut::<T>()?, inner, inner + 4, |first, run| {
                    let (mut outer, mut position) = (first / indices.len(), first % indices.len());
                    for row in run.chunks_exact_mut(inner) {
                        let from = &x[(outer * size + indices[position] as usize) * inner..];
                        match row {
                            [only] => *only = from[0],
                            _ => row.copy_from_slice(&from[..inner]),
                        }
                        position += 1;
                        if position == indices.len() {
                            (outer, position) = (outer + 1, 0);
                        }
                    }
                    Ok(())
                })
            }))
        },
    )
}

/// Reads a strided x where it lies: making all of it dense would cost more than what is taken.
fn take_few(x: &Array, indices: &[i64], axis: usize, output: &mut Output) -> Result<()> {
    let mut sizes = x.sizes().to_vec();
    sizes[axis] = indices.len();
    let mut taken = Output::new(x.dtype(), &sizes)?;
    for (position, &index) in indices.iter().enumerate() {
        let slice = x.sliced(axis, index as usize, 1, 1)?;
        taken.through(
            |all| all.sliced(axis, position, 1, 1),
            |part| part.assign(&slice),
        )?;
    }
    output.assign(&taken.reshaped(output.sizes())?)
}

/// How an update meets the value that is there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combine {
    Replace,
    Add,
    Subtract,
    Multiply,
    Divide,
    Max,
    Min,
}

choice!(Combine: Replace, Add, Subtract, Multiply, Divide, Max, Min);

impl Combine {
    fn apply<T: Number>(self, values: &mut [T], updates: &[T]) {
        fn each<T: Copy>(values: &mut [T], updates: &[T], combine: impl Fn(T, T) -> T) {
            zip(values, updates).for_each(|(value, update)| *value = combine(*value, *update));
        }
        match self {
            Self::Replace => values.copy_from_slice(updates),
            Self::Add => each(values, updates, T::plus),
            Self::Subtract => each(values, updates, T::minus),
            Self::Multiply => each(values, updates, T::times),
            Self::Divide => each(values, updates, T::over),
            Self::Max => each(values, updates, T::at_least),
            Self::Min => each(values, updates, T::at_most),
        }
    }
}

/// x with `updates` combined, in order, into the positions of an axis that `indices` name.
///
/// The updates have the shape that `take` would give. Only adding has a gradient.
#[op(internal, method, grad_with = put_gradient)]
pub fn put(
    x: &Tensor,
    indices: &Tensor,
    updates: &Tensor,
    axis: i64,
    combine: Combine,
) -> Result<Tensor> {
    let axis = x.axis(axis)?;
    updates.expect_dims("updates", &taken_dims(x, indices, axis))?;
    kernel(x.spec(), |output| {
        let [_, size, inner] = around(output.sizes(), axis);
        let indices = checked_indices(indices, size)?;
        output.assign(x.array()?)?;
        with_number!(x.dtype(), T => {
            let (updates, span) = (updates.values::<T>()?, indices.len() * inner);
            threads::rows(&mut output.values_mut::<T>()?, size * inner, span, |outer, values| {
                for (&index, update) in zip(&*indices, updates[outer * span..].chunks_exact(inner)) {
                    combine.apply(&mut values[index as usize * inner..][..inner], update);
                }
                Ok(())
            })
        })
    })
}

fn put_gradient(
    back: &Backward,
    _: &Tensor,
    indices: &Tensor,
    _: &Tensor,
    axis: i64,
    combine: Combine,
) -> Result<Gradients> {
    ensure!(
        combine == Combine::Add,
        "wanted an update that has a gradient, got {combine:?}"
    );
    let gradient = back.gradient(0);
    Ok(vec![
        Some(gradient.clone()),
        None,
        Some(gradient.take(indices, axis)?),
    ])
}

/// The axis is a third input or the first integer. Without a second input, the other integers are
/// the indices, and a single one drops the axis.
#[op]
fn gather(x: &Tensor, indices: Option<&Tensor>, ints: Axes) -> Result<Tensor> {
    let axis = ints.first().copied().unwrap_or(0);
    match (indices, ints.get(1..).unwrap_or_default()) {
        (Some(indices), _) => x.take(indices, axis),
        (None, []) => bail!("wanted indices as an input or after the axis, got none"),
        (None, &[index]) => x.take(&Tensor::scalar(DType::I64, index)?, axis),
        (None, listed) => x.take(&Tensor::vector(DType::I64, listed)?, axis),
    }
}
