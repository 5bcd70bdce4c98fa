//! The ops of `ai.onnx.ml` for linear models and preprocessing.

use super::Catalog;
use super::elementwise::{chosen, comparable};
use super::shapes::resized;
use crate::call::{Call, Settings, unsupported};
use jarosite_base::{DType, Dim, Result, bail, ensure, text};
use jarosite_kernels::Array;
use jarosite_ops::Tensor;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::{joined, zeros};

pub fn declare(ops: &mut Catalog) {
    preprocessing(ops);
    lookups(ops);
    // `multi_class` says how the model was fitted, which changes nothing here.
    let classifier =
        "1 classlabels_ints classlabels_strings coefficients intercepts multi_class post_transform";
    ops.many("ai.onnx.ml.LinearClassifier", classifier, |x| {
        let labels = x.tensor(&["classlabels_ints", "classlabels_strings"])?;
        let mut scores = linear(x)?;
        if scores.dim(1)?.is(1) && labels.count().is(2) {
            scores = joined(&[scores.neg()?, scores], 1)?;
        }
        classified(
            &labels,
            &scores,
            transformed(&scores, x.text("post_transform", "NONE")?)?,
        )
    });
    ops.one(
        "ai.onnx.ml.LinearRegressor",
        "1 coefficients intercepts post_transform targets",
        |x| transformed(&linear(x)?, x.text("post_transform", "NONE")?),
    );
    // The labels are a part of the output's declaration.
    ops.one(
        "ai.onnx.ml.ZipMap",
        "1 classlabels_int64s classlabels_strings",
        |x| rows_of(&x[0]),
    );
}

/// A single example may come as a vector.
pub(super) fn rows_of(x: &Tensor) -> Result<Tensor> {
    ensure!(
        matches!(x.rank(), 1 | 2),
        "wanted a row for each example, got {x:?}"
    );
    if x.rank() == 1 {
        x.expanded(0)
    } else {
        Ok(x.clone())
    }
}

pub(super) fn transformed(scores: &Tensor, transform: &str) -> Result<Tensor> {
    match transform {
        "NONE" => Ok(scores.clone()),
        "LOGISTIC" => scores.sigmoid(),
        "SOFTMAX" => scores.softmax(-1),
        "SOFTMAX_ZERO" => scores
            .eq(0.0)?
            .select(f64::NEG_INFINITY, scores)?
            .softmax(-1),
        other => Err(unsupported(format_args!("the transform `{other}`"))),
    }
}

/// The label with the best of `ranking` in each row, and the scores to show.
pub(super) fn classified(labels: &Tensor, ranking: &Tensor, scores: Tensor) -> Result<Vec<Tensor>> {
    let best = ranking.argmax(Over::axis(1), DType::I64)?;
    Ok(vec![labels.take(&best, 0)?, scores.to(DType::F32)?])
}

fn linear(x: &Call) -> Result<Tensor> {
    let rows = rows_of(&x[0])?.to(DType::F32)?;
    let weights = x
        .tensor(&["coefficients"])?
        .reshaped(&[Dim::UNKNOWN, rows.dim(1)?])?;
    let intercepts = x.maybe_tensor(&["intercepts"])?;
    intercepts
        .iter()
        .try_fold(rows.mmul(&weights.t()?)?, |sums, own| sums.add(own))
}

