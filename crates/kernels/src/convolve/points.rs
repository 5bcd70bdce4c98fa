//! The transforms of Winograd's convolution: to the values at a few points, and back.
#![allow(clippy::needless_range_loop)]

use crate::gemm::Real;
use jarosite_base::number::Fma;

/// The channels that are transformed side by side. There are at least so many, and as many filters.
pub const LANES: usize = 16;
/// The points for large tiles are 0, these and their negatives, and infinity. They round less than
/// the usual 1 and 2. Small tiles have 0, 1, -1 and infinity.
const NEAR: f64 = 0.625;
const FAR: f64 = 1.5;

type Lanes<T> = [T; LANES];

/// The side of a tile of outputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Tile {
    Small = 2,
    Large = 4,
}

impl Tile {
    /// The side of the tile of pixels that it sees.
    pub fn seen(self) -> usize {
        self as usize + 2
    }

    /// For each point, the factors of a filter's three taps.
    pub fn factors(self) -> Vec<[f64; 3]> {
        let (near, far) = (NEAR * NEAR, FAR * FAR);
        let points: &[_] = match self {
            Tile::Small => &[(0.0, -1.0), (1.0, 2.0), (-1.0, 2.0)],
            Tile::Large => &[
                (0.0, near * far),
                (NEAR, 2.0 * near * (near - far)),
                (-NEAR, 2.0 * near * (near - far)),
                (FAR, 2.0 * far * (far - near)),
                (-FAR, 2.0 * far * (far - near)),
            ],
        };
        let at = |&(x, divisor): &(f64, f64)| [1.0, x, x * x].map(|power| power / divisor);
        points.iter().map(at).chain([[0.0, 0.0, 1.0]]).collect()
    }
}

/// Where groups of lanes start that cover so many. The last may overlap the one before.
#[inline(always)]
pub fn lane_groups(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(LANES)).map(move |group| (group * LANES).min(len - LANES))
}

#[inline(always)]
pub fn lanes<T: Copy>(values: &[T], start: usize) -> Lanes<T> {
    *values[start..].first_chunk().expect("the lanes are there")
}

/// `factor` x + y.
#[inline(always)]
pub fn plus<T: Real>(fma: Fma, factor: f64, x: Lanes<T>, mut y: Lanes<T>) -> Lanes<T> {
    for lane in 0..LANES {
        y[lane] = fma.apply(T::of(factor), x[lane], y[lane]);
    }
    y
}

/// A line of `N` pixels at the points.
#[inline(always)]
fn at_points<T: Real, const N: usize>(fma: Fma, d: [Lanes<T>; N]) -> [Lanes<T>; N] {
    let mut values = d;
    if N == 4 {
        values[0] = plus(fma, -1.0, d[0], d[2]);
        values[1] = plus(fma, 1.0, d[1], d[2]);
        values[2] = plus(fma, -1.0, d[1], d[2]);
        values[3] = plus(fma, -1.0, d[1], d[3]);
        return values;
    }
    let (near, far) = (NEAR * NEAR, FAR * FAR);
    for (end, first) in [(0, 0), (N - 1, 1)] {
        let inner = plus(fma, -near - far, d[first + 2], d[(first + 4) % N]);
        values[end] = plus(fma, near * far, d[first], inner);
    }
    for (first, point, other) in [(1, NEAR, far), (3, FAR, near)] {
        let even = plus(fma, -other, d[2], d[4 % N]);
        let odd = plus(fma, -other, d[1], d[3]);
        values[first] = plus(fma, point, odd, even);
        values[(first + 1) % N] = plus(fma, -point, odd, even);
    }
    values
}

/// A line of `M` outputs, from the sums at the `N` points.
#[inline(always)]
pub fn from_points<T: Real, const N: usize, const M: usize>(
    fma: Fma,
    m: [Lanes<T>; N],
) -> [Lanes<T>; M] {
    let (even, odd) = (plus(fma, 1.0, m[2], m[1]), plus(fma, -1.0, m[2], m[1]));
    let mut outputs = [plus(fma, 1.0, even, m[0]); M];
    if N == 4 {
        outputs[1] = plus(fma, 1.0, odd, m[3]);
        return outputs;
    }
    let (far_even, far_odd) = (
        plus(fma, 1.0, m[4 % N], m[3]),
        plus(fma, -1.0, m[4 % N], m[3]),
    );
    let none = [T::of(-0.0); LANES];
    outputs[0] = plus(fma, 1.0, far_even, outputs[0]);
    outputs[1] = plus(fma, FAR, far_odd, plus(fma, NEAR, odd, none));
    outputs[2 % M] = plus(fma, FAR * FAR, far_even, plus(fma, NEAR * NEAR, even, none));
    let top = plus(fma, NEAR * NEAR * NEAR, odd, m[N - 1]);
    outputs[M - 1] = plus(fma, FAR * FAR * FAR, far_odd, top);
    outputs
}

/// Fills `seen` with a tile's values at the points, by channels.
#[inline(always)]
pub fn evaluate<T: Real, const N: usize>(
    fma: Fma,
    pixels: &[T],
    steps: [usize; 2],
    seen: &mut [T],
) {
    let [line, channels] = steps;
    let mut halfway = [[[T::ZERO; LANES]; N]; N];
    for start in lane_groups(channels) {
        for row in 0..N {
            let mut given = [[T::ZERO; LANES]; N];
            for col in 0..N {
                given[col] = lanes(pixels, row * line + col * channels + start);
            }
            let values = at_points(fma, given);
            for col in 0..N {
                halfway[col][row] = values[col];
            }
        }
        for col in 0..N {
            let values = at_points(fma, halfway[col]);
            for row in 0..N {
                seen[(row * N + col) * channels + start..][..LANES].copy_from_slice(&values[row]);
            }
        }
    }
}
