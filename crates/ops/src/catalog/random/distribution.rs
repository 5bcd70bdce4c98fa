//! ND4J's named distributions. Each takes the shape of its result as a vector.

use super::stream::{fill, normal_like, uniform_below, uniform_like};
use crate::catalog::prelude::*;
use crate::op::{current_stream, is_dry_run, switch_stream, with_stream};
use jarosite_kernels::Stream;

/// As many draws as one element needs, by SplitMix64.
///
/// ND4J's stream has one draw of 23 bits for an index, which is too little for rejection sampling.
pub(super) struct Draws(u64);

impl Draws {
    pub fn new(stream: Stream, index: usize) -> Self {
        let mixed = |state: u64, word: u64| Self(state ^ word).bits();
        Self(
            [stream.root, stream.node, index as u64]
                .into_iter()
                .fold(0, mixed),
        )
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ z >> 31
    }

    /// Strictly between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        ((self.bits() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    /// Marsaglia and Tsang's method. NaN unless the shape is finite and above 0.
    fn gamma(&mut self, shape: f64) -> f64 {
        if !(shape > 0.0 && shape.is_finite()) {
            return f64::NAN;
        }
        if shape < 1.0 {
            return self.gamma(shape + 1.0) * self.uniform().powf(1.0 / shape);
        }
        let d = shape - 1.0 / 3.0;
        loop {
            let x = self.normal();
            let v = (1.0 + x / (9.0 * d).sqrt()).powi(3);
            if v > 0.0 && self.uniform().ln() < 0.5 * x * x + d * (1.0 - v + v.ln()) {
                return d * v;
            }
        }
    }

    /// Counts arrivals until the time `rate` is used up. NaN unless that is finite and at least 0.
    fn poisson(&mut self, rate: f64) -> f64 {
        if !(rate >= 0.0 && rate.is_finite()) {
            return f64::NAN;
        }
        let (mut count, mut left) = (0.0, rate);
        // The time of the nth arrival is gamma distributed. Ten deviations short of what is left,
        // it overshoots with a chance below 1e-15.
        while left > 200.0 {
            let arrivals = (left - 10.0 * left.sqrt()).min(left * 0.999).floor();
            (count, left) = (count + arrivals, left - self.gamma(arrivals));
        }
        loop {
            left += self.uniform().ln();
            if left < 0.0 {
                return count;
            }
            count += 1.0;
        }
    }
}

/// Draws from a stream of the op's own if it has a seed other than 0, and else from the caller's.
pub(super) fn seeded(seed: i64, draw: impl FnOnce() -> Result<Tensor>) -> Result<Tensor> {
    if seed == 0 {
        return draw();
    }
    let root = seed as u64;
    with_stream(
        &mut Stream {
            root,
            node: root ^ 0xDEAD_BEEF,
        },
        draw,
    )
}

/// Doubles between 0 and 1, with all their bits random.
#[op(random, internal, grad = [])]
pub fn fine_uniform_like(like: &Tensor, seed: i64) -> Result<Tensor> {
    seeded(seed, || {
        fill(like, |stream, index| Draws::new(stream, index).uniform())
    })
}

/// The bounds come as inputs or as floats. The upper is left out.
#[op(random, grad = [])]
fn randomuniform(
    shape: &Tensor,
    #[default(DType::F32.code())] type_code: i64,
    #[default(0)] seed: i64,
    #[default(Setting(0.0))] low: Setting<f64>,
    #[default(Setting(1.0))] high: Setting<f64>,
) -> Result<Tensor> {
    let (dtype, low, high) = (DType::from_code(type_code)?, low.0, high.0);
    let like = zeros(dtype, shape.as_dims()?)?;
    if dtype.is_float() {
        return seeded(seed, || uniform_below(&like, low, high))?.to(dtype);
    }
    fine_uniform_like(&like, seed)?
        .axpy(low, high - low)?
        .floor()?
        .to(dtype)
}

