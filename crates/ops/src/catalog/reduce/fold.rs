//! Sums, products, norms and moments.

use super::extreme::abs_max;
use crate::catalog::math::arithmetic::{ABS, SQUARE, SQUARED_DIFFERENCE};
use crate::catalog::prelude::*;
use crate::catalog::shape::views::{are_described, later};
use crate::op::Op;
use jarosite_kernels::Chunk;
use jarosite_kernels::reduce::{Fold, Reduction};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The parts of a reduction in one pass: a row on each element, a fold, and a last step on floats.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub row: Option<&'static Op>,
    pub fold: Fold,
    /// Takes a total and the number of elements in it. With it the result is a float.
    pub finish: Option<&'a (dyn Fn(f64, f64) -> f64 + Sync)>,
    /// Whether the last step takes a root, so that a tiny total still matters.
    pub is_root: bool,
}

impl<'a> Pass<'a> {
    pub fn plain(fold: Fold) -> Self {
        Self {
            row: None,
            fold,
            finish: None,
            is_root: false,
        }
    }

    /// A float sum of a row's results.
    pub fn summing(row: &'static Op, finish: &'a (dyn Fn(f64, f64) -> f64 + Sync)) -> Self {
        Self {
            row: Some(row),
            fold: Fold::Sum,
            finish: Some(finish),
            is_root: false,
        }
    }

    /// Reduces x, or x and a y that broadcasts against it.
    pub fn run(self, x: &Tensor, y: Option<&Tensor>, over: Over) -> Result<Tensor> {
        self.run_noting(x, y, over, &AtomicBool::new(false))
    }

    /// A total of `f32`s that leaves their range is made again in `f64`. `is_lost` tells of one that
    /// left that range too.
    fn run_noting(
        self,
        x: &Tensor,
        y: Option<&Tensor>,
        over: Over,
        is_lost: &AtomicBool,
    ) -> Result<Tensor> {
        let dims = Dim::broadcast(x.dims(), y.map_or(&[], Tensor::dims))?;
        let given = y.map_or(x.dtype(), |y| x.dtype().promote(y.dtype()));
        ensure!(given != DType::Utf8, "wanted numbers, got {given}");
        let (dtype, computed) = match self.finish {
            Some(_) if !given.is_float() => (DType::F32, DType::F64),
            _ => (given, given.computed()),
        };
        let spec = Spec {
            dtype,
            dims: over.reduce_dims(&dims)?,
        };
        kernel(spec, |output| {
            let (sizes, kept) = (Dim::sizes(&dims)?, over.keep().reduce_dims(&dims)?);
            let mut reduce = |computed: DType| {
                let row = self.row.and_then(|op| op.row.as_ref());
                let formula = row.map(|row| row.formula(computed)).transpose()?;
                let formula = formula.map(|formula| move |chunk: &mut Chunk| formula(chunk, &[]));
                let least = self.least_total(computed);
                let finish = self.finish.map(|finish| {
                    move |total: f64, count: f64| {
                        // Equal operands are common, and their distance is rightly 0.
                        let is_sound = (least..=f64::MAX).contains(&total.abs())
                            || (total == 0.0 && (y.is_some() || count == 0.0));
                        if !is_sound {
                            is_lost.store(true, Relaxed);
                        }
                        finish(total, count)
                    }
                });
                let reduction = Reduction {
                    fold: self.fold,
                    computed,
                    formula: formula.as_ref().map(|formula| formula as _),
                    finish: finish.as_ref().map(|finish| finish as _),
                };
                match y {
                    None => reduction.run(&[x.array()?], Dim::sizes(&kept)?, output),
                    Some(y) => {
                        let (x, y) = (x.array()?.broadcast(sizes)?, y.array()?.broadcast(sizes)?);
                        reduction.run(&[&x, &y], Dim::sizes(&kept)?, output)
                    }
                }
            };
            reduce(computed)?;
            if computed == DType::F32 && is_lost.load(Relaxed) {
                reduce(DType::F64)?;
            }
            is_lost.store(is_lost.load(Relaxed) && given == DType::F64, Relaxed);
            Ok(())
        })
    }

    /// Below this, a total may have lost terms to underflow that its result would show.
    fn least_total(self, computed: DType) -> f64 {
        match computed {
            _ if !self.is_root => 0.0,
            DType::F32 => 1e-30,
            _ => 1e-290,
        }
    }
}

/// The root of the summed squares of x, or of its differences from y, over `divisor(count)`. It is
/// right wherever the result fits its type, though the squares may not.
pub(super) fn root_of_squares(
    x: &Tensor,
    y: Option<&Tensor>,
    over: Over,
    divisor: impl Fn(f64) -> f64 + Sync,
) -> Result<Tensor> {
    let finish = |total: f64, count: f64| (total / divisor(count)).sqrt();
    let pass = |row| Pass {
        is_root: true,
        ..Pass::summing(row, &finish)
    };
    let (row, is_lost) = (
        y.map_or(&SQUARE, |_| &SQUARED_DIFFERENCE),
        AtomicBool::new(false),
    );
    let roots = pass(row).run_noting(x, y, over, &is_lost)?;
    if !is_lost.into_inner() {
        return Ok(roots);
    }
    let terms = y.map_or_else(|| Ok(x.clone()), |y| x.sub(y))?;
    let largest = abs_max(&terms, over.keep())?;
    let scale = largest.clamp(f64::MIN_POSITIVE, f64::MAX)?;
    let scaled = pass(&SQUARE).run(&terms.div(&scale)?, None, over)?;
    scaled.mul(scale.reshaped_like(&scaled))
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
    root_of_squares(x, None, over, |_| 1.0)
}

#[op(name = "reduce_sqnorm", legacy = "REDUCE_FLOAT/7", method, grad = [over.restore(&g.mul(2.0)?, x)?.mul(x)?], bp)]
pub fn squared_norm(x: &Tensor, over: Over) -> Result<Tensor> {
    Pass::summing(&SQUARE, &|total, _| total).run(x, None, over)
}

/// The mean squared distance from the mean, in two passes, which is safe from cancellation.
#[op(internal, method, grad = [variance_gradient(g, x, over, corrected)?])]
pub fn variance(x: &Tensor, over: Over, corrected: bool) -> Result<Tensor> {
    let finish = |total: f64, count: f64| total / freedom(count, corrected);
    let [wide, mean] = with_mean(x, over)?;
    Pass::summing(&SQUARED_DIFFERENCE, &finish)
        .run(&wide, Some(&mean), over)?
        .to(x.dtype().or_float())
}

/// The root of the variance, also where that would not fit the type.
#[op(internal, grad = [variance_gradient(&g.div(z.mul(2.0))?, x, over, corrected)?])]
fn deviation(x: &Tensor, over: Over, corrected: bool) -> Result<Tensor> {
    let [wide, mean] = with_mean(x, over)?;
    root_of_squares(&wide, Some(&mean), over, |count| freedom(count, corrected))?
        .to(x.dtype().or_float())
}

/// ND4J gives 0, and not NaN, for a single element.
fn freedom(count: f64, corrected: bool) -> f64 {
    if corrected && count > 1.0 {
        count - 1.0
    } else {
        count
    }
}

fn with_mean(x: &Tensor, over: Over) -> Result<[Tensor; 2]> {
    let wide = x.to(if x.dtype().is_float() {
        x.dtype().computed()
    } else {
        DType::F64
    })?;
    let mean = wide.mean(over.keep())?;
    Ok([wide, mean])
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
    deviation(x, over, corrected.unwrap_or(as_float != 0.0))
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
