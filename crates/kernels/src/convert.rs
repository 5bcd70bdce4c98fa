//! Converts runs of elements: the one place that is compiled for pairs of types.
#![allow(unsafe_code)]

use super::simd;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use jarosite_base::{Bool, DType, Element, Number, with_type};
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// Evaluates `$body` with `$T` as the element type. `F16` is taken care of before.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!($dtype, $T => $body, {
            DType::Bool => Bool,
            DType::BF16 => bf16,
            DType::F32 | DType::F16 => f32,
            DType::F64 => f64,
            DType::I8 => i8,
            DType::I16 => i16,
            DType::I32 => i32,
            DType::I64 => i64,
            DType::U8 => u8,
            DType::U16 => u16,
            DType::U32 => u32,
            DType::U64 | DType::Utf8 => u64,
        })
    };
}

#[inline(always)]
fn is_cut_from_i32(dtype: DType) -> bool {
    use DType::*;
    matches!(dtype, I8 | U8 | I16 | U16 | I32)
}

/// As `value as i32`, which does not become vector code.
#[inline(always)]
fn saturated(value: f64) -> i32 {
    let number = if value.is_nan() { 0.0 } else { value };
    let within = number.at_least(i32::MIN.into()).at_most(i32::MAX.into());
    // SAFETY: it is a number within the range.
    unsafe { within.to_int_unchecked() }
}

#[inline(never)]
fn cast_all<A: Element, B: Element>(from: &[A], to: &mut [B]) {
    simd::run(
        #[inline(always)]
        || {
            for (to, from) in to.iter_mut().zip(from) {
                *to = match A::DTYPE.is_float() && is_cut_from_i32(B::DTYPE) {
                    true => saturated(from.to_f64()).cast(),
                    false => from.cast(),
                };
            }
        },
    );
}

/// `half` tests the processor anew for every 8 elements, so whole vectors are converted here.
#[cfg(target_arch = "x86_64")]
mod f16c {
    use half::f16;
    use std::arch::x86_64::*;

    #[target_feature(enable = "avx,f16c")]
    pub fn widen(from: &[[f16; 8]], to: &mut [[f32; 8]]) {
        for (to, from) in to.iter_mut().zip(from) {
            *to = bytemuck::cast(_mm256_cvtph_ps(bytemuck::cast(*from)));
        }
    }

    #[target_feature(enable = "avx,f16c")]
    pub fn narrow(from: &[[f32; 8]], to: &mut [[f16; 8]]) {
        for (to, from) in to.iter_mut().zip(from) {
            *to = bytemuck::cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(
                bytemuck::cast(*from),
            ));
        }
    }
}

fn widen_half(from: &[f16], to: &mut [f32]) {
    #[cfg(target_arch = "x86_64")]
    if simd::level() >= simd::Level::Avx2 {
        let ((from, from_rest), (to, to_rest)) = (from.as_chunks(), to.as_chunks_mut());
        // SAFETY: that level includes F16C.
        unsafe { f16c::widen(from, to) };
        return from_rest.convert_to_f32_slice(to_rest);
    }
    from.convert_to_f32_slice(to);
}

fn narrow_half(from: &[f32], to: &mut [f16]) {
    #[cfg(target_arch = "x86_64")]
    if simd::level() >= simd::Level::Avx2 {
        let ((from, from_rest), (to, to_rest)) = (from.as_chunks(), to.as_chunks_mut());
        // SAFETY: that level includes F16C.
        unsafe { f16c::narrow(from, to) };
        return to_rest.convert_from_f32_slice(from_rest);
    }
    to.convert_from_f32_slice(from);
}

/// Converts `len` elements.
///
/// # Safety
/// Both pointers are aligned and valid for `len` elements of their type, and do not overlap.
pub unsafe fn convert(from: *const u8, source: DType, to: *mut u8, target: DType, len: usize) {
    // SAFETY: every slice and offset below stays within the `len` elements of the contract.
    unsafe {
        match (source, target) {
            _ if source == target => to.copy_from_nonoverlapping(from, len * source.width()),
            (DType::F16, DType::F32) => {
                widen_half(
                    from_raw_parts(from.cast(), len),
                    from_raw_parts_mut(to.cast(), len),
                );
            }
            (DType::F32, DType::F16) => {
                narrow_half(
                    from_raw_parts(from.cast(), len),
                    from_raw_parts_mut(to.cast(), len),
                );
            }
            (DType::F16, _) | (_, DType::F16) => {
                let mut floats = [0f32; 256];
                for done in (0..len).step_by(floats.len()) {
                    let count = floats.len().min(len - done);
                    let floats = floats.as_mut_ptr().cast();
                    convert(
                        from.add(done * source.width()),
                        source,
                        floats,
                        DType::F32,
                        count,
                    );
                    convert(
                        floats,
                        DType::F32,
                        to.add(done * target.width()),
                        target,
                        count,
                    );
                }
            }
            _ => with_element!(source, A => with_element!(target, B => {
                cast_all::<A, B>(from_raw_parts(from.cast(), len), from_raw_parts_mut(to.cast(), len))
            })),
        }
    }
}
