//! The order of a walk: it broadcasts the operands, orders and merges their axes, and cuts the two
//! innermost into tiles.

use super::chunk::MOST_OPERANDS;
use super::threads;
use super::tile::Place;
use crate::array::Array;
use jarosite_base::Result;
use jarosite_base::layout::Layout;
use smallvec::SmallVec;
use std::ops::Range;

/// Elements in a tile: three operands' buffers fit the first-level cache.
pub const TILE: usize = 2048;
/// From this length on, a row repays a call of the kernel for it alone.
const LONG_ROW: usize = 384;
/// The columns of a tile that transposes.
const TRANSPOSED_COLS: usize = 128;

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
pub struct Tile {
    pub rows: usize,
    pub cols: usize,
    pub offsets: [isize; MOST_OPERANDS],
}

impl Tile {
    #[inline]
    pub fn run(len: usize) -> Self {
        Self {
            rows: 1,
            cols: len,
            offsets: [0; _],
        }
    }
}

pub struct Plan {
    /// Innermost first, and at least two.
    axes: SmallVec<[Axis; 3]>,
    rows: usize,
    cols: usize,
}

impl Plan {
    #[inline]
    pub fn empty() -> Self {
        Self {
            axes: SmallVec::new(),
            rows: 1,
            cols: 1,
        }
    }

    /// Follows the memory order of the operand `leader`. Every layout broadcasts to `sizes`,
    /// which has elements.
    #[inline]
    pub fn arrange(&mut self, sizes: &[usize], layouts: &[&Layout], leader: usize) {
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

    /// Lets long rows share a tile, for a copy that calls no kernel.
    pub fn group_rows(&mut self) {
        if self.rows == 1 {
            self.rows = self.axes[1].size.min(TILE / self.cols);
        }
    }

    /// An operand's step along a tile's row (axis 0) or column (axis 1).
    #[inline]
    pub fn stride(&self, axis: usize, operand: usize) -> isize {
        self.axes[axis].strides[operand]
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
    pub fn tile_count(&self) -> usize {
        (0..self.axes.len())
            .map(|axis| self.tiles_along(axis))
            .product()
    }

    /// Visits the tiles of a range.
    #[inline]
    pub fn visit(&self, range: Range<usize>, visitor: &mut dyn FnMut(&Tile)) {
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
    pub fn place(&self, tile: &Tile, operand: usize, array: &Array) -> Place {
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
    pub fn share(&self, work_per_element: usize, body: impl Fn(Range<usize>) + Sync) -> Result<()> {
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
