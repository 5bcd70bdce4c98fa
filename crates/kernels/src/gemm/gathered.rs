//! A left operand that is read through tables, as the patches of an image are.

use super::Matrix;
use std::ops::Range;

/// A matrix whose rows start anywhere, and each consist of the same runs from there.
#[derive(Clone, Copy)]
pub struct Gathered<'a, T> {
    /// Has the columns of one run.
    pub(super) matrix: Matrix<'a, T>,
    /// `None` if the matrix's own step leads from row to row.
    pub(super) starts: Option<&'a [u64]>,
    pub(super) segments: &'a [u64],
}

impl<'a, T> From<Matrix<'a, T>> for Gathered<'a, T> {
    fn from(matrix: Matrix<'a, T>) -> Self {
        Self {
            matrix,
            starts: None,
            segments: &[0],
        }
    }
}

impl<'a, T: Copy> Gathered<'a, T> {
    /// Element `segment * run + k` of a row is `values[starts[row] + segments[segment] + k]`.
    pub fn new(values: &'a [T], starts: &'a [u64], segments: &'a [u64], run: usize) -> Self {
        let furthest = |all: &[u64]| all.iter().copied().max().unwrap_or(0);
        let end = furthest(starts).saturating_add(furthest(segments));
        assert!(!segments.is_empty() && end.saturating_add(run as u64) <= values.len() as u64);
        Self {
            matrix: Matrix::repeated(values, starts.len(), run),
            starts: Some(starts),
            segments,
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.matrix.rows
    }

    pub(super) fn depth(&self) -> usize {
        self.matrix.cols * self.segments.len()
    }

    pub(super) fn with_rows(self, rows: Range<usize>) -> Self {
        Self {
            matrix: self.matrix.block(rows.clone(), 0..self.matrix.cols),
            starts: self.starts.map(|all| &all[rows]),
            ..self
        }
    }

    /// Cuts the columns into at least one piece, of about equal depths up to `most`.
    pub(super) fn pieces(self, most: usize) -> impl Iterator<Item = Self> {
        let evened = |len: usize, most: usize| len.div_ceil(len.div_ceil(most));
        let (rows, run, count) = (self.matrix.rows, self.matrix.cols, self.segments.len());
        let (together, part) = match run {
            _ if self.depth() <= most => (count, run.max(1)),
            _ if run <= most => (evened(count, most / run), run),
            _ => (1, evened(run, most)),
        };
        self.segments.chunks(together).flat_map(move |segments| {
            (0..run.max(1)).step_by(part).map(move |start| Self {
                matrix: self.matrix.block(0..rows, start..run.min(start + part)),
                segments,
                ..self
            })
        })
    }
}
