//! Arrays as plain slices, for kernels that want them dense and of one type.

use super::streaming::Streamer;
use super::{threads, walk};
use crate::array::{Array, Dense, Output};
use jarosite_base::{DType, Element, Result};
use std::ops::{Deref, DerefMut};

/// Rows that are streamed are first written to the cache, in groups of about so many bytes.
const STAGED_BYTES: usize = 4 << 10;
/// A longer row would not stay in the cache.
const LONGEST_STAGED_BYTES: usize = 256 << 10;

/// An array's elements in c order: its own memory if that fits, otherwise a converted copy.
pub struct Values<T>(Dense<T>);

/// Working memory. Unlike a `Vec` it is pooled, and a refusal is an error and not an abort, so
/// use it for any size that a caller controls.
pub struct Scratch<T>(Dense<T>);

/// An output's elements in c order, all to be written. If they are a stand-in for another type or
/// layout, they reach the output when this is dropped.
pub struct ValuesMut<'a, T> {
    output: &'a mut Output,
    values: Dense<T>,
    is_stand_in: bool,
}

impl Array {
    /// A dense copy.
    pub fn duplicated(&self, dtype: DType) -> Result<Array> {
        let mut copy = Output::new(dtype, self.sizes())?;
        walk::copy(self, &mut copy)?;
        Ok(copy.finish())
    }

    /// This array if it is dense and of that type, otherwise a copy that is.
    pub fn dense(&self, dtype: DType) -> Result<Array> {
        let fits = self.dtype() == dtype && self.layout().is_dense();
        if fits {
            Ok(self.clone())
        } else {
            self.duplicated(dtype)
        }
    }

    /// This array if it is of that type, otherwise a copy that is.
    pub fn converted(&self, dtype: DType) -> Result<Array> {
        if self.dtype() == dtype {
            Ok(self.clone())
        } else {
            self.duplicated(dtype)
        }
    }

    /// The same elements in c order under other sizes: a view if the strides allow, or a copy.
    pub fn reshaped(&self, sizes: &[usize]) -> Result<Array> {
        match self.try_reshaped(sizes)? {
            Some(view) => Ok(view),
            None => self.duplicated(self.dtype())?.reshaped(sizes),
        }
    }

    pub fn values<T: Element>(&self) -> Result<Values<T>> {
        Ok(Values(Dense::new(self.dense(T::DTYPE)?)))
    }

    /// Changes the elements, given in c order, for the few ops that ND4J defines to change an
    /// input. No other slice of this array may be held meanwhile.
    pub fn modify<T: Element, R>(&self, change: impl FnOnce(&mut [T]) -> Result<R>) -> Result<R> {
        let mut dense = self.dense(T::DTYPE)?.into_output();
        let result = change(dense.slice_mut())?;
        if self.as_slice::<T>().is_none() {
            self.clone().into_output().assign(&dense)?;
        }
        Ok(result)
    }
}

impl Output {
    /// Copies, converts and broadcasts an array into this one. The two may overlap.
    pub fn assign(&mut self, from: &Array) -> Result<()> {
        walk::copy(from, self)
    }

    pub fn fill<T: Element>(&mut self, value: T) -> Result<()> {
        walk::fill(value, self)
    }

    /// Sets every bit to 0, which is zero, false or the empty string.
    pub fn clear(&mut self) -> Result<()> {
        self.as_bits(|bits| bits.fill(0u8))
    }

    /// Writes this output as the unsigned type of its width.
    pub fn as_bits<R>(&mut self, write: impl FnOnce(&mut Output) -> Result<R>) -> Result<R> {
        self.through(|array| Ok(array.bits()), write)
    }

    /// Gives `body` runs of whole rows to write, as [`threads::blocks`] does, and streams them if
    /// this output is cold.
    pub fn write_blocks<T: Element>(
        &mut self,
        row_len: usize,
        work_per_row: usize,
        body: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        let row_bytes = row_len.saturating_mul(size_of::<T>());
        let streams =
            self.is_cold() && self.as_slice::<T>().is_some() && row_bytes <= LONGEST_STAGED_BYTES;
        threads::blocks(
            &mut self.values_mut()?,
            row_len,
            work_per_row,
            |first, run| {
                let Some(streamer) = Streamer::if_cold(streams) else {
                    return body(first, run);
                };
                let rows = STAGED_BYTES.div_ceil(row_bytes);
                let mut stage = Scratch::new(rows * row_len)?;
                for (first, group) in (first..).step_by(rows).zip(run.chunks_mut(stage.len())) {
                    let staged = &mut stage[..group.len()];
                    body(first, staged)?;
                    streamer.copy(staged, group);
                }
                Ok(())
            },
        )
    }

    pub fn values_mut<T: Element>(&mut self) -> Result<ValuesMut<'_, T>> {
        walk::check_conversion(T::DTYPE, self.dtype())?;
        let is_stand_in = self.as_slice::<T>().is_none();
        let values = match is_stand_in {
            true => Output::new(T::DTYPE, self.sizes())?.finish(),
            false => Array::clone(self),
        };
        Ok(ValuesMut {
            output: self,
            values: Dense::new(values),
            is_stand_in,
        })
    }
}

impl<T: Element> Scratch<T> {
    /// Elements of no particular value.
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self(Dense::new(Output::new(T::DTYPE, &[len])?.finish())))
    }

    pub fn zeros(len: usize) -> Result<Self> {
        Ok(Self(Dense::new(Output::zeros(T::DTYPE, &[len])?.finish())))
    }
}

impl<T: Element> Deref for Values<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.slice()
    }
}

impl<T: Element> Deref for Scratch<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.slice()
    }
}

impl<T: Element> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.0.slice_mut()
    }
}

impl<T: Element> Deref for ValuesMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.values.slice()
    }
}

impl<T: Element> DerefMut for ValuesMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.values.slice_mut()
    }
}

impl<T> Drop for ValuesMut<'_, T> {
    fn drop(&mut self) {
        if self.is_stand_in {
            self.output
                .assign(self.values.array())
                .expect("shape and type were checked");
        }
    }
}
