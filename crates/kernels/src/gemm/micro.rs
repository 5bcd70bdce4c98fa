//! The innermost loops of a product, written once for every vector type.
#![allow(clippy::needless_range_loop)]

use super::super::simd;
use super::Matrix;
use super::vector::Vector;
use jarosite_base::number::{Float, Number};

/// The rows of C that are kept in registers.
pub const ROWS: usize = 6;

/// The vectors of sums for one or two rows.
const THIN_SUMS: usize = 8;

/// Whole tiles take so many steps at a time, and meanwhile fetch a line for each vector.
pub const UNROLLED: usize = 4;

/// A strip of C, the rows of A for it, and panels of B with runs along their rows.
pub struct Step<'a, T> {
    /// The steps along the shared axis in one segment.
    pub run: usize,
    /// Where each run of a row of A starts, from that row's pointer. B's rows follow on.
    pub segments: &'a [u64],
    pub a: [*const T; ROWS],
    pub a_col_step: isize,
    /// Memory that is fetched meanwhile, and the bytes from one request to the next.
    pub ahead: (*const T, usize),
    pub b: *const T,
    pub b_row_step: isize,
    pub b_panel_step: usize,
    pub c: *mut T,
    pub c_row_step: isize,
    pub alpha: T,
    pub beta: T,
    pub ending: Option<Ending<T>>,
}

/// What is done to the finished sums while they are still in registers.
#[derive(Clone, Copy)]
pub struct Ending<T> {
    /// One for each column.
    pub bias: *const T,
    /// Laid out as C, or null.
    pub residual: *const T,
    pub low: T,
    pub high: T,
}

impl<T: Copy> Ending<T> {
    /// For the part of C that starts at a row and a column.
    pub fn from(self, row: usize, col: usize, row_step: isize) -> Self {
        let offset = if self.residual.is_null() {
            0
        } else {
            row as isize * row_step + col as isize
        };
        Self {
            bias: self.bias.wrapping_add(col),
            residual: self.residual.wrapping_offset(offset),
            ..self
        }
    }
}

type Dots<T> = unsafe fn(Matrix<T>, Matrix<T>, Matrix<T>, T, T);

/// The loops for one type at one SIMD level.
pub struct Kernels<T> {
    /// The columns of C that are kept in registers.
    pub(super) panel: usize,
    /// The elements of a register.
    pub lanes: usize,
    /// How much of B is packed at once: under half the second-level cache of such processors.
    pub(super) block_bytes: usize,
    /// Each computes one more row than the last, by so many columns. Those must lie within the
    /// step's matrices.
    pub(super) strips: [unsafe fn(&Step<T>, usize); ROWS],
    /// The panels that one row, and two, take together.
    pub(super) thin_panels: [usize; 2],
    /// Computes all of C from an A with runs along rows and a B with runs along columns.
    pub(super) dots: Dots<T>,
}

/// A type that products are computed in.
pub trait Real: Float {
    /// The loops for the level in use, which the processor has.
    fn kernels() -> &'static Kernels<Self>;
}

/// Vector `index` of `N`, where the last has only `last` lanes if `CUT`.
#[inline(always)]
unsafe fn load<V: Vector, const N: usize, const CUT: bool>(
    row: *const V::Scalar,
    index: usize,
    last: usize,
) -> V {
    // SAFETY: the caller's row has those lanes.
    unsafe {
        let from = row.add(index * V::LANES);
        if CUT && index == N - 1 {
            V::load_first(from, last)
        } else {
            V::load(from)
        }
    }
}

/// Asks for a line in the second-level cache. Any address will do.
#[inline(always)]
fn fetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(_address.cast());
    }
}

