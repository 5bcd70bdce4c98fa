//! Matrix and tensor products.

use crate::catalog::prelude::*;
use crate::op::callers_output;
use jarosite_kernels::gemm::{for_each_product, gemm};

pub fn product_dims(a: &[Dim], b: &[Dim]) -> Result<Dims> {
    let (&[ref a_batch @ .., rows, depth], &[ref b_batch @ .., b_depth, cols]) = (a, b) else {
        bail!("wanted matrices, got shapes {a:?} and {b:?}");
    };
    ensure!(
        depth.agrees(b_depth),
        "wanted as many columns in {a:?} as rows in {b:?}"
    );
    let mut dims = Dim::broadcast(a_batch, b_batch)?;
    dims.extend_from_slice(&[rows, cols]);
    Ok(dims)
}

/// `alpha` A B over the last two axes, plus `beta` times the caller's output. The other axes
/// broadcast.
#[op(internal, grad = [product(g, &b.t()?, alpha, 0.0)?, product(&a.t()?, g, alpha, 0.0)?])]
fn product(a: &Tensor, b: &Tensor, alpha: f64, beta: f64) -> Result<Tensor> {
    let dims = product_dims(a.dims(), b.dims())?;
    let dtype = a.dtype().promote(b.dtype());
    kernel(Spec { dtype, dims }, |output| {
        if beta != 0.0 {
            match callers_output() {
                Some(before) => output.assign(&before.reshaped(output.sizes())?)?,
                None => output.clear()?,
            }
        }
        if dtype.is_float() {
            with_float!(dtype, T => multiply::<T>(output, a.array()?, b.array()?, alpha, beta))
        } else {
            // Floats would lose the low bits of large integers.
            let exact = |x: &Tensor| x.to(dtype.computed());
            let sums = integer_product(&exact(a)?, &exact(b)?)?;
            let before = if beta == 0.0 {
                0.0.beside(&sums)
            } else {
                exact(&Array::clone(output).into())?.mul(beta)
            };
            output.assign(sums.axpy(before, alpha)?.array()?)
        }
    })
}

fn multiply<T: jarosite_kernels::gemm::Real>(
    c: &mut Output,
    a: &Array,
    b: &Array,
    alpha: f64,
    beta: f64,
) -> Result<()> {
    if [a, b, c].iter().all(|operand| operand.dtype() == T::DTYPE) {
        return for_each_product(c, a, b, |c, a, b| gemm(c, a, b, T::of(alpha), T::of(beta)));
    }
    let mut wide = Output::new(T::DTYPE, c.sizes())?;
    if beta != 0.0 {
        wide.assign(c)?;
    }
    multiply::<T>(
        &mut wide,
        &a.converted(T::DTYPE)?,
        &b.converted(T::DTYPE)?,
        alpha,
        beta,
    )?;
    c.assign(&wide)
}

/// Sums the products as they are made, without storing them.
fn integer_product(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    crate::catalog::reduce::distance::sum_of_products(
        &a.expanded(-1)?,
        &b.expanded(-3)?,
        Over::axis(-2),
    )
}

impl Tensor {
    /// The matrix product over the last two axes. The other axes broadcast.
    pub fn mmul(&self, other: &Tensor) -> Result<Tensor> {
        product(self, other, 1.0, 0.0)
    }
}

/// `alpha` A B, plus `beta` times the addend as in ONNX's Gemm, or else times the caller's output.
#[op(name = "matmul", alias = "mMul mmul gemm gemv dot")]
fn matmul_and_add(
    a: &Tensor,
    b: &Tensor,
    addend: Option<&Tensor>,
    #[default(Flag(false))] transpose_a: Flag,
    #[default(Flag(false))] transpose_b: Flag,
    #[default(Flag(false))] transpose_result: Flag,
    #[default(1.0)] alpha: f64,
    beta: Option<f64>,
) -> Result<Tensor> {
    let times = |beta| {
        matmul(
            a,
            b,
            transpose_a,
            transpose_b,
            transpose_result,
            alpha,
            beta,
        )
    };
    let Some(addend) = addend else {
        return times(beta.unwrap_or(0.0));
    };
    let product = times(0.0)?;
    match beta.unwrap_or(1.0) {
        0.0 => Ok(product),
        beta => addend.broadcast_like(&product)?.axpy(&product, beta),
    }
}

/// A vector counts as a row on the left and as a column on the right, and the result lacks that
/// axis.
pub fn matmul(
    a: &Tensor,
    b: &Tensor,
    transpose_a: Flag,
    transpose_b: Flag,
    transpose_result: Flag,
    alpha: f64,
    beta: f64,
) -> Result<Tensor> {
    if transpose_result.0 {
        return matmul(
            b,
            a,
            Flag(!transpose_b.0),
            Flag(!transpose_a.0),
            Flag(false),
            alpha,
            beta,
        );
    }
    if a.rank() > 1 && b.rank() > 1 && !transpose_a.0 && !transpose_b.0 {
        return product(a, b, alpha, beta);
    }
    let mut result = product(
        &as_matrix(a, transpose_a, 0)?,
        &as_matrix(b, transpose_b, 1)?,
        alpha,
        beta,
    )?;
    if a.rank() == 1 {
        result = result.squeezed(-2)?;
    }
    if b.rank() == 1 {
        result.squeezed(-1)
    } else {
        Ok(result)
    }
}

