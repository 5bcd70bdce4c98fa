//! Sizes that may be unknown, as shape rules see them.

use crate::layout::short_list;
use crate::{Error, Result, invalid};
use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;
use std::{fmt, iter, ops};

/// The size of an axis. Arithmetic on an unknown size is unknown. It never wraps: it stops at 0
/// and at a size too large to allocate.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Dim(usize);

pub type Dims = SmallVec<[Dim; 4]>;

impl Dim {
    /// Has the bits of -1, which is how integer arguments spell it.
    pub const UNKNOWN: Dim = Dim(usize::MAX);
    pub const ONE: Dim = Dim(1);
    const LARGEST: usize = isize::MAX as usize;

    /// Reads a size that a user gave.
    pub fn checked(size: i64) -> Result<Self> {
        usize::try_from(size)
            .map(Dim)
            .map_err(|_| invalid!("wanted a size of 0 or more, got {size}"))
    }

    /// As [`Dim::checked`], with -1 for a size that is unknown.
    pub fn checked_or_unknown(size: i64) -> Result<Self> {
        match size {
            -1 => Ok(Self::UNKNOWN),
            _ => Self::checked(size),
        }
    }

    #[inline]
    pub fn known(self) -> Option<usize> {
        (self != Self::UNKNOWN).then_some(self.0)
    }

    /// The size, or [`Error::Unknown`].
    #[inline]
    pub fn get(self) -> Result<usize> {
        self.known().ok_or(Error::Unknown)
    }

    /// Whether the two may be equal.
    #[inline]
    pub fn agrees(self, other: impl Into<Dim>) -> bool {
        let other = other.into();
        self == other || self == Self::UNKNOWN || other == Self::UNKNOWN
    }

    /// Whether two shapes may be equal.
    pub fn all_agree(left: &[Dim], right: &[Dim]) -> bool {
        left.len() == right.len() && iter::zip(left, right).all(|(a, b)| a.agrees(*b))
    }

    /// This size if it is known, otherwise the other.
    #[inline]
    pub fn or(self, other: Dim) -> Dim {
        if self == Self::UNKNOWN { other } else { self }
    }

    /// Applies a function to a known size.
    pub fn map(self, function: impl FnOnce(usize) -> usize) -> Dim {
        self.known().map_or(self, |size| function(size).into())
    }

    /// The number of elements in a shape.
    #[inline]
    pub fn product(dims: &[Dim]) -> Dim {
        dims.iter().fold(Dim::ONE, |product, dim| product * *dim)
    }

    #[inline]
    pub fn list(sizes: &[usize]) -> &[Dim] {
        bytemuck::cast_slice(sizes)
    }

    /// The sizes, or [`Error::Unknown`].
    #[inline]
    pub fn sizes(dims: &[Dim]) -> Result<&[usize]> {
        if dims.contains(&Self::UNKNOWN) {
            Err(Error::Unknown)
        } else {
            Ok(bytemuck::cast_slice(dims))
        }
    }

    /// The shape that two shapes broadcast to, by NumPy's rule.
    #[inline]
    pub fn broadcast(left: &[Dim], right: &[Dim]) -> Result<Dims> {
        let (long, short) = if left.len() < right.len() {
            (right, left)
        } else {
            (left, right)
        };
        let mut dims = short_list(long);
        for (dim, &other) in iter::zip(dims.iter_mut().rev(), short.iter().rev()) {
            if *dim == Dim::ONE {
                *dim = other;
            } else if dim.agrees(other) && other != Dim::ONE {
                *dim = dim.or(other);
            } else if other != Dim::ONE {
                return Err(invalid!(
                    "wanted shapes that broadcast, got {left:?} and {right:?}"
                ));
            }
        }
        Ok(dims)
    }
}

impl From<usize> for Dim {
    fn from(size: usize) -> Self {
        Dim(size.min(Self::LARGEST))
    }
}

impl PartialEq<usize> for Dim {
    fn eq(&self, size: &usize) -> bool {
        self.0 == *size
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $formula:expr;)+) => {$(
        impl<T: Into<Dim>> ops::$operator<T> for Dim {
            type Output = Dim;

            fn $method(self, other: T) -> Dim {
                match other.into().known() {
                    Some(other) => self.map(|size| $formula(size, other)),
                    None => Dim::UNKNOWN,
                }
            }
        }
    )+};
}

arithmetic! {
    Add add usize::saturating_add;
    Sub sub usize::saturating_sub;
    Mul mul usize::saturating_mul;
    Div div |size: usize, other| size.checked_div(other).unwrap_or(0);
}

impl fmt::Debug for Dim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.known() {
            Some(size) => write!(f, "{size}"),
            None => f.write_str("?"),
        }
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Makes [`Dims`] from any mix of `Dim`s and `usize`s.
#[macro_export]
macro_rules! dims {
    ($($size:expr),* $(,)?) => { $crate::Dims::from_slice(&[$($crate::Dim::from($size)),*]) };
}
