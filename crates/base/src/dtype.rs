//! Element types as run-time values.

use crate::{Result, invalid};
use std::fmt;

/// An element type. The discriminants are ND4J's `DataType.toInt()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DType {
    Bool = 1,
    F16 = 3,
    F32 = 5,
    F64 = 6,
    I8 = 7,
    I16 = 8,
    I32 = 9,
    I64 = 10,
    U8 = 11,
    U16 = 12,
    U32 = 13,
    U64 = 14,
    BF16 = 17,
    /// Held as keys into the table of [`crate::text`], so strings move like any 8-byte value.
    Utf8 = 50,
}

use DType::*;

impl DType {
    pub const ALL: [DType; 14] = [
        F32, F64, I32, I64, Bool, F16, BF16, I8, I16, U8, U16, U32, U64, Utf8,
    ];

    #[inline]
    pub fn from_code(code: i64) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|dtype| dtype.code() == code);
        found.ok_or_else(|| invalid!("wanted the code of a data type, got {code}"))
    }

    #[inline]
    pub fn code(self) -> i64 {
        self as i64
    }

    /// Bytes per element.
    #[inline]
    pub fn width(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            F16 | BF16 | I16 | U16 => 2,
            F32 | I32 | U32 => 4,
            F64 | I64 | U64 | Utf8 => 8,
        }
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, F16 | BF16 | F32 | F64)
    }

    #[inline]
    pub fn is_unsigned(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64) || self.is_unsigned()
    }

    /// The type of a result that must be a float: this one if it is, otherwise `F32`.
    #[inline]
    pub fn or_float(self) -> Self {
        if self.is_float() { self } else { F32 }
    }

    /// The type of a result of two operands. As in ND4J a float beats an integer, an integer beats
    /// a boolean, and otherwise the first operand decides.
    #[inline]
    pub fn promote(self, other: Self) -> Self {
        let yields = self == Bool || (other.is_float() && !self.is_float());
        if yields { other } else { self }
    }

    /// The one of four types that arithmetic on this type is done in.
    #[inline]
    pub fn computed(self) -> Self {
        match self {
            F16 | BF16 | F32 => F32,
            F64 => F64,
            U64 | Utf8 => U64,
            _ => I64,
        }
    }

    /// The unsigned type of the same width, which data is moved as.
    #[inline]
    pub fn bits(self) -> Self {
        match self.width() {
            1 => U8,
            2 => U16,
            4 => U32,
            _ => U64,
        }
    }
}

/// Writes the name that Java users know.
impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Bool => "BOOL",
            F16 => "FLOAT16",
            BF16 => "BFLOAT16",
            F32 => "FLOAT",
            F64 => "DOUBLE",
            I8 => "INT8",
            I16 => "INT16",
            I32 => "INT32",
            I64 => "INT64",
            U8 => "UINT8",
            U16 => "UINT16",
            U32 => "UINT32",
            U64 => "UINT64",
            Utf8 => "UTF8",
        })
    }
}

/// Evaluates `$body` with `$T` naming the type that the pattern matching `$dtype` lists.
#[macro_export]
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr, { $($pattern:pat => $type:ty),+ $(,)? }) => {
        match $dtype {
            $($pattern => {
                type $T = $type;
                $body
            })+
        }
    };
}

/// `with_float!(dtype, T => ...)`: `T` is `f64` for `F64` and `f32` for every other type.
#[macro_export]
macro_rules! with_float {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_type!($dtype, $T => $body, { $crate::DType::F64 => f64, _ => f32 })
    };
}

/// `with_number!(dtype, T => ...)`: `T` is the type of [`DType::computed`].
#[macro_export]
macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_type!($dtype.computed(), $T => $body, {
            $crate::DType::F32 => f32,
            $crate::DType::F64 => f64,
            $crate::DType::U64 => u64,
            _ => i64,
        })
    };
}

/// `with_bits!(dtype, T => ...)`: `T` is the type of [`DType::bits`].
#[macro_export]
macro_rules! with_bits {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_type!($dtype.width(), $T => $body, {
            1 => u8,
            2 => u16,
            4 => u32,
            _ => u64,
        })
    };
}
