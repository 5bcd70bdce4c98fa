//! Import and export of a GraphDef.

use super::attribute::{all_from_wire, all_to_wire};
use super::draft::{Draft, Inputs};
use super::inline::inlined;
use super::node::{Graph, Node, Port};
use super::thaw::thaw_written;
use super::{catalog, wire};
use jarosite_base::memory::list_for;
use jarosite_base::{Error, Result, ensure, invalid};
use prost::Message;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};

/// That of TensorFlow 1.15.
const PRODUCER: i32 = 134;

/// An input as a GraphDef names it: a node of the same file, and an output or a control edge.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub node: usize,
    output: Option<usize>,
}

pub(super) fn links(nodes: &[wire::Node]) -> Result<Vec<Vec<Link>>> {
    let positions: HashMap<&str, usize> = nodes
        .iter()
        .zip(0..)
        .map(|(node, at)| (&*node.name, at))
        .collect();
    let link = |input: &str| {
        let (name, output) = match (input.strip_prefix('^'), input.rsplit_once(':')) {
            (Some(name), _) => (name, None),
            (None, Some((name, index))) => (name, Some(index.parse().ok()?)),
            (None, None) => (input, Some(0)),
        };
        Some(Link {
            node: *positions.get(name)?,
            output,
        })
    };
    let of_node = |node: &wire::Node| {
        let missing = |input| {
            invalid!(
                "{} `{}`: wanted an input from the same GraphDef, got `{input}`",
                node.op,
                node.name
            )
        };
        node.inputs
            .iter()
            .map(|input| link(input).ok_or_else(|| missing(input)))
            .collect()
    };
    nodes.iter().map(of_node).collect()
}

/// Every node after its inputs, and otherwise in the file's order.
fn order(
    nodes: &[wire::Node],
    links: &[Vec<Link>],
    closes_loop: impl Fn(usize, &Link) -> bool,
) -> Result<Vec<usize>> {
    let (mut waits, mut followers) = (vec![0; nodes.len()], vec![Vec::new(); nodes.len()]);
    for (node, links) in links.iter().enumerate() {
        for link in links.iter().filter(|link| !closes_loop(node, link)) {
            waits[node] += 1;
            followers[link.node].push(node);
        }
    }
    let mut ready: BinaryHeap<_> = (0..nodes.len())
        .filter(|&node| waits[node] == 0)
        .map(Reverse)
        .collect();
    let mut order = Vec::new();
    while let Some(Reverse(node)) = ready.pop() {
        order.push(node);
        for &follower in &followers[node] {
            waits[follower] -= 1;
            ready.extend((waits[follower] == 0).then_some(Reverse(follower)));
        }
    }
    match waits.iter().position(|waiting| *waiting > 0) {
        Some(stuck) => Err(invalid!(
            "wanted a graph without cycles, got one at or before `{}`",
            nodes[stuck].name
        )),
        None => Ok(order),
    }
}

/// Refuses nodes whose ops are not in the catalogue, and names them all.
pub(super) fn check_ops<'a>(
    nodes: impl Iterator<Item = &'a wire::Node>,
    source: &str,
) -> Result<()> {
    let ops = nodes.map(|node| &*node.op);
    let unknown: BTreeSet<_> = ops.filter(|op| catalog::find(op).is_none()).collect();
    if unknown.is_empty() {
        return Ok(());
    }
    Err(Error::Unsupported(format!(
        "the {source} uses ops that Jarosite lacks: {}",
        Vec::from_iter(unknown).join(", ")
    )))
}

impl Graph {
    /// Adds every node of a GraphDef, or none. A prefix becomes the folder of their names.
    pub fn import(&mut self, bytes: impl Into<prost::bytes::Bytes>, prefix: &str) -> Result<()> {
        let decoded = wire::Graph::decode(bytes.into());
        let graph = decoded.map_err(|error| {
            invalid!("wanted a GraphDef, got bytes that are damaged or cut: {error}")
        })?;
        let (mut nodes, _room) = inlined(graph)?;
        check_ops(nodes.iter(), "GraphDef")?;
        thaw_written(&mut nodes);
        self.add_all(nodes, prefix)
    }

