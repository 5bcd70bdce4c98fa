//! Native memory, counted and reused.
//!
//! A fresh page costs a fault, which in a virtual machine is dearer than most arithmetic on it. So
//! pages are kept when freed, and asked for as huge ones.
#![allow(unsafe_code)]

mod arena;
mod holes;
mod pages;
mod reservation;

pub use arena::{Part, in_arena, outside_arena};
pub use reservation::{Reservation, list_for, list_of};

use crate::error::{Error, Result};
use holes::Holes;
use pages::{GRAIN, IS_DIVISIBLE};
use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

const ALIGNMENT: usize = 64;
/// The system allocator reuses smaller blocks well by itself.
const SMALLEST_POOLED: usize = 4 << 10;
/// A larger block goes back to the system as soon as it is freed.
const LARGEST_POOLED: usize = 256 << 20;
/// A pool grows by at least so many bytes at a time.
const GROWTH: usize = 16 << 20;
/// How far live and pooled bytes together may pass the peak of live bytes.
const POOL_SLACK: usize = 64 << 20;
const MOST_BYTES: usize = isize::MAX as usize / 2;
const NO_LIMIT: usize = usize::MAX;
/// Java takes long to find its limit, so it is not asked until so many bytes are wanted.
const WORTH_A_LIMIT: usize = 64 << 20;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
/// What live and pooled bytes together may not pass.
static LIMIT: AtomicUsize = AtomicUsize::new(NO_LIMIT);
static COLLECTOR: OnceLock<fn(usize)> = OnceLock::new();

/// Whom a block is for. Java's blocks come back long after their use, so they are kept apart from
/// the engine's, which are used again while they are in the cache.
#[derive(Clone, Copy)]
pub enum Pool {
    Java,
    Engine,
}

impl Pool {
    const ALL: [Pool; 2] = [Pool::Java, Pool::Engine];

    fn holes(self) -> MutexGuard<'static, Holes> {
        static HOLES: [Mutex<Holes>; 2] = [const { Mutex::new(Holes::new()) }; 2];
        HOLES[self as usize]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns a block aligned to 64 bytes, to be given to [`Pool::free`] with the same size, and
    /// whether it is known to hold zeros.
    pub fn allocate(self, bytes: usize) -> Result<(NonNull<u8>, bool)> {
        check_room(bytes)?;
        let (start, is_zero) = if bytes < SMALLEST_POOLED {
            // SAFETY: the layout's size is not zero.
            (unsafe { alloc::alloc(heap_layout(bytes)) }, false)
        } else {
            let reused = self.holes().take(padded(bytes));
            reused.map_or_else(
                || (self.grow(padded(bytes)), true),
                |start| (start as _, false),
            )
        };
        let start = NonNull::new(start).ok_or(Error::OutOfMemory(bytes))?;
        count(bytes);
        Ok((start, is_zero))
    }

    /// Maps a new block, and room for more of its size. First drops what would raise the peak.
    fn grow(self, size: usize) -> *mut u8 {
        let needed = live_bytes() + size;
        let spare = limit()
            .min(peak_bytes().max(needed) + POOL_SLACK)
            .saturating_sub(needed);
        let mapped = match IS_DIVISIBLE {
            true => (size + GROWTH.min(spare) / size * size).next_multiple_of(GRAIN),
            false => size,
        };
        trim(spare.saturating_sub(mapped - size));
        let mut start = pages::map(mapped);
        if start.is_null() {
            trim(0);
            start = pages::map(mapped);
        }
        if !start.is_null() && mapped > size {
            self.holes().put(start as usize + size, mapped - size);
        }
        start
    }

    /// # Safety
    /// The block came from [`Pool::allocate`] with this size, and is no longer used.
    pub unsafe fn free(self, start: NonNull<u8>, bytes: usize) {
        LIVE.fetch_sub(bytes, Relaxed);
        if bytes < SMALLEST_POOLED {
            // SAFETY: by the contract above.
            return unsafe { alloc::dealloc(start.as_ptr(), heap_layout(bytes)) };
        }
        self.holes().put(start.as_ptr() as usize, padded(bytes));
        if bytes > LARGEST_POOLED {
            self.give_back(bytes);
        }
    }

