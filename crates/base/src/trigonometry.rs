//! Sines and angles without branches or calls, as in [`crate::number`].
//!
//! Each gives NaN for the rare arguments that it cannot take, and its caller asks the standard
//! library about those.

use crate::number::{Float, Fma};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

/// Below this, the number of quarter turns has at most 20 bits.
const LARGEST_ANGLE: f64 = 1e6;

/// They add up to pi / 2. The first three have 33 bits, so their multiples are exact.
const QUARTER_TURN: [f64; 4] = [
    1.570_796_326_734_125_6,
    6.077_100_506_303_966e-11,
    2.022_266_248_711_166_5e-21,
    8.478_427_660_368_9e-32,
];

/// Adding this leaves a small integer in the low bits of the sum.
const SHIFTER: f64 = (3u64 << 51) as f64;

/// -1 / first!, 1 / (first + 2)!, and so on.
const fn alternating_factorials(first: usize) -> [f64; 8] {
    let (mut series, mut term, mut n) = ([0.0; 8], 1.0, 1);
    while n < first + 2 * series.len() - 1 {
        term /= n as f64;
        if n >= first && (n - first).is_multiple_of(2) {
            term = -term;
            series[(n - first) / 2] = term;
        }
        n += 1;
    }
    series
}

const SIN_SERIES: [f64; 8] = alternating_factorials(3);
const COS_SERIES: [f64; 8] = alternating_factorials(2);

/// -1/3, 1/5, and so on.
const ATAN_SERIES: [f64; 19] = {
    let (mut series, mut sign, mut k) = ([0.0; 19], -1.0, 0);
    while k < series.len() {
        series[k] = sign / (2 * k + 3) as f64;
        (sign, k) = (-sign, k + 1);
    }
    series
};

/// The sine and the cosine, or NaN past [`LARGEST_ANGLE`].
#[inline(always)]
pub fn sin_cos<T: Float>(x: T, fma: Fma) -> (T, T) {
    let mut rest = match x.abs() < T::of(LARGEST_ANGLE) {
        true => x.to_f64(),
        false => f64::NAN,
    };
    let shifted = fma.apply(rest, FRAC_2_PI, SHIFTER);
    let (turns, quadrant) = (shifted - SHIFTER, shifted.to_bits() as u32);
    for part in &QUARTER_TURN[..size_of::<T>() / 4 + 2] {
        rest = fma.apply(turns, -part, rest);
    }
    let rest = T::of(rest);
    let square = rest * rest;
    let sin = rest * (T::ONE + square * fma.truncated::<T, 4, 8>(&SIN_SERIES, square));
    let cos = T::ONE + square * fma.truncated::<T, 5, 8>(&COS_SERIES, square);
    let (sin, cos) = match quadrant & 1 {
        0 => (sin, cos),
        _ => (cos, -sin),
    };
    match quadrant & 2 {
        0 => (sin, cos),
        _ => (-sin, -cos),
    }
}

/// The angle of the point (x, y), or NaN at the origin and where the sum of their sizes overflows.
#[inline(always)]
pub fn angle<T: Float>(y: T, x: T, fma: Fma) -> T {
    let (rise, run) = (y.abs(), x.abs());
    // The angle from the nearest multiple of 45 degrees has a tangent of at most this.
    let widest = T::of(SQRT_2 - 1.0);
    let (nearest, above, below) = if rise <= widest * run {
        (T::ZERO, rise, run)
    } else if run <= widest * rise {
        (T::of(FRAC_PI_2), -run, rise)
    } else {
        (T::of(FRAC_PI_4), rise - run, rise + run)
    };
    let tangent = above
        / if below < T::HIGHEST {
            below
        } else {
            T::of(f64::NAN)
        };
    let square = tangent * tangent;
    let acute =
        nearest + (tangent + tangent * square * fma.truncated::<T, 8, 19>(&ATAN_SERIES, square));
    if x < T::ZERO {
        T::of(PI) - acute
    } else {
        acute
    }
    .copysign(y)
}
