//! The loops for VNNI and AVX2.
#![allow(clippy::needless_range_loop)]

use super::{GROUP, PANEL, Panel, Rows, Sums, Words};
use bytemuck::cast;
use std::arch::x86_64::*;

#[target_feature(enable = "avx512f,avx512vnni")]
pub fn with_vnni(rows: Rows, count: usize, panel: &Panel, sums: &mut Sums) {
    const HIGH: usize = 6;
    for top in (0..count).step_by(HIGH) {
        let rows = Words::strip::<HIGH>(rows, top, panel.len());
        let mut totals = [[_mm512_setzero_si512(); PANEL / 16]; HIGH];
        for step in 0..panel.len() {
            // SAFETY: both are 256 plain bytes.
            let b: [__m512i; PANEL / 16] = unsafe { std::mem::transmute(panel[step]) };
            for row in 0..HIGH {
                // SAFETY: a row has a word for each step.
                let a = _mm512_set1_epi32(unsafe { rows[row].at(step) });
                for part in 0..PANEL / 16 {
                    totals[row][part] = _mm512_dpbusd_epi32(totals[row][part], a, b[part]);
                }
            }
        }
        for row in 0..HIGH {
            // SAFETY: both are the same number of plain integers.
            sums[top + row] =
                unsafe { std::mem::transmute::<[__m512i; PANEL / 16], [i32; PANEL]>(totals[row]) };
        }
    }
}

const HIGH: usize = 4;

/// Sums four rows by sixteen columns at a time. `products` gives a step's sums for both vectors.
#[inline]
#[target_feature(enable = "avx2")]
fn by_blocks<const WORDS: usize, B: Copy>(
    (rows, count): (Rows, usize),
    panel: &Panel,
    sums: &mut Sums,
    prepare: impl Fn([__m256i; 2]) -> B,
    products: impl Fn([__m256i; WORDS], B) -> [__m256i; 2],
) {
    for top in (0..count).step_by(HIGH) {
        let rows = Words::strip::<HIGH>(rows, top, WORDS * panel.len());
        for first in (0..PANEL).step_by(16) {
            let mut totals = [[_mm256_setzero_si256(); 2]; HIGH];
            // Meanwhile a quarter of the next panel is fetched.
            let ahead = panel.as_ptr_range().end.cast::<i8>();
            let ahead = ahead.wrapping_add(first * GROUP * panel.len());
            for step in 0..panel.len() {
                _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(step * 64));
                let columns = panel[step][first..].first_chunk::<16>();
                let b = prepare(cast(*columns.expect("a panel has them")));
                for row in 0..HIGH {
                    let mut a = [_mm256_setzero_si256(); WORDS];
                    for word in 0..WORDS {
                        // SAFETY: a row has so many words for each step.
                        a[word] = _mm256_set1_epi32(unsafe { rows[row].at(WORDS * step + word) });
                    }
                    let both = products(a, b);
                    for part in 0..2 {
                        totals[row][part] = _mm256_add_epi32(totals[row][part], both[part]);
                    }
                }
            }
            for row in 0..HIGH {
                sums[top + row][first..][..16].copy_from_slice(&cast::<_, [i32; 16]>(totals[row]));
            }
        }
    }
}

/// AVX2's product of bytes saturates, unless the weights are small.
#[target_feature(enable = "avx2")]
pub fn with_bytes(rows: Rows, count: usize, panel: &Panel, sums: &mut Sums) {
    let products = |[a]: [__m256i; 1], b: [__m256i; 2]| {
        let ones = _mm256_set1_epi16(1);
        let sum = |b| _mm256_madd_epi16(_mm256_maddubs_epi16(a, b), ones);
        [sum(b[0]), sum(b[1])]
    };
    by_blocks((rows, count), panel, sums, |b| b, products);
}

/// Multiplies the even and the odd bytes as words.
#[target_feature(enable = "avx2")]
pub fn with_words(rows: Rows, count: usize, panel: &Panel, sums: &mut Sums) {
    let halves = |b| {
        let even = _mm256_srai_epi16::<8>(_mm256_slli_epi16::<8>(b));
        [even, _mm256_srai_epi16::<8>(b)]
    };
    let products = |[even, odd]: [__m256i; 2], b: [[__m256i; 2]; 2]| {
        let sum = |b: [__m256i; 2]| {
            _mm256_add_epi32(_mm256_madd_epi16(even, b[0]), _mm256_madd_epi16(odd, b[1]))
        };
        [sum(b[0]), sum(b[1])]
    };
    let prepare = |b: [__m256i; 2]| [halves(b[0]), halves(b[1])];
    by_blocks((rows, count), panel, sums, prepare, products);
}
