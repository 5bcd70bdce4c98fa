//! Hands the results of a graph to Java, in blocks that Java then owns.

use super::{frame, run, strings};
use jarosite_base::memory::{Block, Pool};
use jarosite_base::{DType, Result};
use jarosite_compiler::Profile;
use jarosite_kernels::Array;
use jarosite_ops::Tensor;
use jni_sys::jlong;

/// A result in a block of its own.
pub struct Fetched {
    spec: jarosite_ops::Spec,
    block: Option<Block>,
    bytes: usize,
}

impl Fetched {
    pub fn new(result: &Tensor) -> Result<Self> {
        let mut values = result.array()?.clone();
        if values.dtype() == DType::Utf8 {
            let encoded = strings::encode(&values)?;
            values = Array::from_values(&[encoded.len()], &encoded)?;
        }
        let bytes = values.len() * values.dtype().width();
        let block = (bytes > 0)
            .then(|| Block::new(Pool::Java, bytes, false))
            .transpose()?;
        if let Some(block) = &block {
            // SAFETY: the block has room for these elements, and outlives the copy.
            let flat = unsafe {
                run(
                    block.start() as jlong,
                    values.dtype(),
                    values.len() as jlong,
                )
            }?;
            flat.reshaped(values.sizes())?
                .into_output()
                .assign(&values)?;
        }
        Ok(Self {
            spec: result.spec(),
            block,
            bytes,
        })
    }

    pub fn hand_over(self, words: &mut Vec<i64>) {
        frame::describe(self.spec.dtype.code(), Some(&self.spec.dims), words);
        words.extend([
            self.block.map_or(0, |block| block.into_start() as i64),
            self.bytes as i64,
        ]);
    }
}

/// For each origin: its number, nanoseconds and bytes.
pub fn totals(profile: &Profile) -> impl Iterator<Item = i64> {
    profile.costs().flat_map(|(origin, cost)| {
        [
            origin as i64,
            cost.time.as_nanos() as i64,
            cost.bytes as i64,
        ]
    })
}
