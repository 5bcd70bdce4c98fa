//! Systems of linear equations, in the last two axes.

use super::batch::{each_matrix, matrices, squares};
use super::decomposition::svd;
use super::diagonal::diagonal_offsets;
use crate::catalog::prelude::*;
use jarosite_linalg as linalg;

/// Checks that A X = B makes sense, and yields the spec of X.
fn solution(a: &Tensor, b: &Tensor) -> Result<Spec> {
    let ((batch, rows, unknowns), (_, _, sides)) = (matrices(a)?, matrices(b)?);
    b.expect_dims("right-hand sides", &[batch, &[rows, sides]].concat())?;
    Ok(Spec::new(a.dtype(), [batch, &[unknowns, sides]].concat()))
}

/// The switches of a solve: boolean arguments, or further inputs as some SameDiff calls send them.
fn switch(position: usize, inputs: &[Tensor], bools: &[bool]) -> Result<Option<bool>> {
    match inputs.get(position) {
        Some(input) => Ok(Some(input.item::<Bool>("a switch")?.get())),
        None => Ok(bools.get(position).copied()),
    }
}

#[op(internal, grad = [solve_square(&a.t()?, g)?.mmul(&z.t()?)?.neg()?, solve_square(&a.t()?, g)?])]
fn solve_square(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    squares(a)?;
    let [x] = each_matrix([a, b], [solution(a, b)?], &|[a, b], [x]| {
        linalg::solve(a, b, x)
    })?;
    Ok(x)
}

fn solve_lower_gradient(back: &Backward, a: &Tensor, _: &Tensor) -> Result<Gradients> {
    let of_b = triangular_solve(a, back.gradient(0), &[], &[true, true])?;
    let is_read = diagonal_offsets(a.dim(-1)?, a.dim(-1)?)?.le(0.0)?;
    let of_a = is_read.select(of_b.mmul(&back.output(0).t()?)?.neg(), 0.0)?;
    Ok(vec![Some(of_a), Some(of_b)])
}

#[op(internal, grad_with = solve_lower_gradient)]
fn solve_lower(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    squares(a)?;
    let [x] = each_matrix([a, b], [solution(a, b)?], &|[a, b], [x]| {
        linalg::solve_lower(a, b, x);
        Ok(())
    })?;
    Ok(x)
}

/// The X of A X = B. The switch transposes A.
#[op]
fn solve(a: &Tensor, b: &Tensor, switch_inputs: &[Tensor], switches: &[bool]) -> Result<Tensor> {
    match switch(0, switch_inputs, switches)? {
        Some(true) => solve_square(&a.t()?, b),
        _ => solve_square(a, b),
    }
}

/// Reads one triangle of A. The switches say whether it is the lower, and whether to transpose it.
#[op]
fn triangular_solve(
    a: &Tensor,
    b: &Tensor,
    switch_inputs: &[Tensor],
    switches: &[bool],
) -> Result<Tensor> {
    let is_lower = switch(0, switch_inputs, switches)?.unwrap_or(true);
    let is_transposed = switch(1, switch_inputs, switches)?.unwrap_or(false);
    let a = if is_transposed { a.t()? } else { a.clone() };
    if is_lower != is_transposed {
        return solve_lower(&a, b);
    }
    // With its equations and unknowns in reverse, an upper triangle is a lower one.
    solve_lower(&a.flipped(-1)?.flipped(-2)?, &b.flipped(-2)?)?.flipped(-2)
}

#[op]
pub(super) fn matrix_inverse(x: &Tensor) -> Result<Tensor> {
    let (_, size) = squares(x)?;
    let identity = diagonal_offsets(size, size)?.not()?.to(DType::F64)?;
    solve_square(x, &identity.broadcast_like(x)?)
}

/// The shortest X that minimises |A X - B|² + `ridge` |X|². As in TensorFlow, `ridge` counts only
/// with `fast`.
#[op(alias = "MatrixSolveLs", twin = "solve_ls")]
fn lstsq(
    a: &Tensor,
    b: &Tensor,
    #[default(0.0)] ridge: f64,
    #[default(true)] fast: bool,
) -> Result<Tensor> {
    let spec = solution(a, b)?;
    if a.count() == 0 {
        return zeros(spec.dtype, spec.dims);
    }
    let factors = svd(&a.to(DType::F64)?, Flag(false), Flag(true))?;
    let (values, u, v) = (&factors[0], &factors[1], &factors[2]);
    let longer = a.dim(-2)?.get()?.max(a.dim(-1)?.get()?);
    let noise = values
        .narrowed(-1, 0, 1)?
        .mul(longer as f64 * f64::EPSILON)?;
    let damped = values.add(values.rdiv(if fast { ridge } else { 0.0 }))?;
    let gains = values.gt(noise)?.select(damped.reciprocal(), 0.0)?;
    let projected = u.t()?.mmul(&b.to(DType::F64)?)?;
    v.mmul(&projected.mul(gains.expanded(-1))?)?.to(spec.dtype)
}
