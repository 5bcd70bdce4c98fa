//! The tensors that a model holds, in its own file or in files beside it.

use super::wire;
use jarosite_base::layout::{Layout, MAX_RANK};
use jarosite_base::{DType, Dim, Element, Error, Result, ensure, invalid, text, with_bits};
use jarosite_compiler::served::file_within;
use jarosite_kernels::{Array, Output, threads};
use jarosite_ops::Tensor;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone)]
pub enum Stored {
    Numbers(Array),
    /// With their sizes. The keys of strings are good only for one call.
    Strings(Vec<usize>, Arc<Vec<Vec<u8>>>),
}

/// The engine's type for one of ONNX's numbers for a type.
pub fn element_type(code: i64) -> Result<DType> {
    use DType::*;
    let listed = [
        F32, U8, I8, U16, I16, I32, I64, Utf8, Bool, F16, F64, U32, U64,
    ];
    let lacking = match code {
        1..=13 => return Ok(listed[code as usize - 1]),
        16 => return Ok(BF16),
        14 | 15 => "complex numbers",
        17..=20 | 24 => "floats of 8 bits",
        21..=23 => "numbers of 4 bits",
        _ => return Err(invalid!("wanted a type of ONNX, got number {code}")),
    };
    Err(Error::Unsupported(format!("Jarosite has no {lacking}")))
}

/// Halves are held and computed as floats: the processor has no arithmetic on them.
pub fn held_as(dtype: DType) -> DType {
    if dtype.is_float() {
        dtype.computed()
    } else {
        dtype
    }
}

impl Stored {
    /// There is a `model_path` if the model came from a file.
    pub fn read(tensor: wire::Tensor, model_path: Option<&Path>) -> Result<Self> {
        ensure!(
            tensor.sizes.len() <= MAX_RANK,
            "wanted at most {MAX_RANK} axes, got {}",
            tensor.sizes.len()
        );
        let sizes = tensor.sizes.iter().map(|&size| Dim::checked(size)?.get());
        let (sizes, dtype) = (
            sizes.collect::<Result<Vec<_>>>()?,
            element_type(tensor.element.into())?,
        );
        let count = Layout::dense(&sizes)?.len();
        let array = match dtype {
            DType::Utf8 => {
                check_count(count, tensor.texts.len(), "strings")?;
                return Ok(Self::Strings(sizes, Arc::new(tensor.texts)));
            }
            _ if tensor.is_external => external(&tensor, dtype, &sizes, model_path)?,
            _ if !tensor.raw.is_empty() => {
                check_count(
                    count.saturating_mul(dtype.width()),
                    tensor.raw.len(),
                    "bytes",
                )?;
                filled(dtype, &sizes, |bytes| {
                    threads::blocks(bytes, 1, 1, |start, part| {
                        part.copy_from_slice(&tensor.raw[start..][..part.len()]);
                        Ok(())
                    })
                })?
            }
            DType::F32 => listed(&sizes, &tensor.floats)?,
            DType::F64 => listed(&sizes, &tensor.doubles)?,
            DType::I64 => listed(&sizes, &tensor.longs)?,
            DType::U32 | DType::U64 => listed(&sizes, &tensor.unsigned)?.converted(dtype)?,
            DType::F16 | DType::BF16 => listed(&sizes, &tensor.ints)?
                .converted(DType::U16)?
                .reinterpreted(dtype),
            _ => listed(&sizes, &tensor.ints)?.converted(dtype)?,
        };
        Ok(Self::Numbers(array.converted(held_as(dtype))?))
    }

    pub fn tensor(&self) -> Result<Tensor> {
        match self {
            Self::Numbers(array) => Ok(array.clone().into()),
            Self::Strings(sizes, strings) => {
                let keys: Vec<u64> = strings.iter().map(|string| text::key(string)).collect();
                Ok(Array::from_values(sizes, &keys)?
                    .reinterpreted(DType::Utf8)
                    .into())
            }
        }
    }
}

fn check_count(wanted: usize, given: usize, what: &str) -> Result<()> {
    ensure!(
        wanted == given,
        "wanted {wanted} {what} for its shape, got {given}"
    );
    Ok(())
}

fn listed<T: Element>(sizes: &[usize], values: &[T]) -> Result<Array> {
    check_count(sizes.iter().product(), values.len(), "values")?;
    Array::from_values(sizes, values)
}

/// ONNX's bytes are little-endian, as are those of every processor that the engine runs on.
fn filled(
    dtype: DType,
    sizes: &[usize],
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Array> {
    let mut bits = Output::new(dtype.bits(), sizes)?;
    with_bits!(dtype, T => fill(bytemuck::cast_slice_mut(bits.slice_mut::<T>())))?;
    match dtype {
        DType::Bool => bits.converted(dtype),
        _ => Ok(bits.reinterpreted(dtype)),
    }
}

fn external(
    tensor: &wire::Tensor,
    dtype: DType,
    sizes: &[usize],
    model_path: Option<&Path>,
) -> Result<Array> {
    let location = tensor.external.get("location").map_or("", String::as_str);
    let model_path = model_path.ok_or_else(|| {
        invalid!("its values lie in the file `{location}`, so load the model from its path")
    })?;
    let number = |key: &str| {
        let parsed = tensor.external.get(key).map(|text| text.parse::<u64>());
        parsed
            .transpose()
            .map_err(|_| invalid!("wanted a number for the {key} of its values"))
    };
    let bytes = Layout::dense(sizes)?.len().saturating_mul(dtype.width());
    check_count(
        bytes,
        number("length")?.map_or(bytes, |length| length as usize),
        "bytes",
    )?;
    let (path, offset) = (
        file_within(model_path, location)?,
        number("offset")?.unwrap_or(0),
    );
    let opened = File::open(path).and_then(|mut file| {
        let left = file.metadata()?.len().saturating_sub(offset);
        file.seek(SeekFrom::Start(offset))?;
        Ok((file, left))
    });
    let (mut file, left) = opened.map_err(|error| invalid!("cannot read `{location}`: {error}"))?;
    ensure!(
        left >= bytes as u64,
        "wanted {bytes} bytes from {offset} on in `{location}`, got {left}: it is cut short"
    );
    filled(dtype, sizes, |bytes| {
        let read = file.read_exact(bytes);
        read.map_err(|error| invalid!("cannot read its values: {error}"))
    })
}
