//! Diagonals and triangles.

use super::batch::shorter;
use crate::catalog::prelude::*;

/// For each place of a matrix, how far its column lies past its row.
pub fn diagonal_offsets(rows: Dim, cols: Dim) -> Result<Tensor> {
    iota(cols, DType::I64)?.sub(iota(rows, DType::I64)?.expanded(1))
}

/// The main diagonals of the matrices in the last two axes.
#[op(method)]
pub fn matrix_diag_part(x: &Tensor) -> Result<Tensor> {
    let (rows, cols) = (x.dim(-2)?, x.dim(-1)?);
    let count = shorter(rows, cols);
    let flat = x.reshaped(&[&x.dims()[..x.rank() - 2], &[rows * cols]].concat())?;
    flat.sliced(-1, 0, count, cols.known().map_or(1, |cols| cols as i64 + 1))
}

/// Matrices with the last axis of x on their diagonals.
#[op(method)]
pub fn matrix_diag(x: &Tensor) -> Result<Tensor> {
    let size = x.dim(-1)?;
    diagonal_offsets(size, size)?
        .not()?
        .select(x.expanded(-1), 0.0)
}

/// A tensor of x's shape twice over, with x where both halves of the index agree. A matrix of one
/// row or column counts as a vector.
#[op(alias = "MatrixDiag")]
fn diag(x: &Tensor) -> Result<Tensor> {
    let is_vector = x.rank() == 0 || (x.rank() == 2 && x.dims().contains(&Dim::ONE));
    let square = x.flat()?.matrix_diag()?;
    if is_vector {
        Ok(square)
    } else {
        square.reshaped(&x.dims().repeat(2))
    }
}

/// Undoes `diag`.
#[op(alias = "DiagPart")]
fn diag_part(x: &Tensor) -> Result<Tensor> {
    let (half, other) = x.dims().split_at(x.rank() / 2);
    ensure!(
        !half.is_empty() && Dim::all_agree(half, other),
        "wanted a shape of two equal halves, got {:?}",
        x.dims()
    );
    x.reshaped(&[Dim::product(half); 2])?
        .matrix_diag_part()?
        .reshaped(half)
}

/// Ones on and below a diagonal.
#[op]
fn tri(
    rows: usize,
    cols: Option<usize>,
    #[default(0)] diagonal: i64,
    #[default(DType::F32)] dtype: DType,
) -> Result<Tensor> {
    diagonal_offsets(rows.into(), cols.unwrap_or(rows).into())?
        .le(diagonal as f64)?
        .to(dtype)
}

/// Keeps what is on and above a diagonal. A vector counts as every row of a square.
#[op(bp)]
fn triu(x: &Tensor, #[default(0)] diagonal: i64) -> Result<Tensor> {
    let cols = x.dim(-1)?;
    let rows = if x.rank() == 1 { cols } else { x.dim(-2)? };
    diagonal_offsets(rows, cols)?
        .ge(diagonal as f64)?
        .select(x, 0.0)
}
