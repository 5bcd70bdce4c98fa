//! The Rust types that arrays hold, and conversion between them.

use crate::dtype::DType;
use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};
use std::fmt::Debug;

/// A boolean element. Java can store any byte in one, so it is not Rust's `bool`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bool(u8);

impl Bool {
    #[inline(always)]
    pub fn get(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Bool {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

/// A type that an array can hold.
///
/// Floats become integers by truncation. Out of range, signed 32- and 64-bit targets saturate
/// and the others wrap, as Java's casts do.
pub trait Element: Pod + Default + Debug + PartialOrd + Send + Sync {
    const DTYPE: DType;
    fn from_f64(value: f64) -> Self;
    fn from_i64(value: i64) -> Self;
    fn from_u64(value: u64) -> Self;
    fn cast<T: Element>(self) -> T;

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.cast()
    }
}

macro_rules! elements {
    ($($type:ty, $dtype:ident: $from_float:expr, $from_integer:expr, $cast:expr;)+) => {$(
        #[allow(clippy::redundant_closure_call, clippy::unnecessary_cast)]
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                $from_float(value)
            }

            #[inline(always)]
            fn from_i64(value: i64) -> Self {
                $from_integer(value)
            }

            #[inline(always)]
            fn from_u64(value: u64) -> Self {
                $from_integer(value)
            }

            #[inline(always)]
            fn cast<T: Element>(self) -> T {
                $cast(self)
            }
        }
    )+};
}

#[inline(always)]
fn float_to_u64(value: f64) -> u64 {
    if value < 0.0 {
        value as i64 as u64
    } else {
        value as u64
    }
}

elements! {
    f32, F32: |v| v as f32, |v| v as f32, |v| T::from_f64(v as f64);
    f64, F64: |v| v, |v| v as f64, T::from_f64;
    f16, F16: f16::from_f64, |v| f16::from_f32(v as f32), |v: f16| v.to_f32().cast();
    bf16, BF16: |v| bf16::from_f32(v as f32), |v| bf16::from_f32(v as f32),
        |v: bf16| v.to_f32().cast();
    i8, I8: |v| v as i32 as i8, |v| v as i8, |v| T::from_i64(v as i64);
    i16, I16: |v| v as i32 as i16, |v| v as i16, |v| T::from_i64(v as i64);
    i32, I32: |v| v as i32, |v| v as i32, |v| T::from_i64(v as i64);
    i64, I64: |v| v as i64, |v| v as i64, T::from_i64;
    u8, U8: |v| v as i32 as u8, |v| v as u8, |v| T::from_i64(v as i64);
    u16, U16: |v| v as i32 as u16, |v| v as u16, |v| T::from_i64(v as i64);
    u32, U32: |v| v as i64 as u32, |v| v as u32, |v| T::from_i64(v as i64);
    u64, U64: float_to_u64, |v| v as u64, T::from_u64;
    Bool, Bool: |v| Bool::from(v != 0.0), |v| Bool::from(v != 0),
        |v: Bool| T::from_i64(v.get().into());
}
