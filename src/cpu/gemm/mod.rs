//! Matrix products on any strides.
//!
//! Six rows of A at a time, read where they lie, meet a block of B that is packed to stay in the
//! second-level cache. Thin and small products skip the packing. Every element of C is summed in
//! an order that depends on the shapes alone, so the thread count never changes a result.
//! `benches/gemm.rs` compares this with faer.
#![allow(unsafe_code)]

mod matrix;
mod micro;
mod packed;
mod vector;

pub use matrix::{Matrix, MatrixMut, for_each_product};
pub use micro::Real;
pub use packed::{Finish, Packed};

use super::tile::{self, Place};
use super::{Scratch, threads};
use crate::error::Result;
use micro::{Ending, Kernels, ROWS, Step};

/// The most steps along the shared axis in one pass over C.
const DEPTH: usize = 384;
/// The same when B is read once, in place: few enough rows for the prefetcher to follow each.
const THIN_DEPTH: usize = 24;
/// Up to this many rows of A, packing B costs more than it saves.
const THIN_ROWS: usize = 2 * ROWS;
/// A B up to this size stays in the first-level cache as it is.
const SMALL_BYTES: usize = 32 << 10;
/// The rows of A that are packed together, when its elements lie far apart along a row.
const PACKED_ROWS: usize = 8 * ROWS;
/// Multiply-adds in a unit of the pool's work.
const FLOPS_PER_WORK: usize = 12;

/// The work of a product, as [`threads`] counts it. A thin one is bound by reading B.
pub fn work(rows: usize, depth: usize, cols: usize) -> usize {
    rows.max(ROWS)
        .saturating_mul(depth)
        .saturating_mul(cols.max(ROWS))
        / FLOPS_PER_WORK
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// Rows of A and columns of B both lie in runs, and C has few rows or columns.
    Dots,
    InPlace {
        depth: usize,
    },
    Packed {
        depth: usize,
    },
}

/// Sets C to `alpha` A B + `beta` C. C is not read if `beta` is 0.
pub fn gemm<T: Real>(c: MatrixMut<T>, a: Matrix<T>, b: Matrix<T>, alpha: T, beta: T) -> Result<()> {
    let c = c.0;
    assert!(c.rows == a.rows && c.cols == b.cols && a.cols == b.rows);
    if c.rows == 0 || c.cols == 0 {
        return Ok(());
    }
    // The kernels write runs along rows of C, and a single row is the better of two ways.
    let (c, a, b) = match (c.has_row_runs(), c.transposed().has_row_runs()) {
        (true, false) => (c, a, b),
        (true, true) if c.rows == 1 => (c, a, b),
        (_, true) => (c.transposed(), b.transposed(), a.transposed()),
        (false, false) => return through_copy(c, a, b, alpha, beta),
    };
    let (rows, depth, cols) = (c.rows, a.cols, c.cols);
    let even = |most: usize| depth.div_ceil(depth.div_ceil(most).max(1)).max(1);
    let is_panel_like = depth <= 32 || b.row_step.unsigned_abs() * size_of::<T>() <= 256;
    let method = if a.has_row_runs()
        && b.transposed().has_row_runs()
        && rows.min(cols) <= 4
        && depth >= 16
    {
        Method::Dots
    } else if b.has_row_runs() && (depth * cols * size_of::<T>() <= SMALL_BYTES || is_panel_like) {
        Method::InPlace { depth: even(DEPTH) }
    } else if b.has_row_runs() && rows <= THIN_ROWS {
        Method::InPlace {
            depth: even(THIN_DEPTH),
        }
    } else {
        Method::Packed {
            depth: even(DEPTH * 4 / size_of::<T>()),
        }
    };

    let kernels = T::kernels();
    let product = Product {
        c,
        a,
        b,
        alpha,
        beta,
        kernels,
    };
    let tasks = threads::tasks_for(work(rows, depth, cols));
    if tasks == 1 {
        return product.run(method);
    }
    // Tasks that share columns each pack them, so columns are cut first.
    let panels = cols.div_ceil(kernels.panel);
    let tasks = tasks.min(threads::count());
    let is_even = panels >= 4 * tasks || cols.is_multiple_of(tasks * kernels.panel) || rows < cols;
    let across = if is_even { tasks.min(panels) } else { 1 };
    let down = (tasks / across).min(rows.div_ceil(ROWS));
    threads::run(across * down, &|task| {
        let span = |len: usize, unit: usize, parts: usize, index: usize| {
            let units = threads::part(len.div_ceil(unit), parts, index);
            units.start * unit..len.min(units.end * unit)
        };
        let rows = span(rows, ROWS, down, task / across);
        let cols = span(cols, kernels.panel, across, task % across);
        let (a, b) = (
            a.block(rows.clone(), 0..depth),
            b.block(0..depth, cols.clone()),
        );
        Product {
            c: c.block(rows, cols),
            a,
            b,
            ..product
        }
        .run(method)
    })
}

/// For a C that has runs in neither direction.
fn through_copy<T: Real>(
    c: Matrix<T>,
    a: Matrix<T>,
    b: Matrix<T>,
    alpha: T,
    beta: T,
) -> Result<()> {
    let mut values = Scratch::<T>::new(c.rows * c.cols)?;
    let dense = MatrixMut::by_rows(&mut values, c.rows, c.cols);
    let place = dense.0.place();
    // SAFETY: both are whole matrices of one shape, and one of them is new.
    unsafe { tile::copy(size_of::<T>(), c.place(), place, c.rows, c.cols) };
    gemm(dense, a, b, alpha, beta)?;
    // SAFETY: as above; `c` came from a `MatrixMut`.
    unsafe { tile::copy(size_of::<T>(), place, c.place(), c.rows, c.cols) };
    Ok(())
}

