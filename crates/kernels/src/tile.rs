//! Moves a rectangle of elements between two strided places, by width and not by type.
#![allow(unsafe_code)]

/// The first element of a rectangle, and the steps in elements to the next column and row.
#[derive(Clone, Copy)]
pub struct Place {
    pub first: *mut u8,
    pub col_step: isize,
    pub row_step: isize,
}

impl Place {
    /// Rows of `cols` elements, end to end.
    #[inline]
    pub fn packed(first: *mut u8, cols: usize) -> Self {
        Self {
            first,
            col_step: 1,
            row_step: cols as isize,
        }
    }

    #[inline]
    pub fn is_packed(&self, rows: usize, cols: usize) -> bool {
        (self.col_step == 1 || cols == 1) && (rows == 1 || self.row_step == cols as isize)
    }

    #[inline(always)]
    fn transposed(self) -> Self {
        Self {
            col_step: self.row_step,
            row_step: self.col_step,
            ..self
        }
    }

    #[inline(always)]
    fn at<T>(&self, row: usize, col: usize) -> *mut T {
        let offset = row as isize * self.row_step + col as isize * self.col_step;
        self.first.cast::<T>().wrapping_offset(offset)
    }
}

/// # Safety
/// Both places are valid for `rows` by `cols` elements of `width` bytes, and do not overlap.
#[inline]
pub unsafe fn copy(width: usize, from: Place, to: Place, rows: usize, cols: usize) {
    // SAFETY: by the contract above.
    unsafe {
        match width {
            _ if rows == 1 && from.col_step == 1 && to.col_step == 1 => {
                to.first.copy_from_nonoverlapping(from.first, cols * width);
            }
            1 => copy_as::<u8>(from, to, rows, cols),
            2 => copy_as::<u16>(from, to, rows, cols),
            4 => copy_as::<u32>(from, to, rows, cols),
            _ => copy_as::<u64>(from, to, rows, cols),
        }
    }
}

/// # Safety
/// As for [`copy`].
#[inline(never)]
unsafe fn copy_as<T: Copy>(from: Place, to: Place, rows: usize, cols: usize) {
    super::simd::run_narrow(
        #[inline(always)]
        // SAFETY: every row and column below is within the rectangle.
        || unsafe {
            match (from.col_step, to.col_step) {
                (1, 1) if cols * size_of::<T>() > 256 => {
                    for row in 0..rows {
                        to.at::<T>(row, 0)
                            .copy_from_nonoverlapping(from.at(row, 0), cols);
                    }
                }
                (1, 1) if cols >= 8 => {
                    for row in 0..rows {
                        copy_short::<T>(from.at(row, 0), to.at(row, 0), cols);
                    }
                }
                (0, 1) if cols >= 8 => {
                    for row in 0..rows {
                        std::slice::from_raw_parts_mut(to.at::<T>(row, 0), cols)
                            .fill(*from.at(row, 0));
                    }
                }
                #[cfg(target_arch = "x86_64")]
                (_, 1) if from.row_step == 1 && avx::transposes::<T>(rows, cols) => {
                    avx::transpose::<T>(from, to, rows, cols);
                }
                #[cfg(target_arch = "x86_64")]
                (1, _) if to.row_step == 1 && avx::transposes::<T>(rows, cols) => {
                    avx::transpose::<T>(from.transposed(), to.transposed(), cols, rows);
                }
                // Constant steps let these loops become vectors.
                (-1, 1) if cols >= 8 => copy_each::<T>(from, to, [-1, 1], rows, cols),
                (2, 1) if cols >= 8 => copy_each::<T>(from, to, [2, 1], rows, cols),
                _ if cols < 8 && rows > cols => {
                    let steps = [from.row_step, to.row_step];
                    copy_each::<T>(from.transposed(), to.transposed(), steps, cols, rows);
                }
                (from_step, to_step) => copy_each::<T>(from, to, [from_step, to_step], rows, cols),
            }
        },
    );
}

