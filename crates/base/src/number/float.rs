//! [`Number`] and [`Float`] for `f32` and `f64`.
//!
//! The exponential, the logarithm and what is built on them have no branches and no calls, so a
//! loop over them compiles to vector code at every SIMD level.

use super::{Float, Fma, Number, methods};

/// 1 / k! from k = 2: the series of (e^r - 1 - r) / r^2.
const EXP_SERIES: [f64; 12] = {
    let mut series = [0.5; 12];
    let mut k = 1;
    while k < series.len() {
        series[k] = series[k - 1] / (k + 2) as f64;
        k += 1;
    }
    series
};

/// 2 / (2k + 3): the series in s^2 of (2 atanh(s) - 2s) / s^3.
const LN_SERIES: [f64; 10] = {
    let mut series = [0.0; 10];
    let mut k = 0;
    while k < series.len() {
        series[k] = 2.0 / (2 * k + 3) as f64;
        k += 1;
    }
    series
};

/// The leading bits of ln 2, few enough that multiplying by an exponent is exact.
const LN_2_HIGH: f64 = 2839.0 / 4096.0;
const LN_2_LOW: f64 = 3.194_618_494_530_941_5e-5;

macro_rules! float {
    ($type:ident, $bits:ty, exp_terms $exp:literal, ln_terms $ln:literal, limit $limit:literal) => {
        impl Number for $type {
            type Wide = f64;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;
            const IS_FLOAT: bool = true;

            methods! {
                fn plus(other) -> Self = |x, y| x + y;
                fn minus(other) -> Self = |x, y| x - y;
                fn times(other) -> Self = |x, y| x * y;
                fn over(other) -> Self = |x, y| x / y;
                fn modulo(other) -> Self = |x, y| x % y;
                fn pow(exponent) -> Self = |x: Self, y| if y == 2.0 { x * x } else { x.powf(y) };
                fn abs() -> Self = Self::abs;
                fn floor() -> Self = Self::floor;
                fn ceil() -> Self = Self::ceil;
                fn trunc() -> Self = Self::trunc;
                fn round() -> Self = Self::round;
                fn round_ties_even() -> Self = Self::round_ties_even;
                fn is_nan() -> bool = Self::is_nan;
                fn is_infinite() -> bool = Self::is_infinite;
            }
        }

        const _: () = {
            const FRACTION_BITS: u32 = $type::MANTISSA_DIGITS - 1;
            const BIAS: $type = ($type::MAX_EXP - 1) as $type;
            /// Adding this leaves a small integer in the low bits of the sum.
            const SHIFTER: $type = ((3 as $bits) << (FRACTION_BITS - 1)) as $type;

            #[inline(always)]
            fn two_to(n: $type) -> $type {
                $type::from_bits((n + (SHIFTER + BIAS)).to_bits() << FRACTION_BITS)
            }

            /// Splits e^x into 2^n (1 + rest).
            #[inline(always)]
            fn split_exponential(x: $type, fma: Fma) -> ($type, $type) {
                let n = fma.apply(x, std::$type::consts::LOG2_E, SHIFTER) - SHIFTER;
                let r = fma.apply(n, -LN_2_HIGH as $type, x);
                let r = fma.apply(n, -LN_2_LOW as $type, r);
                let series = fma.polynomial::<_, $exp>(&EXP_SERIES, r);
                (n, fma.apply(r * r, series, r))
            }

            impl Float for $type {
                methods! {
                    fn sqrt() -> Self = Self::sqrt;
                    fn copysign(sign) -> Self = Self::copysign;
                    fn mul_add(factor, addend) -> Self = Self::mul_add;
                }

                #[inline(always)]
                fn exp_by(self, fma: Fma) -> Self {
                    let bounded = self.at_least(-1.2 * $limit).at_most($limit);
                    let (n, rest) = split_exponential(bounded, fma);
                    // Two factors reach subnormal results, and the top of the range.
                    let both = (n + (SHIFTER + 2.0 * BIAS)).to_bits();
                    let factor = Self::from_bits((both >> 1) << FRACTION_BITS);
                    (1.0 + rest) * factor * Self::from_bits((both - (both >> 1)) << FRACTION_BITS)
                }

                #[inline(always)]
                fn exp_m1_by(self, fma: Fma) -> Self {
                    let (n, rest) = split_exponential(self.at_least(-40.0).at_most($limit), fma);
                    let half_scale = two_to(n - 1.0);
                    let scaled = 2.0 * fma.apply(half_scale, rest, half_scale - 0.5);
                    if n == 0.0 { rest } else { scaled }
                }

                #[inline(always)]
                fn ln_by(self, fma: Fma) -> Self {
                    const BOOST: $type = ((1 as $bits) << FRACTION_BITS) as $type;
                    const LOW: $bits = std::$type::consts::FRAC_1_SQRT_2.to_bits();
                    let is_subnormal = self < Self::MIN_POSITIVE;
                    let normal = if is_subnormal { self * BOOST } else { self };
                    let bias = if is_subnormal {
                        BIAS + FRACTION_BITS as Self
                    } else {
                        BIAS
                    };

                    // Splits into 2^n (1 + f), with 1 + f between the roots of 1/2 and 2.
                    let bits = normal.to_bits().wrapping_add(Self::to_bits(1.0) - LOW);
                    let n = Self::from_bits(BOOST.to_bits() | bits >> FRACTION_BITS) - BOOST - bias;
                    let f = Self::from_bits((bits & ((1 << FRACTION_BITS) - 1)) + LOW) - 1.0;

                    let s = f / (2.0 + f);
                    let tail = s * s * fma.polynomial::<_, $ln>(&LN_SERIES, s * s);
                    let small = fma.apply(n, LN_2_LOW as Self, fma.apply(-s, f - tail, f));
                    let ordinary = fma.apply(n, LN_2_HIGH as Self, small);
                    let not_positive = if self == 0.0 {
                        Self::NEG_INFINITY
                    } else {
                        Self::NAN
                    };
                    let finite = if self > 0.0 { ordinary } else { not_positive };
                    if self == Self::INFINITY { self } else { finite }
                }
            }
        };
    };
}

