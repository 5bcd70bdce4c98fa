//! The messages of a GraphDef, with TensorFlow's field numbers. Fields that are not here are
//! skipped on reading.

use super::attribute::Type;
use jarosite_base::DType;
use prost::bytes::Bytes;
use prost::{Message, Oneof};
use std::collections::BTreeMap;

#[derive(Clone, PartialEq, Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(message, optional, tag = "2")]
    pub library: Option<Library>,
    #[prost(message, optional, tag = "4")]
    pub versions: Option<Versions>,
}

impl Graph {
    /// Before version 22, and so without a version, a placeholder's empty shape meant any shape.
    pub fn upgrade_placeholders(&mut self) {
        if self.versions.as_ref().is_some_and(|own| own.producer >= 22) {
            return;
        }
        for node in self.nodes.iter_mut().filter(|own| own.op == "Placeholder") {
            let shape = node.attributes.get_mut("shape");
            if let Some(Value::Shape(shape)) = shape.and_then(|own| own.value.as_mut()) {
                shape.is_unranked |= shape.axes.is_empty();
            }
        }
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Library {
    #[prost(message, repeated, tag = "1")]
    pub functions: Vec<Definition>,
}

/// A function of the library.
#[derive(Clone, PartialEq, Message)]
pub struct Definition {
    #[prost(message, required, tag = "1")]
    pub signature: Signature,
    #[prost(message, repeated, tag = "3")]
    pub nodes: Vec<Node>,
    /// Where each output comes from.
    #[prost(btree_map = "string, string", tag = "4")]
    pub results: BTreeMap<String, String>,
    /// The values are nodes that every call must run.
    #[prost(btree_map = "string, string", tag = "6")]
    pub effects: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Signature {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub inputs: Vec<Argument>,
    #[prost(message, repeated, tag = "3")]
    pub outputs: Vec<Argument>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Argument {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(int32, tag = "3")]
    pub dtype: i32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Versions {
    #[prost(int32, tag = "1")]
    pub producer: i32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Node {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub op: String,
    #[prost(string, repeated, tag = "3")]
    pub inputs: Vec<String>,
    #[prost(string, tag = "4")]
    pub device: String,
    #[prost(btree_map = "string, message", tag = "5")]
    pub attributes: BTreeMap<String, Attribute>,
}

/// The node that an input such as `node`, `node:1` or `^node` names.
pub fn node_of(input: &str) -> &str {
    let name = input.trim_start_matches('^');
    name.rsplit_once(':').map_or(name, |(node, _)| node)
}

impl Node {
    pub fn new(op: &str, name: String, inputs: &[String]) -> Self {
        Self {
            name,
            op: op.into(),
            inputs: inputs.to_vec(),
            ..Self::default()
        }
    }

    /// A scalar constant with one control input.
    pub fn integer(name: String, value: i32, control: String) -> Self {
        let dtype = Type::of(DType::I32).0;
        let tensor = Tensor {
            dtype,
            ints: vec![value],
            ..Tensor::default()
        };
        Self::new("Const", name, &[control])
            .with("dtype", Value::Type(dtype))
            .with("value", Value::Tensor(tensor.into()))
    }

    pub fn placeholder(name: String, dtype: i32) -> Self {
        Self::new("Placeholder", name, &[]).with("dtype", Value::Type(dtype))
    }

    pub fn with(mut self, name: &str, value: Value) -> Self {
        let value = Some(value);
        self.attributes.insert(name.into(), Attribute { value });
        self
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        self.attributes.get(name)?.value.as_ref()
    }

    /// Notes are for TensorFlow's placer and optimiser, and may name nodes that are gone.
    pub fn drop_notes(&mut self) {
        self.attributes.retain(|name, _| !name.starts_with('_'));
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Attribute {
    #[prost(oneof = "Value", tags = "1, 2, 3, 4, 5, 6, 7, 8, 10")]
    pub value: Option<Value>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum Value {
    #[prost(message, boxed, tag = "1")]
    List(Box<List>),
    #[prost(bytes = "vec", tag = "2")]
    Text(Vec<u8>),
    #[prost(int64, tag = "3")]
    Int(i64),
    #[prost(float, tag = "4")]
    Float(f32),
    #[prost(bool, tag = "5")]
    Bool(bool),
    #[prost(int32, tag = "6")]
    Type(i32),
    #[prost(message, tag = "7")]
    Shape(Shape),
    #[prost(message, boxed, tag = "8")]
    Tensor(Box<Tensor>),
    #[prost(message, tag = "10")]
    Function(Function),
}

#[derive(Clone, PartialEq, Message)]
pub struct List {
    #[prost(bytes = "vec", repeated, tag = "2")]
    pub texts: Vec<Vec<u8>>,
    #[prost(int64, repeated, tag = "3")]
    pub ints: Vec<i64>,
    #[prost(float, repeated, tag = "4")]
    pub floats: Vec<f32>,
    #[prost(bool, repeated, tag = "5")]
    pub bools: Vec<bool>,
    #[prost(int32, repeated, tag = "6")]
    pub types: Vec<i32>,
    #[prost(message, repeated, tag = "7")]
    pub shapes: Vec<Shape>,
    #[prost(message, repeated, tag = "8")]
    pub tensors: Vec<Tensor>,
    #[prost(message, repeated, tag = "9")]
    pub functions: Vec<Function>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Function {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(btree_map = "string, message", tag = "2")]
    pub attributes: BTreeMap<String, Attribute>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Shape {
    #[prost(message, repeated, tag = "2")]
    pub axes: Vec<Axis>,
    #[prost(bool, tag = "3")]
    pub is_unranked: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Axis {
    #[prost(int64, tag = "1")]
    pub size: i64,
}

/// The values are in `content`, little-endian, or else in the list for the type. The last of a
/// short list fills the rest.
#[derive(Clone, PartialEq, Message)]
pub struct Tensor {
    #[prost(int32, tag = "1")]
    pub dtype: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
    #[prost(bytes = "bytes", tag = "4")]
    pub content: Bytes,
    #[prost(float, repeated, tag = "5")]
    pub floats: Vec<f32>,
    #[prost(double, repeated, tag = "6")]
    pub doubles: Vec<f64>,
    #[prost(int32, repeated, tag = "7")]
    pub ints: Vec<i32>,
    #[prost(bytes = "vec", repeated, tag = "8")]
    pub texts: Vec<Vec<u8>>,
    #[prost(int64, repeated, tag = "10")]
    pub longs: Vec<i64>,
    #[prost(bool, repeated, tag = "11")]
    pub bools: Vec<bool>,
    /// The bits of either 16-bit float.
    #[prost(int32, repeated, tag = "13")]
    pub halves: Vec<i32>,
    #[prost(uint32, repeated, tag = "16")]
    pub unsigned_ints: Vec<u32>,
    #[prost(uint64, repeated, tag = "17")]
    pub unsigned_longs: Vec<u64>,
}
