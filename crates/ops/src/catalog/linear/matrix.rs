//! Bands, traces, norms and lists of matrices.

use super::batch::shorter;
use super::diagonal::diagonal_offsets;
use super::product::matmul;
use crate::catalog::prelude::*;
use crate::catalog::reduce::extreme::reduce_norm_max;

#[op]
fn trace(x: &Tensor) -> Result<Tensor> {
    x.matrix_diag_part()?.sum(Over::axis(-1))
}

/// Keeps so many diagonals below and above the main one; a negative count keeps all. The counts
/// come as inputs or as integers.
#[op(alias = "band_part")]
fn matrix_band_part(x: &Tensor, count_inputs: &[Tensor], counts: &[i64]) -> Result<Tensor> {
    let (below, above) = match (count_inputs, counts) {
        ([below, above], _) => (below.item("a count")?, above.item("a count")?),
        ([], &[below, above]) => (below, above),
        _ => bail!("wanted two counts of diagonals, got {count_inputs:?} and {counts:?}"),
    };
    let reach = |count: i64| if count < 0 { f64::MAX } else { count as f64 };
    let offsets = diagonal_offsets(x.dim(-2)?, x.dim(-1)?)?;
    offsets
        .ge(-reach(below))?
        .and(offsets.le(reach(above)), 0.0)?
        .select(x, 0.0)
}

#[op(alias = "MatrixSetDiag")]
fn matrix_set_diag(x: &Tensor, diagonal: &Tensor) -> Result<Tensor> {
    let (rows, cols) = (x.dim(-2)?, x.dim(-1)?);
    let count = shorter(rows, cols);
    diagonal.expect_dims(
        "a diagonal",
        &[&x.dims()[..x.rank() - 2], &[count]].concat(),
    )?;
    let zero = zeros(x.dtype(), [])?;
    let by_column = diagonal
        .to(x.dtype())?
        .padded(-1, [0.into(), cols - count], &zero)?;
    diagonal_offsets(rows, cols)?
        .not()?
        .select(by_column.expanded(-2), x)
}

/// Identity matrices. The sizes, as inputs or as integers, are the rows, the columns and then the
/// batch; an order (-99 or -102) may come first. The float is the code of the type.
#[op]
fn eye(size_inputs: &[Tensor], ints: &[i64], code: Option<f64>) -> Result<Tensor> {
    let dtype = code.map_or(Ok(DType::F32), |code| DType::from_code(code as i64))?;
    let mut sizes = Dims::new();
    for input in size_inputs {
        sizes.extend(input.as_dims()?);
    }
    if size_inputs.is_empty() {
        let has_order = matches!(ints.first(), Some(-99 | -102));
        let given = ints[usize::from(has_order)..].iter();
        sizes = given
            .map(|&size| Dim::checked(size))
            .collect::<Result<_>>()?;
    }
    let (rows, cols, batch) = match sizes[..] {
        [] => bail!("wanted a number of rows, got none"),
        [rows] => (rows, rows, &[][..]),
        [rows, cols, ref batch @ ..] => (rows, cols, batch),
    };
    let identity = diagonal_offsets(rows, cols)?.not()?.to(dtype)?;
    identity.broadcast(&[batch, &[rows, cols]].concat())
}

/// The mode is 0 for Frobenius's norm, 1 or 3 for the Euclidean, 2 for the sum of magnitudes and 4
/// for the largest.
#[op]
fn norm(x: &Tensor, axes: Axes, mode: f64) -> Result<Tensor> {
    let over = Over::axes(&axes);
    match mode {
        0.0 | 1.0 | 3.0 => x.norm2(over),
        2.0 => x.norm1(over),
        4.0 => reduce_norm_max(x, over),
        _ => bail!("wanted a mode from 0 to 4, got {mode}"),
    }
}

/// A product for each pair of matrices. The inputs are the alphas and betas, all left matrices and
/// all right ones; `BatchMmul` on arrays leaves out the first two. The integers are two switches
/// to transpose (1 or 112), six sizes and the number of pairs.
///
/// The sizes are ignored, since ND4J sends wrong ones unless the matrices are square. So are the
/// betas: the outputs are new arrays.
#[op]
fn batched_gemm(inputs: &[Tensor], ints: &[i64]) -> Result<Vec<Tensor>> {
    let &[transpose_a, transpose_b, _, _, _, _, _, _, count] = ints else {
        bail!("wanted 9 integer arguments, got {}", ints.len());
    };
    let (given, count) = (inputs.len(), Dim::checked(count)?.get()?);
    let (alphas, operands) = match given.checked_sub(2 * count) {
        Some(0) => (full(DType::F64, dims![1], 1.0)?, inputs),
        Some(2) => (inputs[0].flat()?, &inputs[2..]),
        _ => bail!("wanted alphas, betas and {count} pairs of matrices, got {given} inputs"),
    };
    let alphas = alphas.broadcast(&dims![count])?;
    let switch = |code| Flag(matches!(code, 1 | 112));
    let (transpose_a, transpose_b) = (switch(transpose_a), switch(transpose_b));
    let product = |index: usize| {
        let (a, b) = (&operands[index], &operands[count + index]);
        let product = matmul(a, b, transpose_a, transpose_b, Flag(false), 1.0, 0.0)?;
        product.mul(alphas.at(0, index)?.to(product.dtype()))
    };
    (0..count).map(product).collect()
}
