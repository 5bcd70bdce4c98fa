//! The losses of classifiers.

use super::Catalog;
use super::indexing::taken_along;
use crate::call::Call;
use jarosite_base::{DType, Result, bail};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::zeros;

pub fn declare(ops: &mut Catalog) {
    ops.one(
        "NegativeLogLikelihoodLoss",
        "2-3 ignore_index reduction",
        |x| loss(x, &x[0]),
    );
    ops.many(
        "SoftmaxCrossEntropyLoss",
        "2-3 ignore_index reduction",
        |x| {
            let logarithms = x[0].log_softmax(1)?;
            Ok(vec![loss(x, &logarithms)?, logarithms])
        },
    );
}

fn loss(x: &Call, logarithms: &Tensor) -> Result<Tensor> {
    let is_ignored = match x.maybe_int("ignore_index")? {
        Some(ignored) => x[1].eq(Tensor::scalar(DType::I64, ignored))?,
        None => zeros(DType::Bool, x[1].dims())?,
    };
    let labels = is_ignored.select(0.0, &x[1])?;
    let weights = match x.optional(2) {
        Some(by_class) => by_class.take(&labels, 0)?,
        None => Tensor::scalar(logarithms.dtype(), 1)?,
    };
    let weights = is_ignored.select(0.0, weights)?;
    let own = taken_along(logarithms, &labels.expanded(1)?, 1)?.squeezed(1)?;
    let losses = is_ignored.select(0.0, own.neg()?.mul(&weights)?)?;
    match x.text("reduction", "mean")? {
        "none" => Ok(losses),
        "sum" => losses.sum(Over::ALL),
        "mean" => losses.sum(Over::ALL)?.div(weights.sum(Over::ALL)),
        other => bail!("wanted the reduction none, sum or mean, got `{other}`"),
    }
}
