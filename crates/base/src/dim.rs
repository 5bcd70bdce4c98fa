//! Sizes that may be symbolic or unknown, as shape rules see them.

use crate::layout::short_list;
use crate::symbol::{self, Operator, note_guess};
use crate::{Error, Result, invalid};
use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;
use std::{fmt, iter, ops};

/// The size of an axis: a number, a [`symbol`], or unknown. Arithmetic on a symbol gives a symbol,
/// and on an unknown size an unknown one. It never wraps: it stops at 0 and at a size too large to
/// allocate.
#[derive(Clone, Copy, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Dim(usize);

pub type Dims = SmallVec<[Dim; 4]>;

impl Dim {
    /// Has the bits of -1, which is how integer arguments spell it.
    pub const UNKNOWN: Dim = Dim(usize::MAX);
    pub const ONE: Dim = Dim(1);
    const LARGEST: usize = isize::MAX as usize;

    /// Reads a size that a user gave, or the word of a symbol.
    #[inline]
    pub fn checked(size: i64) -> Result<Self> {
        let dim = Self::from_word(size);
        if size >= 0 || symbol::term(dim).is_some() {
            Ok(dim)
        } else {
            Err(invalid!("wanted a size of 0 or more, got {size}"))
        }
    }

    /// As [`Dim::checked`], with -1 for a size that is unknown.
    #[inline]
    pub fn checked_or_unknown(size: i64) -> Result<Self> {
        match size {
            -1 => Ok(Self::UNKNOWN),
            _ => Self::checked(size),
        }
    }

    /// How it is spelled among an op's integers.
    #[inline]
    pub fn word(self) -> i64 {
        self.0 as i64
    }

    #[inline]
    pub(crate) fn from_word(word: i64) -> Self {
        Dim(word as usize)
    }

    #[inline]
    pub fn is_number(self) -> bool {
        self.0 <= Self::LARGEST
    }

    #[inline]
    pub fn is_symbol(self) -> bool {
        !self.is_number() && !self.is(Self::UNKNOWN)
    }

    /// Whether the two are spelled alike. Unlike `==`, it takes "no" to prove nothing, so it is no
    /// guess.
    #[inline]
    pub fn is(self, other: impl Into<Dim>) -> bool {
        self.0 == other.into().0
    }

    /// Whether two shapes are equal in every run.
    pub fn all_same(left: &[Dim], right: &[Dim]) -> bool {
        left.len() == right.len()
            && iter::zip(left, right).all(|(a, b)| a.is(*b) && !a.is(Self::UNKNOWN))
    }

    #[inline]
    pub fn known(self) -> Option<usize> {
        if self.is_symbol() {
            note_guess();
        }
        self.is_number().then_some(self.0)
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
        self.is(Self::UNKNOWN)
            || other.is(Self::UNKNOWN)
            || self == other
            || !(self.is_number() && other.is_number())
    }

    /// Whether two shapes may be equal.
    #[inline]
    pub fn all_agree(left: &[Dim], right: &[Dim]) -> bool {
        left.len() == right.len() && iter::zip(left, right).all(|(a, b)| a.agrees(*b))
    }

    /// Of two sizes that must be equal, the one that says more.
    #[inline]
    pub fn or(self, other: Dim) -> Dim {
        if self.is_number() || other.is(Self::UNKNOWN) {
            self
        } else if self.is(Self::UNKNOWN) || (self != other && other.is_number()) {
            other
        } else {
            self
        }
    }

    /// Applies a function to a known size.
    #[inline]
    pub fn map(self, function: impl FnOnce(usize) -> usize) -> Dim {
        self.known()
            .map_or(Self::UNKNOWN, |size| function(size).into())
    }

    /// The quotient by a number above 0, rounded up.
    pub fn div_ceil(self, divisor: usize) -> Dim {
        match self.is_number() {
            true => Dim(self.0.div_ceil(divisor)),
            false => (self + (divisor - 1)) / divisor,
        }
    }

    /// The number of elements in a shape.
    #[inline]
    pub fn product(dims: &[Dim]) -> Dim {
        dims.iter().fold(Dim::ONE, |product, dim| product * *dim)
    }

    /// The size that, beside the `given` ones, makes a shape with as many elements as `all`.
    /// Nothing can be worked out from no elements, so then the sizes besides 0 are matched.
    pub fn left_over(all: &[Dim], given: &[Dim]) -> Dim {
        let (count, divisor) = (Self::product(all), Self::product(given));
        if divisor.is(0) && count.is(0) {
            let others = |dims: &[Dim]| {
                let sizes = dims.iter().filter(|dim| !dim.is(0));
                sizes.fold(Dim::ONE, |product, dim| product * dim.map(|size| size))
            };
            return others(all) / others(given);
        }
        if divisor.is_number() && !divisor.is(0) {
            return count / divisor;
        }
        let mut factors = symbol::flattened(count, Operator::Product);
        let mut rest = Dim::ONE;
        for factor in symbol::flattened(divisor, Operator::Product) {
            match factors.iter().position(|own| own.is(factor)) {
                Some(place) if factor.is_symbol() => factors[place] = Dim::ONE,
                _ => rest = rest * factor,
            }
        }
        match rest.is_number() && (count.is_number() || !rest.is(0)) {
            true => Self::product(&factors) / rest,
            false => Self::UNKNOWN,
        }
    }

