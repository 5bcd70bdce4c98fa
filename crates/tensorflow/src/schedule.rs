//! The nodes that a run needs, in an order in which each loop is one item.

use super::flow::Flow;
use super::node::{Graph, Node, Port};
use super::session::Request;
use jarosite_base::{Result, ensure, invalid};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::sync::Arc;

/// The interpreter recurses once for each level.
const DEEPEST_NESTING: usize = 64;

/// A node, with its ports as slots.
pub struct Task {
    pub id: usize,
    pub node: Arc<Node>,
    pub inputs: Vec<usize>,
    /// Slots that tell whether a control input ran.
    pub controls: Vec<usize>,
    /// The slot that tells whether this node ran; its outputs follow.
    pub slot: usize,
}

pub enum Item {
    Task(Task),
    Loop(Vec<Item>),
}

pub struct Schedule {
    pub items: Vec<Item>,
    /// How many reads of each slot there are. One that is read in a loop or fetched is never used up.
    pub reads: Vec<u32>,
    pub fetches: Vec<usize>,
    pub nodes: Vec<Arc<Node>>,
}

/// The loops that a node lies in, outermost first, each as the first of its `Enter`s.
type Nest = Vec<usize>;

struct Builder<'a> {
    graph: &'a Graph,
    /// The first slots are those of the feeds.
    fed: HashMap<Port, usize>,
    slots: HashMap<usize, usize>,
    nests: HashMap<usize, Nest>,
    reads: Vec<u32>,
}

fn is_enter(node: &Node) -> bool {
    matches!(node.flow(), Some(Flow::Enter))
}

/// Only the one CPU of this process is here.
fn check_device(node: &Node) -> Result<()> {
    let is_here = |part: &str| {
        let part = part.to_ascii_lowercase();
        let part = part.trim_start_matches("device:");
        [
            "",
            "cpu",
            "cpu:0",
            "cpu:*",
            "job:localhost",
            "replica:0",
            "task:0",
        ]
        .contains(&part)
    };
    if node.device.split('/').all(is_here) {
        return Ok(());
    }
    Err(node.blame(invalid!(
        "wanted the device /device:CPU:0, the only one there is, got `{}`",
        node.device
    )))
}

