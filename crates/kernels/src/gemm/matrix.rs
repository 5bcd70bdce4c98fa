//! Matrix views of slices and arrays, checked when they are made.

use super::super::threads;
use super::super::tile::{self, Place};
use crate::array::{Array, Output};
use jarosite_base::layout::Layout;
use jarosite_base::{Element, Result};
use std::marker::PhantomData;
use std::ops::Range;

/// A matrix to read.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub(super) first: *mut T,
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(super) row_step: isize,
    pub(super) col_step: isize,
    /// As [`Array::is_cold`].
    pub(super) is_cold: bool,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: it is a shared borrow of plain numbers. Products write only through blocks of a
// `MatrixMut` that do not meet.
unsafe impl<T: Element> Sync for Matrix<'_, T> {}

/// A matrix to write.
pub struct MatrixMut<'a, T>(pub(super) Matrix<'a, T>);

impl<'a, T: Copy> Matrix<'a, T> {
    fn over(first: *mut T, len: usize, rows: usize, cols: usize, row_step: usize) -> Self {
        assert!(
            rows == 0 || cols == 0 || (cols <= row_step && (rows - 1) * row_step + cols <= len)
        );
        Self {
            first,
            rows,
            cols,
            row_step: row_step as isize,
            col_step: 1,
            is_cold: false,
            borrow: PhantomData,
        }
    }

    /// Rows of `cols` elements, end to end from the start of `values`.
    pub fn by_rows(values: &'a [T], rows: usize, cols: usize) -> Self {
        Self::spaced(values, rows, cols, cols)
    }

    /// Rows that start `row_step` elements apart.
    pub fn spaced(values: &'a [T], rows: usize, cols: usize, row_step: usize) -> Self {
        Self::over(
            values.as_ptr().cast_mut(),
            values.len(),
            rows,
            cols,
            row_step,
        )
    }

    pub fn transposed(self) -> Self {
        Self {
            rows: self.cols,
            cols: self.rows,
            row_step: self.col_step,
            col_step: self.row_step,
            ..self
        }
    }

    /// A copy with its rows end to end, at the start of `values`.
    pub fn copied_to(self, values: &mut [T]) -> Matrix<'_, T> {
        let dense = MatrixMut::by_rows(values, self.rows, self.cols).0;
        // SAFETY: both are whole matrices of one shape, and `values` is borrowed alone.
        unsafe {
            tile::copy(
                size_of::<T>(),
                self.place(),
                dense.place(),
                self.rows,
                self.cols,
            )
        };
        dense
    }

    /// Rows that are all the start of `values`.
    pub(super) fn repeated(values: &'a [T], rows: usize, cols: usize) -> Self {
        Self {
            rows,
            row_step: 0,
            ..Self::by_rows(values, 1, cols)
        }
    }

    pub(super) fn has_row_runs(&self) -> bool {
        self.col_step == 1 || self.cols == 1
    }

    #[inline(always)]
    pub(super) fn at(&self, row: usize, col: usize) -> *mut T {
        self.first
            .wrapping_offset(row as isize * self.row_step + col as isize * self.col_step)
    }

    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && cols.end <= self.cols);
        Self {
            first: self.at(rows.start, cols.start),
            rows: rows.len(),
            cols: cols.len(),
            ..self
        }
    }

    pub(super) fn place(&self) -> Place {
        Place {
            first: self.first.cast(),
            col_step: self.col_step,
            row_step: self.row_step,
        }
    }
}

impl<'a, T: Copy> MatrixMut<'a, T> {
    /// Rows of `cols` elements, end to end from the start of `values`.
    pub fn by_rows(values: &'a mut [T], rows: usize, cols: usize) -> Self {
        Self::spaced(values, rows, cols, cols)
    }

    /// Rows that start `row_step` elements apart.
    pub fn spaced(values: &'a mut [T], rows: usize, cols: usize, row_step: usize) -> Self {
        Self(Matrix::over(
            values.as_mut_ptr(),
            values.len(),
            rows,
            cols,
            row_step,
        ))
    }

    pub fn transposed(self) -> Self {
        Self(self.0.transposed())
    }
}

/// [`Matrix::within`], for an array that has been checked.
fn matrix_at<'a, T: Element>(
    array: &'a Array,
    batch: &[usize],
    mut position: usize,
) -> Matrix<'a, T> {
    let layout: &Layout = array.layout();
    let (&[.., rows, cols], &[.., row_step, col_step]) = (layout.sizes(), layout.strides()) else {
        panic!("a matrix has two axes");
    };
    let mut offset = 0;
    for (from_last, &size) in (2..).zip(batch.iter().rev()) {
        offset += (position % size) as isize * layout.broadcast_stride(from_last);
        position /= size;
    }
    let first = array.first().cast::<T>().wrapping_offset(offset);
    Matrix {
        first,
        rows,
        cols,
        row_step,
        col_step,
        is_cold: array.is_cold(),
        borrow: PhantomData,
    }
}

/// Checks that an array holds `T`, and that its leading axes broadcast to `batch`.
fn assert_batched<T: Element>(array: &Array, batch: &[usize]) {
    let own = &array.sizes()[..array.sizes().len() - 2];
    let mut pairs = own.iter().rev().zip(batch.iter().rev());
    assert!(own.len() <= batch.len() && pairs.all(|(own, size)| own == size || *own == 1));
    assert!(array.dtype() == T::DTYPE);
}

impl<'a, T: Element> Matrix<'a, T> {
    /// The matrix of the last two axes at a position of `batch`, which the others broadcast to.
    pub fn within(array: &'a Array, batch: &[usize], position: usize) -> Self {
        assert_batched::<T>(array, batch);
        matrix_at(array, batch, position)
    }
}

/// Gives `body` the matrices of each product in a batch. All three arrays hold `T`, the leading
/// axes of A and B broadcast to those of C, and C overlaps neither.
pub fn for_each_product<T: Element>(
    c: &mut Output,
    a: &Array,
    b: &Array,
    body: impl Fn(MatrixMut<T>, Matrix<T>, Matrix<T>) -> Result<()> + Sync,
) -> Result<()> {
    let c: &Array = c;
    let (batch, matrix) = c.sizes().split_at(c.sizes().len() - 2);
    for operand in [a, b, c] {
        assert_batched::<T>(operand, batch);
    }
    let one = |i| {
        body(
            MatrixMut(matrix_at(c, batch, i)),
            matrix_at(a, batch, i),
            matrix_at(b, batch, i),
        )
    };
    let count = batch.iter().product();
    if count < threads::count() {
        return (0..count).try_for_each(one);
    }
    let work = super::work(matrix[0], a.sizes()[a.sizes().len() - 1], matrix[1]);
    threads::ranges(count, work, |mut range| range.try_for_each(one))
}
