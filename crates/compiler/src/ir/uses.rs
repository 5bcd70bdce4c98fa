//! Who reads each value of a graph, and which nodes run together.

use super::{Graph, ValueId};
use crate::actions::Action;

pub struct Uses {
    /// For each value, the nodes that take it, once for each time that they do.
    readers: Vec<Vec<usize>>,
    is_output: Vec<bool>,
    /// For each node, its guard and the start of its innermost loop.
    regions: Vec<(ValueId, Option<usize>)>,
}

impl Uses {
    pub fn of(graph: &Graph) -> Self {
        let mut uses = Self {
            readers: vec![Vec::new(); graph.values.len()],
            is_output: vec![false; graph.values.len()],
            regions: Vec::new(),
        };
        let mut loops = Vec::new();
        for (index, node) in graph.nodes.iter().enumerate() {
            uses.regions.push((node.place.guard, loops.last().copied()));
            match node.action {
                Action::LoopStart => loops.push(index),
                Action::LoopEnd(_) => drop(loops.pop()),
                _ => {}
            }
            for &input in &node.inputs {
                uses.readers[input].push(index);
            }
        }
        for output in &graph.outputs {
            uses.is_output[output.value] = true;
        }
        uses
    }

    /// How often a value is read, also as an output.
    pub fn count(&self, value: ValueId) -> usize {
        self.readers[value].len() + usize::from(self.is_output[value])
    }

    /// The nodes that read a result of `maker`, if it goes nowhere else and they run whenever
    /// `maker` does, as often as it does.
    pub fn near_readers(&self, maker: usize, value: ValueId) -> Option<&[usize]> {
        let readers = &self.readers[value][..];
        let is_near = |reader: &usize| self.regions[*reader] == self.regions[maker];
        (!self.is_output[value] && readers.iter().all(is_near)).then_some(readers)
    }
}