impl Builder<'_> {
    /// The nodes that must run before one. A placeholder that is fed does not run.
    fn sources(&self, id: usize) -> impl Iterator<Item = usize> {
        let node = &self.graph.nodes[id];
        let inputs = node
            .inputs
            .iter()
            .filter(|port| !self.fed.contains_key(port));
        inputs.map(|port| port.node).chain(
            node.controls
                .iter()
                .copied()
                .filter(|&control| !self.is_replaced(control)),
        )
    }

    fn is_replaced(&self, node: usize) -> bool {
        self.graph.nodes[node].op().starts_with("Placeholder")
            && self.fed.contains_key(&Port { node, index: 0 })
    }

    fn needed(&self, request: &Request) -> Vec<usize> {
        let fetched = request
            .fetches
            .iter()
            .filter(|port| !self.fed.contains_key(port))
            .map(|port| port.node);
        let mut waiting: Vec<_> = fetched
            .chain(
                request
                    .targets
                    .iter()
                    .copied()
                    .filter(|&node| !self.is_replaced(node)),
            )
            .collect();
        let mut needed = HashSet::new();
        while let Some(id) = waiting.pop() {
            if needed.insert(id) {
                waiting.extend(self.sources(id));
            }
        }
        let mut needed = Vec::from_iter(needed);
        needed.sort_unstable();
        needed
    }

    /// An `Enter` lies outside the loop that it feeds, and an `Exit` inside the one that it leaves.
    fn nest_seen_from(&self, id: usize, loops: &mut HashMap<(Nest, String), usize>) -> Nest {
        let (node, mut nest) = (&self.graph.nodes[id], self.nests[&id].clone());
        if is_enter(node) {
            let name = node.call(&[]).text("frame_name").into_owned();
            nest.push(*loops.entry((nest.clone(), name)).or_insert(id));
        } else if matches!(node.flow(), Some(Flow::Exit)) {
            nest.pop();
        }
        nest
    }

    fn place(&mut self, needed: &[usize], request: &Request) -> Result<()> {
        let mut loops = HashMap::new();
        for &id in needed {
            let node = &self.graph.nodes[id];
            check_device(node)?;
            let nests: Vec<_> = self
                .sources(id)
                .filter(|&source| source < id)
                .map(|source| self.nest_seen_from(source, &mut loops))
                .collect();
            let nest = nests.first().cloned().unwrap_or_default();
            let needs_loop = matches!(node.flow(), Some(Flow::Exit | Flow::NextIteration));
            if nests.iter().any(|other| *other != nest) || (needs_loop && nest.is_empty()) {
                return Err(node.blame(invalid!(
                    "wanted inputs from one loop, each through an Enter"
                )));
            }
            ensure!(
                nest.len() <= DEEPEST_NESTING,
                "wanted loops nested at most {DEEPEST_NESTING} deep"
            );
            self.nests.insert(id, nest);
            self.slots.insert(id, self.reads.len());
            self.reads
                .resize(self.reads.len() + 1 + node.outputs.len(), 0);
        }
        for &port in request
            .fetches
            .iter()
            .filter(|port| !self.fed.contains_key(port))
        {
            let is_outside = self.nest_seen_from(port.node, &mut loops).is_empty();
            ensure!(
                is_outside,
                "wanted a fetch from outside any loop, got `{}`",
                self.graph.port_name(port)
            );
        }
        Ok(())
    }

    fn read(&mut self, port: Port, times: u32) -> usize {
        let slot = self
            .fed
            .get(&port)
            .copied()
            .unwrap_or_else(|| self.slots[&port.node] + 1 + port.index);
        self.reads[slot] = self.reads[slot].saturating_add(times);
        slot
    }

    fn task(&mut self, id: usize) -> Task {
        let node = self.graph.nodes[id].clone();
        let times = if self.nests[&id].is_empty() {
            1
        } else {
            u32::MAX
        };
        let inputs = node
            .inputs
            .iter()
            .map(|&port| self.read(port, times))
            .collect();
        let controls = node
            .controls
            .iter()
            .filter(|&&control| !self.is_replaced(control));
        Task {
            id,
            inputs,
            controls: controls.map(|control| self.slots[control]).collect(),
            slot: self.slots[&id],
            node,
        }
    }

    /// Orders nodes that all lie within the same `depth` loops. Among those that are ready, the
    /// one that was added to the graph first goes first.
    fn order(&mut self, ids: &[usize], depth: usize) -> Result<Vec<Item>> {
        // A node stands for itself, or for the inner loop that it lies in.
        let unit = |id: usize| {
            self.nests[&id]
                .get(depth)
                .map_or((id, false), |&first| (first, true))
        };
        let members: HashSet<_> = ids.iter().copied().collect();
        let (mut groups, mut waits, mut followers) = (
            HashMap::<_, Vec<_>>::new(),
            HashMap::new(),
            HashMap::<_, Vec<_>>::new(),
        );
        for &id in ids {
            groups.entry(unit(id)).or_default().push(id);
            let waiting = waits.entry(unit(id)).or_insert(0usize);
            for source in self.sources(id).filter(|source| {
                *source < id && members.contains(source) && unit(*source) != unit(id)
            }) {
                *waiting += 1;
                followers.entry(unit(source)).or_default().push(unit(id));
            }
        }
        let mut ready: BinaryHeap<_> = waits
            .iter()
            .filter(|(_, count)| **count == 0)
            .map(|(unit, _)| Reverse(*unit))
            .collect();
        let mut items = Vec::new();
        while let Some(Reverse(unit @ (id, is_loop))) = ready.pop() {
            items.push(if is_loop {
                Item::Loop(self.order(&groups[&unit], depth + 1)?)
            } else {
                Item::Task(self.task(id))
            });
            for follower in followers.remove(&unit).unwrap_or_default() {
                let waiting = waits.get_mut(&follower).expect("every unit has a count");
                *waiting -= 1;
                ready.extend((*waiting == 0).then_some(Reverse(follower)));
            }
        }
        ensure!(
            items.len() == groups.len(),
            "wanted loops that end before their results are used, got one that feeds itself"
        );
        Ok(items)
    }
}

impl Schedule {
    /// The request's ports must exist.
    pub fn new(graph: &Graph, request: &Request) -> Result<Self> {
        let fed = request.feeds.iter().copied().zip(0..).collect();
        let reads = vec![0; request.feeds.len()];
        let mut builder = Builder {
            graph,
            fed,
            slots: HashMap::new(),
            nests: HashMap::new(),
            reads,
        };
        let needed = builder.needed(request);
        builder.place(&needed, request)?;
        let items = builder.order(&needed, 0)?;
        let fetches = request
            .fetches
            .iter()
            .map(|&port| builder.read(port, u32::MAX))
            .collect();
        let nodes = needed.iter().map(|&id| graph.nodes[id].clone()).collect();
        Ok(Self {
            items,
            reads: builder.reads,
            fetches,
            nodes,
        })
    }
}
