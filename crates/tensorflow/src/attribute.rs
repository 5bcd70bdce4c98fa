//! The values of attributes, and their wire form.

use super::constant::Constant;
use super::wire;
use jarosite_base::layout::MAX_RANK;
use jarosite_base::{DType, Dim, Dims, Result, bail, ensure, invalid};
use std::collections::BTreeMap;
use std::fmt;

/// The type of an output, as TensorFlow's wire number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type(pub i32);

const TYPES: [(i32, &str, Option<DType>); 16] = [
    (1, "float", Some(DType::F32)),
    (2, "double", Some(DType::F64)),
    (3, "int32", Some(DType::I32)),
    (4, "uint8", Some(DType::U8)),
    (5, "int16", Some(DType::I16)),
    (6, "int8", Some(DType::I8)),
    (7, "string", Some(DType::Utf8)),
    (9, "int64", Some(DType::I64)),
    (10, "bool", Some(DType::Bool)),
    (14, "bfloat16", Some(DType::BF16)),
    (17, "uint16", Some(DType::U16)),
    (19, "half", Some(DType::F16)),
    (20, "resource", None),
    (21, "variant", None),
    (22, "uint32", Some(DType::U32)),
    (23, "uint64", Some(DType::U64)),
];

impl Type {
    /// The handle of a variable.
    pub const RESOURCE: Type = Type(20);

    pub fn of(dtype: DType) -> Self {
        Self(
            TYPES
                .iter()
                .find(|row| row.2 == Some(dtype))
                .expect("every type is listed")
                .0,
        )
    }

    pub fn named(name: &str) -> Option<Self> {
        TYPES
            .iter()
            .find(|row| row.1 == name)
            .map(|row| Self(row.0))
    }

    pub fn is_supported(self) -> bool {
        TYPES.iter().any(|row| row.0 == self.0)
    }

    pub fn dtype(self) -> Result<DType> {
        let dtype = TYPES
            .iter()
            .find(|row| row.0 == self.0)
            .and_then(|row| row.2);
        dtype.ok_or_else(|| invalid!("wanted the type of a tensor, got {self:?}"))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match TYPES.iter().find(|row| row.0 == self.0) {
            Some(row) => f.write_str(row.1),
            None => write!(f, "type number {}", self.0),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Int(i64),
    Float(f32),
    Bool(bool),
    Text(Vec<u8>),
    Type(Type),
    /// `None` if the rank is unknown.
    Shape(Option<Dims>),
    Tensor(Box<Constant>),
    /// An op, with its attributes.
    Function(String, Attributes),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Attribute {
    One(Item),
    List(Vec<Item>),
}

pub type Attributes = BTreeMap<String, Attribute>;

impl Item {
    /// The word for it in a signature.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Bool(_) => "bool",
            Self::Text(_) => "string",
            Self::Type(_) => "type",
            Self::Shape(_) => "shape",
            Self::Tensor(_) => "tensor",
            Self::Function(..) => "func",
        }
    }

    /// A shape from sizes, of which -1 is unknown.
    pub fn shape(sizes: impl ExactSizeIterator<Item = i64>) -> Result<Self> {
        ensure!(
            sizes.len() <= MAX_RANK,
            "wanted at most {MAX_RANK} axes, got {}",
            sizes.len()
        );
        let dims = sizes.map(Dim::checked_or_unknown).collect::<Result<_>>()?;
        Ok(Self::Shape(Some(dims)))
    }

    fn from_wire(value: wire::Value) -> Result<Self> {
        use wire::Value;
        Ok(match value {
            Value::Int(value) => Self::Int(value),
            Value::Float(value) => Self::Float(value),
            Value::Bool(value) => Self::Bool(value),
            Value::Text(text) => Self::Text(text),
            Value::Type(number) => Self::Type(Type(number)),
            Value::Shape(shape) if shape.is_unranked => Self::Shape(None),
            Value::Shape(shape) => Self::shape(shape.axes.iter().map(|axis| axis.size))?,
            Value::Tensor(tensor) => Self::Tensor(Box::new(Constant::from_wire(*tensor)?)),
            Value::Function(function) => {
                Self::Function(function.name, all_from_wire(function.attributes)?)
            }
            Value::List(_) => bail!("wanted one value, got a list"),
        })
    }

    fn to_wire(&self) -> Result<wire::Value> {
        use wire::Value;
        Ok(match self {
            Self::Int(value) => Value::Int(*value),
            Self::Float(value) => Value::Float(*value),
            Self::Bool(value) => Value::Bool(*value),
            Self::Text(text) => Value::Text(text.clone()),
            Self::Type(number) => Value::Type(number.0),
            Self::Shape(dims) => Value::Shape(shape_to_wire(dims.as_deref())),
            Self::Tensor(constant) => Value::Tensor(Box::new(constant.to_wire()?)),
            Self::Function(name, attributes) => Value::Function(wire::Function {
                name: name.clone(),
                attributes: all_to_wire(attributes.iter())?,
            }),
        })
    }
}

pub(super) fn shape_to_wire(dims: Option<&[Dim]>) -> wire::Shape {
    let axes = dims.unwrap_or_default().iter().map(|dim| wire::Axis {
        size: bytemuck::cast(*dim),
    });
    wire::Shape {
        axes: axes.collect(),
        is_unranked: dims.is_none(),
    }
}

impl Attribute {
    pub fn items(&self) -> &[Item] {
        match self {
            Self::One(item) => std::slice::from_ref(item),
            Self::List(items) => items,
        }
    }