    /// As [`Graph::import`], for nodes that call no functions.
    pub(super) fn add_all(&mut self, mut nodes: Vec<wire::Node>, prefix: &str) -> Result<()> {
        let links = links(&nodes)?;
        let ops: Vec<_> = nodes.iter().map(|node| node.op.clone()).collect();
        let closes_loop = |node: usize, link: &Link| {
            ops[node] == "Merge" && ops[link.node] == "NextIteration" && link.output.is_some()
        };
        let order = order(&nodes, &links, closes_loop)?;
        let mut ids = vec![0; nodes.len()];
        order
            .iter()
            .zip(self.nodes.len()..)
            .for_each(|(&node, id)| ids[node] = id);
        let port = |link: &Link| {
            link.output.map(|index| Port {
                node: ids[link.node],
                index,
            })
        };
        let folder = if prefix.is_empty() || prefix.ends_with('/') {
            prefix.to_owned()
        } else {
            format!("{prefix}/")
        };

        self.atomically(|graph| {
            let mut closings = Vec::new();
            for &position in &order {
                let (node, links) = (std::mem::take(&mut nodes[position]), &links[position]);
                let mut inputs = Vec::new();
                let entering = links
                    .iter()
                    .filter(|link| !closes_loop(position, link))
                    .find_map(port);
                for link in links.iter().filter(|link| link.output.is_some()) {
                    if closes_loop(position, link) {
                        ensure!(
                            entering.is_some(),
                            "Merge `{}`: wanted an input from outside its loop, got none",
                            node.name
                        );
                        closings.extend(port(link).map(|next| (ids[position], inputs.len(), next)));
                    }
                    inputs.extend(if closes_loop(position, link) {
                        entering
                    } else {
                        port(link)
                    });
                }
                let attributes =
                    all_from_wire(node.attributes).map_err(|error| error.within(&node.name))?;
                let mut draft = Draft {
                    name: format!("{folder}{}", node.name),
                    op: node.op,
                    inputs: Inputs::Flat(inputs),
                    controls: links
                        .iter()
                        .filter(|link| link.output.is_none())
                        .map(|link| ids[link.node])
                        .collect(),
                    device: node.device,
                    attributes,
                };
                draft.move_frame_into(&folder);
                let is_open = closings
                    .last()
                    .is_some_and(|closing| closing.0 == ids[position]);
                if is_open {
                    graph.add_open_merge(draft)
                } else {
                    graph.add(draft)
                }?;
            }
            closings
                .into_iter()
                .try_for_each(|(merge, input, next)| graph.close_loop(merge, input, next))
        })
    }

    pub fn export(&self) -> Result<Vec<u8>> {
        let nodes = self
            .nodes
            .iter()
            .map(|node| self.to_wire(node))
            .collect::<Result<_>>()?;
        let graph = wire::Graph {
            nodes,
            library: None,
            versions: Some(wire::Versions { producer: PRODUCER }),
        };
        let bytes = graph.encoded_len();
        ensure!(
            i32::try_from(bytes).is_ok(),
            "wanted a graph that fits a GraphDef's 2 GiB, got {bytes} bytes"
        );
        let mut encoded = list_for(bytes)?;
        graph.encode(&mut encoded).expect("a list takes any length");
        Ok(encoded)
    }

    fn to_wire(&self, node: &Node) -> Result<wire::Node> {
        let input = |&port: &Port| {
            if port.index == 0 {
                self.nodes[port.node].name.clone()
            } else {
                self.port_name(port)
            }
        };
        let controls = node
            .controls
            .iter()
            .map(|&control| format!("^{}", self.nodes[control].name));
        let attributes = node
            .attributes
            .iter()
            .filter(|(name, value)| !node.definition.signature.is_needless(name, value));
        Ok(wire::Node {
            name: node.name.clone(),
            op: node.op().into(),
            inputs: node.inputs.iter().map(input).chain(controls).collect(),
            device: node.device.clone(),
            attributes: all_to_wire(attributes)?,
        })
    }
}
