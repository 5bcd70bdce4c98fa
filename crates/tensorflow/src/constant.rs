//! A tensor that outlives a call: the value of an attribute or of a variable.

use super::attribute::{Type, shape_to_wire};
use super::wire;
use jarosite_base::layout::Layout;
use jarosite_base::memory::Reservation;
use jarosite_base::{Bool, DType, Dim, Element, Result, ensure, invalid, text, with_bits};
use jarosite_kernels::{Array, Output};
use jarosite_ops::{Spec, Tensor};
use prost::bytes::Bytes;
use std::fmt;
use std::sync::Arc;

/// No GraphDef can hold a larger tensor written out.
const LARGEST_BYTES: usize = 2 << 30;

#[derive(Clone)]
pub struct Constant {
    /// For strings, their places in `strings`: keys are good only for one call.
    values: Array,
    strings: Option<Arc<Strings>>,
}

struct Strings {
    list: Vec<Vec<u8>>,
    _room: Reservation,
}

fn room_for_strings(count: usize, total_len: usize) -> Result<Reservation> {
    let mut room = Reservation::new(count, size_of::<Vec<u8>>())?;
    room.grow(total_len)?;
    Ok(room)
}

/// Lends a message the bytes of a dense array, so that they stay in counted memory.
struct Content(Array);

impl AsRef<[u8]> for Content {
    fn as_ref(&self) -> &[u8] {
        with_bits!(self.0.dtype(), T => {
            bytemuck::cast_slice(self.0.as_slice::<T>().expect("the bits are dense"))
        })
    }
}

impl Constant {
    /// Copies the values only if they are the caller's.
    pub fn new(tensor: &Tensor) -> Result<Self> {
        let array = tensor.array()?;
        if array.dtype() == DType::Utf8 {
            let keys = array.bits().values::<u64>()?;
            let room = room_for_strings(keys.len(), text::total_len(&keys))?;
            let list = keys.iter().map(|&key| text::string(key).to_vec()).collect();
            return Self::of_strings(array.sizes(), list, room);
        }
        let values = if array.is_owned() {
            array.clone()
        } else {
            array.duplicated(array.dtype())?
        };
        Ok(Self {
            values,
            strings: None,
        })
    }

    fn of_strings(sizes: &[usize], list: Vec<Vec<u8>>, room: Reservation) -> Result<Self> {
        let places: Vec<u64> = (0..list.len() as u64).collect();
        Ok(Self {
            values: filled(sizes, &places)?,
            strings: Some(Arc::new(Strings { list, _room: room })),
        })
    }

    pub fn spec(&self) -> Spec {
        let dtype = if self.strings.is_some() {
            DType::Utf8
        } else {
            self.values.dtype()
        };
        Spec::new(dtype, Dim::list(self.values.sizes()))
    }

    pub fn tensor(&self) -> Result<Tensor> {
        let Some(strings) = &self.strings else {
            return Ok(self.values.clone().into());
        };
        let keys: Vec<u64> = strings
            .list
            .iter()
            .map(|string| text::key(string))
            .collect();
        let mut values = self.values.duplicated(DType::U64)?.into_output();
        for place in values.slice_mut::<u64>() {
            *place = keys.get(*place as usize).copied().unwrap_or(0);
        }
        Ok(values.reinterpreted(DType::Utf8).into())
    }