    pub fn types(types: impl IntoIterator<Item = Type>) -> Self {
        Self::List(types.into_iter().map(Item::Type).collect())
    }

    fn from_wire(attribute: wire::Attribute) -> Result<Self> {
        use wire::Value;
        let list = match attribute.value {
            Some(Value::List(list)) => *list,
            Some(value) => return Item::from_wire(value).map(Self::One),
            None => bail!("wanted a value, got none"),
        };
        let values = (list.texts.into_iter().map(Value::Text))
            .chain(list.ints.into_iter().map(Value::Int))
            .chain(list.floats.into_iter().map(Value::Float))
            .chain(list.bools.into_iter().map(Value::Bool))
            .chain(list.types.into_iter().map(Value::Type))
            .chain(list.shapes.into_iter().map(Value::Shape))
            .chain(
                list.tensors
                    .into_iter()
                    .map(|tensor| Value::Tensor(Box::new(tensor))),
            )
            .chain(list.functions.into_iter().map(Value::Function));
        values
            .map(Item::from_wire)
            .collect::<Result<_>>()
            .map(Self::List)
    }

    fn to_wire(&self) -> Result<wire::Value> {
        use wire::Value;
        if let Self::One(item) = self {
            return item.to_wire();
        }
        let mut list = wire::List::default();
        for item in self.items() {
            match item.to_wire()? {
                Value::Int(value) => list.ints.push(value),
                Value::Float(value) => list.floats.push(value),
                Value::Bool(value) => list.bools.push(value),
                Value::Text(text) => list.texts.push(text),
                Value::Type(number) => list.types.push(number),
                Value::Shape(shape) => list.shapes.push(shape),
                Value::Tensor(tensor) => list.tensors.push(*tensor),
                Value::Function(function) => list.functions.push(function),
                Value::List(_) => unreachable!("an item is no list"),
            }
        }
        Ok(Value::List(Box::new(list)))
    }
}

pub(super) fn all_from_wire(attributes: BTreeMap<String, wire::Attribute>) -> Result<Attributes> {
    let read = |(name, value): (String, _)| match Attribute::from_wire(value) {
        Ok(value) => Ok((name, value)),
        Err(error) => Err(error.within(format_args!("attribute `{name}`"))),
    };
    attributes.into_iter().map(read).collect()
}

pub(super) fn all_to_wire<'a>(
    attributes: impl Iterator<Item = (&'a String, &'a Attribute)>,
) -> Result<BTreeMap<String, wire::Attribute>> {
    attributes
        .map(|(name, value)| {
            Ok((
                name.clone(),
                wire::Attribute {
                    value: Some(value.to_wire()?),
                },
            ))
        })
        .collect()
}
