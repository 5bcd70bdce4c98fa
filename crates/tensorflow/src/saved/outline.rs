//! The nodes of a SavedModel before they are checked. Most are for training or saving, and may
//! use any op, so only some go into the graph.

use crate::catalog;
use crate::exchange::{check_ops, links};
use crate::node::Graph;
use crate::wire::{self, Node, Value, node_of};
use jarosite_base::{Result, ensure, invalid};
use std::collections::HashMap;
use std::iter::zip;

/// A placeholder that stands for a tensor of the checkpoint.
pub struct Restored {
    pub placeholder: String,
    pub name: Vec<u8>,
    pub slice: Vec<u8>,
}

/// Marks the nodes that can be reached from some.
fn reached(from: impl Iterator<Item = usize>, edges: &[Vec<usize>]) -> Vec<bool> {
    let (mut waiting, mut is_reached) = (Vec::from_iter(from), vec![false; edges.len()]);
    while let Some(node) = waiting.pop() {
        if !std::mem::replace(&mut is_reached[node], true) {
            waiting.extend(&edges[node]);
        }
    }
    is_reached
}

fn positions(nodes: &[Node]) -> HashMap<&str, usize> {
    nodes.iter().map(|node| &*node.name).zip(0..).collect()
}

/// Makes the nodes that read one of these tensors read a new placeholder, and returns the names to
/// feed. What made the tensor is often a queue or an iterator.
pub fn cut_at(nodes: &mut Vec<Node>, tensors: &[(&str, i32)]) -> Vec<String> {
    let full = |name: &str| {
        if name.contains(':') {
            name.into()
        } else {
            format!("{name}:0")
        }
    };
    let (positions, mut stand_ins, mut added) = (positions(nodes), HashMap::new(), Vec::new());
    let mut names = Vec::new();
    for &(tensor, dtype) in tensors {
        let maker = positions.get(node_of(tensor)).map(|&at| &nodes[at]);
        if maker.is_none_or(|maker| maker.op.starts_with("Placeholder")) {
            names.push(tensor.into());
            continue;
        }
        let name = full(tensor).replace(':', "/_fed_");
        if stand_ins.insert(full(tensor), name.clone()).is_none() {
            added.push(Node::placeholder(name.clone(), dtype));
        }
        names.push(name);
    }
    if !added.is_empty() {
        for input in nodes.iter_mut().flat_map(|node| &mut node.inputs) {
            if let Some(name) = stand_ins.get(&full(input)) {
                input.clone_from(name);
            }
        }
    }
    nodes.extend(added);
    names
}

/// Puts placeholders in place of what each `RestoreV2` would read.
pub fn cut_at_checkpoint(nodes: &mut Vec<Node>) -> Vec<Restored> {
    let (positions, mut replaced) = (positions(nodes), Vec::new());
    let strings = |node: &Node, input: usize| match nodes
        [*positions.get(node_of(node.inputs.get(input)?))?]
    .value("value")?
    {
        Value::Tensor(tensor) => Some(&tensor.texts),
        _ => None,
    };
    let (mut restored, mut added) = (Vec::new(), Vec::new());
    for (at, node) in nodes
        .iter()
        .enumerate()
        .filter(|(_, node)| node.op == "RestoreV2")
    {
        let (Some(names), Some(slices), Some(Value::List(list))) =
            (strings(node, 1), strings(node, 2), node.value("dtypes"))
        else {
            continue;
        };
        let mut inputs = Vec::new();
        for (nth, &dtype) in list.types.iter().enumerate() {
            // The last string of a constant fills the rest of its shape.
            let nth_of = |all: &[Vec<u8>]| all.get(nth).or(all.last()).cloned().unwrap_or_default();
            let placeholder = format!("{}/_{nth}", node.name);
            added.push(Node::placeholder(placeholder.clone(), dtype));
            inputs.push(placeholder.clone());
            restored.push(Restored {
                placeholder,
                name: nth_of(names),
                slice: nth_of(slices),
            });
        }
        let all = Node::new("IdentityN", node.name.clone(), &inputs);
        replaced.push((at, all.with("T", Value::List(list.clone()))));
    }
    replaced.into_iter().for_each(|(at, node)| nodes[at] = node);
    nodes.extend(added);
    restored
}

/// Makes a graph of the `roots` with what they need, and of the writes of the `restore` op; with
/// `keeps_all`, also of every other node that can run. Returns it with the names of those writes.
pub fn graph_of(
    nodes: Vec<wire::Node>,
    roots: &[&str],
    restore: &str,
    keeps_all: bool,
) -> Result<(Graph, Vec<String>)> {
    let (mut sources, mut readers) = (Vec::new(), vec![Vec::new(); nodes.len()]);
    for (reader, links) in links(&nodes)?.into_iter().enumerate() {
        links
            .iter()
            .for_each(|link| readers[link.node].push(reader));
        sources.push(Vec::from_iter(links.iter().map(|link| link.node)));
    }
    let positions = positions(&nodes);
    ensure!(
        positions.len() == nodes.len(),
        "wanted nodes with names of their own, got one twice"
    );
    let find = |name: &&str| {
        let found = positions.get(node_of(name)).copied();
        found.ok_or_else(|| invalid!("the graph has no node named `{name}`"))
    };
    let roots = roots.iter().map(find).collect::<Result<Vec<_>>>()?;
    let is_needed = reached(roots.iter().copied(), &sources);
    let needed = zip(&nodes, is_needed).filter_map(|(node, is_needed)| is_needed.then_some(node));
    check_ops(needed, "SavedModel")?;

    let all = 0..nodes.len();
    let lacking = all
        .clone()
        .filter(|&at| catalog::find(&nodes[at].op).is_none());
    let cannot_run = reached(lacking, &readers);
    let restore = (!restore.is_empty()).then(|| find(&restore)).transpose()?;
    let restores = reached(restore.into_iter(), &sources);
    let is_write = |&at: &usize| {
        let op = &*nodes[at].op;
        restores[at]
            && !cannot_run[at]
            && matches!(op, "Assign" | "AssignVariableOp" | "LookupTableImportV2")
    };
    let writes: Vec<_> = all.filter(is_write).collect();
    let is_kept = match keeps_all {
        true => cannot_run.iter().map(|cannot| !cannot).collect(),
        false => reached(roots.iter().chain(&writes).copied(), &sources),
    };
    let writes = writes.iter().map(|&at| nodes[at].name.clone()).collect();
    let kept = zip(nodes, is_kept).filter_map(|(node, is_kept)| is_kept.then_some(node));
    let mut graph = Graph::default();
    graph.add_all(kept.collect(), "")?;
    Ok((graph, writes))
}
