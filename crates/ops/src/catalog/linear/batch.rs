//! Runs a routine of `jarosite_linalg` on each matrix of a batch.

use crate::catalog::prelude::*;
use jarosite_base::memory::Reservation;
use jarosite_linalg::{Fault, Matrix};
use std::array::from_fn;

/// About how many copies of its inputs and results a routine keeps on the heap.
const WORKING_COPIES: usize = 3;

/// The leading sizes, the rows and the columns of a batch of matrices of floats.
pub fn matrices(x: &Tensor) -> Result<(&[Dim], Dim, Dim)> {
    x.float_type("a matrix")?;
    match x.dims() {
        [batch @ .., rows, cols] => Ok((batch, *rows, *cols)),
        dims => bail!("wanted a matrix, got shape {dims:?}"),
    }
}

/// The leading sizes and the side of a batch of square matrices.
pub fn squares(x: &Tensor) -> Result<(&[Dim], Dim)> {
    let (batch, rows, cols) = matrices(x)?;
    ensure!(
        rows.agrees(cols),
        "wanted a square matrix, got shape {:?}",
        x.dims()
    );
    Ok((batch, rows.or(cols)))
}

/// The size of the shorter side of a matrix.
pub fn shorter(rows: Dim, cols: Dim) -> Dim {
    match cols.known() {
        Some(cols) => rows.map(|rows| rows.min(cols)),
        None => Dim::UNKNOWN,
    }
}

/// The spec of a result with the type and the leading sizes of the matrices `x`.
pub fn for_each_of(x: &Tensor, dims: &[Dim]) -> Spec {
    Spec::new(x.dtype(), [&x.dims()[..x.rank() - 2], dims].concat())
}

type Routine<'a, const N: usize, const M: usize> =
    dyn Fn([Matrix; N], [&mut [f64]; M]) -> std::result::Result<(), Fault> + Sync + 'a;

/// Gives `routine` one matrix of each input, and its part of each output, as doubles. All have
/// the same leading sizes. If an input is empty, the outputs are zeros.
pub fn each_matrix<const N: usize, const M: usize>(
    inputs: [&Tensor; N],
    specs: [Spec; M],
    routine: &Routine<N, M>,
) -> Result<[Tensor; M]> {
    kernels(specs, |outputs| {
        let (mut values, mut shapes) = (Vec::new(), Vec::new());
        for x in inputs {
            values.push(x.values::<f64>()?);
            shapes.push((x.dim(-2)?.get()?, x.dim(-1)?.get()?));
        }
        if values.iter().any(|values| values.is_empty()) {
            return outputs.iter_mut().try_for_each(Output::clear);
        }
        let matrix = |input: usize, index: usize| {
            let (rows, cols) = shapes[input];
            let values = &values[input][index * rows * cols..][..rows * cols];
            Matrix { values, rows, cols }
        };
        let (rows, cols) = shapes[0];
        let (count, work) = (values[0].len() / (rows * cols), rows * cols * (rows + 64));
        let tasks = threads::tasks_for(count.saturating_mul(work)).min(count);

        let results = outputs.iter_mut().map(Output::values_mut::<f64>);
        let mut results = results.collect::<Result<Vec<_>>>()?;
        let lens: [usize; M] = from_fn(|output| results[output].len() / count);
        // faer pads each column to a cache line.
        let padded = shapes
            .iter()
            .map(|(rows, cols)| rows.next_multiple_of(8) * cols);
        let elements: usize = padded.chain(lens).sum();
        let copies = WORKING_COPIES * tasks.min(threads::count());
        let _room = Reservation::new(elements, copies * size_of::<f64>())?;
        let mut rest: Vec<_> = results.iter_mut().map(|result| &mut result[..]).collect();
        let shares = (0..tasks).map(|task| {
            let range = threads::part(count, tasks, task);
            let share: [_; M] = from_fn(|k| front(&mut rest[k], range.len() * lens[k]));
            (range, share)
        });
        threads::each(
            shares,
            work.saturating_mul(count / tasks),
            |(range, mut share)| {
                for index in range {
                    let parts = from_fn(|k| front(&mut share[k], lens[k]));
                    routine(from_fn(|input| matrix(input, index)), parts)
                        .map_err(|fault| invalid!("{fault}"))?;
                }
                Ok(())
            },
        )
    })
}

fn front<'a>(values: &mut &'a mut [f64], len: usize) -> &'a mut [f64] {
    values
        .split_off_mut(..len)
        .expect("an output has a part for each matrix")
}
