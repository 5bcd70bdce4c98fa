//! The principal square root of a matrix.

use crate::elimination::Factors;
use crate::{Fault, Matrix, store};
use faer::linalg::solvers::SelfAdjointEigen;
use faer::{Mat, MatRef, Side};

const NO_ROOT: Fault = "wanted a matrix with a real principal square root, got one without";
const MOST_STEPS: usize = 100;

/// The X of X X = A whose eigenvalues have no negative real part. A may be singular only if it is
/// symmetric.
pub fn square_root(a: Matrix, root: &mut [f64]) -> Result<(), Fault> {
    let (normalised, scale) = a.normalised()?;
    let found = if a.is_symmetric(0.0) {
        by_eigenvalues(normalised.as_ref())
    } else {
        by_iteration(normalised)
    };
    store(root, found.ok_or(NO_ROOT)?.as_ref());
    root.iter_mut().for_each(|value| *value *= scale.sqrt());
    Ok(())
}

fn by_eigenvalues(a: MatRef<f64>) -> Option<Mat<f64>> {
    let factors = SelfAdjointEigen::new(a, Side::Lower).ok()?;
    let (size, values, vectors) = (a.nrows(), factors.S().column_vector(), factors.U());
    // Rounding to single precision may push an eigenvalue of 0 a little below it.
    if values[0] < -1e-6 * values[size - 1].abs() {
        return None;
    }
    let scaled = |row, col| vectors[(row, col)] * values[col].max(0.0).sqrt();
    Some(Mat::from_fn(size, size, scaled) * vectors.transpose())
}

/// Denman and Beavers: the two matrices tend to the root and to its inverse.
fn by_iteration(mut root: Mat<f64>) -> Option<Mat<f64>> {
    let size = root.nrows();
    let identity = Mat::<f64>::identity(size, size);
    let averaged = |x: &Mat<f64>, other: &Mat<f64>| {
        let inverse = Factors::new(other.as_ref()).solve(identity.as_ref()).ok()?;
        let mean = |row, col| (x[(row, col)] + inverse[(row, col)]) / 2.0;
        Some(Mat::from_fn(size, size, mean))
    };
    let mut reciprocal = identity.clone();
    for _ in 0..MOST_STEPS {
        let next = averaged(&root, &reciprocal)?;
        reciprocal = averaged(&reciprocal, &root)?;
        // Convergence is quadratic, so the error is now about the square of this change.
        if (&next - &root).norm_max() <= 1e-10 * next.norm_max() {
            return Some(next);
        }
        root = next;
    }
    None
}