    pub(super) fn from_wire(tensor: wire::Tensor) -> Result<Self> {
        let (dtype, shape) = (
            Type(tensor.dtype).dtype()?,
            tensor.shape.unwrap_or_default(),
        );
        let dims = shape
            .axes
            .iter()
            .map(|axis| Dim::checked(axis.size))
            .collect::<Result<Vec<_>>>()?;
        let sizes = Dim::sizes(&dims)?;
        let (bytes, given) = (
            Layout::dense(sizes)?.len() * dtype.width(),
            tensor.content.len(),
        );
        ensure!(
            bytes <= LARGEST_BYTES,
            "wanted a tensor of at most 2 GiB, got shape {sizes:?} of {dtype}"
        );
        if dtype == DType::Utf8 {
            let (room, texts) = if given > 0 {
                let count = bytes / dtype.width();
                (
                    room_for_strings(count.min(given), given)?,
                    unpacked(&tensor.content, count)?,
                )
            } else {
                let total_len = tensor.texts.iter().map(Vec::len).sum();
                (
                    room_for_strings(tensor.texts.len(), total_len)?,
                    tensor.texts,
                )
            };
            return Self::of_strings(sizes, texts, room);
        }
        let values = if given > 0 {
            ensure!(
                given == bytes,
                "wanted {bytes} bytes for shape {sizes:?} of {dtype}, got {given}"
            );
            let mut bits = Output::new(dtype.bits(), sizes)?;
            with_bits!(dtype, T => bytemuck::cast_slice_mut(bits.slice_mut::<T>()).copy_from_slice(&tensor.content));
            bits.reinterpreted(dtype)
        } else {
            match dtype {
                DType::F32 => filled(sizes, &tensor.floats)?,
                DType::F64 => filled(sizes, &tensor.doubles)?,
                DType::I64 => filled(sizes, &tensor.longs)?,
                DType::U32 => filled(sizes, &tensor.unsigned_ints)?,
                DType::U64 => filled(sizes, &tensor.unsigned_longs)?,
                DType::Bool => filled(
                    sizes,
                    &tensor.bools.into_iter().map(Bool::from).collect::<Vec<_>>(),
                )?,
                DType::F16 | DType::BF16 => filled(sizes, &tensor.halves)?
                    .converted(DType::U16)?
                    .reinterpreted(dtype),
                _ => filled(sizes, &tensor.ints)?.converted(dtype)?,
            }
        };
        Ok(Self {
            values,
            strings: None,
        })
    }

    pub(super) fn to_wire(&self) -> Result<wire::Tensor> {
        let Spec { dtype, dims } = self.spec();
        let mut tensor = wire::Tensor {
            dtype: Type::of(dtype).0,
            shape: Some(shape_to_wire(Some(&dims))),
            ..Default::default()
        };
        match &self.strings {
            Some(strings) => tensor.texts = strings.list.clone(),
            None => {
                let bits = self.values.bits().dense(dtype.bits())?;
                tensor.content = Bytes::from_owner(Content(bits));
            }
        }
        Ok(tensor)
    }
}

/// Reads strings as TensorFlow's C interface packs them: all the lengths, and then all the bytes.
fn unpacked(content: &[u8], count: usize) -> Result<Vec<Vec<u8>>> {
    let damaged = || {
        invalid!(
            "wanted {count} packed strings, got {} other bytes",
            content.len()
        )
    };
    let length = |lengths: &mut &[u8]| prost::decode_length_delimiter(lengths).ok();
    let (mut lengths, mut bytes) = (content, content);
    (0..count)
        .try_for_each(|_| length(&mut bytes).map(drop))
        .ok_or_else(damaged)?;
    let strings = (0..count).map(|_| Some(bytes.split_off(..length(&mut lengths)?)?.to_vec()));
    let strings: Option<Vec<_>> = strings.collect();
    strings.filter(|_| bytes.is_empty()).ok_or_else(damaged)
}

/// The last value fills the rest of the shape; without any, zero does. One value takes no memory.
fn filled<T: Element>(sizes: &[usize], values: &[T]) -> Result<Array> {
    let (len, last) = (
        Layout::dense(sizes)?.len(),
        values.last().copied().unwrap_or_default(),
    );
    ensure!(
        values.len() <= len.max(1),
        "wanted at most {len} values for shape {sizes:?}, got {}",
        values.len()
    );
    if values.len() <= 1 {
        return Array::from_values(&[], &[last])?.broadcast(sizes);
    }
    let mut output = Output::new(T::DTYPE, sizes)?;
    let (given, rest) = output.slice_mut().split_at_mut(values.len());
    given.copy_from_slice(values);
    rest.fill(last);
    Ok(output.finish())
}

/// Two constants are equal only if they are the same one.
impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        self.values.coincides(&other.values)
    }
}

impl fmt::Debug for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Tensor::from(self.spec()).fmt(f)
    }
}
