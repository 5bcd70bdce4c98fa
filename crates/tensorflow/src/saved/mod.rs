//! Loads a SavedModel: its graph, and a session that has restored it and run its init op.
//!
//! The graph's own restore op says which tensor of the checkpoint goes to which variable. That
//! serves the names of TensorFlow 1's `Saver` and those of an object graph alike.

mod checkpoint;
mod index;
mod outline;
mod wire;

use crate::assets::Permit;
use crate::flow::Flow;
use crate::inline::inlined;
use crate::model::GraphModel;
use crate::node::{Graph, Port};
use crate::request::Request;
use crate::session::Session;
use checkpoint::Checkpoint;
use jarosite_base::memory::Reservation;
use jarosite_base::{DType, Result, bail, ensure, invalid, text};
use jarosite_compiler::Passes;
use jarosite_compiler::served::Size;
use jarosite_kernels::Array;
use jarosite_ops::Tensor;
use outline::Restored;
use prost::Message;
use prost::bytes::Bytes;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};
use wire::{End, MetaGraph};

const DEFAULT_SIGNATURE: &str = "serving_default";
const INIT_SIGNATURE: &str = "__saved_model_init_op";

pub struct SavedModel {
    /// That of `saved_model.pb`.
    path: PathBuf,
    /// Each with its tags.
    meta_graphs: Vec<(BTreeSet<String>, Bytes)>,
    _room: Reservation,
}

/// All of a SavedModel's graph that can run.
pub struct Bundle {
    pub graph: Arc<RwLock<Graph>>,
    pub session: Session,
    /// The MetaGraphDef, as it is in the file.
    pub meta_graph: Bytes,
}

fn decoded<M: Message + Default>(bytes: &Bytes) -> Result<M> {
    M::decode(bytes.clone()).map_err(|error| {
        invalid!("wanted a SavedModel, got bytes that are damaged or cut: {error}")
    })
}

/// The file keeps no order, so they go by name, with `output_2` before `output_10`.
fn in_order(ends: &BTreeMap<String, End>) -> Result<Vec<(&String, &End)>> {
    if let Some((name, _)) = ends.iter().find(|(_, end)| end.tensor.is_empty()) {
        bail!("wanted a dense tensor for `{name}`, got a sparse or a ragged one");
    }
    let mut ends = Vec::from_iter(ends);
    ends.sort_by_key(|(name, _)| {
        (
            name.trim_end_matches(|last: char| last.is_ascii_digit()),
            name.len(),
        )
    });
    Ok(ends)
}

fn sizes_of(end: &End) -> Option<Vec<Size>> {
    let shape = end.shape.as_ref().filter(|shape| !shape.is_unranked)?;
    let size = |axis: &crate::wire::Axis| {
        usize::try_from(axis.size).map_or(Size::Free(String::new()), Size::Fixed)
    };
    Some(shape.axes.iter().map(size).collect())
}

fn string(text: &str) -> Result<Tensor> {
    let key = Array::from_values(&[], &[text::key(text.as_bytes())])?;
    Ok(key.reinterpreted(DType::Utf8).into())
}

impl MetaGraph {
    /// The signatures that are for users.
    fn offered(&self) -> impl Iterator<Item = (&String, &wire::Signature)> {
        self.signatures
            .iter()
            .filter(|(name, _)| !name.starts_with("__saved_model_"))
    }

    fn signature(&self, name: Option<&str>) -> Result<wire::Signature> {
        let names: Vec<_> = self.offered().map(|(name, _)| &**name).collect();
        let name = match (name, &names[..]) {
            (_, []) => bail!("it has no signature: pass `signatures` to `tf.saved_model.save`"),
            (Some(name), _) | (None, &[name]) => name,
            (None, _) if names.contains(&DEFAULT_SIGNATURE) => DEFAULT_SIGNATURE,
            (None, _) => {
                bail!("it has no `{DEFAULT_SIGNATURE}`, so name one of the signatures {names:?}")
            }
        };
        ensure!(
            names.contains(&name),
            "wanted a signature among {names:?}, got `{name}`"
        );
        Ok(self.signatures[name].clone())
    }

    fn init_op(&self) -> Option<String> {
        let declared = self.signatures.get(INIT_SIGNATURE);
        let declared = declared.and_then(|own| Some(&own.outputs.get(INIT_SIGNATURE)?.tensor));
        let collected = |key| self.collections.get(key)?.nodes.names.first();
        let found = declared.or(collected("saved_model_main_op"));
        found.or(collected("legacy_init_op")).cloned()
    }

