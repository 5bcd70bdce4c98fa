//! Sums, products, norms and moments.

use crate::catalog::math::arithmetic::{ABS, SQUARE, SQUARED_DIFFERENCE};
use crate::catalog::prelude::*;
use crate::catalog::shape::views::{are_described, later};
use crate::op::Op;
use jarosite_kernels::Chunk;
use jarosite_kernels::reduce::{Fold, Reduction};

/// The parts of a reduction in one pass: a row on each element, a fold, and a last step on floats.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub row: Option<&'static Op>,
    pub fold: Fold,
    /// Takes a total and the number of elements in it. With it the result is a float.
    pub finish: Option<&'a (dyn Fn(f64, f64) -> f64 + Sync)>,
}

impl<'a> Pass<'a> {
    pub fn plain(fold: Fold) -> Self {
        Self {
            row: None,
            fold,
            finish: None,
        }
    }

    /// A float sum of a row's results.
    pub fn summing(row: &'static Op, finish: &'a (dyn Fn(f64, f64) -> f64 + Sync)) -> Self {
        Self {
            row: Some(row),
            fold: Fold::Sum,
            finish: Some(finish),
        }
    }

    /// Reduces x, or x and a y that broadcasts against it.
    pub fn run(self, x: &Tensor, y: Option<&Tensor>, over: Over) -> Result<Tensor> {
        let dims = Dim::broadcast(x.dims(), y.map_or(&[], Tensor::dims))?;
        let given = y.map_or(x.dtype(), |y| x.dtype().promote(y.dtype()));
        ensure!(given != DType::Utf8, "wanted numbers, got {given}");
        let (dtype, computed) = match self.finish {
            Some(_) if !given.is_float() => (DType::F32, DType::F64),
            _ => (given, given.computed()),
        };
        kernel(
            Spec {
                dtype,
                dims: over.reduce_dims(&dims)?,
            },
            |output| {
                let row = self.row.and_then(|op| op.row.as_ref());
                let formula = row.map(|row| row.formula(computed)).transpose()?;
                let formula = formula.map(|formula| move |chunk: &mut Chunk| formula(chunk, &[]));
                let formula = formula.as_ref().map(|formula| formula as _);
                let reduction = Reduction {
                    fold: self.fold,
                    computed,
                    formula,
                    finish: self.finish,
                };
                let (sizes, kept) = (Dim::sizes(&dims)?, over.keep().reduce_dims(&dims)?);
                match y {
                    None => reduction.run(&[x.array()?], Dim::sizes(&kept)?, output),
                    Some(y) => {
                        let (x, y) = (x.array()?.broadcast(sizes)?, y.array()?.broadcast(sizes)?);
                        reduction.run(&[&x, &y], Dim::sizes(&kept)?, output)
                    }
                }
            },
        )
    }
}

#[op(name = "reduce_sum", legacy = "REDUCE_SAME/0", method, grad = [over.restore(g, x)?.broadcast_like(x)?], bp)]
pub fn sum(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass::plain(Fold::Sum).run(x, None, over)
}

#[op(internal, grad = [g.broadcast_like(x)?])]
fn summed_later(x: &Tensor, like: &Tensor) -> Result<Tensor> {
    later(x, like, sum_like)
}

/// Sums over the axes along which `like` would be broadcast to x.
#[op(internal, method)]
pub fn sum_like(x: &Tensor, like: &Tensor) -> Result<Tensor> {
    let is_decided = |(own, wanted): (&Dim, &Dim)| {
        own.is(*wanted) || own.is(1) || wanted.is(1) || (own.is_number() && wanted.is_number())
    };
    let mut pairs = zip(x.dims().iter().rev(), like.dims().iter().rev());
    if !are_described(x, like) || !pairs.all(is_decided) {
        return summed_later(x, like);
    }
    let both = Dim::broadcast(x.dims(), like.dims())?;
    let added = both.len() - like.rank();
    let is_summed = |&axis: &usize| axis < added || !like.dims()[axis - added].is(both[axis]);
    let axes: Vec<i64> = (0..both.len())
        .filter(is_summed)
        .map(|axis| axis as i64)
        .collect();
    let x = x.broadcast(&both)?;
    if axes.is_empty() {
        Ok(x)
    } else {
        x.sum(Over::axes(&axes))?.reshaped(like.dims())
    }
}

