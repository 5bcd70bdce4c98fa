//! Counts heap memory whose size a caller controls.
//!
//! A `Vec` that cannot be allocated ends the process, and so does one that the system grants and
//! then cannot back. So its bytes are first counted against the limit, where a refusal is an error.

use super::{LIVE, check_room, count};
use crate::error::{Error, Result};
use std::sync::atomic::Ordering::Relaxed;

/// Only whole steps are counted, so that small work touches no shared counter.
const STEP: usize = 64 << 10;

/// Bytes that count as live until this is dropped. They may be an estimate.
#[derive(Default)]
pub struct Reservation {
    bytes: usize,
}

fn counted(bytes: usize) -> usize {
    bytes - bytes % STEP
}

impl Reservation {
    /// Room for `count` items of `bytes_each`.
    #[inline]
    pub fn new(count: usize, bytes_each: usize) -> Result<Self> {
        let mut reservation = Self::default();
        reservation.grow(count.saturating_mul(bytes_each))?;
        Ok(reservation)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// After an error the reservation is unchanged.
    #[inline]
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        let total = self.bytes.saturating_add(bytes);
        let added = counted(total) - counted(self.bytes);
        if added > 0 {
            check_room(added)?;
            count(added);
        }
        self.bytes = total;
        Ok(())
    }

    #[inline]
    pub fn shrink_to(&mut self, bytes: usize) {
        let kept = self.bytes.min(bytes);
        let released = counted(self.bytes) - counted(kept);
        if released > 0 {
            LIVE.fetch_sub(released, Relaxed);
        }
        self.bytes = kept;
    }
}

impl Drop for Reservation {
    #[inline]
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

/// An empty list with room for `count` items, if they fit within the limit now. It is not counted
/// afterwards, so it is for results that are soon handed on.
pub fn list_for<T>(count: usize) -> Result<Vec<T>> {
    let bytes = count.saturating_mul(size_of::<T>());
    check_room(counted(bytes))?;
    let mut list = Vec::new();
    list.try_reserve_exact(count)
        .map_err(|_| Error::OutOfMemory(bytes))?;
    Ok(list)
}

/// Fills a [`list_for`] so many items.
pub fn list_of<T>(count: usize, mut item: impl FnMut(usize) -> Result<T>) -> Result<Vec<T>> {
    let mut list = list_for(count)?;
    for index in 0..count {
        list.push(item(index)?);
    }
    Ok(list)
}
