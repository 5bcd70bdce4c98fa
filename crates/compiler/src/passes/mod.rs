//! The passes, each a rewrite of the whole graph, in the order that they run in.

mod editor;

mod attention;
mod chains;
mod common_subexpressions;
mod dead_nodes;
mod gelu;
mod layer_norm;
mod layers;
mod loop_invariants;
mod lower;
mod margins;
mod softmax;
mod transposes;

use crate::executor::Observations;
use crate::ir::Graph;
use crate::store::Store;
use jarosite_base::Result;

pub struct Context<'a> {
    pub store: &'a Store,
    pub observations: Option<&'a Observations>,
    /// Whether to guess at nothing but what has been observed.
    pub is_wary: bool,
}

type Pass = fn(&mut Graph, &Context) -> Result<()>;

/// A pass that looks at who reads a value comes after one that drops dead readers.
const PASSES: [(&str, Pass); 16] = [
    ("loop invariants", loop_invariants::apply),
    ("lower", lower::apply),
    ("common subexpressions", common_subexpressions::apply),
    ("dead nodes", dead_nodes::apply),
    ("softmax", softmax::apply),
    ("gelu", gelu::apply),
    ("layer norm", layer_norm::apply),
    ("transposes", transposes::apply),
    ("common subexpressions", common_subexpressions::apply),
    ("dead nodes", dead_nodes::apply),
    ("margins", margins::apply),
    ("attention", attention::apply),
    ("dead nodes", dead_nodes::apply),
    ("layers", layers::apply),
    ("chains", chains::apply),
    ("dead nodes", dead_nodes::apply),
];

pub fn apply_all(graph: &mut Graph, context: &Context) -> Result<()> {
    PASSES.iter().try_for_each(|(name, pass)| {
        pass(graph, context).map_err(|error| error.within(format_args!("the pass `{name}`")))
    })
}
