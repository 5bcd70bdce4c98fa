//! Ops that make or read rows of differing lengths.

use super::index::bins;
use super::strings::{Writer, from_words, is_space, words};
use super::{Call, Catalog, Item};
use jarosite_base::layout::MAX_RANK;
use jarosite_base::memory::{Reservation, list_of};
use jarosite_base::{DType, Dim, Result, bail, ensure, invalid, text};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::index::take::Combine;

pub fn declare(ops: &mut Catalog) {
    ops.many(
        "StringSplitV2",
        "input: string, sep: string -> indices: int64, values: string, shape: int64; maxsplit: int = -1",
        split,
    );
    ops.many(
        "StringNGrams",
        "data: string, data_splits: Tsplits -> ngrams: string, ngrams_splits: Tsplits; separator: string, \
         ngram_widths: [int], left_pad: string, right_pad: string, pad_width: int, \
         preserve_short_sequences: bool, Tsplits: index = int64",
        ngrams,
    );
    ops.one(
        "RaggedTensorToTensor",
        "shape: Tshape, values: T, default_value: T, row_partition_tensors: num_row_partition_tensors*Tindex \
         -> result: T; T: any, Tindex: index, Tshape: index, num_row_partition_tensors: int, \
         row_partition_types: [string]",
        to_dense,
    );
    ops.one(
        "RaggedBincount",
        "splits: int64, values: Tidx, size: Tidx, weights: T -> output: T; Tidx: index, T: number, \
         binary_output: bool = false",
        |x| {
            let (rows, owners) = owners_by_splits(&x[0])?;
            let owners = Tensor::vector(DType::I64, &owners)?;
            x[1].expect_dims("values", owners.dims())?;
            bins(
                &x.inputs[1..],
                &owners,
                rows.into(),
                x.flag("binary_output"),
            )
        },
    );
}

fn checked_splits(splits: &Tensor) -> Result<Vec<usize>> {
    splits.dims_of::<1>("row splits")?;
    let splits = splits.values::<i64>()?;
    ensure!(
        splits.first() == Some(&0) && splits.is_sorted(),
        "wanted row splits that ascend from 0, got others"
    );
    list_of(splits.len(), |at| Ok(splits[at] as usize))
}

/// The number of rows, and the row of each value.
fn owners_by_splits(splits: &Tensor) -> Result<(usize, Vec<i64>)> {
    let (splits, mut row) = (checked_splits(splits)?, 0);
    let owners = list_of(splits[splits.len() - 1], |at| {
        row += splits[row + 1..]
            .iter()
            .take_while(|end| **end <= at)
            .count();
        Ok(row as i64)
    });
    Ok((splits.len() - 1, owners?))
}

/// Without a separator, runs of spaces separate, and no piece is empty.
fn pieces<'a>(mut string: &'a [u8], separator: &[u8], most_cuts: i64) -> Vec<&'a [u8]> {
    let mut pieces = Vec::new();
    loop {
        if separator.is_empty() {
            string = &string[string.iter().take_while(|byte| is_space(byte)).count()..];
        }
        let end = match separator {
            _ if most_cuts > 0 && pieces.len() as i64 == most_cuts => None,
            [] => string.iter().position(is_space),
            _ => string
                .windows(separator.len())
                .position(|run| run == separator),
        };
        let Some(end) = end else {
            let was_cut_off = most_cuts > 0 && pieces.len() as i64 == most_cuts;
            pieces.extend(
                (was_cut_off || !string.is_empty() || !separator.is_empty()).then_some(string),
            );
            return pieces;
        };
        pieces.push(&string[..end]);
        string = &string[end + separator.len()..];
    }
}

fn split(x: Call) -> Result<Vec<Tensor>> {
    x[0].dims_of::<1>("strings")?;
    x[1].dims_of::<0>("a separator")?;
    let (strings, separator) = (words(&x[0])?, text::string(words(&x[1])?[0]));
    let _room = Reservation::new(text::total_len(&strings).saturating_add(strings.len()), 48)?;
    let (mut places, mut keys, mut longest) = (Vec::new(), Vec::new(), 0);
    let mut writer = Writer::default();
    for (row, &key) in (0i64..).zip(strings.iter()) {
        let string = text::string(key);
        for (column, piece) in (0..).zip(pieces(&string, &separator, x.int("maxsplit"))) {
            places.extend([row, column]);
            keys.push(writer.key(piece)?);
            longest = longest.max(column + 1);
        }
    }
    Ok(vec![
        Tensor::from_values(&[keys.len(), 2], &places)?,
        from_words(DType::Utf8, &[keys.len()], |at| Ok(keys[at]))?,
        Tensor::vector(DType::I64, &[strings.len() as i64, longest])?,
    ])
}