    /// The tensors that take the name of a file, each with that name.
    fn file_names(&self) -> Result<Vec<(String, String)>> {
        let mut assets = self.assets.clone();
        if let Some(older) = self
            .collections
            .get("saved_model_assets")
            .filter(|_| assets.is_empty())
        {
            assets = older
                .messages
                .all
                .iter()
                .map(|any| decoded(&any.encoded))
                .collect::<Result<_>>()?;
        }
        let named = |asset: wire::Asset| (asset.end.tensor, format!("assets/{}", asset.file));
        let checkpoint = (self.saver.filename_tensor.clone(), String::new());
        Ok(assets.into_iter().map(named).chain([checkpoint]).collect())
    }

    /// Takes the nodes out. They lose their devices, which are those that the model was trained on.
    fn take_nodes(&mut self) -> Result<(Vec<crate::wire::Node>, Reservation)> {
        for node in &mut self.graph.nodes {
            node.device.clear();
            node.drop_notes();
        }
        inlined(std::mem::take(&mut self.graph))
    }
}

/// What is left to do once the graph is made.
struct Start<'a> {
    path: &'a Path,
    graph: &'a Graph,
    file_names: Vec<(String, String)>,
    restored: Vec<Restored>,
}

impl Start<'_> {
    /// Returns a request for some targets, and its feeds.
    fn request(&self, targets: Vec<usize>) -> Result<(Request, Vec<Tensor>)> {
        let mut request = Request {
            targets,
            ..Request::default()
        };
        let (needed, mut feeds) = (request.needed(self.graph), Vec::new());
        let port = |name: &str| {
            let port = self.graph.port_named(name).ok();
            port.filter(|port| needed.binary_search(&port.node).is_ok())
        };
        for (tensor, file) in &self.file_names {
            if let Some(port) = port(tensor).filter(|port| !request.feeds.contains(port)) {
                request.feeds.push(port);
                feeds.push(string(file)?);
            }
        }
        let restored = self
            .restored
            .iter()
            .filter_map(|own| Some((port(&own.placeholder)?, own)));
        let restored: Vec<_> = restored.collect();
        if !restored.is_empty() {
            let checkpoint = Checkpoint::beside(self.path)?;
            for (port, Restored { name, slice, .. }) in restored {
                request.feeds.push(port);
                feeds.push(checkpoint.tensor(name, slice)?);
            }
        }
        Ok((request, feeds))
    }
}

/// Those of the writes that go to variables which some nodes need.
fn needed_writes(graph: &Graph, writes: Vec<usize>, targets: Vec<usize>) -> Vec<usize> {
    let request = Request {
        targets,
        ..Request::default()
    };
    let needed = request
        .needed(graph)
        .into_iter()
        .map(|node| &graph.nodes[node]);
    let variables = needed.filter(|node| matches!(node.flow(), Some(Flow::Variable)));
    let keys: HashSet<_> = variables.map(|node| node.variable_key()).collect();
    let is_needed = |&write: &usize| {
        let key = graph.variable_of(graph.nodes[write].inputs[0]);
        key.is_none_or(|key| keys.contains(&key))
    };
    writes.into_iter().filter(is_needed).collect()
}

