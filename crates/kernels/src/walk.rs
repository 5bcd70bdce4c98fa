//! The stride walker, under every elementwise op, copy and reduction.
//!
//! It follows the tiles that [`super::tiling`] cuts.
//! A kernel sees each tile as dense slices of the type it computes in. An operand that is
//! already such a slice is not touched; any other goes through a buffer that stays in the cache.
//! Nothing here is compiled per type or per op.
#![allow(unsafe_code)]

use super::chunk::{self, Chunk, Kernel, MOST_OPERANDS, Run};
use super::convert::convert;
use super::streaming::Streamer;
use super::threads;
use super::tile::{self, Place};
use super::tiling::{Plan, TILE, Tile};
use crate::array::{Array, Output};
use jarosite_base::layout::{Layout, same_sizes};
use jarosite_base::{DType, Element, Result, ensure};
use std::cell::RefCell;

/// A streamed tile is computed in pieces of so many elements, so that one piece is on its way to
/// memory while the next is computed.
const STREAMED_PIECE: usize = 512;
/// A row of fewer bytes fills too few whole cache lines to be streamed by itself.
const SHORTEST_STREAMED_ROW: usize = 128;

/// Padded by a cache line, so that buffers do not share cache sets.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Buffer([u64; TILE + 8]);

thread_local! {
    /// One for each operand, and one for elements on their way to another type. They are too
    /// large for the stack of a Java thread.
    static BUFFERS: RefCell<Vec<Buffer>> = RefCell::new(vec![Buffer([0; _]); MOST_OPERANDS + 1]);
}

/// A place, and the type of what lies there.
type Typed = (Place, DType);

/// Copies and converts a tile. `spare` is two buffers, of which a packed side needs only one.
///
/// # Safety
/// Both places are valid for the tile, and overlap neither each other nor a buffer that is used.
#[inline]
unsafe fn transfer((from, source): Typed, (to, target): Typed, tile: &Tile, spare: [*mut u8; 2]) {
    let &Tile { rows, cols, .. } = tile;
    // SAFETY: by the contract above; a buffer holds a tile of any type.
    unsafe {
        if source == target {
            return tile::copy(source.width(), from, to, rows, cols);
        }
        let mut unconverted = from.first;
        if !from.is_packed(rows, cols) {
            unconverted = spare[0];
            tile::copy(
                source.width(),
                from,
                Place::packed(unconverted, cols),
                rows,
                cols,
            );
        }
        if to.is_packed(rows, cols) {
            return convert(unconverted, source, to.first, target, rows * cols);
        }
        convert(unconverted, source, spare[1], target, rows * cols);
        tile::copy(
            target.width(),
            Place::packed(spare[1], cols),
            to,
            rows,
            cols,
        );
    }
}

/// As [`transfer`], past the caches if there is a streamer and the target's rows are long enough.
///
/// # Safety
/// As for [`transfer`]. The second spare buffer is used unless `from` has runs of the target's type.
#[inline]
unsafe fn deliver(
    streamer: Option<&Streamer>,
    (mut from, source): Typed,
    (to, target): Typed,
    tile: &Tile,
    spare: [*mut u8; 2],
) {
    let (&Tile { rows, cols, .. }, width) = (tile, target.width());
    let is_long = |place: Place| place.col_step == 1 && cols * width >= SHORTEST_STREAMED_ROW;
    // SAFETY: by the contract above; every row lies within the tile.
    unsafe {
        let Some(streamer) = streamer.filter(|_| to.is_packed(rows, cols) || is_long(to)) else {
            return transfer((from, source), (to, target), tile, spare);
        };
        if source != target || !(from.is_packed(rows, cols) || is_long(from)) {
            let staged = Place::packed(spare[1], cols);
            transfer((from, source), (staged, target), tile, spare);
            from = staged;
        }
        if from.is_packed(rows, cols) && to.is_packed(rows, cols) {
            return streamer.copy_bytes(from.first, to.first, rows * cols * width);
        }
        for row in 0..rows as isize {
            let start = |place: Place| place.first.offset(row * place.row_step * width as isize);
            streamer.copy_bytes(start(from), start(to), cols * width);
        }
    }
}

