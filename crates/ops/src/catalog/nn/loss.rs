//! Loss functions.
//!
//! Most take predictions, weights and labels, and a [`Reduction`]. Their `_grad` ops take the
//! same, and yield the gradients of the summed result for all three.

use crate::catalog::prelude::*;
use std::f64::consts::TAU;

/// What becomes of the weighted losses.
#[derive(Clone, Copy, PartialEq)]
enum Reduction {
    None,
    Sum,
    /// The sum over that of the weights.
    WeightedMean,
    /// The sum over the number of weights that are not zero.
    NonzeroMean,
}

choice!(Reduction: None, Sum, WeightedMean, NonzeroMean);

/// Weights and reduces what `losses` makes of the predictions and the labels. A mean of nothing is
/// 0. Halves are widened, since the sums and counts would overflow them.
fn weighted(
    [predictions, weights, labels]: [&Tensor; 3],
    reduction: Reduction,
    losses: impl FnOnce(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    labels.expect_dims("labels", predictions.dims())?;
    let dtype = predictions.dtype().or_float();
    let wide = |x: &Tensor| x.to(dtype.computed());
    let losses = losses(&wide(predictions)?, &wide(labels)?)?;
    let weights = spread(&wide(weights)?, &losses)?;
    let total = || weights.dot(&losses, Over::ALL);
    let reduced = match reduction {
        Reduction::None => losses.mul(&weights),
        Reduction::Sum => total(),
        Reduction::WeightedMean => total()?.divide_no_nan(weights.sum(Over::ALL)),
        Reduction::NonzeroMean => total()?.divide_no_nan(wide(&weights.ne(0.0)?)?.sum(Over::ALL)),
    };
    reduced?.to(dtype)
}

/// A weight for each loss. A column of losses also takes its weights as a vector or a row. Along
/// an axis of size 1 a loss may have several weights, and then counts once with each.
fn spread(weights: &Tensor, losses: &Tensor) -> Result<Tensor> {
    let is_vector = weights.dims().contains(&weights.count());
    let weights = match losses.dims() {
        _ if weights.count() == 1 => weights.reshaped(&[])?,
        [rows, cols] if *cols == 1 && is_vector && weights.count().agrees(*rows) => {
            weights.flat()?.expanded(1)?
        }
        dims if dims.len() == weights.rank() => weights.clone(),
        dims => {
            weights.sizes()?;
            bail!(
                "wanted one weight or weights of the rank of {dims:?}, got shape {:?}",
                weights.dims()
            )
        }
    };
    let dims = Dim::broadcast(weights.dims(), losses.dims())?;
    if dims[..] == *losses.dims() {
        weights.broadcast_like(losses)
    } else {
        weights.broadcast(&dims)
    }
}

/// The gradients of the sum of a loss, all in the type of the first input.
fn gradients_of_sum<const N: usize>(
    inputs: [&Tensor; N],
    loss: &dyn Fn(&[Tensor]) -> Result<Tensor>,
) -> Result<Vec<Tensor>> {
    let dtype = inputs[0].dtype().or_float();
    let inputs = inputs
        .iter()
        .map(|x| x.to(dtype))
        .collect::<Result<Vec<_>>>()?;
    gradients(&inputs, &[Tensor::scalar(dtype, 1.0)?], |inputs| {
        Ok(vec![loss(inputs)?])
    })
}

/// Declares a weighted loss and its `_grad` op from the formula of its unweighted values.
macro_rules! loss {
    (
        $(#[$doc:meta])*
        $name:ident, $grad:ident,
        |$predictions:ident, $labels:ident $(, $setting:ident: $type:ty)*| $formula:expr
    ) => {
        $(#[$doc])*
        #[op]
        fn $name(
            $predictions: &Tensor,
            weights: &Tensor,
            $labels: &Tensor,
            reduction: Reduction,
            $($setting: $type,)*
        ) -> Result<Tensor> {
            weighted([$predictions, weights, $labels], reduction, |$predictions, $labels| $formula)
        }

        #[op(outputs = 3)]
        fn $grad(
            $predictions: &Tensor,
            weights: &Tensor,
            $labels: &Tensor,
            reduction: Reduction,
            $($setting: $type,)*
        ) -> Result<Vec<Tensor>> {
            gradients_of_sum([$predictions, weights, $labels], &|inputs| {
                $name(&inputs[0], &inputs[1], &inputs[2], reduction, $($setting),*)
            })
        }
    };
}

loss! {
    absolute_difference_loss, absolute_difference_loss_grad,
    |predictions, labels| predictions.sub(labels)?.abs()
}

loss! {
    mean_sqerr_loss, mean_sqerr_loss_grad,
    |predictions, labels| predictions.squared_difference(labels)
}

loss! {
    /// Quadratic for errors up to `delta`, and linear beyond.
    huber_loss, huber_loss_grad,
    |predictions, labels, delta: f64| {
        let error = predictions.sub(labels)?.abs()?;
        let near = error.minimum(delta)?;
        near.mul(error.sub(near.mul(0.5)))
    }
}

loss! {
    /// The labels are 0 or 1.
    hinge_loss, hinge_loss_grad,
    |logits, labels| labels.mul(2.0)?.sub(1.0)?.mul(logits)?.one_minus()?.relu(0.0)
}

loss! {
    log_loss, log_loss_grad,
    |probabilities, labels, epsilon: f64| {
        let hit = probabilities.add(epsilon)?.ln()?.mul(labels)?;
        let miss = probabilities.one_minus()?.add(epsilon)?.ln()?;
        miss.mul(labels.sub(1.0))?.sub(hit)
    }
}

loss! {
    /// With `full`, it adds Stirling's approximation of the logarithm of the label's factorial.
    log_poisson_loss, log_poisson_loss_grad,
    |log_rates, labels, full: Option<Flag>| match full {
        Some(Flag(true)) => labels.full_poisson_loss(log_rates),
        _ => labels.poisson_loss(log_rates),
    }
}

#[row(
    internal,
    grad = [g.mul(log_rate)?.neg()?, g.mul(log_rate.exp()?.sub(count))?]
)]
fn poisson_loss<T: Float>(count: T, log_rate: T) -> T {
    log_rate.exp() - count * log_rate
}

/// The factorial of a count of 0 is 1, where Stirling's formula has no value.
#[row(
    internal,
    grad = [
        g.mul(count.ne(0.0)?.select(count.ln()?.add(count.rdiv(0.5)), 0.0)?.sub(log_rate))?,
        g.mul(log_rate.exp()?.sub(count))?,
    ]
)]
fn full_poisson_loss<T: Float>(count: T, log_rate: T) -> T {
    let stirling = count * count.ln() - count + T::of(0.5) * (T::of(TAU) * count).ln();
    log_rate.exp() - count * log_rate + if count == T::ZERO { T::ZERO } else { stirling }
}

