//! The decompositions that are made of reflections and rotations.

use crate::elimination::Factors;
use crate::{Fault, Matrix, store};
use faer::linalg::solvers::{Eigen, Qr, SelfAdjointEigen, Svd};
use faer::{Mat, Side};

const NO_CONVERGENCE: Fault = "wanted a matrix on which the iteration converges, got another";

/// A = Q R. Q is square if `full`, and otherwise as wide as the shorter side of A.
///
/// The signs are ND4J's: R's diagonal is positive just where A's is, except that the last row's
/// sign makes a square Q the product of one reflection for each of the other rows.
pub fn qr(a: Matrix, full: bool, q: &mut [f64], r: &mut [f64]) {
    let factors = Qr::new(a.view());
    let (mut left, mut right) = if full {
        (factors.compute_Q(), Mat::zeros(a.rows, a.cols))
    } else {
        (
            factors.compute_thin_Q(),
            Mat::zeros(a.rows.min(a.cols), a.cols),
        )
    };
    let steps = a.rows.min(a.cols);
    right.get_mut(..steps, ..).copy_from(factors.thin_R());
    for step in 0..steps {
        let is_flipped = if step + 1 < a.rows {
            (right[(step, step)] > 0.0) != (a.view()[(step, step)] > 0.0)
        } else {
            (Factors::new(left.as_ref()).sign() > 0.0) != step.is_multiple_of(2)
        };
        if is_flipped {
            left.col_mut(step).iter_mut().for_each(|x| *x = 0.0 - *x);
            right.row_mut(step).iter_mut().for_each(|x| *x = 0.0 - *x);
        }
    }
    store(q, left.as_ref());
    store(r, right.as_ref());
}

/// A = U diag(values) V', with the values descending. U and V are square if `full`, and otherwise
/// have a column for each value. They are not computed if their slices are empty.
pub fn svd(
    a: Matrix,
    full: bool,
    values: &mut [f64],
    u: &mut [f64],
    v: &mut [f64],
) -> Result<(), Fault> {
    let (a, scale) = a.normalised()?;
    if u.is_empty() {
        values.copy_from_slice(&a.singular_values().map_err(|_| NO_CONVERGENCE)?);
    } else {
        let factors = if full {
            Svd::new(a.as_ref())
        } else {
            Svd::new_thin(a.as_ref())
        };
        let factors = factors.map_err(|_| NO_CONVERGENCE)?;
        store(values, factors.S().column_vector().as_mat());
        store(u, factors.U());
        store(v, factors.V());
    }
    values.iter_mut().for_each(|value| *value *= scale);
    Ok(())
}

/// The ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns.
pub fn symmetric_eig(a: Matrix, values: &mut [f64], vectors: &mut [f64]) -> Result<(), Fault> {
    let (a, scale) = a.normalised()?;
    let factors = SelfAdjointEigen::new(a.as_ref(), Side::Lower).map_err(|_| NO_CONVERGENCE)?;
    store(values, factors.S().column_vector().as_mat());
    store(vectors, factors.U());
    values.iter_mut().for_each(|value| *value *= scale);
    Ok(())
}

/// The eigenvalues of any square matrix, and its eigenvectors as columns of length 1. Each number
/// is a real part and then an imaginary one.
pub fn eig(a: Matrix, values: &mut [f64], vectors: &mut [f64]) -> Result<(), Fault> {
    let (size, (a, scale)) = (a.rows, a.normalised()?);
    let factors = Eigen::new_from_real(a.as_ref()).map_err(|_| NO_CONVERGENCE)?;
    for (col, value) in factors.S().column_vector().iter().enumerate() {
        values[2 * col..][..2].copy_from_slice(&[value.re * scale, value.im * scale]);
        let vector = factors.U().col(col);
        let length = vector
            .iter()
            .fold(0.0, |length: f64, z| length.hypot(z.re).hypot(z.im));
        for (row, z) in vector.iter().enumerate() {
            vectors[2 * (row * size + col)..][..2].copy_from_slice(&[z.re / length, z.im / length]);
        }
    }
    Ok(())
}
