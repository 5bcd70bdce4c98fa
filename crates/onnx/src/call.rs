//! What the description of an op sees of a node: its inputs and its attributes.

use super::graph::{Attribute, Attributes};
use super::stored::{Stored, element_type, held_as};
use jarosite_base::layout::MAX_RANK;
use jarosite_base::{DType, Error, Result, invalid};
use jarosite_kernels::Array;
use jarosite_ops::Tensor;
use jarosite_ops::op::{self, Args};
use std::ops::{Deref, Index};

/// What holds for a node in every run.
pub struct Settings {
    pub attributes: Attributes,
    /// That of the op's domain.
    pub opset: i64,
    /// How many outputs the node has, those that are left out before others included.
    pub outputs: usize,
}

pub struct Call<'a> {
    /// `None` for one that is left out. Those that the op requires are there.
    pub inputs: Vec<Option<&'a Tensor>>,
    pub settings: &'a Settings,
}

impl Deref for Call<'_> {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        self.settings
    }
}

impl Index<usize> for Call<'_> {
    type Output = Tensor;

    fn index(&self, input: usize) -> &Tensor {
        self.inputs[input].expect("the op requires this input")
    }
}

pub fn unsupported(what: impl std::fmt::Display) -> Error {
    invalid!("Jarosite does not support {what}")
}

macro_rules! getters {
    ($($name:ident -> $type:ty, $kind:literal: $pattern:pat => $value:expr;)+) => {$(
        pub fn $name(&self, name: &str) -> Result<Option<$type>> {
            match self.attributes.get(name) {
                None => Ok(None),
                Some($pattern) => Ok(Some($value)),
                Some(_) => Err(invalid!("wanted {} for the attribute `{name}`", $kind)),
            }
        }
    )+};
}

impl Settings {
    getters! {
        maybe_int -> i64, "an integer": Attribute::Int(value) => *value;
        maybe_float -> f64, "a float": Attribute::Float(value) => f64::from(*value);
        maybe_text -> &str, "a string": Attribute::Text(value) => value;
        maybe_ints -> &[i64], "integers": Attribute::Ints(values) => values;
        maybe_floats -> &[f32], "floats": Attribute::Floats(values) => values;
        maybe_texts -> &[Vec<u8>], "strings": Attribute::Texts(values) => values;
    }

    pub fn int(&self, name: &str, default: i64) -> Result<i64> {
        Ok(self.maybe_int(name)?.unwrap_or(default))
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.int(name, default.into())? != 0)
    }

    /// An integer above 0 that the op requires.
    pub fn count(&self, name: &str) -> Result<usize> {
        match self.maybe_int(name)? {
            Some(count @ 1..) => Ok(count as usize),
            given => Err(invalid!(
                "wanted 1 or more for the attribute `{name}`, got {given:?}"
            )),
        }
    }

    pub fn float(&self, name: &str, default: f64) -> Result<f64> {
        Ok(self.maybe_float(name)?.unwrap_or(default))
    }

    pub fn text<'a>(&'a self, name: &str, default: &'a str) -> Result<&'a str> {
        Ok(self.maybe_text(name)?.unwrap_or(default))
    }

    /// None if it is not set.
    pub fn ints(&self, name: &str) -> Result<&[i64]> {
        Ok(self.maybe_ints(name)?.unwrap_or_default())
    }

    /// The type that values of the named one are held as.
    pub fn dtype(&self, name: &str) -> Result<Option<DType>> {
        let code = self.maybe_int(name)?.filter(|code| *code != 0);
        Ok(code.map(element_type).transpose()?.map(held_as))
    }

    /// The values of the first of these attributes that is set.
    pub fn stored(&self, names: &[&str]) -> Result<Option<Stored>> {
        let Some((name, found)) = names
            .iter()
            .find_map(|name| self.attributes.get_key_value(*name))
        else {
            return Ok(None);
        };
        Ok(Some(match found {
            Attribute::Tensor(stored) => stored.clone(),
            Attribute::Int(value) => Stored::Numbers(Array::from_values(&[], &[*value])?),
            Attribute::Float(value) => Stored::Numbers(Array::from_values(&[], &[*value])?),
            Attribute::Text(text) => Stored::Strings(Vec::new(), vec![text.clone().into()].into()),
            Attribute::Ints(all) => Stored::Numbers(Array::from_values(&[all.len()], all)?),
            Attribute::Floats(all) => Stored::Numbers(Array::from_values(&[all.len()], all)?),
            Attribute::Texts(all) => Stored::Strings(vec![all.len()], all.clone()),
            _ => return Err(invalid!("wanted dense values for the attribute `{name}`")),
        }))
    }

    pub fn maybe_tensor(&self, names: &[&str]) -> Result<Option<Tensor>> {
        self.stored(names)?.as_ref().map(Stored::tensor).transpose()
    }

    pub fn tensor(&self, names: &[&str]) -> Result<Tensor> {
        let missing = || invalid!("wanted the attribute `{}`, got none", names[0]);
        self.maybe_tensor(names)?.ok_or_else(missing)
    }
}

impl Call<'_> {
    pub fn optional(&self, input: usize) -> Option<&Tensor> {
        self.inputs.get(input).copied().flatten()
    }

    /// For an input that the op requires, though one before it may be left out.
    pub fn required(&self, input: usize) -> Result<&Tensor> {
        self.optional(input)
            .ok_or_else(|| invalid!("wanted input {input}, got none"))
    }

    /// All that are there.
    pub fn present(&self) -> Vec<Tensor> {
        self.inputs
            .iter()
            .flatten()
            .map(|&input| input.clone())
            .collect()
    }

    /// A short list that older opsets give as an attribute, and newer ones as an input.
    pub fn list(&self, name: &str, input: usize) -> Result<Option<Vec<i64>>> {
        match self.optional(input) {
            Some(given) => Ok(Some(given.few_integers(2 * MAX_RANK, name)?.to_vec())),
            None => Ok(self.maybe_ints(name)?.map(<[i64]>::to_vec)),
        }
    }

    /// Whether there is an input with elements. Exporters give an empty one for none.
    pub fn filled(&self, input: usize) -> Option<&Tensor> {
        self.optional(input).filter(|given| !given.count().is(0))
    }
}

/// Runs an op of the engine by its name, for its first output.
pub fn engine(name: &str, inputs: &[Tensor], ints: &[i64]) -> Result<Tensor> {
    let args = Args {
        inputs,
        ints,
        ..Args::default()
    };
    Ok(op::find(name)
        .expect("the op is declared")
        .call(args)?
        .swap_remove(0))
}
