//! Checks the loops at sizes that reach their tiles, edges and threads, against `ndarray` and the
//! standard library.

mod attention;
mod convolution;
mod draws;
mod extremes;
mod functions;
mod products;
mod reductions;
mod sorting;
mod threads;
mod walks;

use jarosite::cpu::simd::{self, Level};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The SIMD level and the thread count belong to the process, so tests that set them take turns.
fn exclusive() -> MutexGuard<'static, ()> {
    static SETTINGS: Mutex<()> = Mutex::new(());
    SETTINGS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `check` at every SIMD level that this processor has.
fn at_every_level(mut check: impl FnMut(Level)) {
    let _settings = exclusive();
    for level in [Level::Portable, Level::Avx2, Level::Avx512] {
        if simd::limit(level) == level {
            check(level);
        }
    }
}