fn ngrams(x: Call) -> Result<Vec<Tensor>> {
    let (tokens, splits, widths) = (
        words(&x[0])?,
        checked_splits(&x[1])?,
        x.ints("ngram_widths"),
    );
    x[0].expect_dims("tokens", &[splits[splits.len() - 1].into()])?;
    ensure!(
        widths.iter().all(|width| *width > 0),
        "wanted widths of 1 or more, got {widths:?}"
    );
    ensure!(
        x.int("pad_width") == 0,
        "wanted n-grams without padding, got a `pad_width` of {}",
        x.int("pad_width")
    );
    let (mut keys, mut ends, mut writer) = (Vec::new(), vec![0], Writer::default());
    for row in splits.windows(2) {
        let row = list_of(row[1] - row[0], |at| Ok(text::string(tokens[row[0] + at])))?;
        let before = keys.len();
        for gram in widths.iter().flat_map(|&width| row.windows(width as usize)) {
            keys.push(writer.join(gram, x.bytes("separator"))?);
        }
        if keys.len() == before && !row.is_empty() && x.flag("preserve_short_sequences") {
            keys.push(writer.join(&row, x.bytes("separator"))?);
        }
        ends.push(keys.len() as i64);
    }
    Ok(vec![
        from_words(DType::Utf8, &[keys.len()], |at| Ok(keys[at]))?,
        Tensor::vector(DType::I64, &ends)?,
    ])
}

/// The number of outermost rows, and for each ragged axis the row of each of its items.
fn partitions(x: Call) -> Result<(usize, Vec<Vec<i64>>)> {
    let (kinds, tensors) = (x.items("row_partition_types"), &x.inputs[3..]);
    ensure!(
        kinds.len() == tensors.len(),
        "wanted a kind for each of {} partitions, got {}",
        tensors.len(),
        kinds.len()
    );
    let (mut outermost, mut levels) = (None, Vec::new());
    for (kind, tensor) in kinds.iter().zip(tensors) {
        let Item::Text(kind) = kind else {
            unreachable!("the signature says so")
        };
        match (&kind[..], outermost) {
            (b"FIRST_DIM_SIZE", None) => {
                outermost = Some(Dim::checked(tensor.item("the number of rows")?)?.get()?)
            }
            (b"VALUE_ROWIDS", Some(_)) => {
                let owners = tensor.values::<i64>()?;
                ensure!(
                    owners.is_sorted(),
                    "wanted row numbers that ascend, got others"
                );
                levels.push(list_of(owners.len(), |at| Ok(owners[at]))?);
            }
            (b"ROW_SPLITS", _) => {
                let (rows, owners) = owners_by_splits(tensor)?;
                outermost.get_or_insert(rows);
                levels.push(owners);
            }
            _ => bail!(
                "wanted row splits, or a size and row numbers, got `{}`",
                kind.escape_ascii()
            ),
        }
    }
    Ok((
        outermost.ok_or_else(|| invalid!("wanted a partition, got none"))?,
        levels,
    ))
}

fn to_dense(x: Call) -> Result<Tensor> {
    let ((rows, levels), values) = (partitions(x)?, &x[1]);
    let inner = &values.dims()[values.axis(0)? + 1..];
    let rank = 1 + levels.len() + inner.len();
    let asked = match x[0].rank() {
        0 => vec![-1; rank],
        _ => x[0].few_integers(MAX_RANK, "sizes")?.to_vec(),
    };
    let keeps_inner = || {
        asked[1 + levels.len()..]
            .iter()
            .zip(inner)
            .all(|(&size, dim)| size < 0 || dim.is(size as usize))
    };
    ensure!(
        asked.len() == rank && keeps_inner(),
        "wanted a shape of rank {rank} that ends in {inner:?}, got {asked:?}"
    );
    let size = |axis: usize, longest: usize| usize::try_from(asked[axis]).unwrap_or(longest);

    // Where each item of an axis goes among all of that axis, unless it is cut off.
    let mut dims = vec![Dim::from(size(0, rows))];
    let mut places = list_of(rows, |row| Ok((row < size(0, rows)).then_some(row)))?;
    for owners in &levels {
        let runs = || owners.chunk_by(|a, b| a == b);
        let width = size(dims.len(), runs().map(<[_]>::len).max().unwrap_or(0));
        let mut columns = runs().flat_map(|run| 0..run.len());
        places = list_of(owners.len(), |at| {
            let owner = places.get(owners[at] as usize);
            let owner = owner.ok_or_else(|| {
                invalid!("wanted a row below {}, got {}", places.len(), owners[at])
            })?;
            let column = columns.next().filter(|column| *column < width);
            Ok(owner
                .zip(column)
                .map(|(row, column)| row.saturating_mul(width).saturating_add(column)))
        })?;
        dims.push(width.into());
    }
    ensure!(
        values.dim(0)?.is(places.len()),
        "wanted {} values, got {values:?}",
        places.len()
    );
    // What is cut off goes to one more place at the end.
    let count = jarosite_base::Layout::dense(Dim::sizes(&dims)?)?.len();
    let places = from_words(DType::I64, &[places.len()], |at| {
        Ok(places[at].unwrap_or(count) as u64)
    })?;
    let blank = x[2].broadcast(&[&[Dim::from(count + 1)], inner].concat())?;
    let filled = blank.put(&places, values, 0, Combine::Replace)?;
    filled
        .narrowed(0, 0, count)?
        .reshaped(&[&dims, inner].concat())
}
