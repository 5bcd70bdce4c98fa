//! A graph as text, for a person: a line for each node.

use super::{ALWAYS, Graph, NEVER, Node, ValueId};
use crate::actions::Action;
use std::collections::HashMap;
use std::fmt;

struct Names<'a> {
    graph: &'a Graph,
    /// Values are numbered as they appear.
    numbers: HashMap<ValueId, usize>,
}

impl Names<'_> {
    fn read(&mut self, value: ValueId) -> String {
        match (value, self.graph.constant_of(value)) {
            (ALWAYS, _) => "always".into(),
            (NEVER, _) => "never".into(),
            (_, Some(constant)) => match self.graph.number(value) {
                Some(number) => format!("{}", number as f32),
                None => format!("constant {constant:?}"),
            },
            _ => {
                let next = self.numbers.len();
                format!("v{}", self.numbers.entry(value).or_insert(next))
            }
        }
    }

    fn made(&mut self, value: ValueId) -> String {
        match self.graph.fact(value) {
            Some(fact) => format!("{}: {fact:?}", self.read(value)),
            None => self.read(value),
        }
    }

    fn list(&mut self, values: &[ValueId], name: fn(&mut Self, ValueId) -> String) -> String {
        let names: Vec<_> = values.iter().map(|&value| name(self, value)).collect();
        names.join(", ")
    }

    fn guard(&mut self, guard: ValueId) -> String {
        match guard {
            ALWAYS => String::new(),
            _ => format!(" if {}", self.read(guard)),
        }
    }

    fn line(&mut self, node: &Node) -> String {
        let inputs = self.list(&node.inputs, Self::read);
        let mut line = self.list(&node.outputs, Self::made);
        if !line.is_empty() {
            line += " = ";
        }
        line += &format!("{}({inputs}){}", node.action, self.guard(node.place.guard));
        if let Some(label) = self.graph.labels.get(&node.place.origin) {
            line += &format!("  # {}", label.escape_debug());
        }
        line
    }
}

/// Symbolic sizes show only within the scope that made them.
impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut names = Names {
            graph: self,
            numbers: HashMap::new(),
        };
        for &(input, _) in &self.inputs {
            if self.fact(input).is_some() && self.constant_of(input).is_none() {
                writeln!(f, "input {}", names.made(input))?;
            }
        }
        let mut depth = 0;
        for node in &self.nodes {
            writeln!(f, "{:depth$}{}", "", names.line(node))?;
            match node.action {
                Action::LoopStart => depth += 2,
                Action::LoopEnd(_) => depth -= 2,
                _ => {}
            }
        }
        self.outputs.iter().try_for_each(|output| {
            let value = names.read(output.value);
            writeln!(f, "output {value}{}", names.guard(output.guard))
        })
    }
}
