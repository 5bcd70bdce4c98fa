//! Support vector machines.

use super::Catalog;
use super::classical::{classified, rows_of, transformed};
use crate::call::{Call, unsupported};
use jarosite_base::{DType, Dim, Result, bail, dims, ensure};
use jarosite_kernels::Array;
use jarosite_ops::Tensor;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::{full, iota, joined};

/// The pairs of so many classes are listed one by one.
const MOST_CLASSES: usize = 1024;

pub fn declare(ops: &mut Catalog) {
    let regressor = "1 coefficients kernel_params kernel_type n_supports one_class post_transform \
                     rho support_vectors";
    ops.one("ai.onnx.ml.SVMRegressor", regressor, regression);
    let classifier = "1 classlabels_ints classlabels_strings coefficients kernel_params kernel_type \
                      post_transform prob_a prob_b rho support_vectors vectors_per_class";
    ops.many("ai.onnx.ml.SVMClassifier", classifier, classification);
}

/// The kernel of each row with each support vector.
fn similarities(x: &Call) -> Result<Tensor> {
    let rows = rows_of(&x[0])?.to(DType::F32)?;
    let vectors = x
        .tensor(&["support_vectors"])?
        .reshaped(&[Dim::UNKNOWN, rows.dim(1)?])?;
    let given = x.maybe_floats("kernel_params")?.unwrap_or_default();
    let [gamma, offset, degree] =
        [0, 1, 2].map(|nth| given.get(nth).map_or(0.0, |own| f64::from(*own)));
    let dots = || rows.mmul(&vectors.t()?);
    match x.text("kernel_type", "LINEAR")? {
        "LINEAR" => dots(),
        "POLY" => dots()?.mul(gamma)?.add(offset)?.pow(degree),
        "SIGMOID" => dots()?.mul(gamma)?.add(offset)?.tanh(),
        "RBF" => {
            let distances = rows
                .expanded(1)?
                .sub(&vectors)?
                .squared_norm(Over::axis(2))?;
            distances.mul(-gamma)?.exp()
        }
        other => bail!("wanted the kernel LINEAR, POLY, RBF or SIGMOID, got `{other}`"),
    }
}

fn regression(x: &Call) -> Result<Tensor> {
    let features = match x.int("n_supports", 0)? {
        1.. => similarities(x)?,
        _ => rows_of(&x[0])?.to(DType::F32)?,
    };
    let scores = features
        .mmul(&x.tensor(&["coefficients"])?.expanded(1)?)?
        .add(x.tensor(&["rho"]))?;
    match x.flag("one_class", false)? {
        true => scores.gt(0.0)?.select(Tensor::scalar(DType::F32, 1)?, -1.0),
        false => transformed(&scores, x.text("post_transform", "NONE")?),
    }
}

fn list(values: impl Iterator<Item = usize>) -> Result<Tensor> {
    let values = Vec::from_iter(values.map(|value| value as i64));
    Ok(Array::from_values(&[values.len()], &values)?.into())
}

/// One machine for each pair of classes, and the class that wins the most pairs.
fn classification(x: &Call) -> Result<Vec<Tensor>> {
    let labels = x.tensor(&["classlabels_ints", "classlabels_strings"])?;
    let (classes, counts) = (labels.count().get()?, x.ints("vectors_per_class")?);
    if counts.is_empty() {
        return Err(unsupported("a classifier without support vectors"));
    }
    ensure!(
        counts.len() == classes && (2..=MOST_CLASSES).contains(&classes),
        "wanted 2 to {MOST_CLASSES} classes with a count of vectors each, got {classes} and {}",
        counts.len()
    );
    let kernels = similarities(x)?;
    let batch = kernels.dim(0)?;
    let coefficients = x
        .tensor(&["coefficients"])?
        .reshaped(&dims![classes - 1, kernels.dim(1)?])?;
    // What the vectors of each class say against each other class.
    let (mut start, mut parts) = (0, Vec::new());
    for &count in counts {
        let count = Dim::checked(count)?.get()?;
        let own = coefficients.narrowed(1, start, count)?;
        parts.push(kernels.narrowed(1, start, count)?.mmul(&own.t()?)?);
        start += count;
    }
    let (parts, others) = (joined(&parts, 1)?, classes - 1);
    let pairs = || (0..classes).flat_map(|low| (low + 1..classes).map(move |high| (low, high)));
    let margins = parts
        .take(
            &list(pairs().map(|(low, high)| low * others + high - 1))?,
            1,
        )?
        .add(parts.take(&list(pairs().map(|(low, high)| high * others + low))?, 1))?
        .add(x.tensor(&["rho"]))?;

    // From each pair's share for its lower class, the share of each class against each other.
    let by_class = |shares: Tensor| {
        let count = classes * others / 2;
        let mut places = vec![2 * count; classes * classes];
        for (pair, (low, high)) in pairs().enumerate() {
            places[low * classes + high] = pair;
            places[high * classes + low] = count + pair;
        }
        let sides = [shares.one_minus()?, full(DType::F32, dims![batch, 1], 0.0)?];
        let all = joined(&[&[shares], &sides[..]].concat(), 1)?;
        all.take(&list(places.into_iter())?, 1)?
            .reshaped(&dims![batch, classes, classes])
    };
    let votes = by_class(margins.gt(0.0)?.to(DType::F32)?)?.sum(Over::axis(2))?;
    let scores = match x
        .maybe_tensor(&["prob_a"])?
        .filter(|own| !own.count().is(0))
    {
        Some(slopes) => {
            let odds = margins.mul(slopes)?.add(x.tensor(&["prob_b"]))?.neg()?;
            coupled(&by_class(odds.sigmoid()?.clamp(1e-7, 1.0 - 1e-7)?)?)?
        }
        None if classes == 2 => joined(&[margins.neg()?, margins], 1)?,
        None => margins,
    };
    let scores = transformed(&scores, x.text("post_transform", "NONE")?)?;
    classified(&labels, &votes, scores)
}

/// The probabilities of classes from those of their pairs, by the second method of Wu, Lin and Weng
/// (2004). It stops where scikit-learn's does, which is short of the exact minimum.
fn coupled(pairwise: &Tensor) -> Result<Tensor> {
    let [batch, classes, _] = pairwise.dims_of("pairs")?;
    let (count, last) = (classes.get()?, Over::axis(-1).keep());
    let each = iota(classes, DType::I64)?;
    let unit = each.expanded(1)?.eq(&each)?.to(DType::F32)?;
    let diagonal = pairwise.squared_norm(Over::axis(1))?;
    let form = unit
        .mul(diagonal.expanded(1))?
        .sub(pairwise.mul(pairwise.t()))?;
    let excess = |shares: &Tensor| {
        let slopes = form.mul(shares.expanded(1))?.sum(Over::axis(2))?;
        slopes.sub(slopes.mul(shares)?.sum(last))
    };
    let mut shares = full(DType::F32, [batch, classes], 1.0 / count as f64)?;
    for _ in 0..100 {
        let goes_on = excess(&shares)?
            .abs()?
            .max(last)?
            .ge(0.005 / count as f64)?;
        if goes_on.any(Over::ALL)?.item::<u8>("a test")? == 0 {
            break;
        }
        let mut next = shares.clone();
        for class in 0..count {
            next = next.sub(excess(&next)?.div(&diagonal)?.mul(unit.at(0, class)))?;
            next = next.div(next.sum(last))?;
        }
        shares = goes_on.select(next, shares)?;
    }
    Ok(shares)
}
