//! Matrix products on any strides.
//!
//! Six rows of A at a time, read where they lie, meet a block of B that is packed to stay in the
//! second-level cache. Thin and small products skip the packing. Every element of C is summed in
//! an order that depends on the shapes alone, so the thread count never changes a result.
//! `benches/gemm.rs` compares this with faer.
#![allow(unsafe_code)]

pub mod bytes;
mod gathered;
mod matrix;
mod micro;
mod packed;
mod vector;

pub use gathered::Gathered;
pub use matrix::{Matrix, MatrixMut, for_each_product};
pub use micro::Real;
pub use packed::{Finish, Outcome, Packed};

use super::streaming::Streamer;
use super::tile::{self, Place};
use super::{Scratch, threads};
use jarosite_base::Result;
use micro::{Ending, Kernels, ROWS, Step, UNROLLED};

/// The most steps along the shared axis in one pass over C.
const DEPTH: usize = 384;
/// The same when B is read once, in place: few enough rows for the prefetcher to follow each.
const THIN_DEPTH: usize = 24;
/// Up to this many rows of A, packing B costs more than it saves.
const THIN_ROWS: usize = 2 * ROWS;
/// A B up to this size stays in the first-level cache as it is.
const SMALL_BYTES: usize = 32 << 10;
/// A B up to this size is likely to be in the second-level cache, and few rows of A do not repay
/// packing it.
const CACHED_BYTES: usize = 384 << 10;
const FEW_ROWS: usize = 64;
/// A product up to this depth is too short to hide the fetching of a cold C.
const SHALLOW: usize = 64;
/// The rows of A that are packed together, when its elements lie far apart along a row.
const PACKED_ROWS: usize = 8 * ROWS;
/// So many rows of A repay packing B for them alone.
const TALL_TASK: usize = 1024;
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

impl Method {
    fn choose<T: Real>(a: Matrix<T>, b: Matrix<T>) -> Self {
        let (rows, depth, cols) = (a.rows, a.cols, b.cols);
        let even = |most: usize| depth.div_ceil(depth.div_ceil(most).max(1)).max(1);
        let is_panel_like = depth <= 32 || b.row_step.unsigned_abs() * size_of::<T>() <= 256;
        let most_in_place = if rows <= FEW_ROWS {
            CACHED_BYTES
        } else {
            SMALL_BYTES
        };
        if a.has_row_runs() && b.transposed().has_row_runs() && rows.min(cols) <= 4 && depth >= 16 {
            Self::Dots
        } else if b.has_row_runs()
            && (depth * cols * size_of::<T>() <= most_in_place || is_panel_like)
        {
            Self::InPlace { depth: even(DEPTH) }
        } else if b.has_row_runs() && rows <= THIN_ROWS {
            Self::InPlace {
                depth: even(THIN_DEPTH),
            }
        } else {
            Self::Packed {
                depth: even(DEPTH * 4 / size_of::<T>()),
            }
        }
    }
}

/// Whether B lies by columns, and it is much less work to turn A and C over than B.
fn is_better_transposed<T: Real>(a: Matrix<T>, b: Matrix<T>, beta: T) -> bool {
    let of_c = a.rows * b.cols * if beta == T::ZERO { 1 } else { 2 };
    let of_a = if a.transposed().has_row_runs() {
        0
    } else {
        a.rows * a.cols
    };
    !b.has_row_runs()
        && b.transposed().has_row_runs()
        && a.rows > 4
        && 3 * (of_a + of_c) <= 2 * b.rows * b.cols
}

/// Sets C to `alpha` A B + `beta` C. C is not read if `beta` is 0.
pub fn gemm<T: Real>(c: MatrixMut<T>, a: Matrix<T>, b: Matrix<T>, alpha: T, beta: T) -> Result<()> {
    let c = c.0;
    assert!(c.rows == a.rows && c.cols == b.cols && a.cols == b.rows);
    if c.rows == 0 || c.cols == 0 {
        return Ok(());
    }
    // The kernels write runs along rows of C, and a single row is the better of two ways.
    let is_transposed = match (c.has_row_runs(), c.transposed().has_row_runs()) {
        (true, true) => c.rows != 1,
        (true, false) => is_better_transposed(a, b, beta),
        (false, true) => !is_better_transposed(b.transposed(), a.transposed(), beta),
        (false, false) => false,
    };
    let (c, a, b) = match is_transposed {
        true => (c.transposed(), b.transposed(), a.transposed()),
        false => (c, a, b),
    };
    let (rows, depth, cols) = (c.rows, a.cols, c.cols);
    let (method, kernels) = (Method::choose(a, b), T::kernels());
    let product = Product {
        c,
        a,
        b,
        alpha,
        beta,
        kernels,
    };
    let worth = threads::tasks_for(work(rows, depth, cols));
    if worth == 1 {
        return product.run_anywhere(method);
    }
    // A thin product packs nothing, so more tasks cost nothing, and some find B still in the cache.
    // Nor do they while each has a whole block of B to pack.
    let block = kernels.block_bytes / (DEPTH * size_of::<f32>());
    let each = match rows <= THIN_ROWS && b.has_row_runs() {
        true => 2,
        false if rows < 2 * cols => (cols / block / threads::count()).max(1),
        false => (rows / TALL_TASK / threads::count()).max(1),
    };
    let tasks = worth.min(threads::count() * each);
    // Tasks that share columns each pack them, and those that share rows share cache lines of C.
    let panels = cols.div_ceil(kernels.panel);
    let is_even = panels >= 4 * tasks
        || each > 1
        || cols.is_multiple_of(tasks * kernels.panel)
        || rows < cols;
    let across = if is_even && rows < 2 * cols {
        tasks.min(panels)
    } else {
        1
    };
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
        .run_anywhere(method)
    })
}

