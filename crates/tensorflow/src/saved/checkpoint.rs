//! Reads the tensors of a SavedModel's checkpoint: an index, and shards that hold their bytes.

use super::index::{Index, masked, varint};
use super::wire::{Entry, Header};
use crate::assets;
use crate::attribute::Type;
use crc32c::{crc32c, crc32c_append};
use jarosite_base::layout::Layout;
use jarosite_base::memory::Reservation;
use jarosite_base::{DType, Dim, Result, ensure, invalid, text, with_bits};
use jarosite_compiler::served::file_within;
use jarosite_kernels::{Output, Scratch};
use jarosite_ops::Tensor;
use prost::Message;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

const PREFIX: &str = "variables/variables";

pub struct Checkpoint<'a> {
    model: &'a Path,
    index: Index,
    shards: i32,
}

fn decoded<M: Message + Default>(index: &Index, key: &[u8]) -> Result<M> {
    let bytes = index.entries.get(key);
    let bytes = bytes.ok_or_else(|| invalid!("wanted an entry in the checkpoint, got none"))?;
    M::decode(bytes.clone()).map_err(|error| invalid!("its entry is damaged: {error}"))
}

/// Appends a number in the code that sorts as the numbers do: its length in unary, then its bits.
fn push_ordered(key: &mut Vec<u8>, number: i64) {
    let bits = 65 - (number ^ (number >> 63)).leading_zeros() as usize;
    let len = bits.div_ceil(7);
    let coded = i128::from(number) ^ (((1 << len) - 1) << (7 * len));
    key.extend(&coded.to_be_bytes()[16 - len..]);
}

/// The key of a part of a variable. `slice` is the whole shape and then the part: `5 2 0,3:-`.
fn key_of_slice(name: &[u8], slice: &str) -> Option<Vec<u8>> {
    let extents: Vec<_> = slice.rsplit_once(' ')?.1.split(':').collect();
    let mut key = vec![0];
    for &byte in name {
        key.push(byte);
        key.extend(matches!(byte, 0 | 0xFF).then_some(!byte));
    }
    key.extend([0, 1, 1, u8::try_from(extents.len()).ok()?]);
    for extent in extents {
        let (start, length) = if extent == "-" {
            ("0", "-1")
        } else {
            extent.split_once(',')?
        };
        push_ordered(&mut key, start.parse().ok()?);
        push_ordered(&mut key, length.parse().ok()?);
    }
    Some(key)
}

/// The bytes are the lengths, a checksum of those, and the strings. Returns the checksum of all.
fn read_strings(mut bytes: &[u8], keys: &mut [u64]) -> Option<u32> {
    let mut checksum = 0;
    for key in &mut *keys {
        let len = u32::try_from(varint(&mut bytes)?).ok()?;
        (*key, checksum) = (len.into(), crc32c_append(checksum, &len.to_le_bytes()));
    }
    checksum = crc32c_append(checksum, bytes);
    bytes.split_off(..4)?;
    for key in keys {
        *key = text::key(bytes.split_off(..*key as usize)?);
    }
    Some(checksum)
}

impl<'a> Checkpoint<'a> {
    pub fn beside(model: &'a Path) -> Result<Self> {
        let (bytes, _room) = assets::read_beside(model, &format!("{PREFIX}.index"))?;
        let index = Index::read(&bytes.into())?;
        let header: Header = decoded(&index, b"").map_err(|error| error.within("the header"))?;
        ensure!(
            !header.is_big_endian,
            "wanted a little-endian checkpoint, got a big-endian one"
        );
        Ok(Self {
            model,
            index,
            shards: header.shards,
        })
    }

    /// `slice` is empty, or names a part of a variable just as it was saved.
    pub fn tensor(&self, name: &[u8], slice: &[u8]) -> Result<Tensor> {
        let slice = String::from_utf8_lossy(slice);
        let key = if slice.is_empty() {
            Some(name.to_vec())
        } else {
            key_of_slice(name, &slice)
        };
        key.ok_or_else(|| invalid!("wanted a shape and a slice of it, got `{slice}`"))
            .and_then(|key| self.read(&decoded(&self.index, &key)?))
            .map_err(|error| {
                error.within(format_args!(
                    "the variable `{}`",
                    String::from_utf8_lossy(name)
                ))
            })
    }

    fn read(&self, entry: &Entry) -> Result<Tensor> {
        ensure!(entry.slices.is_empty(), "wanted it saved whole, got slices");
        let dtype = Type(entry.dtype).dtype()?;
        let dims = entry.shape.axes.iter().map(|axis| Dim::checked(axis.size));
        let dims = dims.collect::<Result<Vec<_>>>()?;
        let (sizes, size) = (Dim::sizes(&dims)?, entry.size as usize);
        let count = Layout::dense(sizes)?.len();
        let fits = match dtype {
            DType::Utf8 => count <= size,
            _ => count.checked_mul(dtype.width()) == Some(size),
        };
        ensure!(fits, "wanted the bytes of {dtype}{sizes:?}, got {size}");

        let name = format!("{PREFIX}.data-{:05}-of-{:05}", entry.shard, self.shards);
        let unreadable = |error| invalid!("cannot read `{name}`: {error}");
        let mut file = File::open(file_within(self.model, &name)?).map_err(unreadable)?;
        let (end, len) = (
            entry.offset.saturating_add(entry.size),
            file.metadata().map_err(unreadable)?.len(),
        );
        ensure!(
            end <= len,
            "`{name}` is cut short: wanted {end} bytes, got {len}"
        );
        file.seek(SeekFrom::Start(entry.offset))
            .map_err(unreadable)?;

        let mut bits = Output::new(dtype.bits(), sizes)?;
        let checksum = if dtype == DType::Utf8 {
            let _room = Reservation::new(size.saturating_add(count.saturating_mul(64)), 1)?;
            let mut bytes = Scratch::<u8>::new(size)?;
            file.read_exact(&mut bytes).map_err(unreadable)?;
            read_strings(&bytes, bits.slice_mut())
        } else {
            let bytes: &mut [u8] =
                with_bits!(dtype, T => bytemuck::cast_slice_mut(bits.slice_mut::<T>()));
            file.read_exact(bytes).map_err(unreadable)?;
            Some(crc32c(bytes))
        };
        ensure!(
            checksum.map(masked) == Some(entry.checksum),
            "`{name}` is damaged: its bytes do not match their checksum"
        );
        Ok(bits.reinterpreted(dtype).into())
    }
}
