//! Lookup tables. A table is a variable that holds its entries as bytes, sorted by key, so a lookup
//! reads only the entries that it compares, and none of their strings belongs to a call.

use super::strings::{from_words, words};
use super::{Call, Catalog, Flow};
use crate::assets;
use jarosite_base::memory::{Reservation, list_of};
use jarosite_base::{DType, Result, bail, ensure, invalid, text};
use jarosite_kernels::Output;
use jarosite_ops::Tensor;
use std::rc::Rc;

pub fn declare(ops: &mut Catalog) {
    ops.flow(
        "HashTableV2 MutableHashTableV2",
        "-> table_handle: resource; container: string =, shared_name: string =, \
         use_node_name_sharing: bool = false, key_dtype: any, value_dtype: any",
        Flow::Variable,
    );
    ops.flow(
        "LookupTableImportV2",
        "table_handle: resource, keys: Tin, values: Tout ->; Tin: any, Tout: any",
        Flow::Fill(from_tensors),
    );
    ops.flow(
        "InitializeTableV2",
        "table_handle: resource, keys: Tkey, values: Tval ->; Tkey: any, Tval: any",
        Flow::Fill(from_tensors),
    );
    ops.flow(
        "InitializeTableFromTextFileV2",
        "table_handle: resource, filename: string ->; key_index: int, value_index: int, \
         vocab_size: int = -1, delimiter: string = tab, +offset: int = 0",
        Flow::Fill(from_file),
    );
    ops.flow(
        "LookupTableFindV2",
        "table_handle: resource, keys: Tin, default_value: Tout -> values: Tout; Tin: any, Tout: any",
        Flow::Inspect(find),
    );
    ops.flow(
        "LookupTableSizeV2",
        "table_handle: resource -> size: int64",
        Flow::Inspect(|x| {
            Ok(vec![Tensor::scalar(
                DType::I64,
                Table::of(&x[0])?.len as i64,
            )?])
        }),
    );
}

/// A string's bytes, or the word of a number.
type Field = Rc<[u8]>;

fn field(dtype: DType, word: u64) -> Field {
    match dtype {
        DType::Utf8 => text::string(word),
        _ => word.to_le_bytes().into(),
    }
}

/// The bytes are words and then the fields. The words are the types of keys and values, the number
/// of entries, and where each key and each value starts and the last ends.
struct Table<'a> {
    bytes: &'a [u8],
    len: usize,
}

const HEAD_WORDS: usize = 3;

impl<'a> Table<'a> {
    fn of(tensor: &'a Tensor) -> Result<Self> {
        let bytes = tensor.array()?.as_slice::<u8>().unwrap_or_default();
        let len = Self { bytes, len: 0 }.word(2)?;
        ensure!(len <= bytes.len(), "wanted a lookup table, got a variable");
        Ok(Self { bytes, len })
    }

    fn word(&self, position: usize) -> Result<usize> {
        let word = self.bytes.as_chunks().0.get(position);
        let word = word.ok_or_else(|| invalid!("wanted a lookup table, got a variable"))?;
        Ok(u64::from_le_bytes(*word) as usize)
    }

    fn field(&self, position: usize) -> Result<&'a [u8]> {
        let place = self.word(HEAD_WORDS + position)?..self.word(HEAD_WORDS + position + 1)?;
        self.bytes
            .get(place)
            .ok_or_else(|| invalid!("wanted a lookup table, got a variable"))
    }

    fn get(&self, key: &[u8]) -> Result<Option<&'a [u8]>> {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            match self.field(2 * middle)?.cmp(key) {
                std::cmp::Ordering::Equal => return self.field(2 * middle + 1).map(Some),
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        Ok(None)
    }
}

fn packed(
    types: [DType; 2],
    count: usize,
    entry: impl FnMut(usize) -> Result<[Field; 2]>,
) -> Result<Vec<Tensor>> {
    let _room = Reservation::new(count, 128)?;
    let mut entries = list_of(count, entry)?;
    entries.sort_unstable();
    entries.dedup();
    ensure!(
        entries.windows(2).all(|pair| pair[0][0] != pair[1][0]),
        "wanted one value for each key, got a key with two"
    );
    let fields = entries.as_flattened();
    let first = 8 * (HEAD_WORDS + fields.len() + 1);
    let size = fields
        .iter()
        .fold(first, |size, field| size.saturating_add(field.len()));
    let mut table = Output::new(DType::U8, &[size])?;
    let (head, mut rest) = table.slice_mut::<u8>().split_at_mut(first);
    let ends = fields.iter().scan(first, |end, field| {
        *end += field.len();
        Some(*end)
    });
    let [keys, values] = types.map(|dtype| dtype.code() as usize);
    let all = [keys, values, entries.len(), first].into_iter().chain(ends);
    for (place, word) in head.as_chunks_mut().0.iter_mut().zip(all) {
        *place = (word as u64).to_le_bytes();
    }
    for field in fields {
        let place = rest.split_off_mut(..field.len());
        place.expect("the size is their sum").copy_from_slice(field);
    }
    Ok(vec![table.into()])
}

