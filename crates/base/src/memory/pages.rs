//! Zeroed pages straight from the system.

pub use system::{IS_DIVISIBLE, map, unmap};

/// A multiple of every system's page, and the unit in which pages are mapped and given back.
pub const GRAIN: usize = 64 << 10;

#[cfg(all(unix, not(miri)))]
mod system {
    /// Whether any run of grains can be given back, also a part of a mapping or several of them.
    pub const IS_DIVISIBLE: bool = true;

    const HUGE_PAGE: usize = 2 << 20;

    /// Null if the system refuses.
    pub fn map(size: usize) -> *mut u8 {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping, of which only the padding is unmapped again.
        unsafe {
            let mapped = libc::mmap(std::ptr::null_mut(), size + HUGE_PAGE, access, kind, -1, 0);
            if mapped == libc::MAP_FAILED {
                return std::ptr::null_mut();
            }
            // As high as can be, so that it joins the mapping before it.
            let head = HUGE_PAGE - mapped as usize % HUGE_PAGE;
            let start = mapped.add(head);
            libc::munmap(mapped, head);
            if head < HUGE_PAGE {
                libc::munmap(start.add(size), HUGE_PAGE - head);
            }
            #[cfg(target_os = "linux")]
            libc::madvise(start, size, libc::MADV_HUGEPAGE);
            start.cast()
        }
    }

    /// # Safety
    /// The grains came from `map`, and are no longer used.
    pub unsafe fn unmap(start: *mut u8, size: usize) {
        // SAFETY: by the contract above.
        unsafe { libc::munmap(start.cast(), size) };
    }
}

#[cfg(not(all(unix, not(miri))))]
mod system {
    pub const IS_DIVISIBLE: bool = false;

    pub fn map(size: usize) -> *mut u8 {
        // SAFETY: the layout's size is not zero.
        unsafe { std::alloc::alloc_zeroed(super::super::heap_layout(size)) }
    }

    /// # Safety
    /// The block came from `map` with this size, and is no longer used.
    pub unsafe fn unmap(start: *mut u8, size: usize) {
        // SAFETY: by the contract above.
        unsafe { std::alloc::dealloc(start, super::super::heap_layout(size)) }
    }
}
