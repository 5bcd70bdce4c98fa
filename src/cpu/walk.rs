//! The stride walker, under every elementwise op, copy and reduction.
//!
//! It broadcasts its operands, orders and merges their axes, and cuts the two innermost into
//! tiles. A kernel sees each tile as dense slices of the type it computes in. An operand that is
//! already such a slice is not touched; any other goes through a buffer that stays in the cache.
//! Nothing here is compiled per type or per op.
#![allow(unsafe_code)]

use super::convert::convert;
use super::tile::{self, Place};
use super::{simd, threads};
use crate::array::{Array, Output};
use crate::dtype::DType;
use crate::element::Element;
use crate::error::{Result, ensure};
use crate::layout::{Layout, same_sizes};
use crate::number::Number;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ops::Range;

const MOST_OPERANDS: usize = 8;
/// Elements in a tile: three operands' buffers fit the first-level cache.
const TILE: usize = 2048;
/// From this length on, a row repays a call of the kernel for it alone.
const LONG_ROW: usize = 128;
/// The columns of a tile that transposes.
const TRANSPOSED_COLS: usize = 64;

/// Padded by a cache line, so that buffers do not share cache sets.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Buffer([u64; TILE + 8]);

thread_local! {
    /// One for each operand, and one for elements on their way to another type. They are too
    /// large for the stack of a Java thread.
    static BUFFERS: RefCell<Vec<Buffer>> = RefCell::new(vec![Buffer([0; _]); MOST_OPERANDS + 1]);
}

/// One tile of every operand, as dense slices: inputs, then outputs.
pub struct Chunk {
    len: usize,
    inputs: usize,
    outputs: usize,
    input_type: DType,
    output_type: DType,
    starts: [*mut u8; MOST_OPERANDS],
}

impl Chunk {
    /// The slices of all `N` inputs and `M` outputs.
    #[inline(always)]
    pub fn slices<T: Element, U: Element, const N: usize, const M: usize>(
        &mut self,
    ) -> ([&[T]; N], [&mut [U]; M]) {
        assert!(N == self.inputs && T::DTYPE == self.input_type);
        assert!(M == self.outputs && U::DTYPE == self.output_type);
        // SAFETY: each start has `len` elements of the type just checked, and the walker sends
        // through a buffer any operand that shares memory with an output.
        unsafe {
            (
                std::array::from_fn(|i| {
                    std::slice::from_raw_parts(self.starts[i].cast(), self.len)
                }),
                std::array::from_fn(|i| {
                    std::slice::from_raw_parts_mut(self.starts[N + i].cast(), self.len)
                }),
            )
        }
    }

    /// Fills the one output with a formula of the inputs, in vector code.
    #[inline(always)]
    pub fn map<T: Number, U: Element, const N: usize>(&mut self, formula: impl Fn([T; N]) -> U) {
        self.map_many(
            #[inline(always)]
            move |values| [formula(values)],
        );
    }

    /// Fills the outputs with a formula of the inputs, in vector code.
    #[inline(always)]
    pub fn map_many<T: Number, U: Element, const N: usize, const M: usize>(
        &mut self,
        formula: impl Fn([T; N]) -> [U; M],
    ) {
        let len = self.len;
        let (inputs, outputs) = self.slices::<T, U, N, M>();
        if T::IS_FLOAT {
            simd::run(
                #[inline(always)]
                move || apply(len, inputs, outputs, formula),
            );
        } else {
            simd::run_narrow(
                #[inline(always)]
                move || apply(len, inputs, outputs, formula),
            );
        }
    }
}

/// Every slice has `len` elements.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn apply<T: Number, U: Element, const N: usize, const M: usize>(
    len: usize,
    inputs: [&[T]; N],
    outputs: [&mut [U]; M],
    formula: impl Fn([T; N]) -> [U; M],
) {
    for index in 0..len {
        let mut values = [T::ZERO; N];
        for input in 0..N {
            // SAFETY: `index` is below `len`. A check here would leave a scalar tail on each tile.
            values[input] = unsafe { *inputs[input].get_unchecked(index) };
        }
        let results = formula(values);
        for output in 0..M {
            // SAFETY: as above.
            unsafe { *outputs[output].get_unchecked_mut(index) = results[output] };
        }
    }
}

