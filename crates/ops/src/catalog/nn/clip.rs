//! Clipping by norm.

use crate::catalog::prelude::*;

/// Scales x down so that `norm` is at most the limit, which is a float or an input.
fn clipped(
    x: &Tensor,
    norm: &Tensor,
    limit_input: Option<&Tensor>,
    limit: Option<f64>,
) -> Result<Tensor> {
    let limit = match (limit, limit_input) {
        (Some(limit), _) => limit.beside(norm)?,
        (None, Some(limit)) => limit.reshaped(&[])?,
        (None, None) => bail!("wanted the largest norm as a float or an input, got neither"),
    };
    x.mul(
        norm.gt(&limit)?
            .select(norm.at_least(&limit)?.rdiv(&limit)?.replace_nan(1.0), 1.0),
    )
}

#[op(bp)]
fn clipbynorm(
    x: &Tensor,
    limit_input: Option<&Tensor>,
    axes: &[i64],
    limit: Option<f64>,
) -> Result<Tensor> {
    clipped(x, &x.norm2(Over::axes(axes).keep())?, limit_input, limit)
}

/// The norm is divided by the number of elements in it.
#[op(bp)]
fn clipbyavgnorm(
    x: &Tensor,
    limit_input: Option<&Tensor>,
    axes: &[i64],
    limit: Option<f64>,
) -> Result<Tensor> {
    let over = Over::axes(axes).keep();
    clipped(
        x,
        &x.norm2(over)?.div(over.count(x)?.get()? as f64)?,
        limit_input,
        limit,
    )
}

/// Yields each input scaled alike, and then their joint norm.
#[op]
fn clip_by_global_norm(inputs: &[Tensor], limit: f64) -> Result<Vec<Tensor>> {
    let norms = inputs
        .iter()
        .map(|x| x.norm2(Over::ALL))
        .collect::<Result<Vec<_>>>()?;
    let norm = stacked(&norms, 0)?.norm2(Over::ALL)?;
    inputs
        .iter()
        .map(|x| clipped(x, &norm, None, Some(limit)))
        .chain([Ok(norm.clone())])
        .collect()
}
