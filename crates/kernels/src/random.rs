//! ND4J's random stream.
//!
//! A draw is a function of the state and an index, so any thread can make any draw. The constants
//! are those that make a seed give the same numbers as it does on libnd4j.

use jarosite_base::number::Float;
use jarosite_base::number::Fma;
use jarosite_base::trigonometry::sin_cos;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stream {
    pub root: u64,
    pub node: u64,
}

impl Stream {
    pub fn seeded(seed: u64) -> Self {
        Self {
            root: seed,
            node: seed ^ 0xFFFF_FFFF_DEAD_BEEF,
        }
    }

    /// Only the low half of each word reaches the result, so 32-bit arithmetic is enough.
    #[inline(always)]
    pub fn bits(self, index: usize) -> u32 {
        let (root, node) = (self.root as u32, self.node as u32);
        let k = (index as u32).wrapping_add(2);
        let a = root | k.wrapping_mul(node.wrapping_add(24_243_287));
        let b = node ^ k.wrapping_mul(a.wrapping_add(723_829));
        (a ^ b)
            .wrapping_mul(0x9E37_79BB)
            .rotate_left(5)
            .wrapping_mul(5)
    }

    /// In [0, 1), with 23 random bits whatever the type.
    #[inline(always)]
    pub fn uniform<T: Float>(self, index: usize) -> T {
        T::of(f64::from(
            f32::from_bits(0x3F80_0000 | self.bits(index) >> 9) - 1.0,
        ))
    }

    #[inline(always)]
    pub fn between<T: Float>(self, index: usize, from: T, to: T) -> T {
        from + self.uniform::<T>(index) * (to - from)
    }

    /// Two standard normal values, by Box and Muller's method, from the draws at two indices.
    #[inline(always)]
    pub fn normal_pair<T: Float>(self, first: usize, second: usize) -> (T, T) {
        let [first, second] = [
            self.between(first, T::of(1e-5), T::ONE),
            self.between(second, T::of(1e-5), T::ONE),
        ];
        let radius = (T::of(-2.0) * first.ln()).sqrt();
        let (sin, cos) = sin_cos(T::of(std::f64::consts::TAU) * second, Fma::NEVER);
        (radius * cos, radius * sin)
    }

    /// The state after an op on so many elements.
    pub fn advanced(self, count: usize) -> Self {
        let (low, high) = (self.node as u32, (self.node >> 32) as u32);
        let mixed = low ^ high;
        let low = low.rotate_left(26) ^ mixed ^ (mixed << 9);
        let node = u64::from(mixed.rotate_left(13)) << 32 | u64::from(low);
        Self {
            node: node ^ count as u64 ^ 0xDEAD_BEEF,
            ..self
        }
    }
}