/// Presents the tiles of one thread to a kernel.
struct Loader<'a> {
    plan: &'a Plan,
    buffers: *mut Buffer,
    chunk: Chunk,
    /// Bit i: operand i is an output that overwrites an input. It goes through a buffer, and not
    /// the input, so that the kernel fetches all its inputs from memory at once.
    overwriting: u32,
    /// What each buffer holds, so that a broadcast operand is loaded once.
    held: [(*mut u8, usize, usize); MOST_OPERANDS],
}

impl<'a> Loader<'a> {
    #[inline]
    fn with(
        plan: &'a Plan,
        counts: (usize, usize),
        types: (DType, DType),
        body: impl FnOnce(&mut Self),
    ) {
        let chunk = Chunk::new(counts, types);
        BUFFERS.with_borrow_mut(|buffers| {
            let (buffers, held) = (buffers.as_mut_ptr(), [(std::ptr::null_mut(), 0, 0); _]);
            body(&mut Loader {
                plan,
                buffers,
                chunk,
                overwriting: 0,
                held,
            });
        });
    }

    #[inline]
    fn buffer(&self, index: usize) -> *mut u8 {
        self.buffers.wrapping_add(index).cast()
    }

    #[inline]
    fn load(&mut self, tile: &Tile, inputs: &[&Array]) {
        self.chunk.len = tile.rows * tile.cols;
        for (index, input) in inputs.iter().enumerate() {
            let place = self.plan.place(tile, index, input);
            let is_ready =
                input.dtype() == self.chunk.input_type && place.is_packed(tile.rows, tile.cols);
            let buffer = self.buffer(index);
            self.chunk.starts[index] = if is_ready { place.first } else { buffer };
            let wanted = (place.first, tile.rows, tile.cols);
            if !is_ready && std::mem::replace(&mut self.held[index], wanted) != wanted {
                let to = (Place::packed(buffer, tile.cols), self.chunk.input_type);
                // SAFETY: the plan keeps tiles within the operands, and the buffers are distinct.
                unsafe {
                    transfer(
                        (place, input.dtype()),
                        to,
                        tile,
                        [self.buffer(MOST_OPERANDS); 2],
                    )
                };
            }
        }
    }

    /// Runs a kernel on a loaded tile, and stores what it wrote.
    #[inline]
    fn run(
        &mut self,
        tile: &Tile,
        outputs: &[&Array],
        kernel: Kernel,
        streamer: Option<&Streamer>,
    ) {
        let (first, computed) = (self.chunk.inputs, self.chunk.output_type);
        let mut is_piecewise = streamer.is_some();
        for (index, output) in (first..).zip(outputs) {
            let place = self.plan.place(tile, index, output);
            let is_packed = place.is_packed(tile.rows, tile.cols);
            let is_apart = self.overwriting & (1 << index) == 0;
            let is_ready =
                is_packed && is_apart && output.dtype() == computed && streamer.is_none();
            self.chunk.starts[index] = if is_ready {
                place.first
            } else {
                self.buffer(index)
            };
            is_piecewise &= is_packed;
        }
        let len = self.chunk.len;
        let step = if is_piecewise { STREAMED_PIECE } else { len };
        for done in (0..len).step_by(step) {
            self.chunk.len = step.min(len - done);
            kernel(&mut self.chunk);
            let piece = match is_piecewise {
                true => &Tile::run(self.chunk.len),
                false => tile,
            };
            for (index, output) in (first..).zip(outputs) {
                if self.chunk.starts[index] != self.buffer(index) {
                    continue;
                }
                let mut to = self.plan.place(tile, index, output);
                if is_piecewise {
                    let skipped = done * output.dtype().width();
                    to = Place::packed(to.first.wrapping_add(skipped), piece.cols);
                }
                let from = (Place::packed(self.buffer(index), piece.cols), computed);
                let spare = [self.buffer(MOST_OPERANDS); 2];
                // SAFETY: the plan keeps tiles within the operands, and the buffers are distinct.
                unsafe { deliver(streamer, from, (to, output.dtype()), piece, spare) };
            }
            for start in &mut self.chunk.starts[..first] {
                *start = start.wrapping_add(step * self.chunk.input_type.width());
            }
        }
    }
}

#[inline]
fn check_operand(operand: &Array, sizes: &[usize], computed: DType) -> Result<()> {
    let own = operand.sizes();
    ensure!(
        same_sizes(own, sizes) || operand.layout().broadcasts_to(sizes),
        "cannot broadcast shape {own:?} to {sizes:?}"
    );
    check_conversion(operand.dtype(), computed)
}

