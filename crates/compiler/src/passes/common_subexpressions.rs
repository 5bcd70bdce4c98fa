//! A pure node that repeats an earlier one gives that one's results.

use super::Context;
use super::editor::Editor;
use crate::ir::{Graph, ValueId};
use jarosite_base::Result;
use std::collections::HashMap;

pub fn apply(graph: &mut Graph, _: &Context) -> Result<()> {
    let mut earlier = HashMap::<_, Vec<ValueId>>::new();
    Editor::rewrite(graph, |editor, node| {
        let Some(action) = node.action.key() else {
            return Ok(None);
        };
        let identity = |&input: &ValueId| match editor.graph.constant_of(input) {
            Some(_) => Ok(editor.graph.values[input].key),
            None => Err(input),
        };
        let inputs: Vec<_> = node.inputs.iter().map(identity).collect();
        let region = (node.place.guard, editor.innermost_loop());
        let key = (action, inputs, node.outputs.len(), region);
        let first = earlier.entry(key).or_insert_with(|| node.outputs.clone());
        // Each guess has to be checked, so two may be one only if they say the same.
        let told = |value: &ValueId| {
            let fact = editor.graph.fact(*value);
            let sizes = fact
                .iter()
                .flat_map(|fact| fact.dims())
                .map(|dim| dim.known());
            (fact.map(|fact| fact.dtype()), sizes.collect::<Vec<_>>())
        };
        let is_repeat =
            *first != node.outputs && first.iter().map(told).eq(node.outputs.iter().map(told));
        Ok(is_repeat.then(|| first.clone()))
    })
}