#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    strides: [isize; MOST_OPERANDS],
}

const UNIT_AXIS: Axis = Axis {
    size: 1,
    strides: [0; MOST_OPERANDS],
};

/// A rectangle of the two innermost axes, with each operand's offset to it.
struct Tile {
    rows: usize,
    cols: usize,
    offsets: [isize; MOST_OPERANDS],
}

/// The order of a walk.
struct Plan {
    /// Innermost first, and at least two.
    axes: SmallVec<[Axis; 3]>,
    rows: usize,
    cols: usize,
}

impl Plan {
    #[inline]
    fn empty() -> Self {
        Self {
            axes: SmallVec::new(),
            rows: 1,
            cols: 1,
        }
    }

    /// Follows the memory order of the operand `leader`. Every layout broadcasts to `sizes`,
    /// which has elements.
    #[inline]
    fn arrange(&mut self, sizes: &[usize], layouts: &[&Layout], leader: usize) {
        let (axes, len) = (&mut self.axes, layouts[leader].len());
        if layouts
            .iter()
            .all(|layout| layout.is_dense() && (layout.len() == len || layout.len() == 1))
        {
            let mut run = Axis {
                size: len,
                ..UNIT_AXIS
            };
            for (stride, layout) in run.strides.iter_mut().zip(layouts) {
                *stride = isize::from(layout.len() > 1);
            }
            *axes = SmallVec::from_buf_and_len([run, UNIT_AXIS, UNIT_AXIS], 2);
            self.cols = len.min(TILE);
            return;
        }
        for (from_last, &size) in sizes
            .iter()
            .rev()
            .enumerate()
            .filter(|(_, size)| **size != 1)
        {
            let mut axis = Axis { size, ..UNIT_AXIS };
            for (stride, layout) in axis.strides.iter_mut().zip(layouts) {
                *stride = layout.broadcast_stride(from_last);
            }
            axes.push(axis);
        }
        // A stride of 0 counts as the largest.
        let step =
            |axis: &Axis, operand: usize| axis.strides[operand].unsigned_abs().wrapping_sub(1);
        if !axes.is_sorted_by_key(|axis| step(axis, leader)) {
            axes.sort_by_key(|axis| step(axis, leader));
        }
        for outer in (1..axes.len()).rev() {
            let (inner, next) = (&axes[outer - 1], &axes[outer]);
            if (0..layouts.len()).all(|i| next.strides[i] == inner.strides[i] * inner.size as isize)
            {
                axes[outer - 1].size *= axes.remove(outer).size;
            }
        }
        while axes.len() < 2 {
            axes.push(UNIT_AXIS);
        }

        let strided = (0..layouts.len()).filter(|&i| axes[0].strides[i].unsigned_abs() > 1);
        let mut crossings =
            strided.filter_map(|i| axes.iter().position(|axis| axis.strides[i] == 1));
        let crossing = crossings.next();
        if let Some(crossing) = crossing {
            axes[1..=crossing].rotate_right(1);
        }
        let (cols, rows) = (axes[0].size, axes[1].size);
        self.cols = cols.min(TILE);
        if rows == 1 || (crossing.is_none() && cols >= LONG_ROW) {
            self.rows = 1;
        } else if rows * cols <= TILE {
            self.rows = rows;
        } else {
            if crossing.is_some() {
                self.cols = cols.min(TRANSPOSED_COLS.max(TILE / rows));
            }
            self.rows = rows.min(TILE / self.cols);
        }
    }

    /// How many tiles lie along an axis.
    #[inline]
    fn tiles_along(&self, axis: usize) -> usize {
        let (size, extent) = (self.axes[axis].size, self.extent(axis));
        if size == extent {
            1
        } else {
            size.div_ceil(extent)
        }
    }

    #[inline]
    fn extent(&self, axis: usize) -> usize {
        match axis {
            0 => self.cols,
            1 => self.rows,
            _ => 1,
        }
    }

