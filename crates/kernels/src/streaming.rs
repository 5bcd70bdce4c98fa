//! Writes that pass the caches by.
//!
//! An ordinary write first reads its cache line. For a large result in memory that no cache holds,
//! that doubles the time. Arm's processors notice such writes by themselves.
#![allow(unsafe_code)]

use jarosite_base::Element;
use std::marker::PhantomData;

/// Streams on one thread. What it wrote is visible to other threads once it has been dropped.
pub struct Streamer(PhantomData<*mut u8>);

impl Streamer {
    /// `None` where ordinary writes are as good.
    #[inline]
    pub fn if_cold(is_cold: bool) -> Option<Self> {
        (is_cold && super::simd::level() >= super::simd::Level::Avx2).then(|| Self(PhantomData))
    }

    /// Nothing may read `to` until this streamer has been dropped.
    pub fn copy<T: Element>(&self, from: &[T], to: &mut [T]) {
        assert!(from.len() == to.len());
        // SAFETY: both are slices of this size, and one is borrowed alone.
        unsafe {
            self.copy_bytes(
                from.as_ptr().cast(),
                to.as_mut_ptr().cast(),
                size_of_val(from),
            )
        }
    }

    /// # Safety
    /// Both pointers are valid for so many bytes, and do not overlap.
    #[inline]
    pub unsafe fn copy_bytes(&self, from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: by the contract above; a streamer exists only where there is AVX2.
        unsafe {
            #[cfg(all(target_arch = "x86_64", not(miri)))]
            avx::stream(from, to, bytes);
            #[cfg(not(all(target_arch = "x86_64", not(miri))))]
            to.copy_from_nonoverlapping(from, bytes);
        }
    }
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
mod avx {
    use std::arch::x86_64::*;

    impl Drop for super::Streamer {
        fn drop(&mut self) {
            // SAFETY: every x86-64 processor has SSE.
            #[allow(unused_unsafe)]
            unsafe {
                _mm_sfence();
            }
        }
    }

    /// The ends are streamed too, where they can be: one ordinary write would hold up all the rest.
    ///
    /// # Safety
    /// As for [`super::Streamer::copy_bytes`].
    #[target_feature(enable = "avx2")]
    pub unsafe fn stream(from: *const u8, to: *mut u8, bytes: usize) {
        let mut done = 0;
        while done < bytes {
            // SAFETY: each arm writes, to an address aligned for it, no more than is left.
            unsafe {
                let (from, to, left) = (from.add(done), to.add(done), bytes - done);
                if to.addr() % 32 == 0 && left >= 32 {
                    for at in (0..left - 31).step_by(32) {
                        let vector = _mm256_loadu_si256(from.add(at).cast());
                        _mm256_stream_si256(to.add(at).cast(), vector);
                    }
                    done += left - left % 32;
                } else if to.addr() % 4 == 0 && left >= 4 {
                    _mm_stream_si32(to.cast(), from.cast::<i32>().read_unaligned());
                    done += 4;
                } else {
                    *to = *from;
                    done += 1;
                }
            }
        }
    }
}
