//! A model as it was read: its graphs, their nodes, and its functions.

use super::stored::{Stored, element_type};
use super::wire::{self, decode, decode_numbers};
use jarosite_base::layout::MAX_RANK;
use jarosite_base::memory::Reservation;
use jarosite_base::{DType, Error, Result, ensure, invalid};
use jarosite_compiler::served::Size;
use prost::bytes::Bytes;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

/// Of graphs within graphs, and of calls of functions. Reading recurses once for each level.
pub const DEEPEST_NESTING: usize = 32;
/// About what a node, an attribute or a tensor takes beside its names and values.
const PART_BYTES: usize = 512;

#[derive(Clone)]
pub enum Attribute {
    Int(i64),
    Float(f32),
    Text(String),
    Tensor(Stored),
    Graph(Arc<Graph>),
    Ints(Arc<Vec<i64>>),
    Floats(Arc<Vec<f32>>),
    Texts(Arc<Vec<Vec<u8>>>),
    /// In a function, the caller's attribute of this name.
    Reference(String),
    /// A type, a sparse tensor or a list of graphs, which no op here takes.
    Other,
}

pub type Attributes = BTreeMap<String, Attribute>;
/// For each domain. ONNX's own is the empty one.
pub type Opsets = BTreeMap<String, i64>;

pub struct Node {
    pub name: String,
    pub op: String,
    pub domain: String,
    pub overload: String,
    /// An empty name stands for one that is left out.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub attributes: Attributes,
}

/// An input or an output of a graph.
pub struct Value {
    pub name: String,
    /// `None` unless it is declared as a tensor.
    pub dtype: Option<DType>,
    pub sizes: Option<Vec<Size>>,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    pub initializers: Vec<(String, Stored)>,
    pub inputs: Vec<Value>,
    pub outputs: Vec<Value>,
}

pub struct Function {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub nodes: Vec<Node>,
    pub defaults: Attributes,
    pub opsets: Opsets,
}

pub struct File {
    pub graph: Graph,
    pub opsets: Opsets,
    /// By domain, name and overload.
    pub functions: HashMap<[String; 3], Function>,
    _room: Reservation,
}

#[derive(Default)]
struct Reader<'a> {
    model_path: Option<&'a Path>,
    room: Reservation,
    depth: usize,
    /// If set, it gathers the files of external data, and no tensor is read.
    listed: Option<BTreeSet<String>>,
}

fn domain(name: String) -> String {
    if name == "ai.onnx" {
        String::new()
    } else {
        name
    }
}

fn opsets(all: &[Bytes]) -> Result<Opsets> {
    let opset = |bytes| decode::<wire::Opset>(bytes).map(|own| (domain(own.domain), own.version));
    all.iter().map(opset).collect()
}

impl File {
    pub fn read(bytes: &Bytes, model_path: Option<&Path>) -> Result<Self> {
        let mut reader = Reader {
            model_path,
            ..Reader::default()
        };
        reader.file(bytes)
    }
}

/// The files that hold a model's external data, as it names them.
pub fn external_files(bytes: Bytes) -> Result<Vec<String>> {
    let mut reader = Reader {
        listed: Some(BTreeSet::new()),
        ..Reader::default()
    };
    reader.file(&bytes)?;
    Ok(reader.listed.into_iter().flatten().collect())
}