fn as_matrix(x: &Tensor, transpose: Flag, missing_axis: i64) -> Result<Tensor> {
    match x.rank() {
        0 => bail!("wanted a vector or a matrix, got a scalar"),
        1 => x.expanded(missing_axis),
        _ if transpose.0 => x.t(),
        _ => Ok(x.clone()),
    }
}

/// Written out, since a derived one would repeat the forward product.
#[op]
fn matmul_bp(
    a: &Tensor,
    b: &Tensor,
    gradient: &Tensor,
    #[default(Flag(false))] transpose_a: Flag,
    #[default(Flag(false))] transpose_b: Flag,
    #[default(Flag(false))] transpose_result: Flag,
    #[default(1.0)] alpha: f64,
) -> Result<[Tensor; 2]> {
    let (left, right) = (as_matrix(a, transpose_a, 0)?, as_matrix(b, transpose_b, 1)?);
    let mut dims = Dim::broadcast(
        &left.dims()[..left.rank() - 2],
        &right.dims()[..right.rank() - 2],
    )?;
    dims.extend([left.dim(-2)?, right.dim(-1)?]);
    let gradient = match gradient.rank() {
        2.. if transpose_result.0 => gradient.t()?,
        1 => gradient.reshaped(&dims)?,
        _ => gradient.clone(),
    };
    let gradient = gradient.broadcast(&dims)?;
    // A transposed operand's gradient is computed transposed, so that it can be written in place.
    let side = |x: &Tensor, transpose: Flag, first: &Tensor, second: &Tensor| {
        let is_transposed = transpose.0 && x.rank() > 1;
        let whole = matmul(
            first,
            second,
            Flag(false),
            Flag(false),
            Flag(is_transposed),
            alpha,
            0.0,
        )?;
        if whole.count().is(x.count()) && x.is_described() {
            whole.reshaped_like(x)
        } else {
            whole.sum_like(x)
        }
    };
    Ok([
        side(a, transpose_a, &gradient, &right.t()?)?,
        side(b, transpose_b, &left.t()?, &gradient)?,
    ])
}

/// Sums over pairs of axes. The integers are, for each operand, a count and then so many axes.
///
/// ND4J's switches to transpose are refused, since it does not send them on to the gradient.
#[op(alias = "tensordot", bp)]
fn tensormmul(a: &Tensor, b: &Tensor, ints: &[i64], transposes: &[bool]) -> Result<Tensor> {
    ensure!(
        !transposes.contains(&true),
        "wanted operands that are transposed beforehand, got the switches {transposes:?}"
    );
    let mut rest = ints;
    let mut list = || {
        let count = usize::try_from(*rest.split_off_first()?).ok()?;
        rest.split_off(..count)
    };
    let (Some(a_axes), Some(b_axes)) = (list(), list()) else {
        bail!("wanted a count and that many axes for each operand, got {ints:?}");
    };
    tensordot(a, b, a_axes, b_axes)
}

/// Sums over pairs of axes. The result has the other axes of `a`, then those of `b`.
pub fn tensordot(a: &Tensor, b: &Tensor, a_axes: &[i64], b_axes: &[i64]) -> Result<Tensor> {
    /// x as a matrix of its free axes by its summed ones, with the sizes of both.
    fn split(x: &Tensor, summed: &[i64]) -> Result<(Tensor, Dims, Dims)> {
        let summed = summed
            .iter()
            .map(|&axis| Ok(x.axis(axis)? as i64))
            .collect::<Result<Vec<_>>>()?;
        let free: Vec<i64> = (0..x.rank() as i64)
            .filter(|axis| !summed.contains(axis))
            .collect();
        let ordered = x.permuted(&[&free[..], &summed].concat())?;
        let (free, summed) = ordered.dims().split_at(free.len());
        Ok((
            ordered.reshaped(&[Dim::product(free), Dim::product(summed)])?,
            free.into(),
            summed.into(),
        ))
    }
    let ((left, a_free, a_summed), (right, b_free, b_summed)) =
        (split(a, a_axes)?, split(b, b_axes)?);
    ensure!(
        Dim::all_agree(&a_summed, &b_summed),
        "wanted summed axes of equal sizes, got {a_summed:?} and {b_summed:?}"
    );
    left.mmul(&right.t()?)?.reshaped(&[a_free, b_free].concat())
}

/// The cross product along a last axis of size 3.
#[op]
fn cross(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    ensure!(
        a.dim(-1)?.agrees(3),
        "wanted a last axis of size 3, got shape {:?}",
        a.dims()
    );
    b.expect_dims("a second operand", a.dims())?;
    let turned = |x: &Tensor, order: [i64; 3]| x.take(&Tensor::vector(DType::I64, &order)?, -1);
    let (next, previous) = ([1, 2, 0], [2, 0, 1]);
    turned(a, next)?
        .mul(turned(b, previous))?
        .sub(turned(a, previous)?.mul(turned(b, next)))
}
