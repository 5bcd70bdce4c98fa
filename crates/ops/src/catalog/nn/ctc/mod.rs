//! Connectionist temporal classification: the loss of a transcript, and the search for the best.
//!
//! The frames are `[batch, time, classes]`. As in ND4J they hold logarithms of probabilities, and
//! are not normalised here. A negative blank means the last class.

mod loss;
mod search;

use crate::catalog::prelude::*;

/// The logarithm of probability 0.
const NEVER: f64 = f64::NEG_INFINITY;

/// The sum of two probabilities, all as logarithms.
fn either(a: f64, b: f64) -> f64 {
    let (high, low) = if a > b { (a, b) } else { (b, a) };
    if low == NEVER {
        high
    } else {
        high + (low - high).exp().ln_1p()
    }
}

fn blank_class(blank: i64, classes: usize) -> Result<usize> {
    let class = usize::try_from(blank).unwrap_or(classes.saturating_sub(1));
    ensure!(
        class < classes,
        "wanted a blank among {classes} classes, got {blank}"
    );
    Ok(class)
}

/// The part of a padded row that is in use, as so many items of `width` elements.
fn in_use<T>(row: &[T], length: i64, width: usize) -> Result<&[T]> {
    let length = Dim::checked(length)? * width;
    Ok(&row[..length.get()?.min(row.len())])
}
