//! Builds a `while` loop from a graph for its test and one for its body.

use super::attribute::{Attribute, Item};
use super::draft::{Draft, Inputs};
use super::flow::Flow;
use super::node::{Graph, Port};
use jarosite_base::{Result, ensure};

fn port(node: usize, index: usize) -> Port {
    Port { node, index }
}

impl Graph {
    /// Adds a loop and returns its results. The first nodes of `condition` and `body` are
    /// placeholders for the loop's variables; `test` and `next` are their results.
    pub fn add_loop(
        &mut self,
        name: &str,
        inputs: &[Port],
        (condition, test): (&Graph, Port),
        (body, next): (&Graph, &[Port]),
    ) -> Result<Vec<Port>> {
        let count = inputs.len();
        ensure!(
            count > 0 && next.len() == count,
            "wanted a result of the body for each of 1 or more variables, got {} for {count}",
            next.len()
        );
        let name = &self.free_prefix(name);
        self.atomically(|graph| {
            let draft = |op: &str, nth: usize| Draft::new(op, &format!("{name}/{op}_{nth}"));
            let mut merges = Vec::new();
            for (nth, &input) in inputs.iter().enumerate() {
                let frame = Attribute::One(Item::Text(name.as_bytes().into()));
                let enter = port(
                    graph.add(draft("Enter", nth).input(input).with("frame_name", frame))?,
                    0,
                );
                merges.push(port(
                    graph.add_open_merge(draft("Merge", nth).list(&[enter, enter]))?,
                    0,
                ));
            }
            let test = graph.copy_in(condition, &format!("{name}/cond/"), &merges, &[test])?[0];
            let test = port(graph.add(draft("LoopCond", 0).input(test))?, 0);
            let (mut current, mut results) = (Vec::new(), Vec::new());
            for (nth, &merge) in merges.iter().enumerate() {
                let switch = graph.add(draft("Switch", nth).input(merge).input(test))?;
                results.push(port(
                    graph.add(draft("Exit", nth).input(port(switch, 0)))?,
                    0,
                ));
                current.push(port(
                    graph.add(draft("Identity", nth).input(port(switch, 1)))?,
                    0,
                ));
            }
            for (nth, next) in graph
                .copy_in(body, &format!("{name}/body/"), &current, next)?
                .into_iter()
                .enumerate()
            {
                let next = port(graph.add(draft("NextIteration", nth).input(next))?, 0);
                graph.close_loop(merges[nth].node, 1, next)?;
            }
            Ok(results)
        })
    }

    /// Copies a graph whose first nodes stand for `arguments`, and returns where `results` went.
    fn copy_in(
        &mut self,
        other: &Graph,
        folder: &str,
        arguments: &[Port],
        results: &[Port],
    ) -> Result<Vec<Port>> {
        let stand_ins = other
            .nodes
            .iter()
            .take(arguments.len())
            .filter(|node| matches!(node.flow(), Some(Flow::Placeholder)));
        ensure!(
            stand_ins.count() == arguments.len(),
            "wanted a placeholder for each variable of the loop"
        );
        results
            .iter()
            .try_for_each(|&result| other.output(result).map(drop))?;
        let first = self.nodes.len();
        let moved = |own: Port| {
            arguments
                .get(own.node)
                .copied()
                .unwrap_or_else(|| port(first + own.node - arguments.len(), own.index))
        };
        let mut closings = Vec::new();
        for (id, node) in other.nodes.iter().enumerate().skip(arguments.len()) {
            let mut inputs: Vec<_> = node.inputs.iter().copied().map(moved).collect();
            let mut controls: Vec<_> = node
                .controls
                .iter()
                .map(|&control| moved(port(control, 0)).node)
                .collect();
            if inputs.is_empty() && controls.is_empty() {
                // This ties a constant to the loop, and to the branch that is taken. One with
                // controls is tied through them, perhaps to an inner loop.
                controls.push(arguments[0].node);
            }
            let closing = node.inputs.iter().position(|input| input.node > id);
            if let Some(input) = closing {
                closings.push((self.nodes.len(), input, inputs[input]));
                inputs[input] = inputs[usize::from(input == 0)];
            }
            let mut draft = Draft {
                inputs: Inputs::Flat(inputs),
                controls,
                device: node.device.clone(),
                attributes: node.attributes.clone(),
                ..Draft::new(node.op(), &format!("{folder}{}", node.name))
            };
            draft.move_frame_into(folder);
            if closing.is_some() {
                self.add_open_merge(draft)
            } else {
                self.add(draft)
            }?;
        }
        closings
            .into_iter()
            .try_for_each(|(merge, input, next)| self.close_loop(merge, input, next))?;
        Ok(results.iter().copied().map(moved).collect())
    }
}