/// Computes `R` rows by `N` vectors from a panel on, which has `WIDEST` of them.
#[inline(always)]
unsafe fn tile<V: Vector, const R: usize, const N: usize, const WIDEST: usize, const CUT: bool>(
    step: &Step<V::Scalar>,
    first_panel: usize,
    last: usize,
) {
    let (col, skipped) = (
        first_panel * WIDEST * V::LANES,
        first_panel * step.b_panel_step,
    );
    let at = |first: *const V::Scalar, row: usize| {
        first
            .wrapping_offset(row as isize * step.c_row_step)
            .wrapping_add(col)
    };
    // SAFETY: the caller's tile lies within the step's matrices.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        for row in 0..R {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            let c = at(step.c, row).cast::<i8>();
            for line in 0..(N * size_of::<V>()).div_ceil(64) {
                _mm_prefetch::<_MM_HINT_T0>(c.wrapping_add(line * 64));
            }
        }
        let zero = V::splat(V::Scalar::ZERO);
        let mut sums = [[zero; N]; R];
        let (mut b, (ahead, ahead_step)) = (step.b.wrapping_add(skipped), step.ahead);
        let mut ahead = ahead.wrapping_add(skipped).cast::<u8>();
        for &segment in step.segments {
            let (mut at, mut left) = (segment as isize, step.run);
            macro_rules! advance {
                ($col_step:expr) => {
                    let mut factors = [zero; N];
                    for index in 0..N {
                        let panel = b.add(index / WIDEST * step.b_panel_step);
                        factors[index] = load::<V, N, CUT>(panel, index % WIDEST, last);
                    }
                    for row in 0..R {
                        let scale = V::splat(*step.a[row].offset(at));
                        for index in 0..N {
                            sums[row][index] = scale.mul_add(factors[index], sums[row][index]);
                        }
                    }
                    at += $col_step;
                    b = b.wrapping_offset(step.b_row_step);
                };
            }
            // With any other step, the unrolled loop would need more pointers than there are registers.
            while !CUT && step.a_col_step == 1 && left >= UNROLLED {
                for _ in 0..if R > 2 { N } else { 0 } {
                    fetch(ahead);
                    ahead = ahead.wrapping_add(ahead_step);
                }
                for _ in 0..UNROLLED {
                    advance!(1);
                }
                left -= UNROLLED;
            }
            for _ in 0..left {
                advance!(step.a_col_step);
            }
        }
        // Each step goes over all the sums, which lets them stay in registers.
        macro_rules! update {
            (|$sum:ident, $row:ident, $index:ident| $value:expr) => {
                for $row in 0..R {
                    for $index in 0..N {
                        let $sum = sums[$row][$index];
                        sums[$row][$index] = $value;
                    }
                }
            };
        }
        let (c, one) = (step.c, V::splat(V::Scalar::ONE));
        if step.alpha != V::Scalar::ONE {
            let alpha = V::splat(step.alpha);
            update!(|sum, row, index| sum.mul(alpha));
        }
        if step.beta != V::Scalar::ZERO {
            let beta = V::splat(step.beta);
            update!(|sum, row, index| load::<V, N, CUT>(at(c, row), index, last).mul_add(beta, sum));
        }
        if let Some(ending) = &step.ending {
            update!(
                |sum, row, index| load::<V, N, CUT>(at(ending.bias, 0), index, last)
                    .mul_add(one, sum)
            );
            if !ending.residual.is_null() {
                let added = |row| at(ending.residual, row);
                update!(
                    |sum, row, index| load::<V, N, CUT>(added(row), index, last).mul_add(one, sum)
                );
            }
            let (low, high) = (V::splat(ending.low), V::splat(ending.high));
            update!(|sum, row, index| sum.clamp(low, high));
        }
        for row in 0..R {
            for index in 0..N {
                let to = at(c, row).cast_mut().add(index * V::LANES);
                match CUT && index == N - 1 {
                    true => sums[row][index].store_first(to, last),
                    false => sums[row][index].store(to),
                }
            }
        }
    }
}

/// `WIDEST` is the most vectors that fit the registers.
#[inline(always)]
unsafe fn strip<V: Vector, const R: usize, const WIDEST: usize>(
    step: &Step<V::Scalar>,
    cols: usize,
) {
    let (whole, rest) = (cols / (WIDEST * V::LANES), cols % (WIDEST * V::LANES));
    let (vectors, last) = (
        rest.div_ceil(V::LANES),
        (rest + V::LANES - 1) % V::LANES + 1,
    );
    let mut panel = 0;
    // SAFETY: the tiles cover exactly `cols` columns.
    unsafe {
        // With a single panel for so few rows, the processor would wait for its sums.
        while R <= 2 && panel + THIN_SUMS / R / WIDEST <= whole {
            match R {
                1 => tile::<V, R, THIN_SUMS, WIDEST, false>(step, panel, 0),
                _ => tile::<V, R, { THIN_SUMS / 2 }, WIDEST, false>(step, panel, 0),
            }
            panel += THIN_SUMS / R / WIDEST;
        }
        for panel in panel..whole {
            tile::<V, R, WIDEST, WIDEST, false>(step, panel, 0);
        }
        match vectors {
            0 => {}
            1 => tile::<V, R, 1, WIDEST, true>(step, whole, last),
            2 if WIDEST > 2 => tile::<V, R, 2, WIDEST, true>(step, whole, last),
            3 if WIDEST > 3 => tile::<V, R, 3, WIDEST, true>(step, whole, last),
            _ => tile::<V, R, WIDEST, WIDEST, true>(step, whole, last),
        }
    }
}

