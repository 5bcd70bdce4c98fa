//! ND4J's ops that change a shape or a type, each composed of views.

use crate::catalog::prelude::*;
use jarosite_base::layout::MAX_RANK;

/// The sizes may follow -99 or -102, which ask for a c or an f layout and do not change the values.
#[op]
pub fn reshape(x: &Tensor, shape_input: Option<&Tensor>, ints: &[i64]) -> Result<Tensor> {
    let is_order = |code: i64| code == -99 || code == -102;
    let listed = match shape_input {
        Some(shape) => shape.few_sizes(MAX_RANK + 1)?,
        None => ints.to_vec(),
    };
    let sizes = if listed.first().copied().is_some_and(is_order) {
        &listed[1..]
    } else {
        &listed
    };
    ensure!(
        sizes.iter().filter(|size| **size == -1).count() <= 1,
        "wanted at most one size of -1, got {sizes:?}"
    );
    let size = |&size| Dim::checked_or_unknown(size);
    x.reshaped(&sizes.iter().map(size).collect::<Result<Dims>>()?)
}

#[op(alias = "reshape_as")]
fn reshapeas(x: &Tensor, like: &Tensor) -> Result<Tensor> {
    x.reshaped_like(like)
}

/// Without axes it reverses them.
#[op(twin = "transpose")]
fn permute(x: &Tensor, axes: Axes) -> Result<Tensor> {
    if axes.is_empty() {
        x.transposed()
    } else {
        x.permuted(&axes)
    }
}

#[op]
fn expand_dims(x: &Tensor, axis: Axes) -> Result<Tensor> {
    x.expanded(
        *axis
            .first()
            .ok_or_else(|| invalid!("wanted an axis, got none"))?,
    )
}

/// Drops those of the given axes, or of all, that have size 1.
#[op]
fn squeeze(x: &Tensor, axes: Axes) -> Result<Tensor> {
    if x.rank() == 0 {
        return Ok(x.clone());
    }
    let named = axes
        .iter()
        .map(|&axis| x.axis(axis))
        .collect::<Result<Vec<_>>>()?;
    let mut dims = Dims::new();
    for (axis, &size) in x.dims().iter().enumerate() {
        let is_dropped = (named.is_empty() || named.contains(&axis)) && size.get()? == 1;
        dims.extend((!is_dropped).then_some(size));
    }
    x.reshaped(&dims)
}

#[op]
fn broadcast_to(x: &Tensor, shape: &Tensor) -> Result<Tensor> {
    x.broadcast(&shape.as_dims()?)
}

/// The type comes as a type argument or as its code.
#[op(alias = "Cast", in_place)]
fn cast(x: &Tensor, dtype: Option<DType>, code: Option<i64>) -> Result<Tensor> {
    let coded = || DType::from_code(code.ok_or_else(|| invalid!("wanted a type, got none"))?);
    x.to(dtype.map_or_else(coded, Ok)?)
}

/// ND4J's `assign` of one array to another: it broadcasts x to the caller's output.
#[op(internal, legacy = "TRANSFORM_ANY/0", grad = [g.clone()])]
fn copy_out(x: &Tensor) -> Result<Tensor> {
    match crate::op::callers_output() {
        Some(output) if !x.count().agrees(output.len()) => x.broadcast(Dim::list(output.sizes())),
        _ => Ok(x.clone()),
    }
}

/// Reverses the given axes.
#[op(alias = "reverse_v2", bp)]
pub fn reverse(x: &Tensor, axes: Axes) -> Result<Tensor> {
    let axes = if axes.is_empty() {
        Vec::new()
    } else {
        Over::axes(&axes).resolve(x)?
    };
    axes.into_iter()
        .try_fold(x.clone(), |x, axis| x.flipped(axis))
}

/// Repeats the whole tensor so many times along each axis.
#[op(bp)]
pub fn tile(x: &Tensor, times: Axes) -> Result<Tensor> {
    ensure!(
        times.len() == x.rank(),
        "wanted a count for each axis of shape {:?}, got {:?}",
        x.dims(),
        times.0
    );
    let mut tiled = x.clone();
    for (axis, &times) in (0..).zip(times.iter()).filter(|(_, times)| **times != 1) {
        tiled = stretched(&tiled, axis, axis, Dim::checked(times)?)?;
    }
    Ok(tiled)
}

/// Broadcasts a new axis `beside` to `times`, and merges it into `axis`.
fn stretched(x: &Tensor, axis: i64, beside: i64, times: Dim) -> Result<Tensor> {
    let expanded = x.expanded(beside)?;
    let broadcast = expanded.broadcast(&expanded.dims_with(beside as usize, times))?;
    broadcast.reshaped(&x.dims_with(axis as usize, x.dim(axis)? * times))
}

impl Tensor {
    /// Repeats each position of an axis so many times.
    pub fn repeated(&self, axis: i64, times: impl Into<Dim>) -> Result<Tensor> {
        let axis = self.axis(axis)? as i64;
        stretched(self, axis, axis + 1, times.into())
    }
}

/// The integers are one count, or one for each position, and then the axis. The counts may be an
/// input instead.
#[op]
fn repeat(x: &Tensor, count_input: Option<&Tensor>, ints: &[i64]) -> Result<Tensor> {
    let Some((&axis, counts)) = ints.split_last() else {
        bail!("wanted counts and an axis, got nothing")
    };
    let given = count_input.map(Tensor::values::<i64>).transpose()?;
    let counts = given.as_deref().unwrap_or(counts);
    if let &[times] = counts {
        return x.repeated(axis, Dim::checked(times)?);
    }
    let size = x.dim(axis)?;
    ensure!(
        size.agrees(counts.len()),
        "wanted 1 or {size} counts, got {}",
        counts.len()
    );
    let parts = counts.iter().enumerate().map(|(position, &times)| {
        x.narrowed(axis, position, 1)?
            .repeated(axis, Dim::checked(times)?)
    });
    joined(&parts.collect::<Result<Vec<_>>>()?, axis)
}

/// With `cartesian`, the first two inputs run along each other's axes.
#[op]
fn meshgrid(inputs: &[Tensor], #[default(Flag(true))] cartesian: Flag) -> Result<Vec<Tensor>> {
    let swaps = cartesian.0 && inputs.len() > 1;
    let axis_of = |input: usize| if swaps && input < 2 { 1 - input } else { input };
    let grid: Dims = (0..inputs.len())
        .map(|axis| inputs[axis_of(axis)].count())
        .collect();
    let spread = |(index, input): (usize, &Tensor)| {
        let mut dims = Dims::from_elem(Dim::ONE, grid.len());
        dims[axis_of(index)] = input.count();
        input.reshaped(&dims)?.broadcast(&grid)
    };
    inputs.iter().enumerate().map(spread).collect()
}
