//! The vector registers that the micro-kernels are written for.

use jarosite_base::number::Float;

/// Every method is `unsafe` because the processor must have the type's instructions, and a
/// pointer must be valid for the lanes that are touched.
pub trait Vector: Copy {
    type Scalar: Float;
    const LANES: usize;

    unsafe fn splat(value: Self::Scalar) -> Self;
    unsafe fn load(from: *const Self::Scalar) -> Self;
    /// The other lanes are 0.
    unsafe fn load_first(from: *const Self::Scalar, lanes: usize) -> Self;
    unsafe fn store(self, to: *mut Self::Scalar);
    unsafe fn store_first(self, to: *mut Self::Scalar, lanes: usize);
    unsafe fn mul(self, other: Self) -> Self;
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// NaN stays NaN.
    unsafe fn clamp(self, low: Self, high: Self) -> Self;
}

/// Plain arrays, which the compiler turns into NEON or SSE registers.
impl<T: Float, const N: usize> Vector for [T; N] {
    type Scalar = T;
    const LANES: usize = N;

    #[inline(always)]
    unsafe fn splat(value: T) -> Self {
        [value; N]
    }

    #[inline(always)]
    unsafe fn load(from: *const T) -> Self {
        // SAFETY: by the trait's contract.
        unsafe { *from.cast() }
    }

    #[inline(always)]
    unsafe fn load_first(from: *const T, lanes: usize) -> Self {
        std::array::from_fn(|lane| {
            if lane < lanes {
                // SAFETY: by the trait's contract.
                unsafe { *from.add(lane) }
            } else {
                T::ZERO
            }
        })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut T) {
        // SAFETY: by the trait's contract.
        unsafe { *to.cast() = self };
    }

    #[inline(always)]
    unsafe fn store_first(self, to: *mut T, lanes: usize) {
        // SAFETY: by the trait's contract.
        unsafe { to.copy_from_nonoverlapping(self.as_ptr(), lanes) };
    }

    #[inline(always)]
    unsafe fn clamp(self, low: Self, high: Self) -> Self {
        std::array::from_fn(|lane| self[lane].at_least(low[lane]).at_most(high[lane]))
    }

    #[inline(always)]
    unsafe fn mul(self, other: Self) -> Self {
        std::array::from_fn(|lane| self[lane] * other[lane])
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
        std::array::from_fn(|lane| match cfg!(target_arch = "aarch64") {
            true => self[lane].mul_add(factor[lane], addend[lane]),
            false => self[lane] * factor[lane] + addend[lane],
        })
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::Vector;
    use std::arch::x86_64::*;

    macro_rules! vector {
        (
            $register:ty: $lanes:literal of $scalar:ty,
            $splat:ident, $load:ident, $store:ident, $mul:ident, $mul_add:ident, $min:ident, $max:ident,
            $load_first:expr, $store_first:expr
        ) => {
            // The trait's contract is all that the intrinsics ask.
            #[allow(unsafe_op_in_unsafe_fn, clippy::redundant_closure_call)]
            impl Vector for $register {
                type Scalar = $scalar;
                const LANES: usize = $lanes;

                #[inline(always)]
                unsafe fn splat(value: $scalar) -> Self {
                    $splat(value)
                }

                #[inline(always)]
                unsafe fn load(from: *const $scalar) -> Self {
                    $load(from)
                }

                #[inline(always)]
                unsafe fn load_first(from: *const $scalar, lanes: usize) -> Self {
                    $load_first(from, lanes)
                }

                #[inline(always)]
                unsafe fn store(self, to: *mut $scalar) {
                    $store(to, self)
                }

                #[inline(always)]
                unsafe fn store_first(self, to: *mut $scalar, lanes: usize) {
                    $store_first(to, lanes, self)
                }

                #[inline(always)]
                unsafe fn mul(self, other: Self) -> Self {
                    $mul(self, other)
                }

                #[inline(always)]
                unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
                    $mul_add(self, factor, addend)
                }

                #[inline(always)]
                unsafe fn clamp(self, low: Self, high: Self) -> Self {
                    // These instructions give their second operand if either is NaN.
                    $min(high, $max(low, self))
                }
            }
        };
    }

    /// An AVX2 mask of the first so many 32-bit words.
    #[inline(always)]
    fn first_words(count: usize) -> __m256i {
        const WORDS: [i32; 16] = [-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0];
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&WORDS[8 - count..][..8]))
    }

    #[inline(always)]
    fn first_bits(count: usize) -> u16 {
        ((1u32 << count) - 1) as u16
    }

    macro_rules! masked {
        (|$($argument:ident),+| $intrinsic:ident($($value:expr),+)) => {
            std::convert::identity(#[inline(always)] |$($argument),+| $intrinsic($($value),+))
        };
    }

    vector!(__m256: 8 of f32,
        _mm256_set1_ps, _mm256_loadu_ps, _mm256_storeu_ps, _mm256_mul_ps, _mm256_fmadd_ps,
        _mm256_min_ps, _mm256_max_ps,
        masked!(|from, n| _mm256_maskload_ps(from, first_words(n))),
        masked!(|to, n, value| _mm256_maskstore_ps(to, first_words(n), value)));
    vector!(__m256d: 4 of f64,
        _mm256_set1_pd, _mm256_loadu_pd, _mm256_storeu_pd, _mm256_mul_pd, _mm256_fmadd_pd,
        _mm256_min_pd, _mm256_max_pd,
        masked!(|from, n| _mm256_maskload_pd(from, first_words(2usize * n))),
        masked!(|to, n, value| _mm256_maskstore_pd(to, first_words(2usize * n), value)));
    vector!(__m512: 16 of f32,
        _mm512_set1_ps, _mm512_loadu_ps, _mm512_storeu_ps, _mm512_mul_ps, _mm512_fmadd_ps,
        _mm512_min_ps, _mm512_max_ps,
        masked!(|from, n| _mm512_maskz_loadu_ps(first_bits(n), from)),
        masked!(|to, n, value| _mm512_mask_storeu_ps(to, first_bits(n), value)));
    vector!(__m512d: 8 of f64,
        _mm512_set1_pd, _mm512_loadu_pd, _mm512_storeu_pd, _mm512_mul_pd, _mm512_fmadd_pd,
        _mm512_min_pd, _mm512_max_pd,
        masked!(|from, n| _mm512_maskz_loadu_pd(first_bits(n) as u8, from)),
        masked!(|to, n, value| _mm512_mask_storeu_pd(to, first_bits(n) as u8, value)));
}
