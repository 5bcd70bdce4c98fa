//! A number that ND4J may send either way.

use crate::catalog::prelude::*;

/// The only element of the next input if there is one, otherwise the next plain argument.
///
/// An empty input stands for one that was left out.
#[derive(Clone, Copy, Debug)]
pub struct Setting<T>(pub T);

impl<'a, T: Argument<'a> + Element> Argument<'a> for Setting<T> {
    const KIND: Kind = T::KIND;
    const IS_OPTIONAL: bool = true;

    fn read(reader: &mut Reader<'a>, name: &str) -> Result<Option<Self>> {
        let plain = reader.optional::<T>(name)?;
        match reader.optional::<&Tensor>(name)? {
            Some(input) if input.count() != 0 => Ok(Some(Self(input.item(name)?))),
            _ => Ok(plain.map(Self)),
        }
    }

    fn write(&self, args: &mut OwnedArgs) {
        self.0.write(args);
    }
}
