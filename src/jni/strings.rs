//! ND4J's string buffers: n + 1 little-endian 64-bit offsets, then the bytes.

use jarosite_base::layout::Layout;
use jarosite_base::memory::list_for;
use jarosite_base::{DType, Result, invalid, text};
use jarosite_kernels::{Array, Output};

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
    let keys = strings.bits().values::<u64>()?;
    let offset_bytes = (keys.len() + 1) * size_of::<u64>();
    let mut buffer = list_for(text::total_len(&keys).saturating_add(offset_bytes))?;
    let mut end = 0u64;
    buffer.extend(end.to_le_bytes());
    for &key in keys.iter() {
        end += text::string(key).len() as u64;
        buffer.extend(end.to_le_bytes());
    }
    for &key in keys.iter() {
        buffer.extend_from_slice(&text::string(key));
    }
    Ok(buffer)
}