    #[inline]
    pub fn list(sizes: &[usize]) -> &[Dim] {
        bytemuck::cast_slice(sizes)
    }

    /// The sizes, or [`Error::Unknown`].
    #[inline]
    pub fn sizes(dims: &[Dim]) -> Result<&[usize]> {
        if dims.iter().all(|dim| dim.is_number()) {
            Ok(bytemuck::cast_slice(dims))
        } else {
            note_guess();
            Err(Error::Unknown)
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
            if dim.is(Dim::ONE) {
                *dim = other;
            } else if dim.is(other) || other.is(Dim::ONE) {
                continue;
            } else if dim.is_number() && other.is_number() {
                return Err(invalid!(
                    "wanted shapes that broadcast, got {left:?} and {right:?}"
                ));
            } else {
                *dim = dim.formula(Operator::Broadcast, other);
            }
        }
        Ok(dims)
    }

    /// An operation on two sizes that are not both numbers.
    #[cold]
    fn formula(self, operator: Operator, other: Dim) -> Dim {
        use Operator::{Broadcast, Difference, Product, Quotient, Sum};
        if operator == Broadcast {
            // Whether they fit is left to the run.
            note_guess();
        }
        let regrouped = || {
            let mut all = [self, other]
                .map(|dim| symbol::flattened(dim, operator))
                .concat();
            all.sort_unstable_by_key(|dim| dim.0);
            all
        };
        match operator {
            Broadcast if self.is_number() => self,
            Broadcast if other.is_number() => other,
            _ if self.is(Self::UNKNOWN) || other.is(Self::UNKNOWN) => Self::UNKNOWN,
            Broadcast => {
                let mut all = regrouped();
                all.dedup_by_key(|dim| dim.0);
                symbol::intern(Broadcast, all)
            }
            Sum | Product => Self::gathered(operator, regrouped()),
            Difference if other.is(0) => self,
            Difference if self.is(other) => Dim(0),
            Difference | Quotient if other.is_number() => {
                let inverse = if operator == Quotient { Product } else { Sum };
                let mut all = symbol::flattened(self, inverse);
                match (operator, all[0]) {
                    (Quotient, _) if other.is(1) => return self,
                    (Quotient, first) if first.is_number() && first.0.is_multiple_of(other.0) => {
                        all[0] = first / other
                    }
                    (Difference, first) if first.is_number() && first.0 >= other.0 => {
                        all[0] = first - other
                    }
                    _ => return symbol::intern(operator, vec![self, other]),
                }
                Self::gathered(inverse, all)
            }
            _ => symbol::intern(operator, vec![self, other]),
        }
    }

    /// A sum or a product of sorted operands, with its numbers made one, which comes first.
    fn gathered(operator: Operator, mut operands: Vec<Dim>) -> Dim {
        let numbers = operands.extract_if(.., |dim| dim.is_number());
        let (number, neutral) = match operator {
            Operator::Sum => (numbers.fold(Dim(0), |total, dim| total + dim), 0),
            _ => (numbers.fold(Dim::ONE, |total, dim| total * dim), 1),
        };
        if !number.is(neutral) {
            operands.insert(0, number);
        }
        match operands[..] {
            [only] => only,
            [first, ..] if first.is(0) => first,
            _ => symbol::intern(operator, operands),
        }
    }
}

impl From<usize> for Dim {
    #[inline]
    fn from(size: usize) -> Self {
        Dim(size.min(Self::LARGEST))
    }
}

impl PartialEq for Dim {
    #[inline]
    fn eq(&self, other: &Dim) -> bool {
        if self.0 != other.0 && (self.is_symbol() || other.is_symbol()) {
            note_guess();
        }
        self.0 == other.0
    }
}

impl PartialEq<usize> for Dim {
    #[inline]
    fn eq(&self, size: &usize) -> bool {
        *self == Dim(*size)
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $operator:ident $formula:expr;)+) => {$(
        impl<T: Into<Dim>> ops::$trait<T> for Dim {
            type Output = Dim;

            #[inline]
            fn $method(self, other: T) -> Dim {
                let other = other.into();
                match self.is_number() && other.is_number() {
                    true => $formula(self.0, other.0).into(),
                    false => self.formula(Operator::$operator, other),
                }
            }
        }
    )+};
}

arithmetic! {
    Add add Sum usize::saturating_add;
    Sub sub Difference usize::saturating_sub;
    Mul mul Product usize::saturating_mul;
    Div div Quotient |size: usize, other| size.checked_div(other).unwrap_or(0);
}

impl fmt::Debug for Dim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_number() {
            return write!(f, "{}", self.0);
        }
        let Some(term) = symbol::term(*self) else {
            return f.write_str("?");
        };
        let sign = match term.operator {
            Operator::Free => return write!(f, "s{}", symbol::number(*self)),
            Operator::Sum => "+",
            Operator::Difference => "-",
            Operator::Product => "*",
            Operator::Quotient => "/",
            Operator::Broadcast => "|",
        };
        let operands: Vec<_> = term.operands.iter().map(Dim::to_string).collect();
        write!(f, "({})", operands.join(sign))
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