#[inline]
pub fn check_conversion(from: DType, to: DType) -> Result<()> {
    ensure!(
        (from == DType::Utf8) == (to == DType::Utf8),
        "cannot convert between {from} and {to}"
    );
    Ok(())
}

/// Whether an operand that broadcasts to `output` is, like it, one run in the same order.
#[inline]
fn is_one_run(operand: &Array, output: &Array) -> bool {
    operand.len() == output.len() && operand.layout().is_dense() && output.layout().is_dense()
}

/// Copies, converts and broadcasts. The two may overlap.
pub fn copy(from: &Array, to: &mut Output) -> Result<()> {
    let to: &Array = to;
    check_operand(from, to.sizes(), to.dtype())?;
    if to.is_empty() || (from.dtype() == to.dtype() && from.coincides(to)) {
        return Ok(());
    }
    if from.overlaps(to) {
        return copy(
            &from.duplicated(from.dtype())?,
            &mut to.clone().into_output(),
        );
    }
    if to.len() <= TILE && is_one_run(from, to) {
        // SAFETY: both are runs of this length, and do not overlap.
        unsafe { convert(from.first(), from.dtype(), to.first(), to.dtype(), to.len()) };
        return Ok(());
    }
    let mut plan = Plan::empty();
    plan.arrange(to.sizes(), &[from.layout(), to.layout()], 1);
    if from.dtype() == to.dtype() {
        plan.group_rows();
    }
    plan.share(1, |range| {
        let streamer = Streamer::if_cold(to.is_cold());
        BUFFERS.with_borrow_mut(|buffers| {
            let spare = [0, 1].map(|index| buffers[index].0.as_mut_ptr().cast());
            plan.visit(range, &mut |tile| {
                let source = (plan.place(tile, 0, from), from.dtype());
                let target = (plan.place(tile, 1, to), to.dtype());
                // SAFETY: the plan keeps tiles within the operands, which do not overlap.
                unsafe { deliver(streamer.as_ref(), source, target, tile, spare) };
            });
        });
    })
}

/// Sets every element to one value.
pub fn fill<T: Element>(value: T, to: &mut Output) -> Result<()> {
    if to.len() != 1 {
        return copy(&Array::from_values(&[], &[value])?, to);
    }
    check_conversion(T::DTYPE, to.dtype())?;
    // SAFETY: each side is one element, and ours is on the stack.
    unsafe {
        convert(
            (&raw const value).cast(),
            T::DTYPE,
            to.first(),
            to.dtype(),
            1,
        )
    };
    Ok(())
}

/// Runs an elementwise kernel that reads `types.0` and writes `types.1`.
///
/// The outputs have one shape, which the inputs broadcast to. Inputs may overlap outputs.
pub fn map(
    inputs: &[&Array],
    outputs: &mut [Output],
    types: (DType, DType),
    work_per_element: usize,
    kernel: Kernel,
) -> Result<()> {
    assert!(inputs.len() + outputs.len() <= MOST_OPERANDS);
    let sizes = outputs[0].sizes();
    let mut operands = [&*outputs[0]; MOST_OPERANDS];
    for (index, output) in outputs.iter().enumerate() {
        check_operand(output, sizes, types.1)?;
        assert!(output.len() == outputs[0].len());
        operands[inputs.len() + index] = output;
    }
    let mut overwriting = 0;
    for (index, &input) in inputs.iter().enumerate() {
        check_operand(input, sizes, types.0)?;
        operands[index] = input;
        let numbered = (inputs.len()..).zip(&*outputs);
        for (operand, output) in numbered.filter(|(_, output)| input.overlaps(output)) {
            if input.coincides(output) {
                overwriting |= 1 << operand;
                continue;
            }
            let detached = input.duplicated(input.dtype())?;
            let mut inputs = inputs.to_vec();
            inputs[index] = &detached;
            return map(&inputs, outputs, types, work_per_element, kernel);
        }
    }
    if outputs[0].is_empty() {
        return Ok(());
    }
    let count = inputs.len() + outputs.len();
    let is_cold = outputs.iter().any(|output| output.is_cold());
    let is_short = threads::tasks_for(outputs[0].len().saturating_mul(work_per_element)) == 1;
    if is_short && !is_cold && map_without_plan(inputs, outputs, types, kernel) {
        return Ok(());
    }
    let mut layouts = [outputs[0].layout(); MOST_OPERANDS];
    for (layout, operand) in layouts.iter_mut().zip(&operands[..count]) {
        *layout = operand.layout();
    }
    let mut plan = Plan::empty();
    plan.arrange(sizes, &layouts[..count], inputs.len());
    let (inputs, outputs) = operands[..count].split_at(inputs.len());
    plan.share(work_per_element, |range| {
        Loader::with(&plan, (inputs.len(), outputs.len()), types, |loader| {
            let streamer = Streamer::if_cold(is_cold);
            loader.overwriting = overwriting;
            plan.visit(range, &mut |tile| {
                loader.load(tile, inputs);
                loader.run(tile, outputs, kernel, streamer.as_ref());
            });
        });
    })
}

