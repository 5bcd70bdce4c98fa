//! The messages of a SavedModel and of its checkpoint, with TensorFlow's field numbers.

use crate::wire::{Graph, Shape};
use prost::Message;
use prost::bytes::Bytes;
use std::collections::BTreeMap;

#[derive(Clone, PartialEq, Message)]
pub struct SavedModel {
    /// Each is a [`MetaGraph`], and starts as a [`Tagged`].
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub meta_graphs: Vec<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Tagged {
    #[prost(message, required, tag = "1")]
    pub facts: Facts,
}

#[derive(Clone, PartialEq, Message)]
pub struct Facts {
    #[prost(string, repeated, tag = "4")]
    pub tags: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct MetaGraph {
    #[prost(message, required, tag = "2")]
    pub graph: Graph,
    #[prost(message, required, tag = "3")]
    pub saver: Saver,
    #[prost(btree_map = "string, message", tag = "4")]
    pub collections: BTreeMap<String, Collection>,
    #[prost(btree_map = "string, message", tag = "5")]
    pub signatures: BTreeMap<String, Signature>,
    #[prost(message, repeated, tag = "6")]
    pub assets: Vec<Asset>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Saver {
    #[prost(string, tag = "1")]
    pub filename_tensor: String,
    #[prost(string, tag = "3")]
    pub restore_op: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Collection {
    #[prost(message, required, tag = "1")]
    pub nodes: Names,
    #[prost(message, required, tag = "5")]
    pub messages: Messages,
}

#[derive(Clone, PartialEq, Message)]
pub struct Names {
    #[prost(string, repeated, tag = "1")]
    pub names: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Messages {
    #[prost(message, repeated, tag = "1")]
    pub all: Vec<Any>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Any {
    #[prost(bytes = "bytes", tag = "2")]
    pub encoded: Bytes,
}

#[derive(Clone, PartialEq, Message)]
pub struct Signature {
    #[prost(btree_map = "string, message", tag = "1")]
    pub inputs: BTreeMap<String, End>,
    #[prost(btree_map = "string, message", tag = "2")]
    pub outputs: BTreeMap<String, End>,
}

/// An input or an output. One that is sparse or ragged has no `tensor`.
#[derive(Clone, PartialEq, Message)]
pub struct End {
    #[prost(string, tag = "1")]
    pub tensor: String,
    #[prost(int32, tag = "2")]
    pub dtype: i32,
    #[prost(message, optional, tag = "3")]
    pub shape: Option<Shape>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Asset {
    #[prost(message, required, tag = "1")]
    pub end: End,
    #[prost(string, tag = "2")]
    pub file: String,
}

/// What a checkpoint's index holds under the empty key.
#[derive(Clone, PartialEq, Message)]
pub struct Header {
    #[prost(int32, tag = "1")]
    pub shards: i32,
    #[prost(bool, tag = "2")]
    pub is_big_endian: bool,
}

/// Where a tensor of a checkpoint lies.
#[derive(Clone, PartialEq, Message)]
pub struct Entry {
    #[prost(int32, tag = "1")]
    pub dtype: i32,
    #[prost(message, required, tag = "2")]
    pub shape: Shape,
    #[prost(int32, tag = "3")]
    pub shard: i32,
    #[prost(uint64, tag = "4")]
    pub offset: u64,
    #[prost(uint64, tag = "5")]
    pub size: u64,
    #[prost(fixed32, tag = "6")]
    pub checksum: u32,
    /// If there are any, each has an entry of its own, and this one has no bytes.
    #[prost(bytes = "bytes", repeated, tag = "7")]
    pub slices: Vec<Bytes>,
}
