//! A graph in Graphviz's DOT.

use super::node::Graph;

impl Graph {
    /// Edges carry their shapes, and control edges are dashed.
    ///
    /// Only names of nodes and ops are written, and neither may hold a quote or a backslash.
    pub fn to_dot(&self) -> String {
        let mut lines = vec!["digraph G {".to_owned(), "  node [shape=box];".to_owned()];
        for node in &self.nodes {
            let name = &node.name;
            lines.push(format!("  \"{name}\" [label=\"{name}\\n{}\"];", node.op()));
            for input in &node.inputs {
                let source = &self.nodes[input.node];
                let output = &source.outputs[input.index];
                let shape = output
                    .dims
                    .as_ref()
                    .map_or_else(String::new, |dims| format!(" {dims:?}"));
                lines.push(format!(
                    "  \"{}\" -> \"{name}\" [label=\"{:?}{shape}\"];",
                    source.name, output.of_type
                ));
            }
            for &control in &node.controls {
                lines.push(format!(
                    "  \"{}\" -> \"{name}\" [style=dashed];",
                    self.nodes[control].name
                ));
            }
        }
        lines.push("}\n".to_owned());
        lines.join("\n")
    }
}
