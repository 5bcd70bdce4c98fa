//! Typed, strided views of memory: [`Array`] to read and [`Output`] to write.
//!
//! Every view lies within its memory. That is checked when one is made from an address, and each
//! way to derive a view keeps to the elements of its source.
#![allow(unsafe_code)]

use jarosite_base::layout::Layout;
use jarosite_base::memory::{Block, Part, Pool};
use jarosite_base::{DType, Element, Result, ensure};
use ndarray::{ArrayViewD, Axis, IxDyn, ShapeBuilder};
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::Arc;

enum Owner {
    /// Scalars and axis lists are common, and this spares them a second allocation.
    Inline(UnsafeCell<[u64; 8]>),
    Block(Block),
    Part(Part),
}

// SAFETY: the bytes are reached only through arrays and outputs, under their rules.
unsafe impl Sync for Owner {}

/// A view to read. Cloning it shares the memory.
#[derive(Clone)]
pub struct Array {
    dtype: DType,
    layout: Layout,
    first: *mut u8,
    /// `None` for memory that the caller keeps alive.
    owner: Option<Arc<Owner>>,
    is_cold: bool,
}

// SAFETY: an array only reads plain bytes, which its owner or its maker keeps alive.
unsafe impl Send for Array {}
// SAFETY: as above.
unsafe impl Sync for Array {}

impl Array {
    /// Has no elements, and waits for [`Array::point_at`].
    pub const NOTHING: Self = Self {
        dtype: DType::U8,
        layout: Layout::NOTHING,
        first: std::ptr::dangling_mut::<u64>().cast(),
        owner: None,
        is_cold: false,
    };

    /// Makes [`Array::NOTHING`] a view of memory of another owner, after checking that the layout
    /// lies within it. That is much faster than making an array and moving it.
    ///
    /// # Safety
    /// `bytes` from `first` on stay valid while this array, or any made from it, is used. After an
    /// error the array is only to be dropped.
    #[inline(always)]
    pub unsafe fn point_at(
        &mut self,
        dtype: DType,
        sizes: &[usize],
        strides: &[isize],
        first: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        self.dtype = dtype;
        self.layout.set(sizes, strides)?;
        if self.layout.is_empty() {
            self.layout = Layout::dense(sizes)?;
            return Ok(());
        }
        let (low, high) = self.layout.reach();
        let shift = dtype.width().trailing_zeros();
        ensure!(
            low == 0 && (high as usize) < bytes >> shift && !first.is_null(),
            "wanted an array within its buffer of {} elements, got shape {sizes:?} and strides \
             {strides:?}",
            bytes >> shift
        );
        let is_aligned = first.addr().trailing_zeros() >= shift;
        ensure!(
            is_aligned,
            "wanted memory aligned for {dtype}, got address {first:?}"
        );
        self.first = first;
        Ok(())
    }

    pub fn from_values<T: Element>(sizes: &[usize], values: &[T]) -> Result<Self> {
        let mut output = Output::new(T::DTYPE, sizes)?;
        ensure!(
            output.len() == values.len(),
            "cannot fill shape {sizes:?} with {} values",
            values.len()
        );
        output.slice_mut().copy_from_slice(values);
        Ok(output.finish())
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub fn sizes(&self) -> &[usize] {
        self.layout.sizes()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.layout.is_empty()
    }

    #[inline]
    pub fn first(&self) -> *mut u8 {
        self.first
    }

    /// The elements, if they have this type and follow each other in c order.
    #[inline]
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        (T::DTYPE == self.dtype && self.layout.is_dense()).then(|| {
            // SAFETY: a dense view covers `len` aligned elements, and any bits are a valid `T`.
            unsafe { std::slice::from_raw_parts(self.first.cast(), self.len()) }
        })
    }