fn preprocessing(ops: &mut Catalog) {
    ops.one("ai.onnx.ml.Scaler", "1 offset scale", |x| {
        x[0].to(DType::F32)?
            .sub(x.tensor(&["offset"]))?
            .mul(x.tensor(&["scale"]))
    });
    ops.one("ai.onnx.ml.Normalizer", "1 norm", |x| {
        let (rows, over) = (x[0].to(DType::F32)?, Over::axis(-1).keep());
        let norms = match x.text("norm", "MAX")? {
            "MAX" => rows.max(over)?,
            "L1" => rows.norm1(over)?,
            "L2" => rows.norm2(over)?,
            other => bail!("wanted the norm MAX, L1 or L2, got `{other}`"),
        };
        rows.div(norms.eq(0.0)?.select(1.0, &norms))
    });
    ops.one("ai.onnx.ml.Binarizer", "1 threshold", |x| {
        x[0].gt(Tensor::scalar(DType::F32, x.float("threshold", 0.0)?))?
            .to(x[0].dtype())
    });
    let imputer =
        "1 imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64";
    ops.one("ai.onnx.ml.Imputer", imputer, |x| {
        let is_missing = match (
            x[0].dtype().is_float(),
            x.float("replaced_value_float", 0.0)?,
        ) {
            (true, marker) if marker.is_nan() => x[0].is_nan()?,
            (true, marker) => x[0].eq(marker)?,
            (false, _) => x[0].eq(Tensor::scalar(
                DType::I64,
                x.int("replaced_value_int64", 0)?,
            ))?,
        };
        let values = x.tensor(&["imputed_value_floats", "imputed_value_int64s"])?;
        is_missing.select(values.to(x[0].dtype()), &x[0])
    });
    ops.one("ai.onnx.ml.ArrayFeatureExtractor", "2", |x| {
        let picked = x[0].take(&x[1].flat()?, -1)?;
        if picked.rank() == 1 {
            picked.expanded(0)
        } else {
            Ok(picked)
        }
    });
    ops.one("ai.onnx.ml.FeatureVectorizer", "1+ inputdimensions", |x| {
        let widths = x.ints("inputdimensions")?;
        ensure!(
            widths.len() == x.inputs.len(),
            "wanted a width for each input, got {widths:?}"
        );
        let part = |(input, &width): (Tensor, &i64)| {
            let rows = rows_of(&input)?.to(DType::F32)?;
            let growth = width.saturating_sub(rows.dim(1)?.get()? as i64);
            resized(&rows, 1, [0, growth], &zeros(DType::F32, [])?)
        };
        joined(
            &x.present()
                .into_iter()
                .zip(widths)
                .map(part)
                .collect::<Result<Vec<_>>>()?,
            1,
        )
    });
}

/// Whether each element is each of the keys, along a new last axis. NaN is found as NaN.
fn matches(x: &Tensor, keys: &Tensor) -> Result<Tensor> {
    let (x, keys) = (
        comparable(&x.to(keys.dtype())?)?.expanded(-1)?,
        comparable(&keys.flat()?)?,
    );
    x.eq(&keys)?.or(x.is_nan()?.and(keys.is_nan(), 0.0), 0.0)
}

fn looked_up(x: &Call, keys: &Tensor, values: &Tensor) -> Result<Tensor> {
    let (found, last) = (matches(&x[0], keys)?, Over::axis(-1));
    let nearest = values.flat()?.take(&found.argmax(last, DType::I64)?, 0)?;
    chosen(&found.any(last)?, &nearest, &default_of(x, values.dtype())?)
}

fn default_of(settings: &Settings, dtype: DType) -> Result<Tensor> {
    match (settings.maybe_tensor(&["default_tensor"])?, dtype) {
        (Some(given), _) => given.reshaped(&[]),
        (None, DType::Utf8) => {
            let key = text::key(settings.text("default_string", "_Unused")?.as_bytes());
            Ok(Array::from_values(&[], &[key])?.reinterpreted(dtype).into())
        }
        (None, _) if dtype.is_float() => {
            Tensor::scalar(dtype, settings.float("default_float", -0.0)?)
        }
        (None, _) => Tensor::scalar(dtype, settings.int("default_int64", -1)?),
    }
}

fn lookups(ops: &mut Catalog) {
    let encoder = "1 default_float default_int64 default_string default_tensor keys_floats keys_int64s \
                   keys_strings keys_tensor values_floats values_int64s values_strings values_tensor";
    ops.one("ai.onnx.ml.LabelEncoder", encoder, |x| {
        let keys = x.tensor(&["keys_int64s", "keys_strings", "keys_floats", "keys_tensor"])?;
        looked_up(
            x,
            &keys,
            &x.tensor(&[
                "values_int64s",
                "values_strings",
                "values_floats",
                "values_tensor",
            ])?,
        )
    });
    ops.one(
        "ai.onnx.ml.CategoryMapper",
        "1 cats_int64s cats_strings default_int64 default_string",
        |x| {
            let (numbers, names) = (x.tensor(&["cats_int64s"])?, x.tensor(&["cats_strings"])?);
            match x[0].dtype() {
                DType::Utf8 => looked_up(x, &names, &numbers),
                _ => looked_up(x, &numbers, &names),
            }
        },
    );
    ops.one(
        "ai.onnx.ml.OneHotEncoder",
        "1 cats_int64s cats_strings zeros",
        |x| {
            let found = matches(&x[0], &x.tensor(&["cats_int64s", "cats_strings"])?)?;
            if !x.flag("zeros", true)? {
                let is_known = found
                    .any(Over::axis(-1))?
                    .flat()?
                    .all(Over::ALL)?
                    .item::<u8>("a test")?
                    != 0;
                ensure!(
                    is_known,
                    "wanted categories that the model was fitted on, got another"
                );
            }
            found.to(DType::F32)
        },
    );
}