    #[inline]
    fn tile_count(&self) -> usize {
        (0..self.axes.len())
            .map(|axis| self.tiles_along(axis))
            .product()
    }

    /// Visits the tiles of a range.
    #[inline]
    fn visit(&self, range: Range<usize>, visitor: &mut dyn FnMut(&Tile)) {
        let mut tile = Tile {
            rows: 0,
            cols: 0,
            offsets: [0; MOST_OPERANDS],
        };
        if range == (0..1) {
            (tile.rows, tile.cols) = (self.rows, self.cols);
            return visitor(&tile);
        }
        let mut position = SmallVec::<[usize; 4]>::from_elem(0, self.axes.len());
        let move_to = |position: &mut usize, axis: usize, to: usize, tile: &mut Tile| {
            let distance = to as isize - std::mem::replace(position, to) as isize;
            for (offset, stride) in tile.offsets.iter_mut().zip(self.axes[axis].strides) {
                *offset += distance * stride;
            }
        };
        let mut rest = range.start;
        for axis in 0..self.axes.len() {
            if rest > 0 {
                let tiles = self.tiles_along(axis);
                move_to(
                    &mut position[axis],
                    axis,
                    rest % tiles * self.extent(axis),
                    &mut tile,
                );
                rest /= tiles;
            }
        }
        for index in range.clone() {
            tile.cols = self.cols.min(self.axes[0].size - position[0]);
            tile.rows = self.rows.min(self.axes[1].size - position[1]);
            visitor(&tile);
            if index + 1 == range.end {
                return;
            }
            for axis in 0..self.axes.len() {
                let next = position[axis] + self.extent(axis);
                let wraps = next >= self.axes[axis].size;
                move_to(
                    &mut position[axis],
                    axis,
                    if wraps { 0 } else { next },
                    &mut tile,
                );
                if !wraps {
                    break;
                }
            }
        }
    }

    #[inline]
    fn place(&self, tile: &Tile, operand: usize, array: &Array) -> Place {
        Place {
            first: array
                .first()
                .wrapping_offset(tile.offsets[operand] * array.dtype().width() as isize),
            col_step: self.axes[0].strides[operand],
            row_step: self.axes[1].strides[operand],
        }
    }

