//! TensorFlow's ops. Most are a signature and the name of an engine op; see `signature.rs` for the
//! one and [`Call::forward`] for the other.

mod array;
mod bands;
mod image;
mod index;
mod math;
mod network;
mod ragged;
mod recurrent;
mod state;
mod strings;
mod tables;

use super::attribute::{Item, Type};
use super::call::Call;
use super::flow::Flow;
use super::node::Node;
use super::signature::{Signature, expand};
use jarosite_base::{Result, bail, ensure, invalid};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::gradients;
use once_cell::sync::Lazy;
use std::collections::BTreeMap;

pub type Compute = fn(Call) -> Result<Vec<Tensor>>;

#[derive(Clone, Copy)]
pub enum Meaning {
    Forward(&'static str),
    One(fn(Call) -> Result<Tensor>),
    Many(Compute),
    Flow(Flow),
}

pub struct Definition {
    pub name: &'static str,
    pub signature: Signature,
    pub meaning: Meaning,
}

#[derive(Default)]
struct Catalog(BTreeMap<&'static str, Definition>);

impl Catalog {
    /// `names` are separated by spaces.
    fn add(&mut self, names: &'static str, signature: &'static str, meaning: Meaning) {
        for name in names.split(' ') {
            let earlier = self.0.insert(
                name,
                Definition {
                    name,
                    signature: Signature::parse(signature),
                    meaning,
                },
            );
            assert!(earlier.is_none(), "{name} is declared twice");
        }
    }

    /// Ops with one signature, as `Name=mapping`, separated by `|`.
    fn forward(&mut self, signature: &'static str, mappings: &'static str) {
        for entry in mappings.split('|') {
            let (name, mapping) = entry.trim().split_once('=').expect("an entry has a name");
            self.add(name, signature, Meaning::Forward(mapping));
        }
    }

    fn one(
        &mut self,
        names: &'static str,
        signature: &'static str,
        compute: fn(Call) -> Result<Tensor>,
    ) {
        self.add(names, signature, Meaning::One(compute));
    }

    fn many(&mut self, names: &'static str, signature: &'static str, compute: Compute) {
        self.add(names, signature, Meaning::Many(compute));
    }

    fn flow(&mut self, names: &'static str, signature: &'static str, flow: Flow) {
        self.add(names, signature, Meaning::Flow(flow));
    }
}

static CATALOG: Lazy<Catalog> = Lazy::new(|| {
    let mut catalog = Catalog::default();
    for declare in [
        array::declare,
        bands::declare,
        math::declare,
        network::declare,
        image::declare,
        index::declare,
        ragged::declare,
        recurrent::declare,
        state::declare,
        strings::declare,
        tables::declare,
    ] {
        declare(&mut catalog);
    }
    catalog.many(
        "SymbolicGradient",
        "input: Tin -> output: Tout; Tin: [any], Tout: [any], f: func",
        symbolic_gradient,
    );
    catalog
});

pub fn find(op: &str) -> Option<&'static Definition> {
    CATALOG.0.get(op)
}

/// The names of the ops that a graph can hold, in order.
pub fn op_names() -> impl ExactSizeIterator<Item = &'static str> {
    CATALOG.0.keys().copied()
}

/// The attributes of every op that are not types.
pub fn setting_names() -> impl Iterator<Item = &'static str> {
    CATALOG.0.values().flat_map(|op| op.signature.value_names())
}

impl Definition {
    /// Gives one result of each type.
    pub fn compute(
        &self,
        call: Call,
        types: impl ExactSizeIterator<Item = Type>,
    ) -> Result<Vec<Tensor>> {
        let results = match self.meaning {
            Meaning::Forward(mapping) => call.forward(mapping)?,
            Meaning::One(compute) => vec![compute(call)?],
            Meaning::Many(compute) => compute(call)?,
            Meaning::Flow(Flow::Pass) => call.inputs.to_vec(),
            Meaning::Flow(_) => bail!("wanted an op on tensors alone, got {}", self.name),
        };
        ensure!(
            results.len() == types.len() || types.len() == 0,
            "wanted {} outputs, got {}",
            types.len(),
            results.len()
        );
        let typed = |(result, wanted): (Tensor, Type)| {
            let wanted = wanted.dtype()?;
            if result.dtype() == wanted {
                Ok(result)
            } else {
                result.to(wanted)
            }
        };
        results.into_iter().zip(types).map(typed).collect()
    }
}

impl Node {
    pub(super) fn is_random(&self) -> bool {
        self.attributes.contains_key("seed2")
    }
}

/// The inputs are those of the op `f`, and then the gradients of its outputs.
fn symbolic_gradient(call: Call) -> Result<Vec<Tensor>> {
    let [Item::Function(name, given)] = call.items("f") else {
        unreachable!("the signature says so")
    };
    let definition = find(name).filter(|found| found.name != "SymbolicGradient");
    let definition =
        definition.ok_or_else(|| invalid!("wanted the gradient of an op, got that of `{name}`"))?;
    let attributes = &mut given.clone();
    definition.signature.complete(attributes)?;
    let [inputs, outputs] = [&definition.signature.inputs, &definition.signature.outputs]
        .map(|arguments| expand(arguments, attributes));
    let (inputs, outputs) = (inputs?, outputs?);
    let wanted: Vec<_> = inputs
        .iter()
        .chain(&outputs)
        .map(|(_, of_type)| *of_type)
        .collect();
    let given: Vec<_> = call
        .inputs
        .iter()
        .map(|input| Type::of(input.dtype()))
        .collect();
    ensure!(
        wanted == given,
        "wanted inputs of {wanted:?}, got {given:?}"
    );
    let (inputs, seeds) = call.inputs.split_at(inputs.len());
    gradients(inputs, seeds, |inputs| {
        definition.compute(
            Call { inputs, attributes },
            outputs.iter().map(|(_, of_type)| *of_type),
        )
    })
}
