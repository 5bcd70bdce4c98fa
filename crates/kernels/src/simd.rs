//! Chooses vector instructions at run time.
//!
//! A loop is written once, and [`run`] compiles it for each level. NEON is part of every arm64
//! processor, so there the portable level is the NEON one.
#![allow(unsafe_code)]

use jarosite_base::number::Fma;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Portable = 1,
    Avx2,
    Avx512,
}

/// A `Level` that this processor has, or 0 before the first use.
static LEVEL: AtomicU8 = AtomicU8::new(0);

/// The best level that this processor has.
pub fn best() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        use std::is_x86_feature_detected as has;
        if has!("avx2") && has!("fma") && has!("f16c") {
            let wide = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
            return if wide { Level::Avx512 } else { Level::Avx2 };
        }
    }
    Level::Portable
}

/// Uses no level above this one, so that tests and benchmarks can compare them.
pub fn limit(highest: Level) -> Level {
    let level = best().min(highest);
    LEVEL.store(level as u8, Relaxed);
    level
}

#[inline]
pub fn level() -> Level {
    match LEVEL.load(Relaxed) {
        1 => Level::Portable,
        2 => Level::Avx2,
        3 => Level::Avx512,
        _ => limit(Level::Avx512),
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn with_avx2<R>(body: impl FnOnce() -> R) -> R {
    body()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")]
pub(super) fn with_avx512<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// Runs `body` compiled for the level in use. Only what is inlined into it gains, so mark the
/// closure, and what it calls, `#[inline(always)]`.
#[inline(always)]
pub fn run<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if level() == Level::Avx512 {
        // SAFETY: `level` never exceeds what the processor has.
        return unsafe { with_avx512(body) };
    }
    run_narrow(body)
}

/// As [`run`], and tells `body` how to multiply and add at that level.
#[inline(always)]
pub fn run_fused<R>(body: impl FnOnce(Fma) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if level() >= Level::Avx2 {
        // SAFETY: `level` never exceeds what the processor has.
        return unsafe {
            match level() {
                Level::Avx512 => with_avx512(
                    #[inline(always)]
                    || body(Fma::FUSED),
                ),
                _ => with_avx2(
                    #[inline(always)]
                    || body(Fma::FUSED),
                ),
            }
        };
    }
    body(Fma::PORTABLE)
}

/// As [`run`], without an AVX-512 copy: for the many loops that would not repay its size.
#[inline(always)]
pub fn run_narrow<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if level() >= Level::Avx2 {
        // SAFETY: `level` never exceeds what the processor has.
        return unsafe { with_avx2(body) };
    }
    body()
}
