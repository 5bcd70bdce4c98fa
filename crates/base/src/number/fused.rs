//! Functions that use fused multiply-adds where the processor has them.

use super::Float;

/// Whether a loop is compiled with fused multiply-adds. Elsewhere each would be a slow call, so
/// only the choice of a SIMD level hands out [`Fma::FUSED`], as a constant.
#[derive(Clone, Copy)]
pub struct Fma(bool);

/// 2^x from -1/2 to 1/2: a minimax fit, within 0.8 epsilon of a float.
const POWER_FIT: [f64; 6] = [
    1.0,
    0.693_146_977_596_845,
    0.240_222_420_818_775,
    0.055_507_337_451_779,
    0.009_671_512_864_930,
    0.001_326_472_726_558,
];

impl Fma {
    pub const FUSED: Self = Self(true);
    /// Gives the same bits on every processor.
    pub const NEVER: Self = Self(false);
    /// For the target's baseline.
    pub const PORTABLE: Self = Self(cfg!(target_arch = "aarch64"));

    /// x y + z.
    #[inline(always)]
    pub fn apply<T: Float>(self, x: T, y: T, z: T) -> T {
        if self.0 { x.mul_add(y, z) } else { x * y + z }
    }

    #[inline(always)]
    pub fn polynomial<T: Float, const TERMS: usize>(self, series: &[f64], x: T) -> T {
        // The even and the odd terms apart make two chains of half the length.
        let (square, top) = (x * x, TERMS - 1);
        let mut sums = [T::of(series[top]), T::of(series[top - 1])];
        for k in 2..TERMS {
            sums[k % 2] = self.apply(sums[k % 2], square, T::of(series[top - k]));
        }
        self.apply(x, sums[1 - top % 2], sums[top % 2])
    }

    /// A polynomial with the first `SINGLE` terms of a series for `f32`, and `DOUBLE` for `f64`.
    #[inline(always)]
    pub fn truncated<T: Float, const SINGLE: usize, const DOUBLE: usize>(
        self,
        series: &[f64],
        x: T,
    ) -> T {
        match size_of::<T>() {
            4 => self.polynomial::<T, SINGLE>(series, x),
            _ => self.polynomial::<T, DOUBLE>(series, x),
        }
    }

    #[inline(always)]
    pub fn exp<T: Float>(self, x: T) -> T {
        x.exp_by(self)
    }

    #[inline(always)]
    pub fn exp_m1<T: Float>(self, x: T) -> T {
        x.exp_m1_by(self)
    }

    #[inline(always)]
    pub fn ln<T: Float>(self, x: T) -> T {
        x.ln_by(self)
    }

    /// 2^x for x up to 0, at half the cost of an exponential. Subnormal results may be 0.
    #[inline(always)]
    pub fn small_power_of_two(self, x: f32) -> f32 {
        const SHIFTER: f32 = (3 << 22) as f32 + 127.0;
        let x = if x < -127.0 { -127.0 } else { x };
        let shifted = x + SHIFTER;
        let rest = x - (shifted - SHIFTER);
        let mut power = POWER_FIT[5] as f32;
        for k in (0..5).rev() {
            power = self.apply(power, rest, POWER_FIT[k] as f32);
        }
        power * f32::from_bits(shifted.to_bits() << 23)
    }

    #[inline(always)]
    pub fn ln_1p<T: Float>(self, x: T) -> T {
        let sum = T::ONE + x;
        let lost_in_rounding = (x - (sum - T::ONE)) / sum;
        let is_ordinary = (sum > T::ZERO) & (sum < T::HIGHEST);
        self.ln(sum)
            + if is_ordinary {
                lost_in_rounding
            } else {
                T::ZERO
            }
    }

    #[inline(always)]
    pub fn tanh<T: Float>(self, x: T) -> T {
        // Past 20 the result is 1 in either precision.
        let grown = self.exp_m1(T::of(2.0) * x.abs().at_most(T::of(20.0)));
        (grown / (grown + T::of(2.0))).copysign(x)
    }

    #[inline(always)]
    pub fn sigmoid<T: Float>(self, x: T) -> T {
        T::ONE / (T::ONE + self.exp(-x))
    }
}
