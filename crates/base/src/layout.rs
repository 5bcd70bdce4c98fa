//! Sizes and strides: where each element of a view lies, relative to its first.

use crate::{Result, ensure, invalid};
use bytemuck::Pod;
use smallvec::SmallVec;
use std::iter::zip;

/// Higher ranks go to the heap. Layouts are moved often, so they are kept small.
const INLINE_RANK: usize = 4;

pub type Sizes = SmallVec<[usize; INLINE_RANK]>;
pub type Strides = SmallVec<[isize; INLINE_RANK]>;

/// ND4J's limit.
pub const MAX_RANK: usize = 32;

/// Strides count elements, and may be zero or negative.
#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    sizes: Sizes,
    strides: Strides,
    len: usize,
    is_dense: bool,
}

/// `SmallVec::from_slice` without its call of `memcpy`, which costs more than the copy.
#[inline(always)]
pub fn short_list<T: Pod>(values: &[T]) -> SmallVec<[T; INLINE_RANK]> {
    if values.len() > INLINE_RANK {
        return SmallVec::from_slice(values);
    }
    let at = |index: usize| values.get(index).copied().unwrap_or(T::zeroed());
    SmallVec::from_buf_and_len([at(0), at(1), at(2), at(3)], values.len())
}

#[inline(always)]
fn set_list<T: Pod>(list: &mut SmallVec<[T; INLINE_RANK]>, values: &[T]) {
    // Each arm writes the list where it lies. Moving a finished one would stall the processor.
    let zero = T::zeroed();
    match *values {
        [] => *list = SmallVec::from_buf_and_len([zero; _], 0),
        [a] => *list = SmallVec::from_buf_and_len([a, zero, zero, zero], 1),
        [a, b] => *list = SmallVec::from_buf_and_len([a, b, zero, zero], 2),
        _ => *list = short_list(values),
    }
}

// The derived form clones the lists an element at a time.
impl Clone for Layout {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self {
            sizes: short_list(&self.sizes),
            strides: short_list(&self.strides),
            ..*self
        }
    }
}

#[cold]
fn too_large(sizes: &[usize]) -> crate::Error {
    invalid!("wanted at most {MAX_RANK} axes and fewer than 2^59 elements, got shape {sizes:?}")
}

impl Layout {
    /// Has no elements, and waits for [`Layout::set`].
    pub const NOTHING: Self = Self {
        sizes: SmallVec::new_const(),
        strides: SmallVec::new_const(),
        len: 0,
        is_dense: true,
    };

    /// Refuses sizes whose product overflows, also when another of them is 0.
    #[inline(always)]
    pub fn new(sizes: &[usize], strides: &[isize]) -> Result<Self> {
        let mut layout = Self::NOTHING;
        layout.set(sizes, strides)?;
        Ok(layout)
    }

    /// As [`Layout::new`], in place. After an error the layout is unchanged.
    #[inline(always)]
    pub fn set(&mut self, sizes: &[usize], strides: &[isize]) -> Result<()> {
        assert_eq!(sizes.len(), strides.len());
        let (mut len, mut bound) = (1usize, 1usize);
        let mut is_dense = true;
        for (&size, &stride) in zip(sizes, strides).rev() {
            is_dense &= (size == 1) | (stride == len as isize);
            len = len.wrapping_mul(size);
            bound = bound.saturating_mul(size.max(1));
        }
        if sizes.len() > MAX_RANK || bound >= 1 << 59 {
            return Err(too_large(sizes));
        }
        set_list(&mut self.sizes, sizes);
        set_list(&mut self.strides, strides);
        (self.len, self.is_dense) = (len, is_dense | (len == 0));
        Ok(())
    }

    /// The dense layout in c order.
    #[inline]
    pub fn dense(sizes: &[usize]) -> Result<Self> {
        Self::new(sizes, &dense_strides(sizes))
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
        self.is_dense
    }

    /// Whether both visit the same offsets in the same order.
    #[inline]
    pub fn coincides(&self, other: &Layout) -> bool {
        if self.is_dense && other.is_dense {
            return self.len == other.len;
        }
        self.moving_axes().eq(other.moving_axes())
    }

    /// The lowest and the highest offset of a layout with elements. They saturate.
    #[inline]
    pub fn reach(&self) -> (isize, isize) {
        if self.is_dense {
            return (0, self.len as isize - 1);
        }
        zip(self.sizes(), self.strides()).fold((0, 0), |(low, high), (&size, &stride)| {
            let span = (size as isize - 1).saturating_mul(stride);
            (
                isize::saturating_add(low, span.min(0)),
                isize::saturating_add(high, span.max(0)),
            )
        })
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
        let named = axes.iter().fold(0u64, |named, axis| named | 1 << axis);
        assert!(axes.len() == self.sizes.len() && named == (1 << axes.len()) - 1);
        let sizes: Sizes = axes.iter().map(|&axis| self.sizes[axis]).collect();
        let strides: Strides = axes.iter().map(|&axis| self.strides[axis]).collect();
        Self::new(&sizes, &strides).expect("the sizes are the same")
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
        let Self {
            mut sizes,
            mut strides,
            ..
        } = self.clone();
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
        let result = Self::dense(sizes)?;
        if result.len != self.len {
            return Err(invalid!("cannot reshape {:?} to {sizes:?}", self.sizes));
        }
        if self.is_dense() {
            return Ok(Some(result));
        }
        // New axes are cut, innermost first, from runs of old axes that follow each other.
        let mut old = self.moving_axes().rev();
        let (mut run, mut stride, mut strides) = (1, 1, result.strides);
        for (&size, new_stride) in zip(sizes, &mut strides).rev() {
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
        Self::new(sizes, &strides).map(Some)
    }
}

#[inline(always)]
fn dense_strides(sizes: &[usize]) -> Strides {
    let mut strides: Strides = short_list(bytemuck::cast_slice(sizes));
    let mut next = 1isize;
    for stride in strides.iter_mut().rev() {
        let size = std::mem::replace(stride, next);
        next = next.wrapping_mul(size.max(1));
    }
    strides
}

/// Slices this short compare faster in a loop than through `memcmp`.
#[inline(always)]
pub fn same_sizes(left: &[usize], right: &[usize]) -> bool {
    left.len() == right.len() && zip(left, right).all(|(left, right)| left == right)
}
