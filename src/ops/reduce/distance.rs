//! Reductions of two tensors that broadcast.

use super::fold::Pass;
use crate::cpu::simd;
use crate::ops::math::arithmetic::{DISTANCE, MUL, SQUARED_DIFFERENCE};
use crate::ops::prelude::*;
use std::iter::zip;

/// A result's gradient, in a shape that broadcasts against both operands.
fn spread(gradient: &Tensor, x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    let both = Dim::broadcast(x.dims(), y.dims())?;
    gradient
        .reshaped(&over.keep().reduce_dims(&both)?)?
        .broadcast(&both)
}

#[op(
    name = "reduce_dot",
    internal,
    legacy = "REDUCE3/3",
    method,
    grad = [spread(g, x, y, over)?.mul(y)?, spread(g, x, y, over)?.mul(x)?],
    bp
)]
pub fn dot(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    Pass::summing(&MUL, &|total, _| total).run(x, Some(y), over)
}

#[op(internal, legacy = "REDUCE3/0", primitive)]
fn manhattan_distance(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    Pass::summing(&DISTANCE, &|total, _| total).run(x, Some(y), over)
}

#[op(internal, legacy = "REDUCE3/1", primitive)]
fn euclidean_distance(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    Pass::summing(&SQUARED_DIFFERENCE, &|total, _| total.sqrt()).run(x, Some(y), over)
}

#[row(internal)]
fn over_product<T: Float>(dividend: T, x: T, y: T) -> T {
    dividend / x / y
}

/// Past this length, three reductions on the pool beat one pass on this thread.
const LONGEST_ONE_PASS: usize = 1 << 14;

/// The cosine of two whole `FLOAT` arrays, such as word vectors, in one pass with wide sums.
#[op(internal, primitive)]
fn whole_cosine(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    const LANES: usize = 8;
    let dims = over.reduce_dims(x.dims())?;
    ensure!(
        x.count().agrees(y.count()) && dims.iter().all(|size| size.agrees(1)),
        "wanted two arrays of one length, reduced whole, got shapes {:?} and {:?}",
        x.dims(),
        y.dims()
    );
    kernel(Spec::new(DType::F32, dims), |output| {
        let (x, y) = (x.values::<f32>()?, y.values::<f32>()?);
        let ((xs, x_rest), (ys, y_rest)) = (x.as_chunks::<LANES>(), y.as_chunks::<LANES>());
        let [dot, x_square, y_square] = simd::run(
            #[inline(always)]
            || {
                let mut sums = [[0.0; LANES]; 3];
                let mut add = |x: &[f32], y: &[f32]| {
                    for (lane, (&x, &y)) in zip(x, y).enumerate() {
                        let (x, y) = (f64::from(x), f64::from(y));
                        sums[0][lane] += x * y;
                        sums[1][lane] += x * x;
                        sums[2][lane] += y * y;
                    }
                };
                for (x, y) in zip(xs, ys) {
                    add(x, y);
                }
                add(x_rest, y_rest);
                sums.map(|lanes| lanes.iter().sum::<f64>())
            },
        );
        output
            .slice_mut()
            .fill((dot / (x_square * y_square).sqrt()) as f32);
        Ok(())
    })
}

#[op(internal, legacy = "REDUCE3/2")]
fn cosine_similarity(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    let is_short = |x: &Tensor| {
        x.dtype() == DType::F32
            && x.array()
                .is_ok_and(|x| (1..=LONGEST_ONE_PASS).contains(&x.len()))
    };
    if is_short(x) && is_short(y) && x.dims() == y.dims() && over.count(x)? == x.count() {
        return whole_cosine(x, y, over);
    }
    let both = Dim::broadcast(x.dims(), y.dims())?;
    let length = |x: &Tensor| {
        if x.dims() == &both[..] {
            x.norm2(over)
        } else {
            x.broadcast(&both)?.norm2(over)
        }
    };
    let (x_length, y_length) = (length(x)?, length(y)?);
    x.dot(y, over)?.over_product(x_length, y_length)
}

#[op(internal, legacy = "REDUCE3/5")]
fn cosine_distance(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    cosine_similarity(x, y, over)?.one_minus()
}

#[op(internal, legacy = "REDUCE3/6")]
fn jaccard_distance(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    x.minimum(y)?
        .mean(over)?
        .div(x.maximum(y)?.mean(over))?
        .one_minus()
}

/// The share of elements that differ.
#[op(internal, legacy = "REDUCE3/7")]
fn hamming_distance(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    x.ne(y)?
        .to(x.dtype().or_float().computed())?
        .mean(over)?
        .to(x.dtype().or_float())
}

/// How many elements differ by more than the tolerance, which ND4J sends as the last float.
#[op(internal, legacy = "REDUCE3/4")]
fn count_differing(x: &Tensor, y: &Tensor, over: Over, floats: &[f64]) -> Result<Tensor> {
    let tolerance = floats.last().map_or(1e-5, |tolerance| tolerance.abs());
    x.differs(y, tolerance)?
        .count_nonzero(over)?
        .to(x.dtype().or_float())
}

/// `dot` in the operands' own type, so exact for integers.
#[op(internal, primitive)]
pub(crate) fn sum_of_products(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    Pass {
        row: Some(&MUL),
        ..Pass::plain(crate::cpu::reduce::Fold::Sum)
    }
    .run(x, Some(y), over)
}
