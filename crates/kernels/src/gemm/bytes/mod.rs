//! Exact products of unsigned bytes with signed ones, summed in 32 bits.

#[cfg(target_arch = "aarch64")]
mod arm;
#[cfg(target_arch = "x86_64")]
mod x86;

use crate::simd::{self, Level};
use crate::{Scratch, threads};
use jarosite_base::Result;
use std::iter::zip;

/// The columns of a panel.
pub const PANEL: usize = 64;
/// The steps along the shared axis that lie together, as one instruction takes them.
pub const GROUP: usize = 4;
/// A multiple of the rows that each loop keeps in registers.
const ROWS: usize = 12;
/// A task's rows stay in the second-level cache while the panels pass.
const MOST_STRIPS: usize = 8;
/// With weights up to this size, no sum of two products passes 16 bits.
pub const LARGEST_SMALL: i32 = 64;

/// Each row is its bytes, or for each group four words: the even bytes, then the odd ones.
type Rows<'a> = [&'a [u8]; ROWS];
/// Sums at least so many of the rows.
type Tile = unsafe fn(Rows, usize, &Panel, &mut Sums);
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
    /// Whether no element of the panels is past [`LARGEST_SMALL`] in size.
    pub is_small: bool,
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
        let panels: &Panel = self.panels.as_chunks().0.as_chunks().0;
        let (rows, depth, count) = (c.len() / cols, groups * GROUP, cols.div_ceil(PANEL));
        let (tile, takes_words) = best_tile(self.is_small);

        // Every task reads all of one operand, so the larger one is cut.
        let tasks = threads::tasks_for(super::work(rows, 2 * groups, cols));
        let across = if cols > rows { tasks.min(count) } else { 1 };
        let strips = rows.div_ceil(ROWS);
        let down = (tasks / across)
            .max(strips.div_ceil(MOST_STRIPS))
            .min(strips);
        let band = strips.div_ceil(down) * ROWS;
        let mut parts: Vec<_> = (0..rows.div_ceil(band) * across)
            .map(|_| Vec::new())
            .collect();
        for (row, mut c) in c.chunks_mut(cols).enumerate() {
            for nth in 0..across {
                let len = (threads::part(count, across, nth).len() * PANEL).min(c.len());
                parts[row / band * across + nth].extend(c.split_off_mut(..len));
            }
        }
        let words = takes_words.then(|| self.words()).transpose()?;
        let (a, width) = match &words {
            Some(words) => (bytemuck::cast_slice(words), 2 * depth),
            None => (self.a, depth),
        };
        let has_zeros = self.b_zeros.iter().any(|zero| *zero != 0);
        let work = super::work(band, 2 * groups, cols / across);
        threads::each(parts.into_iter().enumerate(), work, |(task, mut c)| {
            let (first_row, own) = (
                task / across * band,
                threads::part(count, across, task % across),
            );
            let mut totals = [0; MOST_STRIPS * ROWS];
            let bytes = self.a[first_row * depth..].chunks(depth);
            for (total, row) in zip(&mut totals, bytes.take(if has_zeros { c.len() } else { 0 })) {
                *total = row
                    .iter()
                    .fold(0i32, |sum, x| sum.wrapping_add((*x).into()));
            }
            let mut sums = [[0; PANEL]; ROWS];
            for nth in own.clone() {
                let (panel, start) = (&panels[nth * groups..][..groups], (nth - own.start) * PANEL);
                for (strip, c) in c.chunks_mut(ROWS).enumerate() {
                    // A short strip repeats its last row.
                    let row = |row: usize| first_row + strip * ROWS + row.min(c.len() - 1);
                    let rows = std::array::from_fn(|nth| &a[row(nth) * width..][..width]);
                    // SAFETY: `best_tile` has checked the processor.
                    unsafe { tile(rows, c.len(), panel, &mut sums) };
                    for ((c, sums), &total) in zip(zip(c, &sums), &totals[strip * ROWS..]) {
                        self.finish(&mut c[start..], sums, total, nth * PANEL);
                    }
                }
            }
            Ok(())
        })
    }

    fn words(&self) -> Result<Scratch<u32>> {
        let mut words = Scratch::new(self.a.len() / 2)?;
        threads::blocks(&mut words, 2, 1, |first, words| {
            let groups = self.a[first * GROUP..].as_chunks::<GROUP>().0;
            simd::run_narrow(
                #[inline(always)]
                || {
                    for (words, group) in zip(words.as_chunks_mut().0, groups) {
                        let group = u32::from_le_bytes(*group);
                        *words = [group & 0x00FF_00FF, group >> 8 & 0x00FF_00FF];
                    }
                },
            );
            Ok(())
        })?;
        Ok(words)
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

/// The loop, and whether it takes rows of words.
#[allow(unused_variables)]
fn best_tile(is_small: bool) -> (Tile, bool) {
    match simd::level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 if std::is_x86_feature_detected!("avx512vnni") => (x86::with_vnni, false),
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 | Level::Avx2 if is_small => (x86::with_bytes, false),
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 | Level::Avx2 => (x86::with_words, true),
        #[cfg(target_arch = "aarch64")]
        Level::Portable if std::arch::is_aarch64_feature_detected!("dotprod") => {
            (arm::with_dots, false)
        }
        _ => (portable, false),
    }
}

fn portable(rows: Rows, count: usize, panel: &Panel, sums: &mut Sums) {
    for (row, sums) in zip(rows, sums).take(count) {
        sums.fill(0);
        for (a, columns) in zip(row.as_chunks::<GROUP>().0, panel) {
            for (sum, b) in zip(&mut *sums, columns) {
                let products = zip(a, b).map(|(&a, &b)| i32::from(i16::from(a) * i16::from(b)));
                *sum = sum.wrapping_add(products.sum());
            }
        }
    }
}

/// A row as words of four bytes, which are read with no check of bounds: those would cost a third.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[derive(Clone, Copy)]
struct Words<'a>(&'a [u8]);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
impl<'a> Words<'a> {
    /// So many rows from `first` on, each of at least so many words.
    #[inline(always)]
    fn strip<const N: usize>(rows: Rows<'a>, first: usize, words: usize) -> [Self; N] {
        std::array::from_fn(|row| Self(&rows[first + row][..words * GROUP]))
    }

    /// # Safety
    /// The index is below the number of words that the strip was made with.
    #[inline(always)]
    unsafe fn at(self, index: usize) -> i32 {
        // SAFETY: by the contract above.
        unsafe { self.0.as_ptr().cast::<i32>().add(index).read_unaligned() }
    }
}
