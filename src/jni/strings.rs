//! ND4J's string buffers: n + 1 little-endian 64-bit offsets, then the bytes.

use crate::array::{Array, Output};
use crate::dtype::DType;
use crate::error::{Result, invalid};
use crate::layout::Layout;
use crate::text;

/// Reads the view that starts at string `first` of a buffer with `count` strings.
pub fn decode(buffer: &[u8], count: usize, first: usize, layout: &Layout) -> Result<Array> {
    let string = |index: usize| {
        let (offsets, bytes) = buffer.split_at_checked(count.checked_add(1)?.checked_mul(8)?)?;
        let offset =
            |index| Some(u64::from_le_bytes(*offsets.as_chunks::<8>().0.get(index)?) as usize);
        bytes.get(offset(index)?..offset(index + 1)?)
    };
    let mut keys = Output::new(DType::U64, layout.sizes())?;
    for (position, key) in keys.slice_mut::<u64>().iter_mut().enumerate() {
        let index = first.wrapping_add_signed(layout.offset_of(position));
        let missing = || invalid!("wanted string {index} of a buffer that holds {count}, whole");
        *key = text::key(string(index).ok_or_else(missing)?);
    }
    Ok(keys.reinterpreted(DType::Utf8))
}

pub fn encode(strings: &Array) -> Result<Vec<u8>> {
    let (mut offsets, mut bytes) = (0u64.to_le_bytes().to_vec(), Vec::new());
    for &key in strings.bits().values::<u64>()?.iter() {
        bytes.extend_from_slice(&text::string(key));
        offsets.extend((bytes.len() as u64).to_le_bytes());
    }
    offsets.append(&mut bytes);
    Ok(offsets)
}
