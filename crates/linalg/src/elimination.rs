//! Triangular factors of square matrices, and the solves that use them.

use crate::{Fault, Matrix, store};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::triangular_solve as triangular;
use faer::{Mat, MatRef, Par, Side};

const SINGULAR: Fault = "wanted an invertible matrix, got a singular one";

pub(crate) struct Factors {
    /// L below the diagonal, without its ones, and U on and above it.
    packed: Mat<f64>,
    /// The row of A that each row of L U is.
    order: Vec<usize>,
    swaps: usize,
}

impl Factors {
    pub(crate) fn new(a: MatRef<f64>) -> Self {
        let (size, mut packed) = (a.nrows(), a.to_owned());
        let (mut order, mut inverse) = (vec![0usize; size], vec![0usize; size]);
        let room = lu_in_place_scratch::<usize, f64>(size, size, Par::Seq, Default::default());
        let (info, _) = lu_in_place(
            packed.as_mut(),
            &mut order,
            &mut inverse,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(room)),
            Default::default(),
        );
        if !packed.is_all_finite() && a.is_all_finite() {
            return Self::skipping_zero_pivots(a);
        }
        Self {
            packed,
            order,
            swaps: info.transposition_count,
        }
    }

    /// `faer` divides by a zero pivot. Its column is zero already, so it needs no elimination.
    fn skipping_zero_pivots(a: MatRef<f64>) -> Self {
        let (size, mut packed) = (a.nrows(), a.to_owned());
        let (mut order, mut swaps) = (Vec::from_iter(0..size), 0);
        for step in 0..size {
            let magnitude = |row: usize| packed[(row, step)].abs();
            let best = (step..size).fold(step, |best, row| {
                if magnitude(row) > magnitude(best) {
                    row
                } else {
                    best
                }
            });
            if best != step {
                faer::perm::swap_rows_idx(packed.as_mut(), step, best);
                order.swap(step, best);
                swaps += 1;
            }
            let pivot = packed[(step, step)];
            if pivot == 0.0 {
                continue;
            }
            for row in step + 1..size {
                packed[(row, step)] /= pivot;
            }
            for col in step + 1..size {
                for row in step + 1..size {
                    packed[(row, col)] -= packed[(row, step)] * packed[(step, col)];
                }
            }
        }
        Self {
            packed,
            order,
            swaps,
        }
    }

    fn pivots(&self) -> impl Iterator<Item = f64> {
        (0..self.order.len()).map(|step| self.packed[(step, step)])
    }

    /// The sign of the determinant, if that is not 0.
    pub(crate) fn sign(&self) -> f64 {
        let flips = self.swaps + self.pivots().filter(|pivot| *pivot < 0.0).count();
        if flips.is_multiple_of(2) { 1.0 } else { -1.0 }
    }

    /// Whether a pivot is no more than the rounding error of what was subtracted from it. Unlike
    /// a bound on the determinant, this does not depend on the scale of rows or columns.
    fn is_singular(&self) -> bool {
        let rounding = self.order.len() as f64 * f64::EPSILON;
        self.pivots().enumerate().any(|(step, pivot)| {
            let term =
                |earlier| (self.packed[(step, earlier)] * self.packed[(earlier, step)]).abs();
            pivot.abs() <= rounding * (0..step).map(term).sum::<f64>()
        })
    }

    pub(crate) fn solve(&self, b: MatRef<f64>) -> Result<Mat<f64>, Fault> {
        if self.is_singular() {
            return Err(SINGULAR);
        }
        let mut x = Mat::from_fn(b.nrows(), b.ncols(), |row, col| b[(self.order[row], col)]);
        triangular::solve_unit_lower_triangular_in_place(
            self.packed.as_ref(),
            x.as_mut(),
            Par::Seq,
        );
        triangular::solve_upper_triangular_in_place(self.packed.as_ref(), x.as_mut(), Par::Seq);
        Ok(x)
    }
}

/// Row i of L U is row `order[i]` of A. `packed` gets both factors, without the ones of L. A
/// singular matrix leaves a zero on the diagonal.
pub fn lu(a: Matrix, packed: &mut [f64], order: &mut [f64]) {
    let factors = Factors::new(a.view());
    store(packed, factors.packed.as_ref());
    for (place, row) in order.iter_mut().zip(factors.order) {
        *place = row as f64;
    }
}

/// The determinant, and the logarithm of its magnitude, which holds where the first overflows.
pub fn determinant(a: Matrix) -> (f64, f64) {
    let factors = Factors::new(a.view());
    let logarithm: f64 = factors.pivots().map(|pivot| pivot.abs().ln()).sum();
    let product: f64 = factors.pivots().map(f64::abs).product();
    // A partial product may leave the range though the whole does not.
    let magnitude = if product.is_normal() {
        product
    } else {
        logarithm.exp()
    };
    (factors.sign() * magnitude + 0.0, logarithm)
}

/// The X of A X = B.
pub fn solve(a: Matrix, b: Matrix, x: &mut [f64]) -> Result<(), Fault> {
    store(x, Factors::new(a.view()).solve(b.view())?.as_ref());
    Ok(())
}

/// The X of L X = B, where L is the lower triangle of A. A zero on its diagonal gives infinities.
pub fn solve_lower(a: Matrix, b: Matrix, x: &mut [f64]) {
    let mut solution = b.view().to_owned();
    triangular::solve_lower_triangular_in_place(a.view(), solution.as_mut(), Par::Seq);
    store(x, solution.as_ref());
}

/// The lower triangular L of A = L L'.
pub fn cholesky(a: Matrix, lower: &mut [f64]) -> Result<(), Fault> {
    // Wide enough for a product that was rounded to single precision.
    if !a.is_symmetric(1e-4) {
        return Err("wanted a symmetric matrix, got one that differs from its transpose");
    }
    let factors = a.view().llt(Side::Lower);
    let factors = factors.map_err(|_| "wanted a positive definite matrix, got one that is not")?;
    store(lower, factors.L());
    Ok(())
}