/// Does the work of [`map`], if its operands are a few runs and single elements.
#[inline(always)]
fn map_without_plan(
    inputs: &[&Array],
    outputs: &[Output],
    types: (DType, DType),
    kernel: Kernel,
) -> bool {
    let [output] = outputs else { return false };
    let is_plain = |x: &&Array| x.dtype() == types.0 && (x.len() == 1 || is_one_run(x, output));
    if output.dtype() != types.1 || !output.layout().is_dense() || !inputs.iter().all(is_plain) {
        return false;
    }
    let run = |array: &Array| Run {
        first: array.first(),
        len: array.len(),
    };
    let mut runs = [run(output); MOST_OPERANDS];
    for (slot, input) in runs.iter_mut().zip(inputs) {
        *slot = run(input);
    }
    // SAFETY: each is a dense array of its type.
    unsafe { chunk::map_runs(&runs[..inputs.len()], run(output), types, kernel) }
}

/// Where the elements of a tile belong in a reduction's totals.
#[derive(Clone, Copy)]
pub struct Targets {
    pub cols: usize,
    pub first: usize,
    pub col_step: usize,
    pub row_step: usize,
}

impl Targets {
    /// So many elements, all for the one total.
    pub fn whole(len: usize) -> Self {
        Self {
            cols: len,
            first: 0,
            col_step: 0,
            row_step: 0,
        }
    }
}

/// Shows `visitor` every element once, on this thread, in the memory order of the first input.
///
/// The inputs have one shape, which `totals` broadcasts to. Without a `formula` there is one input.
pub fn scan<T: Element>(
    inputs: &[&Array],
    formula: Option<Kernel>,
    totals: &Layout,
    visitor: &mut dyn FnMut(&[T], Targets),
) -> Result<()> {
    let (sizes, count) = (inputs[0].sizes(), inputs.len());
    if let (None, 1, Some(values @ [_, ..])) = (formula, totals.len(), inputs[0].as_slice())
        && values.len() <= TILE
    {
        visitor(values, Targets::whole(values.len()));
        return Ok(());
    }
    let mut layouts = [totals; MOST_OPERANDS];
    for (layout, input) in layouts.iter_mut().zip(inputs) {
        check_operand(input, sizes, T::DTYPE)?;
        *layout = input.layout();
    }
    if inputs[0].is_empty() {
        return Ok(());
    }
    let mut plan = Plan::empty();
    plan.arrange(sizes, &layouts[..=count], 0);
    Loader::with(&plan, (count, 1), (T::DTYPE, T::DTYPE), |loader| {
        loader.chunk.starts[count] = loader.buffer(count);
        plan.visit(0..plan.tile_count(), &mut |tile| {
            loader.load(tile, inputs);
            let start = formula.map_or(loader.chunk.starts[0], |formula| {
                formula(&mut loader.chunk);
                loader.buffer(count)
            });
            let targets = Targets {
                cols: tile.cols,
                first: tile.offsets[count] as usize,
                col_step: plan.stride(0, count) as usize,
                row_step: plan.stride(1, count) as usize,
            };
            // SAFETY: `start` is a loaded or a computed tile of `T`.
            visitor(
                unsafe { std::slice::from_raw_parts(start.cast(), loader.chunk.len) },
                targets,
            );
        });
    });
    Ok(())
}
