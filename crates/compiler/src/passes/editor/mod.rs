//! Rewrites a graph node by node. A rule sees the nodes before its own as they have been rewritten.

mod expansion;
mod patterns;
mod sizes;

pub use expansion::Expansion;

use crate::actions::Action;
use crate::ir::{Graph, Node, Uses, ValueId};
use jarosite_base::Result;
use std::collections::HashMap;
use std::iter::zip;

/// What takes the place of a node's outputs, or `None` to keep the node.
pub type Rewritten = Result<Option<Vec<ValueId>>>;

pub struct Editor<'a> {
    pub graph: &'a mut Graph,
    replacements: HashMap<ValueId, ValueId>,
    /// For each value that a node so far makes: that node, and the loop that it lies in.
    makers: HashMap<ValueId, (usize, Option<usize>)>,
    /// How often each value is read. One that is missing is new, and read once.
    reads: HashMap<ValueId, usize>,
    /// The starts of the loops around the node at hand.
    loops: Vec<usize>,
}

impl Editor<'_> {
    pub fn rewrite(
        graph: &mut Graph,
        mut rule: impl FnMut(&mut Editor, &Node) -> Rewritten,
    ) -> Result<()> {
        let uses = Uses::of(graph);
        let counts = (0..graph.values.len()).map(|value| (value, uses.count(value)));
        let (reads, nodes) = (counts.collect(), std::mem::take(&mut graph.nodes));
        let mut editor = Editor {
            graph,
            replacements: HashMap::new(),
            makers: HashMap::new(),
            reads,
            loops: Vec::new(),
        };
        for mut node in nodes {
            for value in node.inputs.iter_mut().chain([&mut node.place.guard]) {
                *value = editor.current(*value);
            }
            editor.graph.place = node.place;
            match rule(&mut editor, &node)? {
                Some(values) => editor.substitute(&node, &values),
                None => editor.push(node),
            }
        }
        let replacements = editor.replacements;
        graph.redirect(|value| *replacements.get(&value).unwrap_or(&value));
        Ok(())
    }

    fn current(&self, value: ValueId) -> ValueId {
        *self.replacements.get(&value).unwrap_or(&value)
    }

    fn substitute(&mut self, node: &Node, values: &[ValueId]) {
        for (&old, &new) in zip(&node.outputs, values) {
            self.replacements.insert(old, new);
            let moved = self.reads[&old];
            *self.reads.entry(new).or_default() += moved;
        }
    }

    fn push(&mut self, node: Node) {
        let index = self.graph.nodes.len();
        match node.action {
            Action::LoopStart => self.loops.push(index),
            Action::LoopEnd(_) => drop(self.loops.pop()),
            _ => {}
        }
        for &output in &node.outputs {
            self.makers.insert(output, (index, self.innermost_loop()));
        }
        self.graph.nodes.push(node);
    }

    /// Adds a node before the one at hand, as a part of the same op.
    fn add(&mut self, action: Action, inputs: &[ValueId], outputs: usize) -> Vec<ValueId> {
        let outputs = self.graph.add(action, inputs, outputs);
        let node = self.graph.nodes.pop().expect("it was added");
        self.push(node);
        outputs
    }

    pub fn innermost_loop(&self) -> Option<usize> {
        self.loops.last().copied()
    }

    /// The node that makes a value, if it runs whenever the one at hand does, and no more often.
    fn maker(&self, value: ValueId) -> Option<&Node> {
        let (index, in_loop) = *self.makers.get(&value)?;
        let node = &self.graph.nodes[index];
        let is_near =
            in_loop == self.innermost_loop() && node.place.guard == self.graph.place.guard;
        is_near.then_some(node)
    }

    pub fn reads(&self, value: ValueId) -> usize {
        *self.reads.get(&value).unwrap_or(&1)
    }

    /// Whether a node that is added now can read a value.
    fn is_available(&self, value: ValueId) -> bool {
        self.makers.contains_key(&value)
            || self.graph.constant_of(value).is_some()
            || self.graph.inputs.iter().any(|(input, _)| *input == value)
    }
}