impl SavedModel {
    /// The file that makes a folder a SavedModel.
    pub const FILE: &str = "saved_model.pb";

    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        ensure!(
            path.is_file(),
            "wanted a folder with `{}`, got none",
            Self::FILE
        );
        let (bytes, _room) = crate::assets::read_beside(&path, Self::FILE)?;
        Self::read(bytes.into(), &path)
    }

    /// `bytes` are those of the file at `path`, whose folder has the variables and the assets.
    pub fn read(bytes: Bytes, path: &Path) -> Result<Self> {
        let tagged = |bytes: Bytes| {
            let tags = decoded::<wire::Tagged>(&bytes)?.facts.tags;
            Ok((tags.into_iter().collect(), bytes))
        };
        let room = Reservation::new(bytes.len(), 1)?;
        let all = decoded::<wire::SavedModel>(&bytes)?.meta_graphs;
        Ok(Self {
            _room: room,
            path: path.into(),
            meta_graphs: all.into_iter().map(tagged).collect::<Result<_>>()?,
        })
    }

    fn tagged(&self, tags: &[String]) -> Result<&Bytes> {
        let wanted = BTreeSet::from_iter(tags.iter().cloned());
        let found = self.meta_graphs.iter().find(|(own, _)| *own == wanted);
        found.map(|(_, bytes)| bytes).ok_or_else(|| {
            let offered = Vec::from_iter(self.meta_graphs.iter().map(|(own, _)| own));
            invalid!("wanted a graph with the tags {wanted:?}, got graphs with {offered:?}")
        })
    }

    /// Every signature must be able to run.
    pub fn bundle(&self, tags: &[String]) -> Result<Bundle> {
        let meta_graph = self.tagged(tags)?.clone();
        let mut meta: MetaGraph = decoded(&meta_graph)?;
        let (nodes, _room) = meta.take_nodes()?;
        let outputs = meta.offered().flat_map(|(_, own)| own.outputs.values());
        let roots: Vec<_> = outputs
            .map(|end| &*end.tensor)
            .filter(|name| !name.is_empty())
            .collect();
        let (graph, session) = self.start(&meta, nodes, &roots, true)?;
        Ok(Bundle {
            graph,
            session,
            meta_graph,
        })
    }

    /// One signature, of the only graph or else of the one for serving.
    pub fn model(&self, signature: Option<&str>) -> Result<GraphModel> {
        let mut meta: MetaGraph = decoded(match &self.meta_graphs[..] {
            [(_, only)] => only,
            _ => self.tagged(&["serve".into()])?,
        })?;
        let signature = meta.signature(signature)?;
        let (inputs, outputs) = (in_order(&signature.inputs)?, in_order(&signature.outputs)?);
        let (mut nodes, _room) = meta.take_nodes()?;
        let fed = Vec::from_iter(inputs.iter().map(|(_, end)| (&*end.tensor, end.dtype)));
        let fed = outline::cut_at(&mut nodes, &fed);
        let fetched = outputs.iter().map(|(_, end)| &*end.tensor);
        let tensors: Vec<_> = fed.iter().map(|name| &**name).chain(fetched).collect();
        let (graph, session) = self.start(&meta, nodes, &tensors, false)?;

        let ends = || inputs.iter().chain(&outputs);
        let ports = {
            let graph = graph.read().expect("no other thread has it");
            let port = |(&(name, _), tensor): (&(&String, _), &&str)| {
                Ok((name.clone(), graph.port_named(tensor)?))
            };
            ends()
                .zip(&tensors)
                .map(port)
                .collect::<Result<Vec<(String, Port)>>>()?
        };
        let (fed, fetched) = ports.split_at(inputs.len());
        let mut model = GraphModel::new(graph, session, fed, fetched)?;
        model.declare(ends().map(|(_, end)| sizes_of(end)));
        Ok(model)
    }

    /// Unless it `keeps_all`, it restores only what the `roots` need, and so no optimiser's state.
    fn start(
        &self,
        meta: &MetaGraph,
        mut nodes: Vec<crate::wire::Node>,
        roots: &[&str],
        keeps_all: bool,
    ) -> Result<(Arc<RwLock<Graph>>, Session)> {
        let (init, restored) = (meta.init_op(), outline::cut_at_checkpoint(&mut nodes));
        let roots: Vec<_> = roots.iter().copied().chain(init.as_deref()).collect();
        let (graph, writes) = outline::graph_of(nodes, &roots, &meta.saver.restore_op, keeps_all)?;
        let find = |name: &str| graph.find(crate::wire::node_of(name));
        let mut writes = writes.iter().filter_map(|name| find(name)).collect();
        if !keeps_all {
            writes = needed_writes(
                &graph,
                writes,
                roots.iter().copied().filter_map(find).collect(),
            );
        }
        let start = Start {
            path: &self.path,
            graph: &graph,
            file_names: meta.file_names()?,
            restored,
        };
        let init = Vec::from_iter(init.as_deref().and_then(find));
        let runs = [start.request(writes)?, start.request(init)?];

        let graph = Arc::new(RwLock::new(graph));
        let session = Session::with_passes(graph.clone(), Passes::Off);
        let _permit = Permit::new(&self.path);
        for (request, feeds) in runs
            .iter()
            .filter(|(request, _)| !request.targets.is_empty())
        {
            session.run(request, feeds, None)?;
        }
        Ok((graph, session.settled()))
    }
}
