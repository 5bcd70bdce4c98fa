//! Ops that split strings, and lay the pieces out as a table.

use crate::catalog::index::scatter::scatter_nd_update;
use crate::catalog::prelude::*;
use jarosite_base::text;

fn keys(strings: &Tensor) -> Result<jarosite_kernels::Values<u64>> {
    ensure!(
        strings.dtype() == DType::Utf8,
        "wanted strings, got {}",
        strings.dtype()
    );
    strings.array()?.bits().values()
}

/// What lies between the delimiters, which must not be empty. Empty pieces count.
fn pieces<'a>(string: &'a [u8], delimiter: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let mut rest = Some(string);
    std::iter::from_fn(move || {
        let string = rest?;
        let end = string
            .windows(delimiter.len())
            .position(|run| run == delimiter);
        rest = end.map(|end| &string[end + delimiter.len()..]);
        Some(&string[..end.unwrap_or(string.len())])
    })
}

/// A sparse tensor with a new last axis for the pieces of each string: the coordinates of all the
/// pieces, end to end, and the pieces.
#[op(twin = "split_string", grad = [])]
fn compat_string_split(strings: &Tensor, delimiter: &Tensor) -> Result<[Tensor; 2]> {
    let delimiter = match *keys(delimiter)? {
        [key] if key != 0 => text::string(key),
        _ => bail!("wanted one delimiter that is not empty, got {delimiter:?}"),
    };
    let (keys, sizes) = (keys(strings)?, strings.sizes()?);
    let count: usize = keys
        .iter()
        .map(|&key| pieces(&text::string(key), &delimiter).count())
        .sum();
    let mut coordinates = Output::new(DType::I64, &[count * (sizes.len() + 1)])?;
    let mut values = Output::new(DType::U64, &[count])?;
    let mut slots = zip(
        coordinates.slice_mut::<i64>().chunks_mut(sizes.len() + 1),
        values.slice_mut::<u64>(),
    );
    for (position, &key) in keys.iter().enumerate() {
        let string = text::string(key);
        for ((nth, piece), (row, value)) in zip(pieces(&string, &delimiter).enumerate(), &mut slots)
        {
            let mut rest = position;
            for (coordinate, size) in zip(&mut *row, sizes).rev() {
                (*coordinate, rest) = ((rest % size) as i64, rest / size);
            }
            row[sizes.len()] = nth as i64;
            *value = text::key(piece);
        }
    }
    Ok([coordinates.into(), values.reinterpreted(DType::Utf8).into()])
}

/// Puts values at their coordinates. The other places hold `missing`, or else zero or no text.
#[op]
fn compat_sparse_to_dense(
    coordinates: &Tensor,
    shape: &Tensor,
    values: &Tensor,
    missing: Option<&Tensor>,
) -> Result<Tensor> {
    let missing = missing.map_or_else(
        || zeros(values.dtype(), []),
        |missing| missing.reshaped(&[]),
    )?;
    let table = missing.broadcast(&shape.as_dims()?)?;
    scatter_nd_update(
        &table,
        &coordinates.reshaped(&dims![values.count(), table.rank()])?,
        values,
    )
}
