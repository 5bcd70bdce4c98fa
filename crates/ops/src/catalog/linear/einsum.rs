//! Einstein's summation, as views and a product for each operand after the first.

use crate::catalog::prelude::*;

/// A letter's code; or, for an axis under `...`, minus its place from the last of those.
type Label = i64;

fn labels(term: &str, unnamed: usize) -> Vec<Label> {
    let letters = |part: &str| {
        part.chars()
            .map(|letter| letter as Label)
            .collect::<Vec<_>>()
    };
    match term.split_once("...") {
        Some((before, after)) => [
            letters(before),
            (-(unnamed as Label)..0).collect(),
            letters(after),
        ]
        .concat(),
        None => letters(term),
    }
}

struct Operand {
    tensor: Tensor,
    labels: Vec<Label>,
}

impl Operand {
    fn new(term: &str, tensor: &Tensor) -> Result<Self> {
        let labels = labels(term, tensor.rank().saturating_sub(labels(term, 0).len()));
        ensure!(
            labels.len() == tensor.rank(),
            "wanted a label for each axis of shape {:?}, got `{term}`",
            tensor.dims()
        );
        let (mut tensor, mut labels) = (tensor.clone(), labels);
        // A label that comes twice takes a diagonal, which becomes the last axis.
        while let Some(second) =
            (1..labels.len()).find(|&axis| labels[..axis].contains(&labels[axis]))
        {
            let label = labels.remove(second);
            let first = labels
                .iter()
                .position(|own| *own == label)
                .expect("it comes twice");
            labels[first..].rotate_left(1);
            let square = tensor.moved(second as i64, -1)?.moved(first as i64, -1)?;
            ensure!(
                square.dim(-1)?.agrees(square.dim(-2)?),
                "wanted one size for each label of `{term}`"
            );
            tensor = square.matrix_diag_part()?;
        }
        Ok(Self { tensor, labels })
    }

    /// Sums over the axes whose labels are not needed.
    fn keeping(mut self, is_needed: impl Fn(&Label) -> bool) -> Result<Self> {
        let summed: Vec<i64> = (0..)
            .zip(&self.labels)
            .filter(|(_, label)| !is_needed(label))
            .map(|(axis, _)| axis)
            .collect();
        if !summed.is_empty() {
            self.tensor = self.tensor.sum(Over::axes(&summed))?;
            self.labels.retain(is_needed);
        }
        Ok(self)
    }

    fn ordered(&self, order: &[Label]) -> Result<Tensor> {
        let axes = order
            .iter()
            .filter_map(|label| self.labels.iter().position(|own| own == label));
        self.tensor
            .permuted(&axes.map(|axis| axis as i64).collect::<Vec<_>>())
    }

    /// As a batch of matrices, with the sizes that its rows and its columns were made of.
    fn as_matrices(
        &self,
        batch: &[Label],
        rows: &[Label],
        cols: &[Label],
    ) -> Result<(Tensor, Dims, Dims)> {
        let ordered = self.ordered(&[batch, rows, cols].concat())?;
        let (batch, rest) = ordered.dims().split_at(batch.len());
        let (rows, cols) = rest.split_at(rows.len());
        Ok((
            ordered.reshaped(&[batch, &[Dim::product(rows), Dim::product(cols)]].concat())?,
            rows.into(),
            cols.into(),
        ))
    }

    fn times(self, other: Operand, result: &[Label]) -> Result<Self> {
        let left = self.keeping(|label| result.contains(label) || other.labels.contains(label))?;
        let right = other.keeping(|label| result.contains(label) || left.labels.contains(label))?;
        let (shared, rows): (Vec<_>, Vec<_>) = left
            .labels
            .iter()
            .partition(|label| right.labels.contains(label));
        let (batch, summed): (Vec<_>, Vec<_>) =
            shared.iter().partition(|label| result.contains(label));
        let cols: Vec<_> = right
            .labels
            .iter()
            .copied()
            .filter(|label| !shared.contains(label))
            .collect();
        let ((a, row_dims, _), (b, _, col_dims)) = (
            left.as_matrices(&batch, &rows, &summed)?,
            right.as_matrices(&batch, &summed, &cols)?,
        );
        let product = a.mmul(&b)?;
        let tensor =
            product.reshaped(&[&product.dims()[..batch.len()], &row_dims, &col_dims].concat())?;
        Ok(Self {
            tensor,
            labels: [batch, rows, cols].concat(),
        })
    }
}

/// Without `->`, the result has the unnamed axes and then, in order, the letters that come once.
pub fn contract(equation: &str, inputs: &[Tensor]) -> Result<Tensor> {
    let equation = equation.replace(' ', "");
    let (terms, named) = equation
        .split_once("->")
        .map_or((&*equation, None), |(terms, named)| (terms, Some(named)));
    ensure!(
        terms.split(',').count() == inputs.len(),
        "wanted a term for each input, got `{equation}` for {}",
        inputs.len()
    );
    let operands = zip(terms.split(','), inputs).map(|(term, input)| Operand::new(term, input));
    let mut operands = operands.collect::<Result<Vec<_>>>()?;
    let unnamed = operands
        .iter()
        .map(|operand| operand.labels.iter().filter(|label| **label < 0).count());
    let unnamed = unnamed.max().unwrap_or(0);
    let is_single = |letter: &char| terms.matches(*letter).count() == 1;
    let singles: String = ('A'..='z').filter(is_single).collect();
    let result = labels(named.unwrap_or(&format!("...{singles}")), unnamed);
    let mut whole = operands.remove(0);
    while !operands.is_empty() {
        let next = operands.remove(0);
        let later = operands.iter().flat_map(|operand| &operand.labels);
        whole = whole.times(next, &Vec::from_iter(later.chain(&result).copied()))?;
    }
    let whole = whole.keeping(|label| result.contains(label))?;
    ensure!(
        whole.labels.len() == result.len(),
        "wanted a result whose labels come once each from the inputs, got `{equation}`"
    );
    whole.ordered(&result)
}
