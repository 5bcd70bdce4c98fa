//! The loop for NEON's dot products.
#![allow(clippy::needless_range_loop)]

use super::{PANEL, Panel, Rows, Sums, Words};
use std::arch::aarch64::*;

const HIGH: usize = 6;

/// The intrinsic for this instruction is not stable.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn dot(mut total: int32x4_t, a: int8x16_t, b: int8x16_t) -> int32x4_t {
    // SAFETY: it touches these three registers alone.
    unsafe {
        std::arch::asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) total, in(vreg) a, in(vreg) b,
            options(pure, nomem, nostack),
        );
    }
    total
}

/// Both operands have to be signed. So 128 is taken from the rows, and its product added back.
#[target_feature(enable = "neon,dotprod")]
pub fn with_dots(rows: Rows, count: usize, panel: &Panel, sums: &mut Sums) {
    let (lowest, zero) = (vdupq_n_s8(i8::MIN), vdupq_n_s32(0));
    for top in (0..count).step_by(HIGH) {
        let rows = Words::strip::<HIGH>(rows, top, panel.len());
        for first in (0..PANEL).step_by(8) {
            let (mut totals, mut excess) = ([[zero; 2]; HIGH], [zero; 2]);
            for step in 0..panel.len() {
                let columns = panel[step][first..].first_chunk::<8>();
                // SAFETY: both are 32 plain bytes.
                let b: [int8x16_t; 2] =
                    unsafe { std::mem::transmute(*columns.expect("it has them")) };
                for part in 0..2 {
                    excess[part] = dot(excess[part], lowest, b[part]);
                }
                for row in 0..HIGH {
                    // SAFETY: a row has a word for each step.
                    let a = vreinterpretq_s8_s32(vdupq_n_s32(unsafe { rows[row].at(step) }));
                    for part in 0..2 {
                        totals[row][part] = dot(totals[row][part], veorq_s8(a, lowest), b[part]);
                    }
                }
            }
            for row in 0..HIGH {
                let both = [0, 1].map(|part| vsubq_s32(totals[row][part], excess[part]));
                // SAFETY: both are eight plain integers.
                let both = unsafe { std::mem::transmute::<[int32x4_t; 2], [i32; 8]>(both) };
                sums[top + row][first..][..8].copy_from_slice(&both);
            }
        }
    }
}
