//! What the description of an op sees of a node: its inputs and its attributes.

use super::attribute::{Attributes, Item, Type};
use jarosite_base::{DType, Dims, Result, invalid};
use jarosite_ops::Tensor;
use jarosite_ops::op::{self, OwnedArgs};
use std::ops::Index;

/// The signature has been checked, so an attribute that it declares is there, and of its kind.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub inputs: &'a [Tensor],
    pub attributes: &'a Attributes,
}

impl Index<usize> for Call<'_> {
    type Output = Tensor;

    fn index(&self, input: usize) -> &Tensor {
        &self.inputs[input]
    }
}

macro_rules! getters {
    ($($name:ident -> $type:ty: $pattern:pat => $value:expr;)+) => {$(
        pub fn $name(&self, name: &str) -> $type {
            match self.items(name) {
                [$pattern] => $value,
                other => panic!("the signature let {other:?} through for `{name}`"),
            }
        }
    )+};
}

impl<'a> Call<'a> {
    pub fn items(&self, name: &str) -> &'a [Item] {
        self.attributes[name].items()
    }

    getters! {
        int -> i64: Item::Int(value) => *value;
        float -> f64: Item::Float(value) => f64::from(*value);
        flag -> bool: Item::Bool(value) => *value;
        wire_type -> Type: Item::Type(value) => *value;
        shape -> Option<Dims>: Item::Shape(dims) => dims.clone();
        text -> std::borrow::Cow<'a, str>: Item::Text(text) => String::from_utf8_lossy(text);
    }

    pub fn dtype(&self, name: &str) -> Result<DType> {
        self.wire_type(name).dtype()
    }

    pub fn ints(&self, name: &str) -> Vec<i64> {
        self.items(name)
            .iter()
            .filter_map(|item| {
                if let Item::Int(value) = item {
                    Some(*value)
                } else {
                    None
                }
            })
            .collect()
    }

    /// Runs an op of the engine on this node's inputs.
    ///
    /// The mapping is its name, then words such as `i=axis,0` for integer, float (`t`), boolean
    /// (`b`) and type (`d`) arguments, each an attribute or a number. `x=1,0` picks the inputs.
    pub fn forward(&self, mapping: &str) -> Result<Vec<Tensor>> {
        let mut words = mapping.split(' ');
        let name = words.next().unwrap_or_default();
        let op = op::find(name).ok_or_else(|| invalid!("the engine has no op `{name}`"))?;
        let mut args = OwnedArgs {
            inputs: self.inputs.to_vec(),
            ..OwnedArgs::default()
        };
        for (list, sources) in words.filter_map(|word| word.split_once('=')) {
            if list == "x" {
                args.inputs.clear();
            }
            for source in sources.split(',') {
                let literal = source.parse().ok().map(|number| [Item::Int(number)]);
                let items = match &literal {
                    Some(items) => items,
                    None => self.items(source),
                };
                for item in items {
                    self.append(list, item, &mut args)?;
                }
            }
        }
        Ok(op.call(args.borrowed())?.into_vec())
    }

    fn append(&self, list: &str, item: &Item, args: &mut OwnedArgs) -> Result<()> {
        let integer = match *item {
            Item::Int(value) => value,
            Item::Bool(value) => value.into(),
            Item::Type(given) => given.dtype()?.code(),
            _ => 0,
        };
        match (list, item) {
            ("x", _) => args.inputs.push(self[integer as usize].clone()),
            ("t", Item::Float(value)) => args.floats.push(f64::from(*value)),
            ("t", _) => args.floats.push(integer as f64),
            ("b", _) => args.bools.push(integer != 0),
            ("d", _) => args.dtypes.push(DType::from_code(integer)?),
            _ => args.ints.push(integer),
        }
        Ok(())
    }

    /// [`Call::forward`] on other inputs, for its first output.
    pub fn apply(&self, mapping: &str, inputs: &[Tensor]) -> Result<Tensor> {
        Ok(Call { inputs, ..*self }.forward(mapping)?.swap_remove(0))
    }
}