#[op(name = "reduce_mean", legacy = "REDUCE_FLOAT/0", method, grad = [mean_gradient(g, &x.zeros_like()?, over)?], bp)]
pub fn mean(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass {
        finish: Some(&|total, count| total / count),
        ..Pass::plain(Fold::Sum)
    }
    .run(x, None, over)
}

/// The gradient of a mean: each element's share.
#[op(internal, primitive)]
fn mean_gradient(gradient: &Tensor, x: &Tensor, over: Over) -> Result<Tensor> {
    let Some(count) = over.count(x)?.known() else {
        return Ok(Spec::new(gradient.dtype(), x.dims()).into());
    };
    over.restore(gradient, x)?
        .mul(1.0 / count as f64)?
        .broadcast_like(x)
}

#[op(name = "reduce_prod", legacy = "REDUCE_SAME/3", method, grad = [over.restore(g, x)?.mul(product_of_others(x, over))?], bp)]
pub fn prod(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass::plain(Fold::Product).run(x, None, over)
}

/// Without a division, so that it holds at zeros too.
fn product_of_others(x: &Tensor, over: Over) -> Result<Tensor> {
    over.map_lanes(x, |lanes| {
        lanes
            .running_product(true)?
            .mul(lanes.flipped(-1)?.running_product(true)?.flipped(-1))
    })
}

#[op(internal, legacy = "REDUCE_SAME/4", grad = [over.restore(g, x)?.mul(x.sign())?])]
fn abs_sum(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass {
        row: Some(&ABS),
        ..Pass::plain(Fold::Sum)
    }
    .run(x, None, over)
}

#[op(internal, legacy = "REDUCE_FLOAT/1", grad = [mean_gradient(g, x, over)?.mul(x.sign())?])]
fn abs_mean(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass::summing(&ABS, &|total, count| total / count).run(x, None, over)
}

#[op(name = "reduce_norm1", legacy = "REDUCE_FLOAT/2", method, grad = [over.restore(g, x)?.mul(x.sign())?], bp)]
pub fn norm1(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass::summing(&ABS, &|total, _| total).run(x, None, over)
}

#[op(name = "reduce_norm2", legacy = "REDUCE_FLOAT/3", method, grad = [over.restore(&g.divide_no_nan(z)?, x)?.mul(x)?], bp)]
pub fn norm2(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass::summing(&SQUARE, &|total, _| total.sqrt()).run(x, None, over)
}

#[op(name = "reduce_sqnorm", legacy = "REDUCE_FLOAT/7", method, grad = [over.restore(&g.mul(2.0)?, x)?.mul(x)?], bp)]
pub fn squared_norm(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass::summing(&SQUARE, &|total, _| total).run(x, None, over)
}

/// The mean squared distance from the mean, in two passes, which is safe from cancellation.
#[op(internal, method, grad = [variance_gradient(g, x, over, corrected)?])]
pub fn variance(x: &Tensor, over: Over, corrected: bool) -> Result<Tensor> {
    let spent = f64::from(u8::from(corrected));
    // ND4J gives 0, and not NaN, for a single element.
    let finish = |total: f64, count: f64| total / if count > 1.0 { count - spent } else { count };
    let wide = x.to(if x.dtype().is_float() {
        x.dtype().computed()
    } else {
        DType::F64
    })?;
    let mean = wide.mean(over.keep())?;
    Pass::summing(&SQUARED_DIFFERENCE, &finish)
        .run(&wide, Some(&mean), over)?
        .to(x.dtype().or_float())
}

