//! Exact products of unsigned bytes with signed ones, summed in 32 bits.

use crate::simd::{self, Level};
use crate::threads;
use jarosite_base::Result;
use std::iter::zip;

/// The columns of a panel.
pub const PANEL: usize = 64;
/// The steps along the shared axis that lie together, as one instruction takes them.
pub const GROUP: usize = 4;
const ROWS: usize = 6;
/// A task's rows stay in the second-level cache while the panels pass.
const MOST_STRIPS: usize = 16;

type Rows<'a> = [&'a [[u8; GROUP]]; ROWS];
type Panel = [[[i8; GROUP]; PANEL]];
type Sums = [[i32; PANEL]; ROWS];

/// The product of `(a - a_zero)` and `(b - b_zeros)`.
pub struct ByteProduct<'a> {
    /// Rows of so many groups. What fills the last group is 0 here and in the panels.
    pub a: &'a [u8],
    pub groups: usize,
    pub a_zero: i32,
    /// [panels, groups, `PANEL`, `GROUP`]
    pub panels: &'a [i8],
    /// For each column, its zero point, and the sum of its elements less that.
    pub b_zeros: &'a [i32],
    pub centred_sums: &'a [i32],
}

impl ByteProduct<'_> {
    /// `c` is dense rows.
    pub fn fill(&self, c: &mut [i32]) -> Result<()> {
        let (cols, groups) = (self.b_zeros.len(), self.groups);
        if groups == 0 || c.is_empty() {
            c.fill(0);
            return Ok(());
        }
        let (a, panels) = (
            self.a.as_chunks().0,
            self.panels.as_chunks().0.as_chunks().0,
        );
        let (rows, tile) = (c.len() / cols, best_tile());
        let tasks = threads::tasks_for(super::work(rows, groups, cols));
        let strips = rows.div_ceil(ROWS).div_ceil(tasks).min(MOST_STRIPS);
        let blocks = zip(
            a.chunks(strips * ROWS * groups),
            c.chunks_mut(strips * ROWS * cols),
        );
        threads::each(
            blocks,
            super::work(strips * ROWS, groups, cols),
            |(a, c)| {
                let mut totals = [0; MOST_STRIPS * ROWS];
                if self.b_zeros.iter().any(|zero| *zero != 0) {
                    for (total, row) in zip(&mut totals, a.chunks(groups)) {
                        *total = row
                            .as_flattened()
                            .iter()
                            .fold(0i32, |sum, x| sum.wrapping_add((*x).into()));
                    }
                }
                let mut sums = [[0; PANEL]; ROWS];
                for (first, panel) in zip((0..cols).step_by(PANEL), panels.chunks(groups)) {
                    let strips = zip(a.chunks(ROWS * groups), c.chunks_mut(ROWS * cols));
                    for ((a, c), totals) in zip(strips, totals.chunks(ROWS)) {
                        // A short strip repeats its last row.
                        let row = |row: usize| &a[(row * groups).min(a.len() - groups)..][..groups];
                        // SAFETY: `best_tile` has checked the processor.
                        unsafe { tile(std::array::from_fn(row), panel, &mut sums) };
                        for ((c, sums), &total) in zip(zip(c.chunks_mut(cols), &sums), totals) {
                            self.finish(&mut c[first..], sums, total, first);
                        }
                    }
                }
                Ok(())
            },
        )
    }

    #[inline]
    fn finish(&self, c: &mut [i32], sums: &[i32; PANEL], row_total: i32, first: usize) {
        let by_column = zip(&self.b_zeros[first..], &self.centred_sums[first..]);
        simd::run(
            #[inline(always)]
            || {
                for ((c, sum), (zero, centred)) in zip(zip(c, sums), by_column) {
                    let excess = zero
                        .wrapping_mul(row_total)
                        .wrapping_add(centred.wrapping_mul(self.a_zero));
                    *c = sum.wrapping_sub(excess);
                }
            },
        );
    }
}

fn best_tile() -> unsafe fn(Rows, &Panel, &mut Sums) {
    match simd::level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 if std::is_x86_feature_detected!("avx512vnni") => x86::with_vnni,
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 | Level::Avx2 => x86::with_avx2,
        _ => portable,
    }
}

fn portable(rows: Rows, panel: &Panel, sums: &mut Sums) {
    for (row, sums) in zip(rows, sums) {
        sums.fill(0);
        for (a, columns) in zip(row, panel) {
            for (sum, b) in zip(&mut *sums, columns) {
                let products = zip(a, b).map(|(&a, &b)| i32::from(i16::from(a) * i16::from(b)));
                *sum = sum.wrapping_add(products.sum());
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(clippy::needless_range_loop)]
mod x86 {
    use super::{PANEL, Panel, ROWS, Rows, Sums};
    use bytemuck::cast;
    use std::arch::x86_64::*;

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn with_vnni(rows: Rows, panel: &Panel, sums: &mut Sums) {
        let rows = rows.map(|row| &row[..panel.len()]);
        let mut totals = [[_mm512_setzero_si512(); PANEL / 16]; ROWS];
        for (step, columns) in panel.iter().enumerate() {
            // SAFETY: both are 256 plain bytes.
            let b: [__m512i; PANEL / 16] = unsafe { std::mem::transmute(*columns) };
            for row in 0..ROWS {
                let a = _mm512_set1_epi32(cast(rows[row][step]));
                for part in 0..PANEL / 16 {
                    totals[row][part] = _mm512_dpbusd_epi32(totals[row][part], a, b[part]);
                }
            }
        }
        // SAFETY: both are the same number of plain integers.
        *sums = unsafe { std::mem::transmute::<[[__m512i; PANEL / 16]; ROWS], Sums>(totals) };
    }

    /// AVX2's own product of bytes saturates, so even and odd bytes are multiplied as words.
    #[target_feature(enable = "avx2")]
    pub fn with_avx2(rows: Rows, panel: &Panel, sums: &mut Sums) {
        const HALF: usize = ROWS / 2;
        let (rows, low_bytes) = (rows.map(|row| &row[..panel.len()]), _mm256_set1_epi16(0xFF));
        for (first_row, first) in [0, HALF]
            .into_iter()
            .flat_map(|row| (0..PANEL).step_by(16).map(move |col| (row, col)))
        {
            let mut totals = [[_mm256_setzero_si256(); 2]; HALF];
            for (step, columns) in panel.iter().enumerate() {
                let b: [__m256i; 2] = cast(
                    *columns[first..]
                        .first_chunk::<16>()
                        .expect("a panel has them"),
                );
                let even =
                    [0, 1].map(|part| _mm256_srai_epi16::<8>(_mm256_slli_epi16::<8>(b[part])));
                let odd = [0, 1].map(|part| _mm256_srai_epi16::<8>(b[part]));
                for row in 0..HALF {
                    let a = _mm256_set1_epi32(cast(rows[first_row + row][step]));
                    let (a_even, a_odd) =
                        (_mm256_and_si256(a, low_bytes), _mm256_srli_epi16::<8>(a));
                    for part in 0..2 {
                        let both = _mm256_add_epi32(
                            _mm256_madd_epi16(a_even, even[part]),
                            _mm256_madd_epi16(a_odd, odd[part]),
                        );
                        totals[row][part] = _mm256_add_epi32(totals[row][part], both);
                    }
                }
            }
            for row in 0..HALF {
                sums[first_row + row][first..][..16]
                    .copy_from_slice(&cast::<_, [i32; 16]>(totals[row]));
            }
        }
    }
}