/// `N` dot products of one run with others, `b_step` apart.
#[inline(always)]
unsafe fn dot<V: Vector, const N: usize>(
    a: *const V::Scalar,
    b: *const V::Scalar,
    b_step: isize,
    len: usize,
) -> [V::Scalar; N] {
    // SAFETY: the caller's runs have `len` elements.
    unsafe {
        let mut sums = [V::splat(V::Scalar::ZERO); N];
        let whole = len - len % V::LANES;
        for at in (0..whole).step_by(V::LANES) {
            let left = V::load(a.add(at));
            // Runs that lie end to end are read out of order, which the processor does not foresee.
            let ahead = b
                .wrapping_offset(2 * N as isize * b_step)
                .wrapping_add(N * at);
            for line in 0..if b_step == len as isize {
                N * size_of::<V>() / 64
            } else {
                0
            } {
                fetch(ahead.cast::<u8>().wrapping_add(64 * line));
            }
            for run in 0..N {
                sums[run] =
                    left.mul_add(V::load(b.offset(run as isize * b_step).add(at)), sums[run]);
            }
        }
        let mut totals = [V::Scalar::ZERO; N];
        let left = V::load_first(a.add(whole), len - whole);
        for run in 0..N {
            let right = V::load_first(b.offset(run as isize * b_step).add(whole), len - whole);
            let mut lanes = [V::Scalar::ZERO; 16];
            left.mul_add(right, sums[run]).store(lanes.as_mut_ptr());
            for half in [8, 4, 2, 1] {
                for lane in 0..if half < V::LANES { half } else { 0 } {
                    lanes[lane] += lanes[lane + half];
                }
            }
            totals[run] = lanes[0];
        }
        totals
    }
}

#[inline(always)]
unsafe fn dots<V: Vector<Scalar = T>, T: Float>(
    c: Matrix<T>,
    a: Matrix<T>,
    b: Matrix<T>,
    alpha: T,
    beta: T,
) {
    // The long side is read once, eight runs at a time.
    let (c, a, b) = if c.rows > c.cols {
        (c.transposed(), b.transposed(), a.transposed())
    } else {
        (c, a, b)
    };
    let mut col = 0;
    while col < c.cols {
        let count = if c.cols - col >= 8 { 8 } else { 1 };
        for row in 0..c.rows {
            let mut totals = [T::ZERO; 8];
            // SAFETY: the row and the `count` columns lie within the matrices.
            unsafe {
                if count == 8 {
                    totals = dot::<V, 8>(a.at(row, 0), b.at(0, col), b.col_step, a.cols);
                } else {
                    [totals[0]] = dot::<V, 1>(a.at(row, 0), b.at(0, col), b.col_step, a.cols);
                }
                for run in 0..count {
                    let to = c.at(row, col + run);
                    *to = alpha * totals[run] + if beta == T::ZERO { T::ZERO } else { beta * *to };
                }
            }
        }
        col += count;
    }
}

/// The loops for a vector type, compiled with the given target features.
macro_rules! kernels {
    ($T:ty, $V:ty, widest $widest:expr, block $block:expr $(, $features:literal)?) => {{
        $(#[target_feature(enable = $features)])?
        unsafe fn rows<const R: usize>(step: &Step<$T>, cols: usize) {
            // SAFETY: by the contract of `Kernels::strips`.
            unsafe { strip::<$V, R, { $widest }>(step, cols) }
        }

        $(#[target_feature(enable = $features)])?
        unsafe fn all_dots(c: Matrix<$T>, a: Matrix<$T>, b: Matrix<$T>, alpha: $T, beta: $T) {
            // SAFETY: by the contract of `Kernels::dots`.
            unsafe { dots::<$V, $T>(c, a, b, alpha, beta) }
        }

        &Kernels {
            panel: $widest * <$V>::LANES,
            lanes: <$V>::LANES,
            block_bytes: $block,
            strips: [rows::<1>, rows::<2>, rows::<3>, rows::<4>, rows::<5>, rows::<ROWS>],
            thin_panels: [THIN_SUMS / $widest, THIN_SUMS / 2 / $widest],
            dots: all_dots,
        }
    }};
}

/// NEON has 32 registers, and SSE has 16.
const PORTABLE_WIDEST: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };

macro_rules! real {
    ($T:ty, $portable:ty, $avx2:ident, $avx512:ident) => {
        impl Real for $T {
            fn kernels() -> &'static Kernels<Self> {
                #[cfg(target_arch = "x86_64")]
                use std::arch::x86_64::{$avx2, $avx512};
                match simd::level() {
                    #[cfg(target_arch = "x86_64")]
                    simd::Level::Avx512 => kernels!($T, $avx512, widest 4, block 512 << 10, "avx512f"),
                    #[cfg(target_arch = "x86_64")]
                    simd::Level::Avx2 => kernels!($T, $avx2, widest 2, block 192 << 10, "avx2,fma"),
                    _ => kernels!($T, $portable, widest PORTABLE_WIDEST, block 256 << 10),
                }
            }
        }
    };
}

real!(f32, [f32; 4], __m256, __m512);
real!(f64, [f64; 2], __m256d, __m512d);
