//! Factors, eigenvalues and determinants of the matrices in the last two axes.

use super::batch::{each_matrix, for_each_of, matrices, shorter, squares};
use crate::catalog::prelude::*;
use jarosite_linalg as linalg;

/// L and U in one matrix, and for each of their rows the row of x that it is. A singular matrix
/// leaves a zero on the diagonal. The integer is the code of the type of the row numbers.
#[op(primitive)]
fn lu(x: &Tensor, code: Option<i64>) -> Result<[Tensor; 2]> {
    let (batch, size) = squares(x)?;
    let dtype = code.map_or(Ok(DType::I32), DType::from_code)?;
    ensure!(
        matches!(dtype, DType::I32 | DType::I64),
        "wanted INT32 or INT64 for the row numbers, got {dtype}"
    );
    let specs = [x.spec(), Spec::new(dtype, [batch, &[size]].concat())];
    each_matrix([x], specs, &|[x], [packed, order]| {
        linalg::lu(x, packed, order);
        Ok(())
    })
}

/// Q and R. With `full`, Q is square.
#[op(primitive)]
fn qr(x: &Tensor, #[default(false)] full: bool) -> Result<[Tensor; 2]> {
    let (_, rows, cols) = matrices(x)?;
    let inner = if full { rows } else { shorter(rows, cols) };
    let specs = [
        for_each_of(x, &[rows, inner]),
        for_each_of(x, &[inner, cols]),
    ];
    each_matrix([x], specs, &|[x], [q, r]| {
        linalg::qr(x, full, q, r);
        Ok(())
    })
}

/// The lower factor of a symmetric, positive definite matrix.
#[op(primitive)]
fn cholesky(x: &Tensor) -> Result<Tensor> {
    squares(x)?;
    let [lower] = each_matrix([x], [x.spec()], &|[x], [lower]| linalg::cholesky(x, lower))?;
    Ok(lower)
}

/// The singular values, descending, and with `vectors` also U and V (not its transpose). With
/// `full`, those are square. ND4J's third integer chooses between its algorithms, and is ignored.
#[op(primitive, outputs = 1)]
pub fn svd(x: &Tensor, full: Flag, vectors: Flag) -> Result<Vec<Tensor>> {
    let (_, rows, cols) = matrices(x)?;
    let count = shorter(rows, cols);
    let side = |size| match (vectors.0, full.0) {
        (false, _) => for_each_of(x, &dims![0]),
        (true, false) => for_each_of(x, &[size, count]),
        (true, true) => for_each_of(x, &[size, size]),
    };
    let specs = [for_each_of(x, &[count]), side(rows), side(cols)];
    let all = each_matrix([x], specs, &|[x], [values, u, v]| {
        linalg::svd(x, full.0, values, u, v)
    })?;
    Ok(all[..if vectors.0 { 3 } else { 1 }].to_vec())
}

/// The eigenvalues, and the eigenvectors as columns. A last axis holds real and imaginary parts.
#[op(primitive)]
fn eig(x: &Tensor) -> Result<[Tensor; 2]> {
    let (_, size) = squares(x)?;
    let specs = [
        for_each_of(x, &dims![size, 2]),
        for_each_of(x, &dims![size, size, 2]),
    ];
    each_matrix([x], specs, &|[x], [values, vectors]| {
        linalg::eig(x, values, vectors)
    })
}

/// The ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns.
#[op(internal, primitive)]
fn symmetric_eig(x: &Tensor) -> Result<[Tensor; 2]> {
    let (_, size) = squares(x)?;
    let specs = [for_each_of(x, &[size]), x.spec()];
    each_matrix([x], specs, &|[x], [values, vectors]| {
        linalg::symmetric_eig(x, values, vectors)
    })
}

#[op(primitive)]
fn sqrtm(x: &Tensor) -> Result<Tensor> {
    squares(x)?;
    let [root] = each_matrix([x], [x.spec()], &|[x], [root]| linalg::square_root(x, root))?;
    Ok(root)
}

fn determinants_gradient(back: &Backward, x: &Tensor) -> Result<Gradients> {
    let of_logarithm = back
        .gradient(0)
        .mul(back.output(0))?
        .add(back.gradient(1))?;
    let factor = of_logarithm.expanded(-1)?.expanded(-1)?;
    Ok(vec![Some(
        super::solve::matrix_inverse(x)?.t()?.mul(factor)?,
    )])
}

/// The determinant, and the logarithm of its magnitude.
#[op(internal, grad_with = determinants_gradient)]
fn determinants(x: &Tensor) -> Result<[Tensor; 2]> {
    let (batch, size) = squares(x)?;
    if size == 0 {
        return Ok([full(x.dtype(), batch, 1.0)?, zeros(x.dtype(), batch)?]);
    }
    let specs = [for_each_of(x, &[]), for_each_of(x, &[])];
    each_matrix([x], specs, &|[x], [plain, logarithm]| {
        (plain[0], logarithm[0]) = linalg::determinant(x);
        Ok(())
    })
}

#[op]
fn matrix_determinant(x: &Tensor) -> Result<Tensor> {
    determinants(x).map(|[plain, _]| plain)
}

/// The logarithm of the determinant's magnitude.
#[op]
fn log_matrix_determinant(x: &Tensor) -> Result<Tensor> {
    determinants(x).map(|[_, logarithm]| logarithm)
}

/// The logarithm of the determinant of a symmetric, positive definite matrix.
#[op]
fn logdet(x: &Tensor) -> Result<Tensor> {
    cholesky(x)?
        .matrix_diag_part()?
        .ln()?
        .sum(Over::axis(-1))?
        .mul(2.0)
}