    /// The same memory as an `ndarray` view.
    pub fn to_ndarray<T: Element>(&self) -> Result<ArrayViewD<'_, T>> {
        ensure!(
            T::DTYPE == self.dtype,
            "wanted an array of {}, got {}",
            T::DTYPE,
            self.dtype
        );
        if self.is_empty() {
            return Ok(ArrayViewD::from_shape(self.sizes(), &[]).expect("the shape is empty"));
        }
        let strides = self.layout.strides();
        let steps: Vec<_> = strides.iter().map(|stride| stride.unsigned_abs()).collect();
        let shape = IxDyn(self.sizes()).strides(IxDyn(&steps));
        // SAFETY: from the lowest element, the strides' sizes reach exactly this view's elements.
        let mut view = unsafe {
            ArrayViewD::from_shape_ptr(shape, self.first.cast::<T>().offset(self.layout.reach().0))
        };
        for axis in (0..strides.len()).filter(|&axis| strides[axis] < 0) {
            view.invert_axis(Axis(axis));
        }
        Ok(view)
    }

    #[inline]
    fn addresses(&self) -> Range<usize> {
        let (low, high) = self.layout.reach();
        let width = self.dtype.width() as isize;
        let at = |offset: isize| self.first.addr().wrapping_add_signed(offset * width);
        at(low)..at(high + 1)
    }

    /// Whether the two may share an element. Interleaved views count as sharing.
    #[inline]
    pub fn overlaps(&self, other: &Array) -> bool {
        if self.is_empty() || other.is_empty() {
            return false;
        }
        let (own, other) = (self.addresses(), other.addresses());
        own.start < other.end && other.start < own.end
    }

    /// Whether both have each element at the same address.
    #[inline]
    pub fn coincides(&self, other: &Array) -> bool {
        self.first == other.first
            && self.dtype.width() == other.dtype.width()
            && self.layout.coincides(&other.layout)
    }

    /// Whether the memory is large and in no cache, so that writes had better be streamed.
    #[inline]
    pub fn is_cold(&self) -> bool {
        self.is_cold
    }

    /// Whether the memory is this array's to keep: neither a caller's, nor a part of an arena, which
    /// would all be kept with it.
    #[inline]
    pub fn is_owned(&self) -> bool {
        matches!(
            self.owner.as_deref(),
            Some(Owner::Inline(_) | Owner::Block(_))
        )
    }

    /// Whether no other array can see this one's memory, so that it is free to be overwritten.
    #[inline]
    pub fn is_sole_view(&self) -> bool {
        self.owner
            .as_ref()
            .is_some_and(|owner| Arc::strong_count(owner) == 1)
    }

    fn derive(&self, layout: Layout, offset: isize) -> Self {
        let first = self
            .first
            .wrapping_offset(offset * self.dtype.width() as isize);
        Self {
            dtype: self.dtype,
            layout,
            first,
            owner: self.owner.clone(),
            is_cold: self.is_cold,
        }
    }

    pub fn permuted(&self, axes: &[usize]) -> Self {
        self.derive(self.layout.permuted(axes), 0)
    }

    pub fn broadcast(&self, sizes: &[usize]) -> Result<Self> {
        Ok(self.derive(self.layout.broadcast(sizes)?, 0))
    }

    /// Takes `count` positions of an axis, `step` apart.
    pub fn sliced(&self, axis: usize, start: usize, count: usize, step: isize) -> Result<Self> {
        let (layout, offset) = self.layout.sliced(axis, start, count, step)?;
        Ok(self.derive(layout, offset))
    }

    /// `None` if the strides do not allow it without a copy.
    pub fn try_reshaped(&self, sizes: &[usize]) -> Result<Option<Self>> {
        Ok(self
            .layout
            .reshaped(sizes)?
            .map(|layout| self.derive(layout, 0)))
    }

    /// The same bits as another type of the same width.
    pub fn reinterpreted(&self, dtype: DType) -> Self {
        assert_eq!(dtype.width(), self.dtype.width());
        Self {
            dtype,
            ..self.clone()
        }
    }

    /// The same bits as the unsigned type of their width.
    pub fn bits(&self) -> Self {
        self.reinterpreted(self.dtype.bits())
    }

    /// Opens the array for writing: for a caller's outputs, and for the few ops that ND4J defines
    /// to change an input. No slice of it may be held while the result is written.
    pub fn into_output(self) -> Output {
        Output(self)
    }
}

