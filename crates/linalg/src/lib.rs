//! Matrix decompositions on `faer`, in doubles and on one thread.
//!
//! Nothing here is generic, so `faer` is instantiated once, in this crate. Matrices are slices of
//! whole rows, and a caller sizes each result as its function says.

mod elimination;
mod orthogonal;
mod square_root;

pub use elimination::{cholesky, determinant, lu, solve, solve_lower};
pub use orthogonal::{eig, qr, svd, symmetric_eig};
pub use square_root::square_root;

use faer::{Mat, MatMut, MatRef};

/// What was wanted of a matrix, and what came.
pub type Fault = &'static str;

/// A matrix with at least one row and one column.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub values: &'a [f64],
    pub rows: usize,
    pub cols: usize,
}

impl<'a> Matrix<'a> {
    fn view(self) -> MatRef<'a, f64> {
        MatRef::from_row_major_slice(self.values, self.rows, self.cols)
    }

    /// The iterative methods would spin on NaN, and their squares leave the range of a double, so
    /// they get a finite matrix whose largest element is about 1. Yields it and the divisor.
    fn normalised(self) -> Result<(Mat<f64>, f64), Fault> {
        if !self.values.iter().all(|value| value.is_finite()) {
            return Err("wanted a finite matrix, got NaN or infinity");
        }
        let largest = self.view().norm_max().max(f64::MIN_POSITIVE);
        let scale = largest.log2().floor().min(1023.0).exp2();
        let element = |row, col| self.values[row * self.cols + col] / scale;
        Ok((Mat::from_fn(self.rows, self.cols, element), scale))
    }

    /// Whether mirrored elements differ by at most `tolerance` times the largest of all.
    fn is_symmetric(self, tolerance: f64) -> bool {
        let a = self.view();
        let most = tolerance * a.norm_max();
        (0..self.rows).all(|row| (0..row).all(|col| (a[(row, col)] - a[(col, row)]).abs() <= most))
    }
}

fn store(target: &mut [f64], matrix: MatRef<f64>) {
    MatMut::from_row_major_slice_mut(target, matrix.nrows(), matrix.ncols()).copy_from(matrix);
}
