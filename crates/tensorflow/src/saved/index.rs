//! The index of a checkpoint: a sorted table in LevelDB's format.

use jarosite_base::memory::Reservation;
use jarosite_base::{Error, Result, ensure, invalid};
use prost::bytes::Bytes;
use std::collections::BTreeMap;

const MAGIC: u64 = 0xdb47_7524_8b80_fb57;
const FOOTER_BYTES: usize = 48;
/// Keys share their starts in the file, so long ones could fill any memory.
const LONGEST_KEY: usize = 1 << 16;

pub struct Index {
    pub entries: BTreeMap<Vec<u8>, Bytes>,
    room: Reservation,
}

fn damaged() -> Error {
    invalid!("wanted the index of a checkpoint, got bytes that are damaged or cut")
}

/// A CRC-32C as the files store it.
pub fn masked(checksum: u32) -> u32 {
    checksum.rotate_right(15).wrapping_add(0xa282_ead8)
}

pub fn varint(bytes: &mut &[u8]) -> Option<usize> {
    prost::decode_length_delimiter(bytes).ok()
}

/// Reads the place of a block, which must start at `floor` or later, and moves `floor` past it.
fn block<'a>(file: &'a [u8], place: &mut &[u8], floor: &mut usize) -> Option<&'a [u8]> {
    let (offset, size) = (varint(place)?, varint(place)?);
    let (body, rest) = file.get(offset..)?.split_at_checked(size)?;
    // TensorFlow never compresses an index, which the first byte after a block would say.
    let &[0, a, b, c, d] = rest.first_chunk()? else {
        return None;
    };
    let checksum = masked(crc32c::crc32c_append(crc32c::crc32c(body), &[0]));
    let is_sound = offset >= *floor && checksum == u32::from_le_bytes([a, b, c, d]);
    *floor = offset + size;
    let (body, restarts) = body.split_last_chunk().filter(|_| is_sound)?;
    let restarts = 4 * u32::from_le_bytes(*restarts) as usize;
    Some(&body[..body.len().checked_sub(restarts)?])
}

/// Makes `key`, which is that of the pair before, that of the next, and returns its value.
fn next_pair<'a>(block: &mut &'a [u8], key: &mut Vec<u8>) -> Option<&'a [u8]> {
    let (shared, own, value) = (varint(block)?, varint(block)?, varint(block)?);
    if shared > key.len() || own > LONGEST_KEY - shared {
        return None;
    }
    key.truncate(shared);
    key.extend(block.split_off(..own)?);
    block.split_off(..value)
}

impl Index {
    pub fn read(file: &Bytes) -> Result<Self> {
        let footer = file.last_chunk::<FOOTER_BYTES>().ok_or_else(damaged)?;
        ensure!(footer.ends_with(&MAGIC.to_le_bytes()), "{}", damaged());
        let mut places = &footer[..];
        // The first place is that of a block of filters.
        varint(&mut places)
            .and(varint(&mut places))
            .ok_or_else(damaged)?;
        let mut contents = block(file, &mut places, &mut 0).ok_or_else(damaged)?;
        let mut index = Self {
            entries: BTreeMap::new(),
            room: Reservation::new(file.len(), 1)?,
        };
        let (mut last_key, mut floor) = (Vec::new(), 0);
        while !contents.is_empty() {
            let mut place = next_pair(&mut contents, &mut last_key).ok_or_else(damaged)?;
            let mut pairs = block(file, &mut place, &mut floor).ok_or_else(damaged)?;
            let mut key = Vec::new();
            while !pairs.is_empty() {
                let value = next_pair(&mut pairs, &mut key).ok_or_else(damaged)?;
                index
                    .room
                    .grow(key.len() + 2 * size_of::<(Vec<u8>, Bytes)>())?;
                index.entries.insert(key.clone(), file.slice_ref(value));
            }
        }
        Ok(index)
    }
}
