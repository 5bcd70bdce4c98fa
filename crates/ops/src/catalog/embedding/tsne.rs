//! Barnes-Hut t-SNE and its trees.

use crate::catalog::index::take::checked_indices;
use crate::catalog::prelude::*;
use jarosite_kernels::Values;
use std::ops::Range;

/// A square sparse matrix, in compressed rows.
struct Sparse {
    size: usize,
    starts: Values<i64>,
    columns: Values<i64>,
    values: Values<f64>,
}

impl Sparse {
    fn new(starts: &Tensor, columns: &Tensor, values: &Tensor, size: usize) -> Result<Self> {
        let (columns, values) = (checked_indices(columns, size)?, values.values()?);
        let starts = checked_indices(starts, columns.len().min(values.len()) + 1)?;
        ensure!(
            starts.len() > size,
            "wanted more than {size} starts of rows, got {}",
            starts.len()
        );
        ensure!(
            starts[..=size].is_sorted(),
            "wanted starts of rows that ascend, got others"
        );
        Ok(Self {
            size,
            starts,
            columns,
            values,
        })
    }

    fn places(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.places(row)
            .map(|place| (self.columns[place] as usize, self.values[place]))
    }

    /// Gives `visit` the row, the column and the value of each entry of (P + P') / 2.
    fn for_each_symmetric(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for row in 0..self.size {
            for (column, value) in self.row(row) {
                let mirror = self.row(column).find(|(other, _)| *other == row);
                if mirror.is_some() && column < row {
                    continue;
                }
                let mean = (value + mirror.map_or(0.0, |(_, value)| value)) / 2.0;
                visit(row, column, mean);
                if column != row {
                    visit(column, row, mean);
                }
            }
        }
    }
}

/// The mean of a sparse matrix and its transpose, as three rows: starts, columns and values.
#[op(primitive)]
fn barnes_symmetrized(
    starts: &Tensor,
    columns: &Tensor,
    values: &Tensor,
    size: Option<usize>,
) -> Result<[Tensor; 3]> {
    let size = size.unwrap_or((starts.count() - 1).get()?);
    let matrix = Sparse::new(starts, columns, values, size)?;
    let mut next = Scratch::<i64>::zeros(size + 1)?;
    matrix.for_each_symmetric(|row, _, _| next[row + 1] += 1);
    for row in 0..size {
        next[row + 1] += next[row];
    }
    let count = next[size] as usize;
    let specs = [(starts, size + 1), (starts, count), (values, count)];
    let specs = specs.map(|(like, len)| Spec::new(like.dtype(), dims![1, len]));
    kernels(specs, |[starts, columns, values]| {
        starts.values_mut::<i64>()?.copy_from_slice(&next);
        let (mut columns, mut values) = (columns.values_mut::<i64>()?, values.values_mut::<f64>()?);
        matrix.for_each_symmetric(|row, column, value| {
            let place = next[row] as usize;
            (columns[place], values[place]) = (column as i64, value);
            next[row] += 1;
        });
        Ok(())
    })
}

/// The pull on each of the first `size` points from its neighbours in a sparse matrix.
#[op(primitive)]
fn barnes_edge_forces(
    starts: &Tensor,
    columns: &Tensor,
    values: &Tensor,
    points: &Tensor,
    size: usize,
) -> Result<Tensor> {
    let (dtype, [count, width]) = (points.float_type("points")?, points.dims_of("points")?);
    kernel(Spec::new(dtype, [count, width]), |forces| {
        ensure!(
            size <= count.get()?,
            "wanted at least {size} points, got {count}"
        );
        let (matrix, width) = (Sparse::new(starts, columns, values, size)?, width.get()?);
        let (points, mut forces) = (points.values::<f64>()?, forces.values_mut::<f64>()?);
        let point = |index: usize| &points[index * width..][..width];
        forces.fill(0.0);
        let work = 8 * width * matrix.columns.len() / size.max(1);
        threads::rows(&mut forces[..size * width], width, work, |row, force| {
            for (neighbour, affinity) in matrix.row(row) {
                let gaps = || zip(point(row), point(neighbour)).map(|(own, other)| own - other);
                let strength = affinity / (1.0 + gaps().map(|gap| gap * gap).sum::<f64>());
                for (force, gap) in zip(&mut *force, gaps()) {
                    *force += strength * gap;
                }
            }
            Ok(())
        })
    })
}

/// A gain grows while its gradient and its last step differ in sign, and otherwise shrinks.
#[op]
fn barnes_gains(gains: &Tensor, gradient: &Tensor, step: &Tensor) -> Result<Tensor> {
    gradient.expect_dims("a gradient", gains.dims())?;
    step.expect_dims("a step", gains.dims())?;
    let differs = gradient.sign()?.ne(step.sign())?;
    differs
        .select(gains.add(0.2), gains.mul(0.8))?
        .maximum(0.01)
}

/// Whether the first `count` coordinates of a point are within `reach` of those of a centre.
#[op]
fn cell_contains(centre: &Tensor, reach: &Tensor, point: &Tensor, count: usize) -> Result<Tensor> {
    let first = |x: &Tensor| x.flat()?.narrowed(0, 0, count);
    let (centre, reach, point) = (first(centre)?, first(reach)?, first(point)?);
    let is_outside = point
        .lt(centre.sub(&reach))?
        .or(point.gt(centre.add(&reach)), 0.0)?;
    is_outside.any(Over::ALL)?.not()
}

/// The distance from a point to the box between two corners.
#[op]
fn knn_mindistance(point: &Tensor, lowest: &Tensor, highest: &Tensor) -> Result<Tensor> {
    let (point, lowest, highest) = (point.flat()?, lowest.flat()?, highest.flat()?);
    lowest.expect_dims("a corner", point.dims())?;
    highest.expect_dims("a corner", point.dims())?;
    point.sub(point.clamp(lowest, highest))?.norm2(Over::ALL)
}
