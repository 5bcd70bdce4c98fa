//! Puts vertices in an order in which each loop is one item.

use super::{Edge, Kind, Vertex};
use crate::ir::Graph;
use jarosite_base::{Result, ensure, invalid};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

/// Translation recurses once for each level.
const DEEPEST_NESTING: usize = 64;

pub enum Item {
    Vertex(usize),
    /// It is never empty.
    Loop(Vec<Item>),
}

impl Item {
    pub fn vertex(&self) -> Option<usize> {
        match self {
            Self::Vertex(vertex) => Some(*vertex),
            Self::Loop(_) => None,
        }
    }

    pub fn first_vertex(&self) -> usize {
        match self {
            Self::Vertex(vertex) => *vertex,
            Self::Loop(body) => body[0].first_vertex(),
        }
    }
}

/// The loops that a vertex lies in, outermost first, each as the first of its `Enter`s.
type Nest = Vec<usize>;

pub struct Schedule<'a> {
    vertices: &'a [Vertex],
    /// An `Enter` lies outside the loop that it feeds, and an `Exit` inside the one that it leaves.
    nests: Vec<Nest>,
    /// Where the outputs of each vertex lie.
    nests_after: Vec<Nest>,
}

pub fn is_next_iteration(vertices: &[Vertex], edge: Edge) -> bool {
    matches!(edge, Edge::Output(source, _) if vertices[source].kind == Kind::NextIteration)
}

impl<'a> Schedule<'a> {
    pub fn new(graph: &Graph, vertices: &'a [Vertex], sees_outside: bool) -> Result<Self> {
        let mut schedule = Self {
            vertices,
            nests: Vec::new(),
            nests_after: Vec::new(),
        };
        let mut loops = HashMap::new();
        for (index, vertex) in vertices.iter().enumerate() {
            let nest = schedule.nest_of(index, sees_outside);
            let nest = nest.map_err(|error| graph.blame(vertex.origin, error))?;
            ensure!(
                nest.len() <= DEEPEST_NESTING,
                "wanted loops nested at most {DEEPEST_NESTING} deep"
            );
            let mut after = nest.clone();
            match &vertex.kind {
                Kind::Enter(name) => {
                    after.push(*loops.entry((nest.clone(), name)).or_insert(index))
                }
                Kind::Exit => drop(after.pop()),
                _ => {}
            }
            schedule.nests.push(nest);
            schedule.nests_after.push(after);
        }
        Ok(schedule)
    }

    /// Whether the outputs of a vertex are made in each round of a loop.
    pub fn is_in_loop(&self, vertex: usize) -> bool {
        !self.nests_after[vertex].is_empty()
    }

    /// The vertices that must run before one.
    fn sources(&self, index: usize) -> impl Iterator<Item = usize> {
        let vertex = &self.vertices[index];
        let source = |edge: &Edge| match *edge {
            _ if vertex.kind == Kind::Merge && is_next_iteration(self.vertices, *edge) => None,
            Edge::Output(source, _) => Some(source),
            Edge::Given(_) => None,
        };
        let controls = vertex.controls.iter().copied();
        vertex.inputs.iter().filter_map(source).chain(controls)
    }

    fn nest_of(&self, index: usize, sees_outside: bool) -> Result<Nest> {
        let nests = self
            .sources(index)
            .map(|source| self.nests_after.get(source));
        let cycle = || invalid!("wanted a cycle that a NextIteration closes, got another");
        let nests = nests.collect::<Option<Vec<_>>>().ok_or_else(cycle)?;
        let innermost = nests.iter().max_by_key(|nest| nest.len());
        let nest = innermost.map_or_else(Nest::new, |nest| nest.to_vec());
        let is_seen = |other: &&Nest| **other == nest || (sees_outside && nest.starts_with(other));
        let needs_loop = matches!(self.vertices[index].kind, Kind::Exit | Kind::NextIteration);
        ensure!(
            nests.iter().all(is_seen) && !(needs_loop && nest.is_empty()),
            "wanted inputs from one loop, each through an Enter"
        );
        Ok(nest)
    }

    pub fn items(&self) -> Result<Vec<Item>> {
        self.order(&Vec::from_iter(0..self.vertices.len()), 0)
    }

    /// Orders vertices that all lie within the same `depth` loops.
    fn order(&self, members: &[usize], depth: usize) -> Result<Vec<Item>> {
        // A vertex stands for itself, or for the inner loop that it lies in.
        let unit = |vertex: usize| match self.nests[vertex].get(depth) {
            Some(&first) => (first, true),
            None => (vertex, false),
        };
        let is_member: HashSet<_> = members.iter().copied().collect();
        let mut groups = HashMap::<_, Vec<_>>::new();
        let mut followers = HashMap::<_, Vec<_>>::new();
        let mut waits = HashMap::new();
        for &vertex in members {
            groups.entry(unit(vertex)).or_default().push(vertex);
            let waiting = waits.entry(unit(vertex)).or_insert(0usize);
            for source in self.sources(vertex) {
                if is_member.contains(&source) && unit(source) != unit(vertex) {
                    *waiting += 1;
                    followers
                        .entry(unit(source))
                        .or_default()
                        .push(unit(vertex));
                }
            }
        }
        let ready = waits.iter().filter(|(_, count)| **count == 0);
        let mut ready: BinaryHeap<_> = ready.map(|(unit, _)| Reverse(*unit)).collect();
        let mut items = Vec::new();
        while let Some(Reverse(unit @ (vertex, is_loop))) = ready.pop() {
            items.push(match is_loop {
                true => Item::Loop(self.order(&groups[&unit], depth + 1)?),
                false => Item::Vertex(vertex),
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