    /// Returns about so many free bytes to the system, or as many as it can.
    fn give_back(self, mut bytes: usize) {
        while bytes > 0 {
            let Some((start, size)) = self.holes().take_pages(bytes) else {
                return;
            };
            // SAFETY: the pool held these pages, so nothing uses them.
            unsafe { pages::unmap(start as *mut u8, size) };
            bytes = bytes.saturating_sub(size);
        }
    }
}

#[inline]
fn check_room(bytes: usize) -> Result<()> {
    let wants_limit =
        LIMIT.load(Relaxed) == NO_LIMIT && live_bytes().saturating_add(bytes) > WORTH_A_LIMIT;
    if fits(bytes) && !wants_limit {
        Ok(())
    } else {
        make_room(bytes)
    }
}

#[inline]
fn fits(bytes: usize) -> bool {
    bytes <= limit().saturating_sub(live_bytes())
}

#[cold]
fn make_room(bytes: usize) -> Result<()> {
    if let Some(collect) = COLLECTOR.get().filter(|_| bytes <= limit()) {
        collect(bytes);
    }
    fits(bytes).then_some(()).ok_or(Error::OutOfMemory(bytes))
}

/// Adds to the live bytes.
#[inline]
fn count(bytes: usize) {
    let live = LIVE.fetch_add(bytes, Relaxed) + bytes;
    if live > PEAK.load(Relaxed) {
        PEAK.fetch_max(live, Relaxed);
    }
}

/// Blocks that cannot be divided get one of eight sizes per power of two, so near sizes share them.
fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(match IS_DIVISIBLE {
        true => 4 * ALIGNMENT,
        false => (1 << (bytes.ilog2() - 3)).min(16 << 20),
    })
}

fn heap_layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes.max(1), ALIGNMENT).expect("the size was checked")
}

/// Gives free pages back to the system until about `kept` bytes remain.
pub fn trim(kept: usize) {
    for pool in Pool::ALL {
        pool.give_back(pooled_bytes().saturating_sub(kept));
    }
}

/// Empties the pools, and has glibc return the free pages that it would otherwise keep for good.
pub fn release_idle() {
    trim(0);
    #[cfg(all(target_os = "linux", target_env = "gnu", not(miri)))]
    // SAFETY: it touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Makes the engine refuse what would take its live bytes past so many.
pub fn set_limit(bytes: usize) {
    LIMIT.store(bytes.min(MOST_BYTES), Relaxed);
}

/// Names what is called to set the limit, and to free garbage before so many bytes are refused.
pub fn set_collector(collect: fn(usize)) {
    COLLECTOR.get_or_init(|| collect);
}

pub fn limit() -> usize {
    LIMIT.load(Relaxed).min(MOST_BYTES)
}

pub fn live_bytes() -> usize {
    LIVE.load(Relaxed)
}

pub fn peak_bytes() -> usize {
    PEAK.load(Relaxed)
}

pub fn pooled_bytes() -> usize {
    Pool::ALL.iter().map(|pool| pool.holes().bytes()).sum()
}

/// A block that frees itself.
pub struct Block {
    start: NonNull<u8>,
    bytes: usize,
    pool: Pool,
}

// SAFETY: a block is plain bytes, and gives out only a raw pointer to them.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    pub fn new(pool: Pool, bytes: usize, zeroed: bool) -> Result<Self> {
        let (start, is_zero) = pool.allocate(bytes)?;
        if zeroed && !is_zero {
            // SAFETY: the block is ours and has at least this size.
            unsafe { start.write_bytes(0, bytes) };
        }
        Ok(Self { start, bytes, pool })
    }

    /// Hands the block to a caller who will [`Pool::free`] it.
    pub fn into_start(self) -> *mut u8 {
        std::mem::ManuallyDrop::new(self).start()
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it, and whoever uses the pointer holds the block.
        unsafe { self.pool.free(self.start, self.bytes) }
    }
}