/// One thread's share. `c` came from a `MatrixMut`, and has runs along its rows.
#[derive(Clone, Copy)]
struct Product<'a, T: Real> {
    c: Matrix<'a, T>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    alpha: T,
    beta: T,
    kernels: &'static Kernels<T>,
}

impl<T: Real> Product<'_, T> {
    fn run(&self, method: Method) -> Result<()> {
        let (depth, is_packed) = match method {
            Method::InPlace { depth } => (depth, false),
            Method::Packed { depth } => (depth, true),
            Method::Dots => {
                // SAFETY: the shapes agree, and the method was chosen for these strides.
                unsafe { (self.kernels.dots)(self.c, self.a, self.b, self.alpha, self.beta) };
                return Ok(());
            }
        };
        let (a, b, panel) = (self.a, self.b, self.kernels.panel);
        let panels = b.cols.div_ceil(panel);
        let mut width = b.cols;
        if is_packed {
            let fitting = (self.kernels.block_bytes / (depth * panel * size_of::<T>())).max(1);
            width = panels.div_ceil(panels.div_ceil(fitting)) * panel;
        }
        let packs_a =
            !a.has_row_runs() && panels > 1 && a.col_step.unsigned_abs() > 32 && a.rows > ROWS;
        let b_len = if is_packed { depth * width } else { 0 };
        let a_len = if packs_a { depth * PACKED_ROWS } else { 0 };
        let mut scratch = if a_len + b_len > 0 {
            Some(Scratch::<T>::new(b_len + a_len)?)
        } else {
            None
        };
        let (packed_b, packed_a) = scratch
            .as_deref_mut()
            .unwrap_or_default()
            .split_at_mut(b_len);

        for col in (0..b.cols).step_by(width) {
            let cols = col..b.cols.min(col + width);
            for start in (0..a.cols.max(1)).step_by(depth) {
                let steps = start..a.cols.min(start + depth);
                let mut b = b.block(steps.clone(), cols.clone());
                let mut panel_step = panel;
                if is_packed {
                    pack_panels(b, panel, packed_b);
                    (b.first, b.row_step, panel_step) =
                        (packed_b.as_mut_ptr(), panel as isize, panel * b.rows);
                }
                for row in (0..a.rows).step_by(PACKED_ROWS) {
                    let rows = row..a.rows.min(row + PACKED_ROWS);
                    let mut a = a.block(rows.clone(), steps.clone());
                    if packs_a {
                        a = pack_rows(a, packed_a);
                    }
                    let beta = if start == 0 { self.beta } else { T::ONE };
                    Product {
                        c: self.c.block(rows, cols.clone()),
                        a,
                        b,
                        beta,
                        ..*self
                    }
                    .sweep(panel_step, None);
                }
            }
        }
        Ok(())
    }

    /// Runs the micro-kernel over all of C. Panels of B start `panel_step` elements apart.
    fn sweep(&self, panel_step: usize, ending: Option<Ending<T>>) {
        let Product {
            c,
            a,
            b,
            alpha,
            beta,
            kernels,
        } = *self;
        for row in (0..c.rows).step_by(ROWS) {
            for (index, col) in (0..c.cols).step_by(kernels.panel).enumerate() {
                let step = Step {
                    depth: a.cols,
                    a: a.at(row, 0),
                    a_row_step: a.row_step,
                    a_col_step: a.col_step,
                    b: b.first.wrapping_add(index * panel_step),
                    b_row_step: b.row_step,
                    c: c.at(row, col),
                    c_row_step: c.row_step,
                    alpha,
                    beta,
                    ending: ending.map(|ending| ending.from(row, col, c.row_step)),
                };
                let (rows, cols) = (ROWS.min(c.rows - row), kernels.panel.min(c.cols - col));
                // SAFETY: those rows and columns lie within the three matrices.
                unsafe { (kernels.tile)(&step, rows, cols) };
            }
        }
    }
}

/// Lays B out as panels of `panel` columns, one after another.
fn pack_panels<T: Real>(b: Matrix<T>, panel: usize, packed: &mut [T]) {
    assert!(packed.len() >= b.rows * b.cols.next_multiple_of(panel));
    // Reading follows B's runs: a few rows across all panels, or each panel whole.
    let band = if b.has_row_runs() { 16 } else { b.rows.max(1) };
    for row in (0..b.rows).step_by(band) {
        for col in (0..b.cols).step_by(panel) {
            let block = b.block(row..b.rows.min(row + band), col..b.cols.min(col + panel));
            let to = Place::packed(
                packed[col * b.rows + row * panel..].as_mut_ptr().cast(),
                panel,
            );
            // SAFETY: the block lies within B, and its panel within `packed`, as asserted.
            unsafe { tile::copy(size_of::<T>(), block.place(), to, block.rows, block.cols) };
        }
    }
}

fn pack_rows<'a, T: Real>(a: Matrix<T>, packed: &'a mut [T]) -> Matrix<'a, T> {
    let dense = MatrixMut::by_rows(packed, a.rows, a.cols).0;
    // SAFETY: both are whole matrices of one shape, and `packed` is borrowed alone.
    unsafe { tile::copy(size_of::<T>(), a.place(), dense.place(), a.rows, a.cols) };
    dense
}
