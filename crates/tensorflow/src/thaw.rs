//! Freezing turns each variable into a constant, also one that the graph goes on to write. Such a
//! constant becomes a variable again, which starts every run with its frozen value.

use super::catalog;
use super::wire::{Node, Value, node_of};
use std::collections::HashSet;

pub fn thaw_written(nodes: &mut Vec<Node>) {
    let mut written = HashSet::new();
    for node in &*nodes {
        let arguments = catalog::find(&node.op).map_or(&[][..], |own| &own.signature.inputs);
        let variables = arguments.iter().take_while(|own| own.is_variable);
        written.extend(
            variables
                .zip(&node.inputs)
                .map(|(_, input)| node_of(input).to_owned()),
        );
    }
    let mut added = Vec::new();
    for node in nodes
        .iter_mut()
        .filter(|node| node.op == "Const" && written.contains(&node.name))
    {
        let Some(Value::Tensor(value)) = node.value("value") else {
            continue;
        };
        let (dtype, shape) = (
            Value::Type(value.dtype),
            value.shape.clone().unwrap_or_default(),
        );
        let names = ["variable", "frozen"].map(|part| format!("{}/_{part}", node.name));
        let fill = Node::new("Assign", node.name.clone(), &names).with("T", dtype.clone());
        let [variable, name] = names;
        added.push(
            Node::new("VariableV2", variable, &[])
                .with("dtype", dtype)
                .with("shape", Value::Shape(shape)),
        );
        added.push(Node {
            name,
            ..std::mem::replace(node, fill)
        });
    }
    nodes.extend(added);
}
