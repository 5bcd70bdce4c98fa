//! Combines one small strided box of elements into another.
//!
//! The rows of a window's boxes are short. So bounds are checked once for a box, and columns go in
//! fixed groups, each swept through all rows by a loop with no set-up.
#![allow(unsafe_code)]

use super::simd;

/// The index of a box's first element, and the steps to its next plane, row and column.
#[derive(Clone, Copy)]
pub struct Corner {
    pub start: usize,
    pub steps: [usize; 3],
}

impl Corner {
    fn fits(&self, size: [usize; 3], len: usize) -> bool {
        let reach = |axis: usize| (size[axis] - 1).saturating_mul(self.steps[axis]);
        (0..3).map(reach).fold(self.start, usize::saturating_add) < len
    }
}

/// Sets each element of the first box to `with(it, the second box's element, that one's index)`.
/// The size is planes, rows and columns, none of them 0.
#[inline(never)]
pub fn combine<U: Copy, T: Copy>(
    (to, target): (&mut [U], Corner),
    (from, source): (&[T], Corner),
    size: [usize; 3],
    with: impl Fn(U, T, usize) -> U,
) {
    assert!(target.fits(size, to.len()) && source.fits(size, from.len()));
    let sweep = Sweep {
        to: to.as_mut_ptr(),
        from: from.as_ptr(),
        target,
        source,
        size,
        with,
    };
    simd::run_narrow(
        #[inline(always)]
        // Constant steps let the groups become vectors.
        move || match (target.steps[2], source.steps[2]) {
            (1, 1) => sweep.all(1, 1),
            (1, 2) => sweep.all(1, 2),
            (to_step, from_step) => sweep.all(to_step, from_step),
        },
    );
}

/// Both boxes lie within their slices.
struct Sweep<U, T, F> {
    to: *mut U,
    from: *const T,
    target: Corner,
    source: Corner,
    size: [usize; 3],
    with: F,
}

impl<U: Copy, T: Copy, F: Fn(U, T, usize) -> U> Sweep<U, T, F> {
    #[inline(always)]
    fn all(&self, to_step: usize, from_step: usize) {
        let col = match (to_step, from_step) {
            (1, 1) => self.groups::<16>(self.groups::<48>(0, 1, 1), 1, 1),
            _ => 0,
        };
        let col = self.groups::<8>(col, to_step, from_step);
        let col = self.groups::<4>(col, to_step, from_step);
        let col = self.groups::<2>(col, to_step, from_step);
        self.groups::<1>(col, to_step, from_step);
    }

    /// Does as many groups of `N` columns as fit from `col` on, and returns the next column.
    #[inline(always)]
    fn groups<const N: usize>(&self, mut col: usize, to_step: usize, from_step: usize) -> usize {
        let (Self { target, source, .. }, [planes, rows, cols]) = (self, self.size);
        while col + N <= cols {
            for plane in 0..planes {
                let mut to = target.start + plane * target.steps[0] + col * to_step;
                let mut from = source.start + plane * source.steps[0] + col * from_step;
                for _ in 0..rows {
                    // SAFETY: the plane, the row and the N columns are within both boxes.
                    unsafe {
                        let mut group = [*self.to.add(to); N];
                        for (nth, value) in group.iter_mut().enumerate() {
                            let index = from + nth * from_step;
                            *value = (self.with)(
                                *self.to.add(to + nth * to_step),
                                *self.from.add(index),
                                index,
                            );
                        }
                        for (nth, value) in group.iter().enumerate() {
                            *self.to.add(to + nth * to_step) = *value;
                        }
                    }
                    (to, from) = (to + target.steps[1], from + source.steps[1]);
                }
            }
            col += N;
        }
        col
    }
}