/// # Safety
/// As for [`copy`]; `steps` are the two places' steps along a row.
#[inline(always)]
unsafe fn copy_each<T: Copy>(from: Place, to: Place, steps: [isize; 2], rows: usize, cols: usize) {
    for row in 0..rows {
        let (from, to) = (from.at::<T>(row, 0), to.at::<T>(row, 0));
        for col in 0..cols as isize {
            // SAFETY: the row and the column are within the rectangle.
            unsafe { *to.offset(col * steps[1]) = *from.offset(col * steps[0]) };
        }
    }
}

/// Copies 8 or more elements without a call. The last group may repeat part of the one before.
///
/// # Safety
/// Both pointers are valid for `len` elements, and do not overlap.
#[inline(always)]
unsafe fn copy_short<T: Copy>(from: *const T, to: *mut T, len: usize) {
    for group in 0..len.div_ceil(8) {
        let start = (group * 8).min(len - 8);
        // SAFETY: the group ends at or before `len`.
        unsafe { *to.add(start).cast::<[T; 8]>() = *from.add(start).cast::<[T; 8]>() };
    }
}

#[cfg(target_arch = "x86_64")]
mod avx {
    use super::super::simd::{Level, level};
    use super::Place;
    use std::arch::x86_64::*;

    pub fn transposes<T>(rows: usize, cols: usize) -> bool {
        let side = 32 / size_of::<T>();
        side <= 8 && rows >= side && cols >= side && level() >= Level::Avx2
    }

    /// Moves squares through registers. Those at the far edges overlap their neighbours.
    ///
    /// # Safety
    /// As for [`super::copy`]; `transposes` holds; `from` has adjacent rows and `to` adjacent
    /// columns.
    #[target_feature(enable = "avx2")]
    pub unsafe fn transpose<T>(from: Place, to: Place, rows: usize, cols: usize) {
        let side = 32 / size_of::<T>();
        // Two squares side by side fill whole cache lines of the target.
        for pair in (0..cols).step_by(2 * side) {
            for row in (0..rows).step_by(side) {
                for col in (pair..cols.min(pair + 2 * side)).step_by(side) {
                    let (row, col) = (row.min(rows - side), col.min(cols - side));
                    let (source, target) = (from.at::<T>(row, col), to.at::<T>(row, col));
                    // SAFETY: the square is within the rectangle.
                    unsafe {
                        if side == 8 {
                            eight_by_eight(
                                source.cast(),
                                from.col_step,
                                target.cast(),
                                to.row_step,
                            );
                        } else {
                            four_by_four(source.cast(), from.col_step, target.cast(), to.row_step);
                        }
                    }
                }
            }
        }
    }

    /// # Safety
    /// Both pointers are valid for 8 runs of 8, their steps apart.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn eight_by_eight(from: *const f32, from_step: isize, to: *mut f32, to_step: isize) {
        for half in [0, 4] {
            // SAFETY: runs and positions are all below 8.
            unsafe {
                let load = |run: isize| {
                    let low = from.offset(run * from_step + half);
                    _mm256_loadu2_m128(low.offset(4 * from_step), low)
                };
                let (a, b, c, d) = (load(0), load(1), load(2), load(3));
                let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                let store =
                    |run: isize, value| _mm256_storeu_ps(to.offset((half + run) * to_step), value);
                store(0, _mm256_shuffle_ps::<0x44>(ab_low, cd_low));
                store(1, _mm256_shuffle_ps::<0xEE>(ab_low, cd_low));
                store(2, _mm256_shuffle_ps::<0x44>(ab_high, cd_high));
                store(3, _mm256_shuffle_ps::<0xEE>(ab_high, cd_high));
            }
        }
    }

    /// # Safety
    /// Both pointers are valid for 4 runs of 4, their steps apart.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn four_by_four(from: *const f64, from_step: isize, to: *mut f64, to_step: isize) {
        for half in [0, 2] {
            // SAFETY: runs and positions are all below 4.
            unsafe {
                let load = |run: isize| {
                    let low = from.offset(run * from_step + half);
                    _mm256_loadu2_m128d(low.offset(2 * from_step), low)
                };
                let (a, b) = (load(0), load(1));
                _mm256_storeu_pd(to.offset(half * to_step), _mm256_unpacklo_pd(a, b));
                _mm256_storeu_pd(to.offset((half + 1) * to_step), _mm256_unpackhi_pd(a, b));
            }
        }
    }
}
