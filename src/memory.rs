//! Native memory, counted and reused.
//!
//! A fresh page costs a fault, which in a virtual machine is dearer than most arithmetic on it. So
//! large blocks are kept when freed, and asked for as huge pages.
#![allow(unsafe_code)]

use crate::error::{Error, Result};
use std::alloc::{self, Layout};
use std::collections::{BTreeMap, VecDeque};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

const ALIGNMENT: usize = 64;
/// The system allocator reuses smaller blocks well by itself.
const SMALLEST_POOLED: usize = 4 << 10;
/// Smaller blocks come from the system allocator, and larger ones are pages of their own.
const SMALLEST_MAPPED: usize = 64 << 10;
/// A larger block goes back to the system as soon as it is freed.
const LARGEST_POOLED: usize = 256 << 20;
/// How far live and pooled bytes together may pass the peak of live bytes.
const POOL_SLACK: usize = 32 << 20;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
/// What live and pooled bytes together may not pass.
static LIMIT: AtomicUsize = AtomicUsize::new(isize::MAX as usize / 2);
static POOL: Mutex<Pool> = Mutex::new(Pool {
    classes: BTreeMap::new(),
    bytes: 0,
    clock: 0,
});

struct Pool {
    /// For each size, the time of freeing and the address of its blocks, oldest first.
    classes: BTreeMap<usize, VecDeque<(u64, usize)>>,
    bytes: usize,
    clock: u64,
}

impl Pool {
    fn lock() -> MutexGuard<'static, Pool> {
        POOL.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The newest block is the likeliest to be in a cache.
    fn take(&mut self, size: usize) -> Option<*mut u8> {
        let (_, address) = self.classes.get_mut(&size)?.pop_back()?;
        self.bytes -= size;
        Some(address as *mut u8)
    }

    fn put(&mut self, start: *mut u8, size: usize) {
        self.clock += 1;
        self.bytes += size;
        self.classes
            .entry(size)
            .or_default()
            .push_back((self.clock, start as usize));
    }

    fn take_oldest_above(&mut self, kept: usize) -> Option<(*mut u8, usize)> {
        if self.bytes <= kept {
            return None;
        }
        let classes = self
            .classes
            .iter_mut()
            .filter(|(_, blocks)| !blocks.is_empty());
        let (&size, blocks) = classes.min_by_key(|(_, blocks)| blocks[0].0)?;
        let (_, address) = blocks.pop_front()?;
        self.bytes -= size;
        Some((address as *mut u8, size))
    }
}

/// Rounds up to one of eight sizes per power of two, so that near sizes share blocks.
fn size_class(bytes: usize) -> usize {
    bytes.next_multiple_of((1 << (bytes.ilog2() - 3)).min(16 << 20))
}

fn heap_layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes.max(1), ALIGNMENT).expect("the size was checked")
}

/// Zeroed pages straight from the system.
#[cfg(target_os = "linux")]
mod pages {
    const HUGE_PAGE: usize = 2 << 20;

    pub fn map(size: usize) -> *mut u8 {
        let size = size.next_multiple_of(64 << 10);
        let padding = if size >= HUGE_PAGE { HUGE_PAGE } else { 0 };
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping, of which only the padding is unmapped again.
        unsafe {
            let mapped = libc::mmap(std::ptr::null_mut(), size + padding, access, kind, -1, 0);
            if mapped == libc::MAP_FAILED {
                return std::ptr::null_mut();
            }
            if padding == 0 {
                return mapped.cast();
            }
            let head = (mapped as usize).next_multiple_of(HUGE_PAGE) - mapped as usize;
            let start = mapped.add(head);
            if head > 0 {
                libc::munmap(mapped, head);
            }
            libc::munmap(start.add(size), padding - head);
            libc::madvise(start, size, libc::MADV_HUGEPAGE);
            start.cast()
        }
    }

    /// # Safety
    /// The block came from `map` with this size, and is no longer used.
    pub unsafe fn unmap(start: *mut u8, size: usize) {
        // SAFETY: by the contract above.
        unsafe { libc::munmap(start.cast(), size.next_multiple_of(64 << 10)) };
    }
}

#[cfg(not(target_os = "linux"))]
mod pages {
    pub fn map(size: usize) -> *mut u8 {
        // SAFETY: the layout's size is not zero.
        unsafe { std::alloc::alloc_zeroed(super::heap_layout(size)) }
    }

    /// # Safety
    /// The block came from `map` with this size, and is no longer used.
    pub unsafe fn unmap(start: *mut u8, size: usize) {
        // SAFETY: by the contract above.
        unsafe { std::alloc::dealloc(start, super::heap_layout(size)) }
    }
}

