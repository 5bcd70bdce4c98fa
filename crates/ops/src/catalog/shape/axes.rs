//! A list of integers that ND4J may send either way.

use crate::catalog::prelude::*;
use jarosite_base::layout::MAX_RANK;
use std::ops::Deref;

/// Axes, or another number for each axis: the next input if there is one, otherwise the remaining
/// integer arguments.
#[derive(Clone, Debug, Default)]
pub struct Axes(pub smallvec::SmallVec<[i64; 6]>);

impl Argument<'_> for Axes {
    const KIND: Kind = Kind::Int;
    const IS_LIST: bool = true;

    fn read(reader: &mut Reader, name: &str) -> Result<Option<Self>> {
        let listed: &[i64] = reader.required(name)?;
        let Some(input) = reader.optional::<&Tensor>(name)? else {
            return Ok(Some(Self(smallvec::SmallVec::from_slice(listed))));
        };
        let count = input.count().get()?;
        ensure!(
            count <= MAX_RANK,
            "wanted at most {MAX_RANK} values for `{name}`, got {count}"
        );
        Ok(Some(Self(smallvec::SmallVec::from_slice(&input.values()?))))
    }

    fn write(&self, args: &mut OwnedArgs) {
        args.ints.extend_from_slice(self);
    }
}

impl Deref for Axes {
    type Target = [i64];

    fn deref(&self) -> &[i64] {
        &self.0
    }
}
