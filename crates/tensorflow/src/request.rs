//! What a run is to take, give and do, and the nodes that it needs.

use super::flow::Flow;
use super::node::{Graph, Port};
use jarosite_base::{Result, ensure};
use std::collections::{BTreeSet, HashSet};

#[derive(Clone, Default, PartialEq)]
pub struct Request {
    pub feeds: Vec<Port>,
    pub fetches: Vec<Port>,
    pub targets: Vec<usize>,
}

impl Request {
    pub(super) fn check(&self, graph: &Graph) -> Result<()> {
        ensure!(
            self.fetches.len() + self.targets.len() > 0,
            "wanted a fetch or a target, got neither"
        );
        self.targets
            .iter()
            .try_for_each(|&target| graph.node(target).map(drop))?;
        let mut fed = HashSet::new();
        for &port in &self.feeds {
            graph.output(port)?;
            ensure!(fed.insert(port), "`{}` is fed twice", graph.port_name(port));
        }
        for &port in &self.fetches {
            graph
                .output(port)?
                .of_type
                .dtype()
                .map_err(|error| error.within(graph.port_name(port)))?;
            let is_echo = fed.contains(&port)
                && matches!(graph.nodes[port.node].flow(), Some(Flow::Placeholder));
            ensure!(
                !is_echo,
                "the placeholder `{}` is both fed and fetched",
                graph.port_name(port)
            );
        }
        Ok(())
    }

    /// Ascending. A placeholder that is fed does not run, even as a target or a control input.
    pub(super) fn needed(&self, graph: &Graph) -> Vec<usize> {
        let fed: HashSet<_> = self.feeds.iter().collect();
        let is_replaced = |node: usize| {
            graph.nodes[node].op().starts_with("Placeholder")
                && fed.contains(&Port { node, index: 0 })
        };
        let sources = |ports: &[Port], controls: &[usize]| -> Vec<usize> {
            let made = ports.iter().filter(|port| !fed.contains(port));
            let awaited = controls.iter().copied().filter(|&node| !is_replaced(node));
            made.map(|port| port.node).chain(awaited).collect()
        };
        let (mut waiting, mut needed) = (sources(&self.fetches, &self.targets), BTreeSet::new());
        while let Some(id) = waiting.pop() {
            if needed.insert(id) {
                waiting.extend(sources(&graph.nodes[id].inputs, &graph.nodes[id].controls));
            }
        }
        needed.into_iter().collect()
    }
}