    /// Gives `body` ranges of tiles, in parallel if that pays.
    #[inline]
    fn share(&self, work_per_element: usize, body: impl Fn(Range<usize>) + Sync) -> Result<()> {
        threads::ranges(
            self.tile_count(),
            self.rows * self.cols * work_per_element,
            |range| {
                body(range);
                Ok(())
            },
        )
    }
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

/// Presents the tiles of one thread to a kernel.
struct Loader<'a> {
    plan: &'a Plan,
    buffers: *mut Buffer,
    chunk: Chunk,
    /// Bit i: input i is overwritten as it is read.
    overwritten: u32,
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
        let chunk = Chunk {
            len: 0,
            inputs: counts.0,
            outputs: counts.1,
            input_type: types.0,
            output_type: types.1,
            starts: [std::ptr::null_mut(); _],
        };
        BUFFERS.with_borrow_mut(|buffers| {
            let (buffers, held) = (buffers.as_mut_ptr(), [(std::ptr::null_mut(), 0, 0); _]);
            body(&mut Loader {
                plan,
                buffers,
                chunk,
                overwritten: 0,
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
            let is_ready = input.dtype() == self.chunk.input_type
                && place.is_packed(tile.rows, tile.cols)
                && self.overwritten & (1 << index) == 0;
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
    fn run(&mut self, tile: &Tile, outputs: &[&Array], kernel: Kernel) {
        let first = self.chunk.inputs;
        for (index, output) in (first..).zip(outputs) {
            let place = self.plan.place(tile, index, output);
            let is_ready =
                output.dtype() == self.chunk.output_type && place.is_packed(tile.rows, tile.cols);
            self.chunk.starts[index] = if is_ready {
                place.first
            } else {
                self.buffer(index)
            };
        }
        kernel(&mut self.chunk);
        for (index, output) in (first..).zip(outputs) {
            if self.chunk.starts[index] == self.buffer(index) {
                let from = (
                    Place::packed(self.buffer(index), tile.cols),
                    self.chunk.output_type,
                );
                let to = (self.plan.place(tile, index, output), output.dtype());
                // SAFETY: the plan keeps tiles within the operands, and the buffers are distinct.
                unsafe { transfer(from, to, tile, [self.buffer(MOST_OPERANDS); 2]) };
            }
        }
    }
}

/// Fills a chunk's outputs from its inputs.
pub type Kernel<'a> = &'a (dyn Fn(&mut Chunk) + Sync);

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
    if from.dtype() == to.dtype()
        && plan.cols >= LONG_ROW
        && plan.axes[1].size > 1
        && plan.rows == 1
    {
        // No kernel is called, so whole groups of rows can go at once.
        plan.rows = plan.axes[1].size.min(TILE / plan.cols);
    }
    plan.share(1, |range| {
        BUFFERS.with_borrow_mut(|buffers| {
            let spare = [0, 1].map(|index| buffers[index].0.as_mut_ptr().cast());
            plan.visit(range, &mut |tile| {
                let source = (plan.place(tile, 0, from), from.dtype());
                // SAFETY: the plan keeps tiles within the operands, which do not overlap.
                unsafe { transfer(source, (plan.place(tile, 1, to), to.dtype()), tile, spare) };
            });
        });
    })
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
    let mut overwritten = 0;
    for (index, &input) in inputs.iter().enumerate() {
        check_operand(input, sizes, types.0)?;
        operands[index] = input;
        for output in outputs.iter().filter(|output| input.overlaps(output)) {
            if input.coincides(output) {
                overwritten |= 1 << index;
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
    if map_short_runs(inputs, outputs, types, overwritten, kernel) {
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
            loader.overwritten = overwritten;
            plan.visit(range, &mut |tile| {
                loader.load(tile, inputs);
                loader.run(tile, outputs, kernel);
            });
        });
    })
}

/// Does the work of [`map`] without a plan, if it is one tile of runs and single elements.
#[inline(always)]
fn map_short_runs(
    inputs: &[&Array],
    outputs: &[Output],
    (input_type, output_type): (DType, DType),
    overwritten: u32,
    kernel: Kernel,
) -> bool {
    let (whole, len) = (&*outputs[0], outputs[0].len());
    let is_plain = |x: &&Array| x.dtype() == input_type && (x.len() == 1 || is_one_run(x, whole));
    let is_direct = |z: &Output| z.dtype() == output_type && z.layout().is_dense();
    if len > TILE || !inputs.iter().all(is_plain) || !outputs.iter().all(is_direct) {
        return false;
    }
    let mut chunk = Chunk {
        len,
        inputs: inputs.len(),
        outputs: outputs.len(),
        input_type,
        output_type,
        starts: [std::ptr::null_mut(); _],
    };
    for (index, output) in (inputs.len()..).zip(outputs) {
        chunk.starts[index] = output.first();
    }
    BUFFERS.with_borrow_mut(|buffers| {
        for (index, input) in inputs.iter().enumerate() {
            let is_run = input.len() == len;
            chunk.starts[index] = input.first();
            if is_run && overwritten & (1 << index) == 0 {
                continue;
            }
            let from = Place {
                col_step: isize::from(is_run),
                ..Place::packed(input.first(), len)
            };
            chunk.starts[index] = buffers[index].0.as_mut_ptr().cast();
            let to = Place::packed(chunk.starts[index], len);
            // SAFETY: the input has `len` elements, or one that is repeated, and a buffer holds a tile.
            unsafe { tile::copy(input_type.width(), from, to, 1, len) };
        }
        kernel(&mut chunk);
    });
    true
}

/// Where the elements of a tile belong in a reduction's totals.
#[derive(Clone, Copy)]
pub struct Targets {
    pub cols: usize,
    pub first: usize,
    pub col_step: usize,
    pub row_step: usize,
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
                col_step: plan.axes[0].strides[count] as usize,
                row_step: plan.axes[1].strides[count] as usize,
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
