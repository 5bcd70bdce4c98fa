//! Adds the nodes that compute gradients.
//!
//! Each node on the way gets one `SymbolicGradient`, TensorFlow's op for "the gradient of that op".
//! It runs the engine's own gradient rules, so no op has a second description here.

use super::attribute::{Attribute, Item, Type};
use super::draft::Draft;
use super::flow::Flow;
use super::node::{Graph, Port};
use jarosite_base::{Error, Result, ensure, invalid};
use std::collections::{HashMap, HashSet};

struct Derivation<'a> {
    graph: &'a mut Graph,
    prefix: String,
    /// What has reached each port so far.
    shares: HashMap<Port, Vec<Port>>,
}

fn is_float(of_type: Type) -> bool {
    of_type == Type::RESOURCE || of_type.dtype().is_ok_and(|dtype| dtype.is_float())
}

impl Derivation<'_> {
    fn add(&mut self, op: &str, complete: impl FnOnce(Draft) -> Draft) -> Result<Port> {
        let name = format!("{}/{op}_{}", self.prefix, self.graph.nodes.len());
        Ok(Port {
            node: self.graph.add(complete(Draft::new(op, &name)))?,
            index: 0,
        })
    }

    /// The sum of what has reached a port.
    fn total(&mut self, port: Port) -> Result<Option<Port>> {
        let total = match self.shares.remove(&port).as_deref() {
            None => return Ok(None),
            Some(&[only]) => only,
            Some(shares) => self.add("AddN", |draft| draft.list(shares))?,
        };
        self.shares.insert(port, vec![total]);
        Ok(Some(total))
    }

    /// Gives the gradients of a node's inputs, or none if none has reached its outputs.
    fn pass_through(&mut self, id: usize) -> Result<Vec<Port>> {
        let node = self.graph.nodes[id].clone();
        let ports = || (0..node.outputs.len()).map(|index| Port { node: id, index });
        if !ports().any(|port| self.shares.contains_key(&port)) {
            return Ok(Vec::new());
        }
        let mut seeds = Vec::new();
        for port in ports() {
            seeds.push(match self.total(port)? {
                Some(total) => total,
                None => self.add("ZerosLike", |draft| draft.input(port))?,
            });
        }
        let unsupported = |cause: &str| {
            Error::Unsupported(format!(
                "{} `{}` has no gradient{cause}",
                node.op(),
                node.name
            ))
        };
        match node.flow() {
            Some(Flow::Pass | Flow::Read) => return Ok(seeds),
            Some(_) => return Err(unsupported("")),
            None if node.is_random() => return Ok(Vec::new()),
            None => {}
        }
        let types = node
            .inputs
            .iter()
            .map(|&input| Ok(self.graph.output(input)?.of_type))
            .collect::<Result<Vec<_>>>()?;
        let attributes = node
            .attributes
            .iter()
            .filter(|(name, value)| !node.definition.signature.is_needless(name, value));
        let function = Item::Function(
            node.op().into(),
            attributes
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
        );
        let added = self.add("SymbolicGradient", |draft| {
            draft
                .list(&[&node.inputs[..], &seeds].concat())
                .with("Tout", Attribute::types(types))
                .with("f", Attribute::One(function))
        });
        let added = added.map_err(|error| match error {
            Error::Unsupported(cause) => unsupported(&format!(": {cause}")),
            other => other,
        })?;
        Ok((0..node.inputs.len())
            .map(|index| Port { index, ..added })
            .collect())
    }
}

impl Graph {
    /// Adds the gradients of the sum of all `y` for each `x`. `dx` are those of `y`, or empty for ones.
    pub fn add_gradients(
        &mut self,
        prefix: &str,
        y: &[Port],
        x: &[Port],
        dx: &[Port],
    ) -> Result<Vec<Port>> {
        ensure!(
            dx.is_empty() || dx.len() == y.len(),
            "wanted a dx for each of the {} y, got {}",
            y.len(),
            dx.len()
        );
        ensure!(
            prefix.is_empty() || !self.uses_prefix(prefix),
            "wanted a prefix that no node uses, got `{prefix}`"
        );
        [y, x, dx]
            .concat()
            .into_iter()
            .try_for_each(|port| self.output(port).map(drop))?;
        let prefix = if prefix.is_empty() {
            self.free_prefix("gradients")
        } else {
            prefix.into()
        };

        let (mut varying, mut passed) = (HashSet::<Port>::from_iter(x.iter().copied()), Vec::new());
        for (id, node) in self.nodes.iter().enumerate() {
            if node.inputs.iter().any(|input| varying.contains(input)) {
                let floats =
                    (0..node.outputs.len()).filter(|&index| is_float(node.outputs[index].of_type));
                varying.extend(floats.map(|index| Port { node: id, index }));
                passed.push(id);
            }
        }
        self.atomically(|graph| {
            let mut derivation = Derivation {
                graph,
                prefix,
                shares: HashMap::new(),
            };
            for (nth, &port) in y
                .iter()
                .enumerate()
                .filter(|(_, port)| varying.contains(port))
            {
                let seed = dx
                    .get(nth)
                    .copied()
                    .map_or_else(|| derivation.add("OnesLike", |draft| draft.input(port)), Ok)?;
                derivation.shares.entry(port).or_default().push(seed);
            }
            for &id in passed.iter().rev() {
                let gradients = derivation.pass_through(id)?;
                let inputs = derivation.graph.nodes[id].inputs.clone();
                for (input, gradient) in inputs
                    .into_iter()
                    .zip(gradients)
                    .filter(|(input, _)| varying.contains(input))
                {
                    derivation.shares.entry(input).or_default().push(gradient);
                }
            }
            let of = |&port: &Port| {
                let total = derivation.total(port)?;
                total.ok_or_else(|| {
                    invalid!(
                        "wanted an x that y depends on, got `{}`",
                        derivation.graph.port_name(port)
                    )
                })
            };
            x.iter().map(of).collect()
        })
    }
}
