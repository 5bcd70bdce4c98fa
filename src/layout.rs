//! Sizes and strides: where each element of a view lies, relative to its first.

use crate::error::{Result, ensure, invalid};
use smallvec::SmallVec;
use std::iter::zip;

pub type Sizes = SmallVec<[usize; 5]>;
pub type Strides = SmallVec<[isize; 5]>;

/// ND4J's limit.
pub const MAX_RANK: usize = 32;

/// Strides count elements, and may be zero or negative.
#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    sizes: Sizes,
    strides: Strides,
    len: usize,
}

// The derived form clones the lists an element at a time.
impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        let (sizes, strides) = (
            Sizes::from_slice(&self.sizes),
            Strides::from_slice(&self.strides),
        );
        Self {
            sizes,
            strides,
            len: self.len,
        }
    }
}

impl Layout {
    /// Refuses sizes whose product overflows, also when another of them is 0.
    #[inline]
    pub fn new(sizes: &[usize], strides: &[isize]) -> Result<Self> {
        assert_eq!(sizes.len(), strides.len());
        ensure!(
            sizes.len() <= MAX_RANK,
            "wanted at most {MAX_RANK} axes, got {}",
            sizes.len()
        );
        let (mut len, mut bound) = (1usize, 1usize);
        for &size in sizes {
            len = len.wrapping_mul(size);
            bound = bound.saturating_mul(size.max(1));
        }
        ensure!(
            bound < 1 << 59,
            "wanted fewer than 2^59 elements, got shape {sizes:?}"
        );
        Ok(Self {
            sizes: Sizes::from_slice(sizes),
            strides: Strides::from_slice(strides),
            len,
        })
    }

    /// The dense layout in c order.
    pub fn dense(sizes: &[usize]) -> Result<Self> {
        let mut strides = Strides::from_elem(1, sizes.len());
        for axis in (1..sizes.len()).rev() {
            strides[axis - 1] = strides[axis].wrapping_mul(sizes[axis].max(1) as isize);
        }
        Self::new(sizes, &strides)
    }

    #[inline]
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    #[inline]
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The size and stride of each axis that has a step to take, outermost first.
    fn moving_axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        zip(self.sizes(), self.strides())
            .map(|(n, s)| (*n, *s))
            .filter(|axis| axis.0 != 1)
    }

    /// Whether the elements follow each other in c order.
    #[inline]
    pub fn is_dense(&self) -> bool {
        let mut expected = 1;
        self.is_empty()
            || self.moving_axes().rev().all(|(size, stride)| {
                let fits = stride == expected;
                expected *= size as isize;
                fits
            })
    }

    /// Whether both visit the same offsets in the same order.
    pub fn coincides(&self, other: &Layout) -> bool {
        self.moving_axes().eq(other.moving_axes())
    }

    /// The lowest and the highest offset of a layout with elements. They saturate.
    #[inline]
    pub fn reach(&self) -> (isize, isize) {
        let (mut low, mut high) = (0isize, 0isize);
        for (&size, &stride) in zip(self.sizes(), self.strides()) {
            let span = (size as isize - 1).saturating_mul(stride);
            low = low.saturating_add(span.min(0));
            high = high.saturating_add(span.max(0));
        }
        (low, high)
    }

    /// The offset of the element at a position in c order.
    pub fn offset_of(&self, mut position: usize) -> isize {
        let mut offset = 0;
        for (size, stride) in self.moving_axes().rev() {
            offset += (position % size) as isize * stride;
            position /= size;
        }
        offset
    }

    /// `axes` must name each axis once.
    pub fn permuted(&self, axes: &[usize]) -> Self {
        let is_permutation = (0..self.sizes.len()).all(|axis| axes.contains(&axis));
        assert!(is_permutation && axes.len() == self.sizes.len());
        Self {
            sizes: axes.iter().map(|&axis| self.sizes[axis]).collect(),
            strides: axes.iter().map(|&axis| self.strides[axis]).collect(),
            len: self.len,
        }
    }

    /// The stride along an axis counted from the last, when this layout is broadcast.
    #[inline]
    pub fn broadcast_stride(&self, from_last: usize) -> isize {
        match self.sizes.len().checked_sub(from_last + 1) {
            Some(axis) if self.sizes[axis] != 1 => self.strides[axis],
            _ => 0,
        }
    }

    #[inline]
    pub fn broadcasts_to(&self, sizes: &[usize]) -> bool {
        let mut pairs = zip(self.sizes.iter().rev(), sizes.iter().rev());
        self.sizes.len() <= sizes.len() && pairs.all(|(own, size)| own == size || *own == 1)
    }

    pub fn broadcast(&self, sizes: &[usize]) -> Result<Self> {
        ensure!(
            self.broadcasts_to(sizes),
            "cannot broadcast shape {:?} to {sizes:?}",
            self.sizes
        );
        let strides: Strides = (0..sizes.len())
            .rev()
            .map(|k| self.broadcast_stride(k))
            .collect();
        Self::new(sizes, &strides)
    }

    /// Takes `count` positions of an axis, `step` apart. Also returns the offset of the first.
    pub fn sliced(
        &self,
        axis: usize,
        start: usize,
        count: usize,
        step: isize,
    ) -> Result<(Self, isize)> {
        let size = self.sizes[axis];
        let last = start as i128 + (count as i128 - 1) * step as i128;
        ensure!(
            count == 0 || (start < size && (0..size as i128).contains(&last)),
            "wanted positions within axis {axis} of shape {:?}, got {start} to {last}",
            self.sizes
        );
        let (mut sizes, mut strides) = (self.sizes.clone(), self.strides.clone());
        sizes[axis] = count;
        strides[axis] = strides[axis].wrapping_mul(if count > 1 { step } else { 1 });
        let layout = Self::new(&sizes, &strides)?;
        let offset = if layout.is_empty() {
            0
        } else {
            start as isize * self.strides[axis]
        };
        Ok((layout, offset))
    }

    /// The same elements in c order under other sizes, or `None` if that needs a copy.
    pub fn reshaped(&self, sizes: &[usize]) -> Result<Option<Self>> {
        let mut result = Self::dense(sizes)?;
        if result.len != self.len {
            return Err(invalid!("cannot reshape {:?} to {sizes:?}", self.sizes));
        }
        if self.is_dense() {
            return Ok(Some(result));
        }
        // New axes are cut, innermost first, from runs of old axes that follow each other.
        let mut old = self.moving_axes().rev();
        let (mut run, mut stride) = (1, 1);
        for (&size, new_stride) in zip(sizes, &mut result.strides).rev() {
            while run % size != 0 {
                let Some((old_size, old_stride)) = old.next() else {
                    return Ok(None);
                };
                if run == 1 {
                    stride = old_stride;
                } else if old_stride != stride * run as isize {
                    return Ok(None);
                }
                run *= old_size;
            }
            *new_stride = stride;
            stride *= size as isize;
            run /= size;
        }
        Ok(Some(result))
    }
}
