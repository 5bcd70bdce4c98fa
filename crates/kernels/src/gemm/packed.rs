//! Products with a right operand that is packed once, and with a layer's last steps built in.

use super::micro::{Ending, Kernels, ROWS, Real};
use super::{DEPTH, Matrix, MatrixMut, PACKED_ROWS, Product, pack_panels, work};
use crate::{Scratch, threads};
use jarosite_base::Result;
use std::ops::Range;

/// What follows a product: add a bias and perhaps a residual, and then clamp.
#[derive(Clone, Copy)]
pub struct Finish<'a, T> {
    /// One for each column.
    pub bias: &'a [T],
    /// Laid out as the result.
    pub residual: Option<&'a [T]>,
    pub low: T,
    pub high: T,
}

impl<'a, T: Real> Finish<'a, T> {
    pub fn adding(bias: &'a [T]) -> Self {
        Self {
            bias,
            residual: None,
            low: T::LOWEST,
            high: T::HIGHEST,
        }
    }

    /// For the result from a row on.
    pub fn skipping(self, rows: usize) -> Self {
        Self {
            residual: self.residual.map(|all| &all[rows * self.bias.len()..]),
            ..self
        }
    }
}

/// A matrix as panels of whole columns, ready for the micro-kernel.
pub struct Packed<T: Real> {
    panels: Scratch<T>,
    depth: usize,
    cols: usize,
    kernels: &'static Kernels<T>,
}

impl<T: Real> Packed<T> {
    pub fn new(b: Matrix<T>) -> Result<Self> {
        let (kernels, depth, cols) = (T::kernels(), b.rows, b.cols);
        let mut panels = Scratch::new(depth * cols.next_multiple_of(kernels.panel))?;
        let each = depth * kernels.panel;
        threads::blocks(&mut panels, each, each, |first, panels| {
            let start = first * kernels.panel;
            pack_panels(
                b.block(0..depth, start..cols.min(start + panels.len() / depth)),
                kernels.panel,
                panels,
            );
            Ok(())
        })?;
        Ok(Self {
            panels,
            depth,
            cols,
            kernels,
        })
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.panels)
    }

    /// Fills `c` with the finished product of `a` and this matrix. Both are dense rows.
    pub fn multiply(&self, a: &[T], finish: Finish<T>, c: &mut [T]) -> Result<()> {
        if c.is_empty() {
            return Ok(());
        }
        let (rows, panel) = (c.len() / self.cols, self.kernels.panel);
        assert!(
            finish.bias.len() == self.cols
                && finish.residual.is_none_or(|all| all.len() >= c.len())
        );
        let (a, c) = (
            Matrix::by_rows(a, rows, self.depth),
            MatrixMut::by_rows(c, rows, self.cols).0,
        );

        // Every task reads all of one operand, so the larger one is cut.
        let (tasks, panels) = (
            threads::tasks_for(work(rows, self.depth, self.cols)),
            self.cols.div_ceil(panel),
        );
        let across = if self.cols > rows {
            tasks.min(panels)
        } else {
            1
        };
        let down = if across >= threads::count() {
            1
        } else {
            (tasks / across).min(rows.div_ceil(2 * ROWS))
        };
        threads::run(across * down, &|task| {
            let strips = threads::part(rows.div_ceil(ROWS), down, task / across);
            let rows = strips.start * ROWS..rows.min(strips.end * ROWS);
            self.multiply_part(
                a,
                c,
                finish,
                rows,
                threads::part(panels, across, task % across),
            );
            Ok(())
        })
    }

    fn multiply_part(
        &self,
        a: Matrix<T>,
        c: Matrix<T>,
        finish: Finish<T>,
        rows: Range<usize>,
        panels: Range<usize>,
    ) {
        let (kernels, panel) = (self.kernels, self.kernels.panel);
        let depth = self
            .depth
            .div_ceil(self.depth.div_ceil(2 * DEPTH).max(1))
            .max(1);
        let fitting = (kernels.block_bytes / (depth * panel * size_of::<T>())).max(1);
        let residual = finish.residual.map_or(std::ptr::null(), <[T]>::as_ptr);
        let ending = Ending {
            bias: finish.bias.as_ptr(),
            residual,
            low: finish.low,
            high: finish.high,
        };
        for first in panels.clone().step_by(fitting) {
            let cols = first * panel..self.cols.min(panels.end.min(first + fitting) * panel);
            for start in (0..self.depth.max(1)).step_by(depth) {
                let steps = start..self.depth.min(start + depth);
                let b = Matrix::by_rows(
                    &self.panels[(first * self.depth + start) * panel..],
                    steps.len(),
                    panel,
                );
                for row in rows.clone().step_by(PACKED_ROWS) {
                    let rows = row..rows.end.min(row + PACKED_ROWS);
                    let product = Product {
                        c: c.block(rows.clone(), cols.clone()),
                        a: a.block(rows, steps.clone()),
                        b,
                        alpha: T::ONE,
                        beta: if start == 0 { T::ZERO } else { T::ONE },
                        kernels,
                    };
                    let ending =
                        (steps.end == self.depth).then(|| ending.from(row, cols.start, c.row_step));
                    product.sweep(panel * self.depth, ending);
                }
            }
        }
    }
}
