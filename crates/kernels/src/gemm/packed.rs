//! Products with a right operand that is packed once, and with a layer's last steps built in.

use super::micro::{Ending, Kernels, ROWS, Real};
use super::{DEPTH, Gathered, Matrix, MatrixMut, Product, Sweep, pack_panels, work};
use crate::{Scratch, threads};
use jarosite_base::Result;
use std::ops::Range;

/// With fewer rows the weights are read in one pass, and with more their reading is a small part.
const FETCHING_ROWS: Range<usize> = 3..257;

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

/// What becomes of a product.
#[derive(Clone, Copy)]
pub enum Outcome<'a, T> {
    Stored,
    /// To what is there.
    Added,
    Finished(Finish<'a, T>),
}

impl<T: Real> Outcome<'_, T> {
    fn ending(self) -> Option<Ending<T>> {
        let Self::Finished(finish) = self else {
            return None;
        };
        Some(Ending {
            bias: finish.bias.as_ptr(),
            residual: finish.residual.map_or(std::ptr::null(), <[T]>::as_ptr),
            low: finish.low,
            high: finish.high,
        })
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

    pub fn cols(&self) -> usize {
        self.cols
    }

    pub fn element(&self, row: usize, col: usize) -> T {
        let panel = self.kernels.panel;
        self.panels[(col / panel * self.depth + row) * panel + col % panel]
    }

    /// Fills `c` with the finished product of `a` and this matrix. Both are dense rows.
    pub fn multiply(&self, a: &[T], finish: Finish<T>, c: &mut [T]) -> Result<()> {
        let rows = c.len() / self.cols.max(1);
        self.apply(
            Matrix::by_rows(a, rows, self.depth).into(),
            Outcome::Finished(finish),
            MatrixMut::by_rows(c, rows, self.cols),
        )
    }

    /// Puts the product of `a` and this matrix in `c`, which has runs along its rows.
    pub fn apply(&self, a: Gathered<T>, outcome: Outcome<T>, c: MatrixMut<T>) -> Result<()> {
        let (c, panel) = (c.0, self.kernels.panel);
        assert!(a.rows() == c.rows && a.depth() == self.depth && c.cols == self.cols);
        if c.rows == 0 || c.cols == 0 {
            return Ok(());
        }
        assert!(c.has_row_runs() && c.row_step > 0);
        if let Outcome::Finished(finish) = outcome {
            let span = (c.rows - 1) * c.row_step as usize + c.cols;
            assert!(finish.bias.len() >= c.cols);
            assert!(finish.residual.is_none_or(|all| all.len() >= span));
        }

        // Every task reads all of one operand, so the larger one is cut.
        let (rows, panels) = (c.rows, self.cols.div_ceil(panel));
        let tasks = threads::tasks_for(work(rows, self.depth, self.cols));
        if tasks == 1 {
            self.apply_part(a, outcome, c, 0..rows, 0..panels);
            return Ok(());
        }
        // The panels that a thin tile takes together stay together.
        let together = self
            .kernels
            .thin_panels
            .get(rows - 1)
            .map_or(1, |count| *count);
        let across = if self.cols > rows {
            tasks.min(panels.div_ceil(together))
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
            let own = threads::part(panels.div_ceil(together), across, task % across);
            let panels = own.start * together..panels.min(own.end * together);
            self.apply_part(a, outcome, c, rows, panels);
            Ok(())
        })
    }

    fn apply_part(
        &self,
        a: Gathered<T>,
        outcome: Outcome<T>,
        c: Matrix<T>,
        rows: Range<usize>,
        panels: Range<usize>,
    ) {
        let (kernels, panel) = (self.kernels, self.kernels.panel);
        let deepest = a.pieces(2 * DEPTH).next().map_or(1, |a| a.depth().max(1));
        // With few rows, reading the weights is much of the work. Then two blocks share the cache.
        let fetches = FETCHING_ROWS.contains(&rows.len()) && self.bytes() > kernels.block_bytes;
        let block_bytes = kernels.block_bytes / if fetches { 3 } else { 1 };
        let fitting = match rows.len() <= 2 || self.bytes() <= block_bytes {
            true => panels.len().max(1),
            false => (block_bytes / (deepest * panel * size_of::<T>())).max(1),
        };
        for first in panels.clone().step_by(fitting) {
            let cols = first * panel..self.cols.min(panels.end.min(first + fitting) * panel);
            let mut start = 0;
            for a in a.with_rows(rows.clone()).pieces(2 * DEPTH) {
                let (end, from) = (start + a.depth(), (first * self.depth + start) * panel);
                let next = match end == self.depth {
                    true => (first + fitting) * self.depth * panel,
                    false => (first * self.depth + end) * panel,
                };
                let adds = start > 0 || matches!(outcome, Outcome::Added);
                let product = Product {
                    c: c.block(rows.clone(), cols.clone()),
                    a: a.matrix,
                    b: Matrix::by_rows(&self.panels[from..], a.depth(), panel),
                    alpha: T::ONE,
                    beta: if adds { T::ONE } else { T::ZERO },
                    kernels,
                };
                let ending = outcome.ending().filter(|_| end == self.depth);
                product.sweep(Sweep {
                    panel_step: panel * self.depth,
                    rows: a.starts,
                    segments: a.segments,
                    next_block: fetches.then(|| next as isize - from as isize),
                    ending: ending.map(|all| all.from(rows.start, cols.start, c.row_step)),
                });
                start = end;
            }
        }
    }
}
