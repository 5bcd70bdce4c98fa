//! Names for constants: equal keys mean equal values, in every compilation of a model.

use jarosite_base::Result;
use jarosite_kernels::Array;
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key([u64; 2]);

impl Key {
    /// From something that determines the values, such as an op and the keys of its inputs.
    pub fn of(source: impl Hash) -> Self {
        Self([0u8, 1].map(|half| {
            let mut hasher = DefaultHasher::new();
            (half, &source).hash(&mut hasher);
            hasher.finish()
        }))
    }

    pub fn of_values(array: &Array) -> Result<Self> {
        let bits = array.bits().values::<u64>()?;
        Ok(Self::of((array.dtype().code(), array.sizes(), &*bits)))
    }
}