impl Reader<'_> {
    fn file(&mut self, bytes: &Bytes) -> Result<File> {
        let model: wire::Model = decode(bytes)?;
        let missing = || invalid!("wanted an ONNX model, got a file without a graph");
        Ok(File {
            graph: self.graph(&model.graph.ok_or_else(missing)?)?,
            opsets: opsets(&model.opsets)?,
            functions: self.each(&model.functions, Self::function)?,
            _room: std::mem::take(&mut self.room),
        })
    }

    fn each<T, All: FromIterator<T>>(
        &mut self,
        parts: &[Bytes],
        read: fn(&mut Self, &Bytes) -> Result<T>,
    ) -> Result<All> {
        self.room.grow(parts.len().saturating_mul(PART_BYTES))?;
        parts.iter().map(|part| read(self, part)).collect()
    }

    fn graph(&mut self, bytes: &Bytes) -> Result<Graph> {
        self.depth += 1;
        ensure!(
            self.depth <= DEEPEST_NESTING,
            "wanted graphs nested at most {DEEPEST_NESTING} deep"
        );
        let graph: wire::Graph = decode(bytes)?;
        if !graph.sparse_initializers.is_empty() {
            return Err(Error::Unsupported("Jarosite has no sparse tensors".into()));
        }
        let graph = Graph {
            nodes: self.each(&graph.nodes, Self::node)?,
            initializers: self.each(&graph.initializers, Self::tensor)?,
            inputs: self.each(&graph.inputs, Self::value)?,
            outputs: self.each(&graph.outputs, Self::value)?,
        };
        self.depth -= 1;
        Ok(graph)
    }

    fn function(&mut self, bytes: &Bytes) -> Result<([String; 3], Function)> {
        let function: wire::Function = decode(bytes)?;
        let body = Function {
            inputs: function.inputs,
            outputs: function.outputs,
            nodes: self.each(&function.nodes, Self::node)?,
            defaults: self.each(&function.defaults, Self::attribute)?,
            opsets: opsets(&function.opsets)?,
        };
        Ok((
            [domain(function.domain), function.name, function.overload],
            body,
        ))
    }

    fn node(&mut self, bytes: &Bytes) -> Result<Node> {
        let node: wire::Node = decode(bytes)?;
        self.room
            .grow((node.inputs.len() + node.outputs.len()) * 2 * size_of::<String>())?;
        let name = match (node.name.is_empty(), node.outputs.first()) {
            (true, Some(output)) => output.clone(),
            _ => node.name,
        };
        let attributes = self.each(&node.attributes, Self::attribute);
        Ok(Node {
            attributes: attributes
                .map_err(|error| error.within(format_args!("{} `{name}`", node.op)))?,
            name,
            op: node.op,
            domain: domain(node.domain),
            overload: node.overload,
            inputs: node.inputs,
            outputs: node.outputs,
        })
    }

    fn attribute(&mut self, bytes: &Bytes) -> Result<(String, Attribute)> {
        let own: wire::Attribute = decode(bytes)?;
        let mut lists = || {
            let lists: wire::Lists = decode_numbers(bytes)?;
            self.room
                .grow(8 * lists.ints.len() + 4 * lists.floats.len() + 64 * lists.texts.len())?;
            Ok::<_, Error>(lists)
        };
        let value = match own.kind {
            _ if !own.reference.is_empty() => Attribute::Reference(own.reference),
            1 => Attribute::Float(own.float),
            2 => Attribute::Int(own.int),
            3 => Attribute::Text(String::from_utf8_lossy(&own.text).into()),
            4 => Attribute::Tensor(self.tensor(&own.tensor)?.1),
            5 => Attribute::Graph(Arc::new(self.graph(&own.graph)?)),
            6 => Attribute::Floats(Arc::new(lists()?.floats)),
            7 => Attribute::Ints(Arc::new(lists()?.ints)),
            8 => Attribute::Texts(Arc::new(
                lists()?.texts.iter().map(|text| text.to_vec()).collect(),
            )),
            _ => Attribute::Other,
        };
        Ok((own.name, value))
    }

    fn tensor(&mut self, bytes: &Bytes) -> Result<(String, Stored)> {
        let mut tensor: wire::Tensor = decode_numbers(bytes)?;
        self.room.grow(64 * tensor.texts.len())?;
        let name = std::mem::take(&mut tensor.name);
        if let Some(listed) = &mut self.listed {
            listed.extend(
                tensor
                    .external
                    .remove("location")
                    .filter(|_| tensor.is_external),
            );
            return Ok((name, Stored::Strings(vec![0], Arc::default())));
        }
        match Stored::read(tensor, self.model_path) {
            Ok(stored) => Ok((name, stored)),
            Err(error) => Err(error.within(format_args!("the tensor `{name}`"))),
        }
    }

    fn value(&mut self, bytes: &Bytes) -> Result<Value> {
        let wire::Value { name, mut of_type } = decode(bytes)?;
        if let Some(optional) = of_type.as_mut().and_then(|own| own.optional.take()) {
            of_type = optional.of_type;
        }
        let tensor = of_type
            .and_then(|own| own.tensor)
            .filter(|own| own.element != 0);
        let dtype = tensor.as_ref().map(|own| element_type(own.element.into()));
        let shape = tensor
            .and_then(|own| own.shape)
            .map(|shape| decode::<wire::Shape>(&shape));
        let axes = shape.transpose()?.map(|shape| shape.axes);
        ensure!(
            axes.as_ref().is_none_or(|axes| axes.len() <= MAX_RANK),
            "wanted at most {MAX_RANK} axes for `{name}`"
        );
        let size = |axis: wire::Axis| match axis.size.map(usize::try_from) {
            Some(Ok(size)) => Size::Fixed(size),
            _ => Size::Free(axis.name),
        };
        Ok(Value {
            name,
            dtype: dtype.transpose()?,
            sizes: axes.map(|axes| axes.into_iter().map(size).collect()),
        })
    }
}