loss! {
    /// Both operands should have length 1 along the axis, which the losses keep with size 1.
    cosine_distance_loss, cosine_distance_loss_grad,
    |predictions, labels, axis: i64| predictions.dot(labels, Over::axis(axis).keep())?.one_minus()
}

loss! {
    /// For each example, twice the mean over pairs of its elements of the squared difference
    /// between their errors. That is four times the variance of the errors.
    mean_pairwssqerr_loss, mean_pairwssqerr_loss_grad,
    |predictions, labels| {
        let errors = predictions.sub(labels)?;
        let features: Vec<_> = (1..errors.rank() as i64).collect();
        let over = Over::axes(&features).keep();
        if features.is_empty() || over.count(&errors)? == 1 {
            return errors.zeros_like();
        }
        errors.variance(over, true)?.mul(4.0)
    }
}

/// Moves labels towards an even spread over so many classes.
fn smoothed(labels: &Tensor, smoothing: f64, classes: Dim) -> Result<Tensor> {
    if smoothing == 0.0 {
        return Ok(labels.clone());
    }
    labels
        .mul(1.0 - smoothing)?
        .add(smoothing / classes.get()? as f64)
}

/// The cross entropy of a sigmoid, given the weights of the answers yes and no.
fn binary_cross_entropy(logits: &Tensor, yes: &Tensor, no: &Tensor) -> Result<Tensor> {
    logits
        .softplus()?
        .mul(no)?
        .sub(logits.log_sigmoid()?.mul(yes))
}

