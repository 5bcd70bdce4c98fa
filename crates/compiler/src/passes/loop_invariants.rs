//! A variable that a loop hands on unchanged is read from outside it. Weights often travel so, and
//! only a constant can be packed.

use super::Context;
use crate::actions::Action;
use crate::ir::{Graph, ValueId};
use jarosite_base::Result;
use std::collections::HashMap;

pub fn apply(graph: &mut Graph, _: &Context) -> Result<()> {
    let mut outside = HashMap::new();
    let follow = |outside: &HashMap<ValueId, ValueId>, mut value: ValueId| {
        while let Some(&further) = outside.get(&value) {
            value = further;
        }
        value
    };
    let mut starts = Vec::new();
    for node in &graph.nodes {
        match node.action {
            Action::LoopStart => starts.push(node),
            Action::LoopEnd(variables) => {
                let start = starts.pop().expect("a loop starts before it ends");
                let (round, results) = node.inputs.split_at(1 + variables);
                for (variable, &current) in start.outputs.iter().enumerate() {
                    if follow(&outside, round[1 + variable]) != current {
                        continue;
                    }
                    for (given, kept) in results.chunks(2).zip(node.outputs.chunks(2)) {
                        if follow(&outside, given[1]) == current {
                            outside.insert(kept[1], current);
                        }
                    }
                    outside.insert(current, start.inputs[variable]);
                }
            }
            _ => {}
        }
    }
    graph.redirect(|value| follow(&outside, value));
    Ok(())
}
