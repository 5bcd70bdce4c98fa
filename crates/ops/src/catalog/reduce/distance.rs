//! Reductions of two tensors that broadcast.

use super::all_pairs::AllPairs;
use super::fold::{Pass, root_of_squares};
use crate::catalog::math::arithmetic::{DISTANCE, MUL};
use crate::catalog::prelude::*;
use jarosite_kernels::pairs::Distance;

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
    match AllPairs::of(x, y, over)? {
        Some(pairs) => pairs.products(),
        None => Pass::summing(&MUL, &|total, _| total).run(x, Some(y), over),
    }
}

#[op(internal, legacy = "REDUCE3/0", grad = [spread(g, x, y, over)?.mul(x.sub(y)?.sign())?, spread(g, x, y, over)?.mul(y.sub(x)?.sign())?])]
fn manhattan_distance(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    match AllPairs::of(x, y, over)? {
        Some(pairs) => pairs.distances(Distance::Manhattan),
        None => Pass::summing(&DISTANCE, &|total, _| total).run(x, Some(y), over),
    }
}

#[op(internal, legacy = "REDUCE3/1", grad = [spread(&g.divide_no_nan(z)?, x, y, over)?.mul(x.sub(y))?, spread(&g.divide_no_nan(z)?, x, y, over)?.mul(y.sub(x))?])]
fn euclidean_distance(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    match AllPairs::of(x, y, over)? {
        Some(pairs) => pairs.distances(Distance::Euclidean),
        None => root_of_squares(x, Some(y), over, |_| 1.0),
    }
}

#[row(internal, grad = [g.over_product(x, y)?, g.mul(z)?.div(x)?.neg()?, g.mul(z)?.div(y)?.neg()?])]
fn over_product<T: Float>(dividend: T, x: T, y: T) -> T {
    dividend / x / y
}

/// Past this length, three reductions on the pool beat one pass on this thread.
const LONGEST_ONE_PASS: usize = 1 << 14;

/// The cosine of two whole arrays of floats, such as word vectors, in one pass with wide sums.
#[op(internal, grad = [cosine_slope(x, y, z)?.mul(g)?, cosine_slope(y, x, z)?.mul(g)?])]
fn whole_cosine(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    let (dtype, dims) = (x.float_type("a vector")?, over.reduce_dims(x.dims())?);
    ensure!(
        x.count().agrees(y.count()) && dims.iter().all(|size| size.agrees(1)),
        "wanted two arrays of one length, reduced whole, got shapes {:?} and {:?}",
        x.dims(),
        y.dims()
    );
    kernel(Spec { dtype, dims }, |output| {
        let [dot, x_square, y_square] =
            with_float!(dtype, T => products::<T>(&x.values()?, &y.values()?));
        output.fill(dot / x_square.sqrt() / y_square.sqrt())
    })
}

fn cosine_slope(x: &Tensor, y: &Tensor, cosine: &Tensor) -> Result<Tensor> {
    let (own, other) = (x.norm2(Over::ALL)?, y.norm2(Over::ALL)?);
    let along = x.mul(cosine)?.div(&own)?;
    y.reshaped_like(x)?.div(other)?.sub(along)?.div(own)
}

/// The sums of x y, x x and y y.
fn products<T: Float>(x: &[T], y: &[T]) -> [f64; 3] {
    const LANES: usize = 16;
    let ((xs, x_rest), (ys, y_rest)) = (x.as_chunks::<LANES>(), y.as_chunks::<LANES>());
    let padded = |rest: &[T]| std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&T::ZERO));
    let last = (&padded(x_rest), &padded(y_rest));
    let sums = simd::run(
        #[inline(always)]
        || {
            let [mut dot, mut x_square, mut y_square] = [[0.0; LANES]; 3];
            for index in 0..=xs.len() {
                let (x, y) = xs.get(index).zip(ys.get(index)).unwrap_or(last);
                for lane in 0..LANES {
                    let (x, y) = (x[lane].to_f64(), y[lane].to_f64());
                    dot[lane] += x * y;
                    x_square[lane] += x * x;
                    y_square[lane] += y * y;
                }
            }
            [dot, x_square, y_square]
        },
    );
    sums.map(|lanes| lanes.iter().sum())
}

#[op(internal, legacy = "REDUCE3/2")]
fn cosine_similarity(x: &Tensor, y: &Tensor, over: Over) -> Result<Tensor> {
    let is_short = |x: &Tensor| {
        x.dtype().is_float()
            && x.constant()
                .is_some_and(|x| (1..=LONGEST_ONE_PASS).contains(&x.len()))
    };
    if is_short(x) && is_short(y) && x.spec() == y.spec() && over.count(x)? == x.count() {
        return whole_cosine(x, y, over);
    }
    if x.dtype() == DType::F16 && y.dtype() == DType::F16 {
        // The product of two lengths soon passes the largest half.
        return cosine_similarity(&x.to(DType::F32)?, &y.to(DType::F32)?, over)?.to(DType::F16);
    }
    let both = Dim::broadcast(x.dims(), y.dims())?;
    // An operand is stretched only along the axes that are reduced.
    let length = |x: &Tensor| {
        let (is_reduced, added) = (over.test(both.len())?, both.len() - x.rank());
        let size = |axis: usize| match axis.checked_sub(added) {
            _ if is_reduced(axis) => both[axis],
            own => own.map_or(Dim::ONE, |own| x.dims()[own]),
        };
        match (0..both.len()).map(size).collect::<Dims>() {
            dims if dims[..] == *x.dims() => x.norm2(over),
            dims => x.broadcast(&dims)?.norm2(over),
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
        ..Pass::plain(jarosite_kernels::reduce::Fold::Sum)
    }
    .run(x, Some(y), over)
}