/// One thread's share. `c` came from a `MatrixMut`.
#[derive(Clone, Copy)]
struct Product<'a, T: Real> {
    c: Matrix<'a, T>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    alpha: T,
    beta: T,
    kernels: &'static Kernels<T>,
}

/// What a pass of the micro-kernel over C needs beyond the three matrices.
struct Sweep<'a, T> {
    /// From one panel of B to the next.
    panel_step: usize,
    /// Where each row of A starts, if they are not evenly spaced.
    rows: Option<&'a [u64]>,
    /// Where each run of a row starts. A's matrix has the columns of one run.
    segments: &'a [u64],
    /// From B to the block that the next pass reads, which this one fetches.
    next_block: Option<isize>,
    ending: Option<Ending<T>>,
}

impl<T> Sweep<'_, T> {
    fn plain(panel_step: usize) -> Self {
        Self {
            panel_step,
            rows: None,
            segments: &[0],
            next_block: None,
            ending: None,
        }
    }
}

impl<T: Real> Product<'_, T> {
    /// Goes through a copy of a C that has no runs along its rows.
    fn run_anywhere(&self, method: Method) -> Result<()> {
        if self.c.has_row_runs() {
            return self.run(method);
        }
        let (rows, cols) = (self.c.rows, self.c.cols);
        let mut values = Scratch::<T>::new(rows * cols)?;
        let c = match self.beta == T::ZERO {
            true => MatrixMut::by_rows(&mut values, rows, cols).0,
            false => self.c.copied_to(&mut values),
        };
        Product { c, ..*self }.run(method)?;
        // SAFETY: both are whole matrices of one shape, and one of them is new.
        unsafe { tile::copy(size_of::<T>(), c.place(), self.c.place(), rows, cols) };
        Ok(())
    }

    /// C has runs along its rows.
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
        let is_written_once = a.cols <= SHALLOW.min(depth) && self.beta == T::ZERO;
        let streamer = Streamer::if_cold(self.c.is_cold && is_written_once && width >= panel);
        let len = b_len + a_len + if streamer.is_some() { ROWS * width } else { 0 };
        let mut scratch = (len > 0).then(|| Scratch::<T>::new(len)).transpose()?;
        let (packed_b, rest) = scratch
            .as_deref_mut()
            .unwrap_or_default()
            .split_at_mut(b_len);
        let (packed_a, stage) = rest.split_at_mut(a_len);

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
                        a = a.copied_to(packed_a);
                    }
                    let beta = if start == 0 { self.beta } else { T::ONE };
                    let product = Product {
                        c: self.c.block(rows, cols.clone()),
                        a,
                        b,
                        beta,
                        ..*self
                    };
                    match &streamer {
                        Some(streamer) => product.stream(panel_step, stage, streamer),
                        None => product.sweep(Sweep::plain(panel_step)),
                    }
                }
            }
        }
        Ok(())
    }

    /// As `sweep`, a strip at a time into `stage`, from where it is streamed.
    fn stream(&self, panel_step: usize, stage: &mut [T], streamer: &Streamer) {
        for row in (0..self.c.rows).step_by(ROWS) {
            let rows = row..self.c.rows.min(row + ROWS);
            let c = MatrixMut::by_rows(stage, rows.len(), self.c.cols).0;
            let a = self.a.block(rows.clone(), 0..self.a.cols);
            Product { c, a, ..*self }.sweep(Sweep::plain(panel_step));
            for (staged, row) in rows.enumerate() {
                let (from, to) = (c.at(staged, 0).cast(), self.c.at(row, 0).cast());
                // SAFETY: each is a whole row of its matrix, and `stage` is borrowed alone.
                unsafe { streamer.copy_bytes(from, to, c.cols * size_of::<T>()) };
            }
        }
    }

    /// Runs the micro-kernel over all of C.
    fn sweep(&self, sweep: Sweep<T>) {
        let Product {
            c,
            a,
            b,
            alpha,
            beta,
            kernels,
        } = *self;
        // Each strip fetches its share of the next block.
        let (strips, depth) = (c.rows.div_ceil(ROWS), a.cols * sweep.segments.len());
        let (share, ahead_step) = match sweep.next_block {
            Some(_) => (
                depth * kernels.panel / strips,
                (UNROLLED * kernels.lanes * size_of::<T>() / strips).clamp(1, 64),
            ),
            None => (0, 0),
        };
        let mut ahead = b.first.wrapping_offset(sweep.next_block.unwrap_or(0));
        let mut step = Step {
            run: a.cols,
            segments: sweep.segments,
            a: [a.first; ROWS],
            a_col_step: a.col_step,
            ahead: (ahead, ahead_step),
            b: b.first,
            b_row_step: b.row_step,
            b_panel_step: sweep.panel_step,
            c: c.first,
            c_row_step: c.row_step,
            alpha,
            beta,
            ending: None,
        };
        let mut row = 0;
        while row < c.rows {
            // A last strip of few rows would leave the processor waiting for its few sums.
            let rows = match c.rows - row {
                left if left > ROWS && left < ROWS + 4 => left.div_ceil(2),
                left => left.min(ROWS),
            };
            for (nth, start) in step.a.iter_mut().enumerate().take(rows) {
                *start = match sweep.rows {
                    Some(all) => a.first.wrapping_add(all[row + nth] as usize),
                    None => a.at(row + nth, 0),
                };
            }
            (step.c, step.ahead.0) = (c.at(row, 0), ahead);
            step.ending = sweep.ending.map(|all| all.from(row, 0, c.row_step));
            // SAFETY: those rows and columns lie within the three matrices.
            unsafe { kernels.strips[rows - 1](&step, c.cols) };
            (row, ahead) = (row + rows, ahead.wrapping_add(share));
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
