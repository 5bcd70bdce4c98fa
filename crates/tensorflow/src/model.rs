//! A graph with named inputs and outputs, as a model.

use super::flow::Flow;
use super::node::{Graph, Port};
use super::request::Request;
use super::session::Session;
use jarosite_base::{DType, Result, bail, invalid};
use jarosite_compiler::Profile;
use jarosite_compiler::served::{Declared, Served, Size, missing_feed};
use jarosite_ops::Tensor;
use std::collections::HashSet;
use std::iter::zip;
use std::sync::{Arc, PoisonError, RwLock};

pub struct GraphModel {
    graph: Arc<RwLock<Graph>>,
    session: Session,
    inputs: Vec<Declared>,
    outputs: Vec<Declared>,
    feeds: Vec<Port>,
    fetches: Vec<Port>,
}

impl Graph {
    /// Reads `node` or `node:output`.
    pub(super) fn port_named(&self, name: &str) -> Result<Port> {
        let numbered = name
            .rsplit_once(':')
            .and_then(|(node, index)| Some((node, index.parse().ok()?)));
        let (node, index) = numbered.unwrap_or((name, 0));
        let node = self
            .find(node)
            .ok_or_else(|| invalid!("the graph has no node named `{node}`"))?;
        let port = Port { node, index };
        self.output(port)
            .map(|_| port)
            .map_err(|error| invalid!("{error}"))
    }

    fn declared(&self, name: &str, port: Port) -> Result<Declared> {
        let output = self.output(port)?;
        let size =
            |dim: &jarosite_base::Dim| dim.known().map_or(Size::Free(String::new()), Size::Fixed);
        let sizes = output
            .dims
            .as_ref()
            .map(|dims| dims.iter().map(size).collect());
        Ok(Declared::new(name, output.of_type.dtype()?, sizes))
    }

    /// Whether the graph casts a tensor to integers before it has computed anything from it.
    fn casts_to_integers(&self, source: Port) -> bool {
        let mut same = HashSet::from([source]);
        for (id, node) in self.nodes.iter().enumerate() {
            for (index, input) in node.inputs.iter().enumerate() {
                if !same.contains(input) {
                    continue;
                } else if matches!(node.flow(), Some(Flow::Pass)) {
                    same.insert(Port { node: id, index });
                } else if node.op() == "Cast"
                    && node.outputs[0].of_type.dtype().is_ok_and(DType::is_integer)
                {
                    return true;
                }
            }
        }
        false
    }

    /// The placeholders, and the nodes that nothing reads.
    fn likely_ends(&self) -> [Vec<&str>; 2] {
        let read: HashSet<_> = self
            .nodes
            .iter()
            .flat_map(|node| &node.inputs)
            .map(|port| port.node)
            .collect();
        let inputs = self
            .nodes
            .iter()
            .filter(|node| matches!(node.flow(), Some(Flow::Placeholder)));
        let outputs = self.nodes.iter().enumerate();
        let outputs = outputs.filter(|(id, node)| {
            !read.contains(id) && !node.inputs.is_empty() && !node.outputs.is_empty()
        });
        [
            inputs.map(|node| &*node.name).take(8).collect(),
            outputs.map(|(_, node)| &*node.name).take(8).collect(),
        ]
    }
}

impl GraphModel {
    pub fn frozen(
        bytes: prost::bytes::Bytes,
        inputs: &[String],
        outputs: &[String],
    ) -> Result<Self> {
        let mut graph = Graph::default();
        graph.import(bytes, "")?;
        if outputs.is_empty() {
            let [inputs, outputs] = graph.likely_ends();
            bail!(
                "it is a frozen GraphDef, so name its inputs and outputs, which look like {inputs:?} and {outputs:?}"
            );
        }
        let named = |name: &String| Ok((name.clone(), graph.port_named(name)?));
        let [inputs, outputs] =
            [inputs, outputs].map(|names| names.iter().map(named).collect::<Result<Vec<_>>>());
        let graph = Arc::new(RwLock::new(graph));
        Self::new(graph.clone(), Session::new(graph), &inputs?, &outputs?)
    }

    /// The session is on the graph, and its variables have their values.
    pub(super) fn new(
        graph: Arc<RwLock<Graph>>,
        session: Session,
        inputs: &[(String, Port)],
        outputs: &[(String, Port)],
    ) -> Result<Self> {
        let declared = |all: &[(String, Port)]| {
            let graph = graph.read().unwrap_or_else(PoisonError::into_inner);
            all.iter()
                .map(|(name, port)| graph.declared(name, *port))
                .collect::<Result<_>>()
        };
        Ok(Self {
            inputs: declared(inputs)?,
            outputs: declared(outputs)?,
            feeds: inputs.iter().map(|(_, port)| *port).collect(),
            fetches: outputs.iter().map(|(_, port)| *port).collect(),
            graph,
            session,
        })
    }

    /// Puts what a signature declares in place of what the graph lets one infer.
    pub(super) fn declare(&mut self, shapes: impl Iterator<Item = Option<Vec<Size>>>) {
        for (end, sizes) in zip(self.inputs.iter_mut().chain(&mut self.outputs), shapes) {
            end.sizes = sizes.or(end.sizes.take());
        }
    }

    fn request(
        &self,
        feeds: &[Option<Tensor>],
        wanted: &[usize],
    ) -> Result<(Request, Vec<Tensor>)> {
        let given = zip(&self.feeds, feeds).filter_map(|(port, feed)| Some((*port, feed.clone()?)));
        let (ports, values) = given.unzip();
        let request = Request {
            feeds: ports,
            fetches: wanted.iter().map(|&output| self.fetches[output]).collect(),
            targets: Vec::new(),
        };
        if request.feeds.len() < self.feeds.len() {
            let graph = self.graph.read().unwrap_or_else(PoisonError::into_inner);
            let needed = request.needed(&graph);
            let is_missed = |port: &Port| {
                needed.contains(&port.node) && graph.nodes[port.node].inputs.is_empty()
            };
            if let Some(input) = self.feeds.iter().position(is_missed) {
                return Err(missing_feed(&self.inputs[input]));
            }
        }
        Ok((request, values))
    }
}

impl Served for GraphModel {
    fn inputs(&self) -> &[Declared] {
        &self.inputs
    }

    fn outputs(&self) -> &[Declared] {
        &self.outputs
    }

    fn run(
        &self,
        feeds: &[Option<Tensor>],
        wanted: &[usize],
        profile: Option<&mut Profile>,
    ) -> Result<Vec<Tensor>> {
        let (request, values) = self.request(feeds, wanted)?;
        self.session.run(&request, &values, profile)
    }

    fn listing(&self, feeds: &[Option<Tensor>], wanted: &[usize]) -> Result<String> {
        let (request, values) = self.request(feeds, wanted)?;
        self.session.listing(&request, &values)
    }

    fn takes_integers(&self, input: usize) -> bool {
        let graph = self.graph.read().unwrap_or_else(PoisonError::into_inner);
        graph.casts_to_integers(self.feeds[input])
    }

    fn node(&self, origin: usize) -> [String; 2] {
        let graph = self.graph.read().unwrap_or_else(PoisonError::into_inner);
        graph
            .node(origin)
            .map(|node| [node.op().into(), node.name.clone()])
            .unwrap_or_default()
    }
}