fn from_tensors(x: Call) -> Result<Vec<Tensor>> {
    x[1].expect_dims("a value for each key", x[0].dims())?;
    let (types, keys, values) = ([x[0].dtype(), x[1].dtype()], words(&x[0])?, words(&x[1])?);
    packed(types, keys.len(), |at| {
        Ok([field(types[0], keys[at]), field(types[1], values[at])])
    })
}

const WHOLE_LINE: i64 = -2;
const LINE_NUMBER: i64 = -1;

/// A column is kept as strings, since only the table's own node says what it is read as.
fn from_file(x: Call) -> Result<Vec<Tensor>> {
    let name = text::string(
        x[0].array()?
            .bits()
            .values::<u64>()?
            .first()
            .copied()
            .unwrap_or(0),
    );
    let name = String::from_utf8_lossy(&name);
    let (file, mut room) = assets::read(&name)?;
    room.grow(2 * file.len())?;
    let lines = || file.split_inclusive(|byte| *byte == b'\n');
    let count = match (x.int("vocab_size"), lines().count()) {
        (-1, count) => count,
        (wanted, count) if (wanted as usize) <= count => wanted as usize,
        (wanted, count) => bail!("wanted {wanted} lines in `{name}`, got {count}"),
    };
    let delimiter = match x.text("delimiter").as_bytes() {
        &[delimiter] => delimiter,
        other => bail!("wanted a delimiter of one byte, got {other:?}"),
    };
    let (sources, mut lines) = (["key_index", "value_index"].map(|own| x.int(own)), lines());
    let types = sources.map(|own| {
        if own == LINE_NUMBER {
            DType::I64
        } else {
            DType::Utf8
        }
    });
    packed(types, count, |number| {
        let line = lines.next().unwrap_or_default().iter().copied();
        let line: Vec<_> = line.filter(|byte| !b"\r\n".contains(byte)).collect();
        ensure!(
            !line.is_empty(),
            "wanted no empty line in `{name}`, got one at {number}"
        );
        let read = |source: i64| match source {
            WHOLE_LINE => Ok(line[..].into()),
            LINE_NUMBER => Ok(field(
                DType::I64,
                x.int("offset").wrapping_add(number as i64) as u64,
            )),
            _ => line
                .split(|byte| *byte == delimiter)
                .nth(source as usize)
                .map(Field::from)
                .ok_or_else(|| {
                    invalid!("wanted column {source} in line {number} of `{name}`, got none")
                }),
        };
        Ok([read(sources[0])?, read(sources[1])?])
    })
}

fn find(x: Call) -> Result<Vec<Tensor>> {
    let (table, keys) = (Table::of(&x[0])?, words(&x[1])?);
    let (held, wanted) = (
        [table.word(0)?, table.word(1)?],
        [x[1].dtype(), x[2].dtype()],
    );
    let [key_type, value_type] = held.map(|code| DType::from_code(code as i64));
    let (key_type, value_type) = (key_type?, value_type?);
    let is_parsed = value_type == DType::Utf8 && wanted[1] == DType::I64;
    ensure!(
        key_type == wanted[0] && (value_type == wanted[1] || is_parsed),
        "wanted a table from {} to {}, got one from {key_type} to {value_type}",
        wanted[0],
        wanted[1]
    );
    let defaults = words(&x[2].broadcast(x[1].dims())?)?;
    let word = |value: &[u8]| match value_type {
        _ if is_parsed => Some(str::from_utf8(value).ok()?.trim().parse::<i64>().ok()? as u64),
        DType::Utf8 => Some(text::key(value)),
        _ => Some(u64::from_le_bytes(value.try_into().ok()?)),
    };
    let found = from_words(wanted[1], x[1].sizes()?, |at| {
        match table.get(&field(key_type, keys[at]))? {
            Some(value) => word(value)
                .ok_or_else(|| invalid!("wanted a number, got `{}`", value.escape_ascii())),
            None => Ok(defaults[at]),
        }
    });
    Ok(vec![found?])
}
