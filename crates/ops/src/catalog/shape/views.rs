//! The movement primitives. They make views where the strides allow, so they cost no pass.

use crate::catalog::prelude::*;
use crate::op::is_dry_run;
use jarosite_base::Error;
use jarosite_base::layout::Sizes;

#[op(method, alias = "linear", twin = "expose enter=expose Enter=expose", grad = [g.clone()], bp = "LinearGrad")]
pub fn identity(x: &Tensor) -> Result<Tensor> {
    Ok(x.clone())
}

#[op(method, alias = "StopGradient", grad = [])]
pub fn stop_gradient(x: &Tensor) -> Result<Tensor> {
    Ok(x.clone())
}

/// Converts to another type.
#[op(internal, method, grad = [g.clone()])]
pub fn to(x: &Tensor, dtype: DType) -> Result<Tensor> {
    if x.dtype() == dtype {
        return Ok(x.clone());
    }
    kernel(Spec::new(dtype, x.dims()), |output| {
        output.assign(x.array()?)
    })
}

/// The same bits as another type of the same width.
#[op(internal, method, primitive)]
pub fn reinterpreted(x: &Tensor, dtype: DType) -> Result<Tensor> {
    ensure!(
        dtype.width() == x.dtype().width(),
        "wanted a type as wide as {}, got {dtype}",
        x.dtype()
    );
    Ok(x.array().map_or_else(
        |_| Spec::new(dtype, x.dims()).into(),
        |x| x.reinterpreted(dtype).into(),
    ))
}

/// The same elements in c order. One unknown size is worked out.
#[op(internal, method, grad = [g.reshaped_like(x)?])]
pub fn reshaped(x: &Tensor, dims: &[Dim]) -> Result<Tensor> {
    let mut shape = Dims::from_slice(dims);
    let is_open = |dim: &Dim| dim.is(Dim::UNKNOWN);
    let unknown = dims.iter().copied().filter(is_open).count();
    if let (1, Some(open)) = (unknown, dims.iter().position(is_open)) {
        shape[open] = Dim::ONE;
        shape[open] = Dim::left_over(x.dims(), &shape);
    }
    let is_settled = unknown <= 1 || is_dry_run();
    ensure!(
        is_settled && Dim::product(&shape).agrees(x.count()),
        "cannot reshape {:?} to {dims:?}",
        x.dims()
    );
    if let (Some(words), Ok(_)) = (x.symbolic_words(), Dim::sizes(&shape)) {
        return Ok(Tensor::symbolic(Spec::new(x.dtype(), shape), words));
    }
    view(x, shape, |x, sizes| match x.try_reshaped(sizes)? {
        Some(view) => Ok(view),
        None if is_dry_run() && !x.dtype().is_integer() => Err(Error::Unknown),
        None => x.reshaped(sizes),
    })
}

/// Stands in a recording until the sizes of `like` are known.
#[op(internal, grad = [g.reshaped_like(x)?])]
fn reshaped_later(x: &Tensor, like: &Tensor) -> Result<Tensor> {
    later(x, like, Tensor::reshaped_like)
}