fn variance_gradient(gradient: &Tensor, x: &Tensor, over: Over, corrected: bool) -> Result<Tensor> {
    let count = if corrected {
        over.count(x)?.get()?.max(2) as f64
    } else {
        f64::INFINITY
    };
    let scaled = gradient.mul(2.0 / (1.0 - 1.0 / count))?;
    mean_gradient(&scaled, x, over)?.mul(x.sub(x.mean(over.keep())))
}

/// The second switch, a boolean or a float, corrects the bias.
#[op(legacy = "SUMMARYSTATS/0", bp)]
fn reduce_variance(
    x: &Tensor,
    over: Over,
    corrected: Option<bool>,
    #[default(0.0)] as_float: f64,
) -> Result<Tensor> {
    x.variance(over, corrected.unwrap_or(as_float != 0.0))
}

#[op(legacy = "SUMMARYSTATS/1", bp)]
fn reduce_stdev(
    x: &Tensor,
    over: Over,
    corrected: Option<bool>,
    #[default(0.0)] as_float: f64,
) -> Result<Tensor> {
    reduce_variance(x, over, corrected, as_float)?.sqrt()
}

#[op(internal, legacy = "REDUCE_FLOAT/8")]
fn entropy(x: &Tensor, over: Over) -> Result<Tensor> {
    x.x_ln_x()?.sum(over)?.neg()
}

#[op(internal, legacy = "REDUCE_FLOAT/9")]
fn log_entropy(x: &Tensor, over: Over) -> Result<Tensor> {
    entropy(x, over)?.ln()
}

#[op(internal, legacy = "REDUCE_FLOAT/10")]
fn shannon_entropy(x: &Tensor, over: Over) -> Result<Tensor> {
    entropy(x, over)?.mul(std::f64::consts::LOG2_E)
}

#[op(internal, legacy = "REDUCE_LONG/0", method, primitive)]
pub fn count_nonzero(x: &Tensor, over: Over) -> Result<Tensor> {
    let (mask, kept) = (x.to(DType::Bool)?, over.keep().result_dims(x)?);
    kernel(Spec::new(DType::I64, over.result_dims(x)?), |output| {
        let counting = Reduction {
            fold: Fold::Sum,
            computed: DType::I64,
            formula: None,
            finish: None,
        };
        counting.run(&[mask.array()?], Dim::sizes(&kept)?, output)
    })
}

#[op(internal, legacy = "REDUCE_LONG/1")]
fn count_zero(x: &Tensor, over: Over) -> Result<Tensor> {
    x.not()?.count_nonzero(over)
}

#[op(internal, legacy = "REDUCE_BOOL/0", method)]
pub fn any(x: &Tensor, over: Over) -> Result<Tensor> {
    x.count_nonzero(over)?.to(DType::Bool)
}

#[op(internal, legacy = "REDUCE_BOOL/1", method)]
pub fn all(x: &Tensor, over: Over) -> Result<Tensor> {
    count_zero(x, over)?.not()
}

#[op(internal, legacy = "REDUCE_BOOL/4")]
fn any_nan(x: &Tensor, over: Over) -> Result<Tensor> {
    x.is_nan()?.any(over)
}

#[op(internal, legacy = "REDUCE_BOOL/5")]
fn any_infinite(x: &Tensor, over: Over) -> Result<Tensor> {
    x.is_infinite()?.any(over)
}

/// Java's hash of a list, over the elements in c order. Floats count by their bits.
#[op(primitive)]
fn hashcode(x: &Tensor) -> Result<Tensor> {
    let words = match x.dtype() {
        DType::F64 | DType::Utf8 => x.reinterpreted(DType::I64)?,
        dtype if dtype.is_float() => x.to(DType::F32)?.reinterpreted(DType::I32)?,
        _ => x.clone(),
    };
    kernel(Spec::new(DType::I64, []), |output| {
        output.fill(
            words
                .values::<i64>()?
                .iter()
                .fold(1i64, |hash, word| hash.times(31).plus(*word)),
        )
    })
}
