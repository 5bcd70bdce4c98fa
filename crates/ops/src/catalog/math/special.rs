//! The gamma function's family. Each is computed in `f64`, and is NaN outside its domain.

use crate::catalog::prelude::*;
use std::f64::consts::{PI, TAU};

/// The Bernoulli numbers B2, B4 and so on.
const BERNOULLI: [f64; 8] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
];

/// Asymptotic series start after so many steps of a recurrence.
const SHIFT: u32 = 12;

/// Series and fractions need terms in proportion to the root of their parameters.
const MOST_TERMS: u32 = 100_000;

/// B2k / (2k (2k - 1)): the series in 1 / x^2 of Stirling's formula.
const STIRLING: [f64; 8] = {
    let (mut series, mut k) = (BERNOULLI, 0);
    while k < series.len() {
        series[k] /= ((2 * k + 2) * (2 * k + 1)) as f64;
        k += 1;
    }
    series
};

/// Stirling's formula leaves an error near 1e-14, which near the zeros only `f32` can hide.
#[row(fallback = [x.through(libm::lgamma)], grad = [g.mul(x.digamma())?])]
fn lgamma<T: Float>(x: T) -> T {
    let (given, is_single) = (x.to_f64(), T::DTYPE == DType::F32);
    let (mut x, mut skipped) = (given, 1.0);
    for _ in 0..SHIFT {
        if x < f64::from(SHIFT) {
            (x, skipped) = (x + 1.0, skipped * x);
        }
    }
    let series = Fma::NEVER.polynomial::<f64, 8>(&STIRLING, 1.0 / (x * x)) / x;
    let value = (x - 0.5) * (Float::ln(x) - 1.0) + (0.5 * TAU.ln() - 0.5) + series;
    let value = value - Float::ln(skipped);
    let is_fit = (given >= f64::from(SHIFT)) | (is_single & (given > 0.0) & (value.abs() > 1e-6));
    T::of(if is_fit { value } else { f64::NAN })
}

/// For x above 0, in vector code.
#[inline(always)]
fn positive_psi(mut x: f64) -> f64 {
    let mut skipped = 0.0;
    for _ in 0..SHIFT {
        (x, skipped) = (x + 1.0, skipped + 1.0 / x);
    }
    let (inverse_square, mut tail) = (1.0 / (x * x), 0.0);
    for k in (0..BERNOULLI.len()).rev() {
        tail = (tail + BERNOULLI[k] / (2 * k + 2) as f64) * inverse_square;
    }
    Float::ln(x) - 0.5 / x - tail - skipped
}

fn psi(x: f64) -> f64 {
    match x {
        _ if x > 0.0 => positive_psi(x),
        _ if x == x.floor() => f64::INFINITY,
        _ => positive_psi(1.0 - x) - PI / (PI * x.fract()).tan(),
    }
}

/// Infinity at the poles, as on stock.
#[row(fallback = [x.through(psi)], grad = [g.mul(1.0.beside(x)?.polygamma(x))?])]
fn digamma<T: Float>(x: T) -> T {
    T::of(if x > T::ZERO {
        positive_psi(x.to_f64())
    } else {
        f64::NAN
    })
}

/// The sum of (q + k)^-s over k from 0, by Euler and Maclaurin's formula.
fn hurwitz(s: f64, q: f64) -> f64 {
    if !(s >= 1.0 && q > 0.0) {
        return f64::NAN;
    }
    let head: f64 = (0..SHIFT).map(|k| (q + f64::from(k)).powf(-s)).sum();
    let q = q + f64::from(SHIFT);
    let power = q.powf(-s);
    let mut sum = head + q.powf(1.0 - s) / (s - 1.0) + power / 2.0;
    let mut factor = power * s / (2.0 * q);
    for (k, bernoulli) in zip(1.., BERNOULLI) {
        let n = f64::from(2 * k);
        sum += bernoulli * factor;
        factor *= (s + n - 1.0) * (s + n) / ((n + 1.0) * (n + 2.0) * q * q);
    }
    sum
}

#[row(alias = "Zeta")]
fn zeta<T: Float>(x: T, q: T) -> T {
    x.through(|x| hurwitz(x, q.to_f64()))
}

/// The nth derivative of `digamma`.
#[row(alias = "PolyGamma polyGamma")]
fn polygamma<T: Float>(n: T, x: T) -> T {
    x.through(|x| match n.to_f64() {
        0.0 => psi(x),
        n if n < 0.0 || n != n.floor() => f64::NAN,
        n => {
            let sign = if n % 2.0 == 0.0 { -1.0 } else { 1.0 };
            sign * libm::tgamma(n + 1.0) * hurwitz(n + 1.0, x)
        }
    })
}

/// b0 + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. `term` gives an and bn.
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let nonzero = |x: f64| if x == 0.0 { 1e-300 } else { x };
    let mut value = nonzero(first);
    let (mut above, mut below) = (value, 0.0);
    for n in 1..MOST_TERMS {
        let (a, b) = term(n.into());
        (above, below) = (nonzero(b + a / above), 1.0 / nonzero(b + a * below));
        value *= above * below;
        if (above * below - 1.0).abs() <= f64::EPSILON || value.is_nan() {
            break;
        }
    }
    value
}

/// The lower and upper regularised incomplete gamma functions. The smaller is computed directly.
fn incomplete_gamma(a: f64, x: f64) -> (f64, f64) {
    if !(a > 0.0 && x >= 0.0) {
        return (f64::NAN, f64::NAN);
    }
    if x == f64::INFINITY {
        return (1.0, 0.0);
    }
    let scale = (a * x.ln() - x - libm::lgamma(a)).exp();
    if x > a + 1.0 {
        let upper =
            scale / continued_fraction(x + 1.0 - a, |n| (n * (a - n), x + 2.0 * n + 1.0 - a));
        return (1.0 - upper, upper);
    }
    let (mut term, mut sum) = (1.0 / a, 1.0 / a);
    for n in 1..MOST_TERMS {
        term *= x / (a + f64::from(n));
        sum += term;
        if term <= sum * f64::EPSILON {
            break;
        }
    }
    (scale * sum, 1.0 - scale * sum)
}

#[row]
fn igamma<T: Float>(a: T, x: T) -> T {
    x.through(|x| incomplete_gamma(a.to_f64(), x).0)
}

#[row]
fn igammac<T: Float>(a: T, x: T) -> T {
    x.through(|x| incomplete_gamma(a.to_f64(), x).1)
}

/// The incomplete beta function by its continued fraction, which converges fast below the mean.
fn beta_below_mean(a: f64, b: f64, x: f64) -> f64 {
    let ln_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    let scale = (a * x.ln() + b * (-x).ln_1p() - ln_beta).exp() / a;
    let term = |n: f64| {
        let m = (n / 2.0).floor();
        let above = if n == 2.0 * m {
            m * (b - m)
        } else {
            -(a + m) * (a + b + m)
        };
        (above * x / ((a + n - 1.0) * (a + n)), 1.0)
    };
    scale / continued_fraction(1.0, term)
}

/// The regularised incomplete beta function.
#[row(alias = "BetaInc betaInc")]
fn betainc<T: Float>(a: T, b: T, x: T) -> T {
    let (a, b) = (a.to_f64(), b.to_f64());
    x.through(|x| {
        if !(a > 0.0 && b > 0.0 && (0.0..=1.0).contains(&x)) {
            f64::NAN
        } else if x < (a + 1.0) / (a + b + 2.0) {
            beta_below_mean(a, b, x)
        } else {
            1.0 - beta_below_mean(b, a, 1.0 - x)
        }
    })
}