/// Returns a block aligned to 64 bytes, to be given to [`free`] with the same size, and whether it
/// is known to hold zeros.
pub fn allocate(bytes: usize) -> Result<(NonNull<u8>, bool)> {
    if bytes > limit().saturating_sub(live_bytes()) {
        return Err(Error::OutOfMemory(bytes));
    }
    let (start, is_zero) = if bytes < SMALLEST_POOLED {
        (obtain(bytes), false)
    } else {
        let size = size_class(bytes);
        let reused = Pool::lock().take(size);
        let new = || (obtain_within_peak(size), size >= SMALLEST_MAPPED);
        reused.map_or_else(new, |start| (start, false))
    };
    let start = NonNull::new(start).ok_or(Error::OutOfMemory(bytes))?;
    let live = LIVE.fetch_add(bytes, Relaxed) + bytes;
    if live > PEAK.load(Relaxed) {
        PEAK.fetch_max(live, Relaxed);
    }
    Ok((start, is_zero))
}

fn obtain(size: usize) -> *mut u8 {
    if size >= SMALLEST_MAPPED {
        return pages::map(size);
    }
    // SAFETY: the layout's size is not zero.
    unsafe { alloc::alloc(heap_layout(size)) }
}

/// # Safety
/// The block came from `obtain` with this size, and is no longer used.
unsafe fn give_back(start: *mut u8, size: usize) {
    // SAFETY: by the contract above.
    unsafe {
        if size >= SMALLEST_MAPPED {
            pages::unmap(start, size);
        } else {
            alloc::dealloc(start, heap_layout(size));
        }
    }
}

/// First drops pooled blocks of other sizes that would raise the peak, or pass the limit.
fn obtain_within_peak(size: usize) -> *mut u8 {
    let most = limit().min(peak_bytes().max(live_bytes() + size) + POOL_SLACK);
    trim(most.saturating_sub(live_bytes() + size));
    let start = obtain(size);
    if !start.is_null() {
        return start;
    }
    trim(0);
    obtain(size)
}

/// # Safety
/// The block came from [`allocate`] with this size, and is no longer used.
pub unsafe fn free(start: NonNull<u8>, bytes: usize) {
    LIVE.fetch_sub(bytes, Relaxed);
    // SAFETY: each branch undoes the one that `allocate` took for this size.
    unsafe {
        match bytes {
            ..SMALLEST_POOLED => give_back(start.as_ptr(), bytes),
            SMALLEST_POOLED..=LARGEST_POOLED => Pool::lock().put(start.as_ptr(), size_class(bytes)),
            _ => give_back(start.as_ptr(), size_class(bytes)),
        }
    }
}

/// Gives pooled blocks back to the system, oldest first, until at most `kept` bytes remain.
pub fn trim(kept: usize) {
    loop {
        let Some((start, size)) = Pool::lock().take_oldest_above(kept) else {
            return;
        };
        // SAFETY: a pooled block is unused.
        unsafe { give_back(start, size) };
    }
}

/// Empties the pool, and has glibc return the free pages that it would otherwise keep for good.
pub fn release_idle() {
    trim(0);
    #[cfg(all(target_os = "linux", target_env = "gnu", not(miri)))]
    // SAFETY: it touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Makes [`allocate`] refuse what would take the live bytes past so many.
pub fn set_limit(bytes: usize) {
    LIMIT.store(bytes.min(isize::MAX as usize / 2), Relaxed);
}

pub fn limit() -> usize {
    LIMIT.load(Relaxed)
}

pub fn live_bytes() -> usize {
    LIVE.load(Relaxed)
}

pub fn peak_bytes() -> usize {
    PEAK.load(Relaxed)
}

pub fn pooled_bytes() -> usize {
    Pool::lock().bytes
}

/// A block that frees itself.
pub struct Block {
    start: NonNull<u8>,
    bytes: usize,
}

// SAFETY: a block is plain bytes, and gives out only a raw pointer to them.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    pub fn new(bytes: usize, zeroed: bool) -> Result<Self> {
        let (start, is_zero) = allocate(bytes)?;
        if zeroed && !is_zero {
            // SAFETY: the block is ours and has at least this size.
            unsafe { start.write_bytes(0, bytes) };
        }
        Ok(Self { start, bytes })
    }

    /// Hands the block to a caller who will [`free`] it.
    pub fn into_start(self) -> *mut u8 {
        std::mem::ManuallyDrop::new(self).start()
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it, and whoever uses the pointer holds the block.
        unsafe { free(self.start, self.bytes) }
    }
}