#[op(random, alias = "randomnormal")]
fn random_normal(
    shape: &Tensor,
    mean: f64,
    deviation: f64,
    #[default(DType::F32)] dtype: DType,
) -> Result<Tensor> {
    normal_like(&zeros(dtype, shape.as_dims()?)?)?
        .axpy(mean, deviation)?
        .to(dtype)
}

#[op(random)]
fn random_bernoulli(
    shape: &Tensor,
    chance: f64,
    #[default(DType::F32)] dtype: DType,
) -> Result<Tensor> {
    ensure!(
        (0.0..=1.0).contains(&chance),
        "wanted a chance from 0 to 1, got {chance}"
    );
    uniform_like(&zeros(dtype, shape.as_dims()?)?, 0.0, 1.0)?
        .lt(chance)?
        .to(dtype)
}

/// For each place of `shape`, a draw with each of the parameters.
fn draw_each(
    shape: &Tensor,
    parameters: &Tensor,
    seed: i64,
    draw: fn(&mut Draws, f64) -> f64,
) -> Result<Tensor> {
    let like = zeros(DType::F64, [&shape.as_dims()?, parameters.dims()].concat())?;
    let Ok(parameters) = parameters.array() else {
        return Ok(like.spec().into());
    };
    let parameters = parameters.values::<f64>()?;
    seeded(seed, || {
        fill(&like, |stream, index| {
            draw(
                &mut Draws::new(stream, index),
                parameters[index % parameters.len()],
            )
        })
    })
}

/// `alpha` is the distribution's shape and `beta` its rate. After `beta`, ND4J's class sends the
/// first two inputs again.
#[op(random, primitive)]
fn random_gamma(
    shape: &Tensor,
    alpha: &Tensor,
    beta: Option<&Tensor>,
    _shape_again: Option<&Tensor>,
    _alpha_again: Option<&Tensor>,
    #[default(0)] seed: i64,
    dtype: Option<DType>,
) -> Result<Tensor> {
    let beta = beta.map_or_else(|| 1.0.beside(alpha), |beta| Ok(beta.clone()))?;
    let alpha = alpha.broadcast(&Dim::broadcast(alpha.dims(), beta.dims())?)?;
    draw_each(shape, &alpha, seed, Draws::gamma)?
        .div(beta)?
        .to(dtype.unwrap_or(alpha.dtype()))
}

#[op(random, primitive)]
fn random_poisson(
    shape: &Tensor,
    rate: &Tensor,
    #[default(0)] seed: i64,
    dtype: Option<DType>,
) -> Result<Tensor> {
    draw_each(shape, rate, seed, Draws::poisson)?.to(dtype.unwrap_or(rate.dtype()))
}

/// Draws classes by their logits, as the largest after adding Gumbel noise.
#[op(random)]
fn random_multinomial(
    logits: &Tensor,
    count: &Tensor,
    #[default(-1)] batch_axis: i64,
    #[default(DType::I64.code())] type_code: i64,
) -> Result<Tensor> {
    let logits = logits.moved(batch_axis, 0)?;
    let [batch, classes] = logits.dims_of("logits")?;
    let like = zeros(
        logits.float_type("logits")?,
        [batch, Dim::checked(count.item("the count")?)?, classes],
    )?;
    let noise = uniform_like(&like, f32::MIN_POSITIVE.into(), 1.0)?
        .ln()?
        .neg()?
        .ln()?;
    let drawn = noise
        .rsub(logits.expanded(1))?
        .argmax(Over::axis(2), DType::I64)?;
    drawn.to(DType::from_code(type_code)?)?.moved(0, batch_axis)
}

#[op(random, grad = [])]
fn get_seed() -> Result<Tensor> {
    Tensor::scalar(DType::I64, current_stream().root as i64)
}

/// Yields the 0 that ND4J expects of it.
#[op(random, grad = [])]
fn set_seed(seed: Setting<i64>) -> Result<Tensor> {
    if !is_dry_run() {
        switch_stream(Stream::seeded(seed.0 as u64));
    }
    zeros(DType::F32, [])
}