/// A view to write. It reads as an [`Array`].
pub struct Output(Array);

impl Output {
    /// A dense array whose every element is about to be written.
    pub fn new(dtype: DType, sizes: &[usize]) -> Result<Self> {
        Self::allocate(dtype, sizes, false)
    }

    pub fn zeros(dtype: DType, sizes: &[usize]) -> Result<Self> {
        Self::allocate(dtype, sizes, true)
    }

    fn allocate(dtype: DType, sizes: &[usize], zeroed: bool) -> Result<Self> {
        let layout = Layout::dense(sizes)?;
        let owner = Arc::new(match layout.len() * dtype.width() {
            ..=64 => Owner::Inline(UnsafeCell::default()),
            bytes => match Part::take(bytes, zeroed)? {
                Some(part) => Owner::Part(part),
                None => Owner::Block(Block::new(Pool::Engine, bytes, zeroed)?),
            },
        });
        let first = match &*owner {
            Owner::Inline(words) => words.get().cast(),
            Owner::Block(block) => block.start(),
            Owner::Part(part) => part.start(),
        };
        Ok(Self(Array {
            dtype,
            layout,
            first,
            owner: Some(owner),
            is_cold: false,
        }))
    }

    /// Says that the memory is large and in no cache. That changes no result.
    #[inline]
    pub fn set_cold(&mut self, is_cold: bool) {
        self.0.is_cold = is_cold;
    }

    #[inline]
    pub fn view_mut(&mut self) -> &mut Array {
        &mut self.0
    }

    /// The elements. Panics unless they have this type and follow each other in c order.
    #[inline]
    pub fn slice_mut<T: Element>(&mut self) -> &mut [T] {
        assert!(T::DTYPE == self.dtype && self.layout.is_dense());
        // SAFETY: a dense view covers `len` aligned elements, and an output has no other reader.
        unsafe { std::slice::from_raw_parts_mut(self.first.cast(), self.len()) }
    }

    /// Writes through a view of this output, such as a slice or a permutation.
    pub fn through<R>(
        &mut self,
        view: impl FnOnce(&Array) -> Result<Array>,
        write: impl FnOnce(&mut Output) -> Result<R>,
    ) -> Result<R> {
        write(&mut Output(view(&self.0)?))
    }

    #[inline]
    pub fn finish(self) -> Array {
        self.0
    }
}

impl Deref for Output {
    type Target = Array;

    #[inline]
    fn deref(&self) -> &Array {
        &self.0
    }
}

/// An array that was checked once to be dense and of `T`, so that taking its slice costs nothing.
pub(crate) struct Dense<T>(Array, PhantomData<T>);

impl<T> Dense<T> {
    #[inline]
    pub fn array(&self) -> &Array {
        &self.0
    }
}

impl<T: Element> Dense<T> {
    pub fn new(array: Array) -> Self {
        assert!(array.as_slice::<T>().is_some());
        Self(array, PhantomData)
    }

    #[inline(always)]
    pub fn slice(&self) -> &[T] {
        // SAFETY: `new` checked what `as_slice` needs.
        unsafe { std::slice::from_raw_parts(self.0.first.cast(), self.0.len()) }
    }

    /// Only for an array that came from an [`Output`] which nothing else uses meanwhile.
    #[inline(always)]
    pub fn slice_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `slice`, and by the rule above.
        unsafe { std::slice::from_raw_parts_mut(self.0.first.cast(), self.0.len()) }
    }
}
