//! Joins elementwise ops on floats into chains, which pass over memory once.
//!
//! From the last node back, a node joins the chain that all its readers are in. One with a smaller
//! result stays out: it would be computed again for each element that it is broadcast to.
//! A chain converts its inputs as it reads them, so it also takes the place of such conversions.

use super::Context;
use crate::actions::{Action, Chain};
use crate::ir::{Graph, Node, Uses, ValueId};
use jarosite_base::{DType, Result};
use jarosite_kernels::chain::{self, Link, Operand};
use jarosite_kernels::chunk::MOST_OPERANDS;
use jarosite_ops::Tensor;
use jarosite_ops::op::Formula;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A longer one saves nothing more that can be measured.
const MOST_LINKS: usize = 24;

#[derive(Default)]
struct Group {
    /// Nodes, the last first.
    members: Vec<usize>,
    inputs: Vec<ValueId>,
}

pub fn apply(graph: &mut Graph, _: &Context) -> Result<()> {
    let mut is_joined = vec![false; graph.nodes.len()];
    let sources = sources_of_conversions(graph);
    for (last, mut group) in groups(graph) {
        group.members.reverse();
        if let Some(chain) = chain_of(graph, &group).filter(|_| group.members.len() > 1) {
            group
                .members
                .iter()
                .for_each(|&member| is_joined[member] = member != last);
            graph.nodes[last].action = Action::Chain(Arc::new(chain));
            let source = |input: &ValueId| *sources.get(input).unwrap_or(input);
            graph.nodes[last].inputs = group.inputs.iter().map(source).collect();
        }
    }
    let mut is_joined = is_joined.into_iter();
    graph.nodes.retain(|_| is_joined.next() == Some(false));
    Ok(())
}

/// What each conversion of numbers reads, if only nodes near it read its result.
fn sources_of_conversions(graph: &Graph) -> BTreeMap<ValueId, ValueId> {
    let uses = Uses::of(graph);
    let conversion = |(index, node): (usize, &Node)| {
        let ([source], result) = (node.calling("to")?, node.outputs[0]);
        uses.near_readers(index, result)?;
        let is_proved = !graph.values[source].is_guess;
        (is_proved && graph.fact(source)?.dtype() != DType::Utf8).then_some((result, source))
    };
    let all = graph.nodes.iter().enumerate();
    all.filter_map(conversion).collect()
}

/// The loop of a node whose inputs and result have one float type.
fn formula(graph: &Graph, node: &Node) -> Option<Formula> {
    let (call, &result) = (node.action.call()?, node.outputs.first()?);
    let dtype = graph
        .fact(result)
        .filter(|_| !graph.values[result].is_guess)?
        .dtype();
    let has_type = |&input: &ValueId| graph.fact(input).is_some_and(|x| x.dtype() == dtype);
    let formula = call.op.float_formula(dtype, node.inputs.len());
    formula.filter(|_| node.inputs.iter().all(has_type))
}

/// A constant that a chain can hold itself: one with axes may raise the rank of the result.
fn scalar(graph: &Graph, value: ValueId) -> Option<f64> {
    graph
        .number(value)
        .filter(|_| graph.fact(value).is_some_and(|x| x.rank() == 0))
}

/// By their last nodes.
fn groups(graph: &Graph) -> BTreeMap<usize, Group> {
    let uses = Uses::of(graph);
    let (mut groups, mut group_of) = (BTreeMap::<_, Group>::new(), vec![None; graph.nodes.len()]);
    let result_of = |index: usize| graph.nodes[index].outputs[0];
    let long_axes = |index: usize| {
        let dims = graph.fact(result_of(index)).map_or(&[][..], Tensor::dims);
        dims.iter().filter(|dim| !dim.is(1)).count()
    };
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        if formula(graph, node).is_none() {
            continue;
        }
        let inputs_with = |group: &Group| {
            let all = group.inputs.iter().chain(&node.inputs).copied();
            let is_input = |&own: &ValueId| own != result_of(index) && scalar(graph, own).is_none();
            let mut inputs: Vec<_> = all.filter(is_input).collect();
            inputs.sort_unstable();
            inputs.dedup();
            inputs
        };
        let readers = uses
            .near_readers(index, result_of(index))
            .unwrap_or_default();
        let takes_it = |&last: &usize| {
            let group = &groups[&last];
            readers.iter().all(|&reader| group_of[reader] == Some(last))
                && long_axes(index) == long_axes(last)
                && group.members.len() < MOST_LINKS
                && inputs_with(group).len() < MOST_OPERANDS
        };
        let theirs = readers.first().and_then(|&reader| group_of[reader]);
        let last = theirs.filter(takes_it).unwrap_or(index);
        let group = groups.entry(last).or_default();
        group.inputs = inputs_with(group);
        group.members.push(index);
        group_of[index] = Some(last);
    }
    groups
}

fn chain_of(graph: &Graph, group: &Group) -> Option<Chain> {
    let nodes: Vec<_> = group
        .members
        .iter()
        .map(|&member| &graph.nodes[member])
        .collect();
    let operand = |&value: &ValueId| {
        let input = group.inputs.iter().position(|own| *own == value);
        let link = nodes.iter().position(|node| node.outputs[0] == value);
        let within = input.map(Operand::Input).or(link.map(Operand::Result));
        within.or_else(|| scalar(graph, value).map(Operand::Number))
    };
    let link = |node: &&Node| {
        Some(Link {
            formula: formula(graph, node)?,
            settings: node.action.call()?.args.floats.clone(),
            operands: node.inputs.iter().map(operand).collect::<Option<_>>()?,
        })
    };
    let links = nodes.iter().map(link).collect::<Option<_>>()?;
    let ops = nodes.iter().filter_map(|node| Some(node.action.call()?.op));
    let dtype = graph.fact(nodes[0].outputs[0])?.dtype();
    Some(Chain {
        loops: chain::Chain::new(dtype, group.inputs.len(), links)?,
        work: ops.clone().map(|op| op.work_per_element()).sum(),
        names: ops.map(|op| op.name).collect(),
    })
}