float!(f32, u32, exp_terms 6, ln_terms 4, limit 89.0);
float!(f64, u64, exp_terms 12, ln_terms 10, limit 710.0);

/// x to the power y, or NaN unless x is positive and nothing is extreme.
///
/// The exponential magnifies the error of y ln x, so that is kept as an exact part and a small rest.
#[inline(always)]
pub fn double_power(x: f64, y: f64, fma: Fma) -> f64 {
    #[inline(always)]
    fn rounded(value: f64, places: u32) -> f64 {
        let shifter = (3u64 << (51 - places)) as f64;
        (value + shifter) - shifter
    }
    // Splits x into 2^n (1 + f), as `ln` does.
    let n = x
        .to_bits()
        .wrapping_sub(std::f64::consts::FRAC_1_SQRT_2.to_bits()) as i64
        >> 52;
    let f = f64::from_bits(x.to_bits().wrapping_sub((n << 52) as u64)) - 1.0;
    let (n, s) = (f64::from(n as i32), f / (2.0 + f));
    let (s_high, f_high) = (rounded(s, 26), rounded(f, 26));
    let s_low = (f - 2.0 * s_high - s_high * f_high - s_high * (f - f_high)) / (2.0 + f);
    let high = n * LN_2_HIGH + 2.0 * s_high;
    let low = n * LN_2_LOW + (2.0 * s_low + s * s * s * fma.polynomial::<_, 10>(&LN_SERIES, s * s));
    let y_high = rounded(y, 11);
    let (exact, rest) = (y_high * high, (y - y_high) * high + y * low);
    let is_ordinary = (x > 1e-300) & (x < 1e300) & (y.abs() <= 32.0) & (exact.abs() < 690.0);
    let power = fma.exp(exact);
    let power = power + power * fma.exp_m1(rest);
    if is_ordinary { power } else { f64::NAN }
}