loss! {
    sigm_cross_entropy_loss, sigm_cross_entropy_loss_grad,
    |logits, labels, smoothing: f64| {
        let labels = smoothed(labels, smoothing, 2.into())?;
        binary_cross_entropy(logits, &labels, &labels.one_minus()?)
    }
}

/// The weights, one or one for each class, scale the loss of positive targets.
#[op]
fn weighted_cross_entropy_with_logits(
    targets: &Tensor,
    logits: &Tensor,
    weights: &Tensor,
) -> Result<Tensor> {
    targets.expect_dims("targets", logits.dims())?;
    let dtype = logits.float_type("logits")?;
    let weights = match weights.count().known() {
        Some(1) => weights.reshaped(&[])?,
        _ => weights.flat()?.broadcast(&[logits.dim(-1)?])?,
    };
    let targets = targets.to(dtype)?;
    binary_cross_entropy(
        logits,
        &targets.mul(weights.to(dtype))?,
        &targets.one_minus()?,
    )
}

loss! {
    /// The classes are the last axis. As in ND4J, the losses of a matrix are a column.
    softmax_cross_entropy_loss, softmax_cross_entropy_loss_grad,
    |logits, labels, smoothing: f64| {
        let labels = smoothed(labels, smoothing, logits.dim(-1)?)?;
        let losses = softmax_cross_entropy_loss_with_logits(logits, &labels, -1)?;
        if losses.rank() == 1 { losses.expanded(1) } else { Ok(losses) }
    }
}

#[op]
fn softmax_cross_entropy_loss_with_logits(
    logits: &Tensor,
    labels: &Tensor,
    #[default(-1)] axis: i64,
) -> Result<Tensor> {
    labels.expect_dims("labels", logits.dims())?;
    let logarithms = logits.log_softmax(axis)?;
    logarithms
        .dot(&labels.to(logarithms.dtype())?, Over::axis(axis))?
        .neg()
}

#[op(outputs = 2)]
fn softmax_cross_entropy_loss_with_logits_grad(
    logits: &Tensor,
    labels: &Tensor,
    #[default(-1)] axis: i64,
) -> Result<Vec<Tensor>> {
    gradients_of_sum([logits, labels], &|inputs| {
        softmax_cross_entropy_loss_with_logits(&inputs[0], &inputs[1], axis)
    })
}

/// Whether each class, along the last axis of the logits, is the one that its label names.
fn is_labelled(labels: &Tensor, logits: &Tensor) -> Result<Tensor> {
    let classes = iota(logits.dim(-1)?, DType::I64)?;
    labels.expect_dims("labels", &logits.dims()[..logits.rank() - 1])?;
    // Taking refuses a label that is no class.
    classes
        .take(&labels.to(DType::I64)?, 0)?
        .expanded(-1)?
        .eq(classes)
}

/// Each label is the number of a class.
#[op]
fn sparse_softmax_cross_entropy_loss_with_logits(
    labels: &Tensor,
    logits: &Tensor,
) -> Result<Tensor> {
    let chosen = is_labelled(labels, logits)?.select(logits.log_softmax(-1), 0.0)?;
    chosen.sum(Over::axis(-1))?.neg()
}

/// Yields the gradient of the logits alone.
#[op]
fn sparse_softmax_cross_entropy_loss_with_logits_grad(
    labels: &Tensor,
    logits: &Tensor,
) -> Result<Tensor> {
    logits.softmax(-1)?.sub(is_labelled(labels, logits))
}

/// Half the sum of squares.
#[op]
fn l2_loss(x: &Tensor) -> Result<Tensor> {
    x.squared_norm(Over::ALL)?.mul(0.5)
}

/// The labels, after a check that they need no broadcasting to meet the outputs.
#[op(internal)]
fn labels_for(labels: &Tensor, outputs: &Tensor) -> Result<Tensor> {
    labels.expect_dims("labels", outputs.dims())?;
    labels.to(outputs.dtype())
}