/// Applies `step` once all sizes are known, and until then yields the shape of `like`.
pub fn later(
    x: &Tensor,
    like: &Tensor,
    step: fn(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    if x.sizes().is_ok() && like.sizes().is_ok() {
        step(x, like)
    } else {
        Ok(Spec::new(x.dtype(), like.dims()).into())
    }
}

pub fn are_described(x: &Tensor, like: &Tensor) -> bool {
    x.is_described() && like.is_described()
}

/// Axis i of the result is `axes[i]` of x.
#[op(internal, method, grad = [g.permuted(&inverse(x, axes)?)?])]
pub fn permuted(x: &Tensor, axes: &[i64]) -> Result<Tensor> {
    let order = axes
        .iter()
        .map(|&axis| x.axis(axis))
        .collect::<Result<Sizes>>()?;
    let is_permutation = order.len() == x.rank() && (0..x.rank()).all(|axis| order.contains(&axis));
    ensure!(
        is_permutation,
        "wanted each axis of shape {:?} once, got {axes:?}",
        x.dims()
    );
    view(
        x,
        order.iter().map(|&axis| x.dims()[axis]).collect(),
        |x, _| Ok(x.permuted(&order)),
    )
}

/// The permutation that undoes `axes`.
pub fn inverse(x: &Tensor, axes: &[i64]) -> Result<Vec<i64>> {
    let mut inverse = vec![0; axes.len()];
    for (position, &axis) in (0..).zip(axes) {
        inverse[x.axis(axis)?] = position;
    }
    Ok(inverse)
}

#[op(internal, method, grad = [g.clone()])]
pub fn broadcast(x: &Tensor, dims: &[Dim]) -> Result<Tensor> {
    let both = Dim::broadcast(x.dims(), dims)?;
    ensure!(
        Dim::all_agree(&both, dims),
        "cannot broadcast shape {:?} to {dims:?}",
        x.dims()
    );
    view(
        x,
        zip(dims, both).map(|(dim, both)| dim.or(both)).collect(),
        Array::broadcast,
    )
}

#[op(internal, grad = [g.clone()])]
fn broadcast_later(x: &Tensor, like: &Tensor) -> Result<Tensor> {
    later(x, like, Tensor::broadcast_like)
}

/// Takes `count` positions of an axis, `step` apart.
#[op(internal, method, grad = [unsliced(g, &x.zeros_like()?, axis, start, step)?])]
pub fn sliced(x: &Tensor, axis: i64, start: usize, count: Dim, step: i64) -> Result<Tensor> {
    let axis = x.axis(axis)?;
    if let (Some(size), Some(count @ 1..)) = (x.dims()[axis].known(), count.known()) {
        let last = start as i128 + (count as i128 - 1) * i128::from(step);
        let is_within = start < size && (0..size as i128).contains(&last);
        ensure!(
            is_within,
            "wanted positions within axis {axis} of shape {:?}, got {start} to {last}",
            x.dims()
        );
    }
    view(x, x.dims_with(axis, count), |x, sizes| {
        x.sliced(axis, start, sizes[axis], step as isize)
    })
}

#[op(internal, grad = [g.flipped(axis)?])]
fn reversed_along(x: &Tensor, axis: i64) -> Result<Tensor> {
    let axis = x.axis(axis)?;
    view(x, x.dims().into(), |x, sizes| {
        x.sliced(axis, sizes[axis].saturating_sub(1), sizes[axis], -1)
    })
}

/// Zeros in the shape of `like`, with x where `sliced` would take it from.
#[op(internal, grad = [g.sliced(axis, start, x.dim(axis)?, step)?])]
fn unsliced(x: &Tensor, like: &Tensor, axis: i64, start: usize, step: i64) -> Result<Tensor> {
    let axis = like.axis(axis)?;
    x.expect_dims("a slice", &like.dims_with(axis, Dim::UNKNOWN))?;
    kernel(Spec::new(x.dtype(), like.dims()), |output| {
        let x = x.array()?;
        output.clear()?;
        output.through(
            |all| all.sliced(axis, start, x.sizes()[axis], step as isize),
            |part| part.assign(x),
        )
    })
}

impl Tensor {
    /// Only the shape of `like` is used. If it is known, a recording does not depend on `like`.
    pub fn reshaped_like(&self, like: &Tensor) -> Result<Tensor> {
        if are_described(self, like) {
            self.reshaped(like.dims())
        } else {
            reshaped_later(self, like)
        }
    }

    /// Only the shape of `like` is used. If it is known, a recording does not depend on `like`.
    pub fn broadcast_like(&self, like: &Tensor) -> Result<Tensor> {
        if are_described(self, like) {
            self.broadcast(like.dims())
        } else {
            broadcast_later(self, like)
        }
    }

    /// The shape with another size for one axis.
    pub fn dims_with(&self, axis: usize, size: impl Into<Dim>) -> Dims {
        let mut dims = Dims::from_slice(self.dims());
        dims[axis] = size.into();
        dims
    }

    /// The elements as a vector, in c order.
    pub fn flat(&self) -> Result<Tensor> {
        self.reshaped(&[self.count()])
    }

    /// Adds an axis of size 1, which is `axis` of the result.
    pub fn expanded(&self, axis: i64) -> Result<Tensor> {
        let mut dims = Dims::from_slice(self.dims());
        dims.insert(Tensor::axis_among(axis, self.rank() + 1)?, Dim::ONE);
        self.reshaped(&dims)
    }

    /// Removes an axis of size 1.
    pub fn squeezed(&self, axis: i64) -> Result<Tensor> {
        let mut dims = Dims::from_slice(self.dims());
        let size = dims.remove(self.axis(axis)?);
        ensure!(
            size.agrees(1),
            "wanted size 1 at axis {axis}, got shape {:?}",
            self.dims()
        );
        self.reshaped(&dims)
    }

    /// Moves one axis, and keeps the others in order.
    pub fn moved(&self, from: i64, to: i64) -> Result<Tensor> {
        let mut axes: Vec<i64> = (0..self.rank() as i64).collect();
        let axis = axes.remove(self.axis(from)?);
        axes.insert(self.axis(to)?, axis);
        self.permuted(&axes)
    }

    /// Swaps the last two axes.
    pub fn t(&self) -> Result<Tensor> {
        self.moved(-1, -2)
    }

    /// Reverses the order of the axes.
    pub fn transposed(&self) -> Result<Tensor> {
        self.permuted(&(0..self.rank() as i64).rev().collect::<Vec<_>>())
    }

    /// Takes a run of positions of an axis.
    pub fn narrowed(&self, axis: i64, start: usize, count: impl Into<Dim>) -> Result<Tensor> {
        self.sliced(axis, start, count.into(), 1)
    }

    /// Takes one position of an axis, and drops the axis.
    pub fn at(&self, axis: i64, position: usize) -> Result<Tensor> {
        self.narrowed(axis, position, 1)?.squeezed(axis)
    }

    /// Reverses the positions of an axis.
    pub fn flipped(&self, axis: i64) -> Result<Tensor> {
        reversed_along(self, axis)
    }
}
