//! Einstein's summation of one or two operands, as views and one product.

use jarosite_base::{Dim, Dims, Result, bail, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::reduce::Over;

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
        let is_repeated = (1..labels.len()).any(|axis| labels[..axis].contains(&labels[axis]));
        ensure!(
            !is_repeated,
            "wanted each label once in a term, got `{term}`"
        );
        Ok(Self {
            tensor: tensor.clone(),
            labels,
        })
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

pub fn contract(equation: &str, inputs: &[Tensor]) -> Result<Tensor> {
    let Some((terms, result)) = equation.split_once("->") else {
        bail!("wanted an equation with `->`, got `{equation}`")
    };
    let terms: Vec<_> = terms.split(',').collect();
    ensure!(
        terms.len() == inputs.len() && terms.len() <= 2,
        "wanted a term for each of 1 or 2 inputs, got `{equation}` for {}",
        inputs.len()
    );
    let mut operands = terms
        .iter()
        .zip(inputs)
        .map(|(term, input)| Operand::new(term, input))
        .collect::<Result<Vec<_>>>()?;
    let unnamed = operands
        .iter()
        .map(|operand| operand.labels.iter().filter(|label| **label < 0).count())
        .max();
    let result = labels(result, unnamed.unwrap_or(0));
    let first = operands.remove(0);
    let whole = match operands.pop() {
        Some(second) => first.times(second, &result)?,
        None => first.keeping(|label| result.contains(label))?,
    };
    ensure!(
        whole.labels.len() == result.len(),
        "wanted a result whose labels come once each from the inputs, got `{equation}`"
    );
    whole.ordered(&result)
}
