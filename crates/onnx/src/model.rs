//! A model that is ready to run, compiled for each set of outputs that is asked for.

use super::graph::{Attribute, File, Value};
use super::translate::{Flattened, flatten};
use jarosite_base::{DType, Result, bail, invalid};
use jarosite_compiler::dataflow::{self, Edge, FrontEnd, Vertex};
use jarosite_compiler::ir::{self, ValueId, Varying};
use jarosite_compiler::served::{Declared, Served, Size, missing_feed};
use jarosite_compiler::{Draws, Input, Model, Passes, Profile, Recent, Run, Store};
use jarosite_ops::Tensor;
use prost::bytes::Bytes;
use std::collections::{BTreeSet, HashSet};
use std::iter::zip;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

pub struct OnnxModel {
    inputs: Vec<Declared>,
    outputs: Vec<Declared>,
    flat: Flattened,
    /// Where each input and each output is.
    sources: Vec<ValueId>,
    results: Vec<Edge>,
    store: Arc<Store>,
    routes: Recent<Vec<usize>, Route>,
    draws: Draws,
    random_runs: AtomicU64,
}

/// The part of a model that some outputs need.
struct Route {
    model: Model,
    /// For each input.
    is_needed: Vec<bool>,
}

fn declared(value: &Value) -> Result<Declared> {
    let Some(dtype) = value.dtype else {
        bail!(
            "wanted inputs and outputs that are declared as tensors, got `{}`",
            value.name
        )
    };
    Ok(Declared::new(&value.name, dtype, value.sizes.clone()))
}

/// A `ZipMap` gives a map from label to score for each row. Here it stays a matrix.
fn declared_output(file: &File, value: &Value) -> Result<Declared> {
    let mut name = &value.name;
    for node in file.graph.nodes.iter().rev() {
        let labels = match (node.op.as_str(), node.attributes.values().next()) {
            _ if !node.outputs.contains(name) => continue,
            ("Identity", _) if node.inputs.len() == 1 => {
                name = &node.inputs[0];
                continue;
            }
            ("ZipMap", Some(Attribute::Ints(all))) => all.iter().map(i64::to_string).collect(),
            ("ZipMap", Some(Attribute::Texts(all))) => {
                Vec::from_iter(all.iter().map(|text| String::from_utf8_lossy(text).into()))
            }
            _ => break,
        };
        let sizes = vec![Size::Free(String::new()), Size::Fixed(labels.len())];
        return Ok(Declared {
            labels,
            ..Declared::new(&value.name, DType::F32, Some(sizes))
        });
    }
    declared(value)
}

impl OnnxModel {
    /// External data is read from beside the model's file, and refused without one.
    pub fn read(bytes: Bytes, model_path: Option<&Path>) -> Result<Self> {
        let file = File::read(&bytes, model_path)?;
        // Old exporters list every weight among the inputs too.
        let weights: HashSet<_> = file
            .graph
            .initializers
            .iter()
            .map(|(name, _)| name)
            .collect();
        let fed = file
            .graph
            .inputs
            .iter()
            .filter(|input| !weights.contains(&input.name));
        let inputs = fed.map(declared).collect::<Result<Vec<_>>>()?;
        let mut flat = Flattened::default();
        let source = |input: &Declared| {
            let dims = input
                .sizes
                .as_ref()
                .map(|sizes| sizes.iter().map(Size::dim).collect());
            flat.graph
                .input(dims.map_or(Varying::AllButLast, Varying::Declared))
        };
        let sources: Vec<_> = inputs.iter().map(source).collect();
        let names = inputs.iter().map(|input| input.name.as_str());
        let named: Vec<_> = zip(names, sources.iter().copied().map(Edge::Given)).collect();
        let results = flatten(&file, &mut flat, &named)?;
        let outputs = file
            .graph
            .outputs
            .iter()
            .map(|output| declared_output(&file, output));
        let model = Self {
            outputs: outputs.collect::<Result<_>>()?,
            draws: Draws::new(&flat.seeds, Option::is_some),
            random_runs: AtomicU64::new(0),
            inputs,
            flat,
            sources,
            results,
            store: Arc::default(),
            routes: Recent::default(),
        };
        model.route(&Vec::from_iter(0..model.outputs.len()))?;
        Ok(model)
    }

    fn route(&self, wanted: &[usize]) -> Result<Arc<Route>> {
        self.routes.get(wanted, || {
            let fetches: Vec<_> = wanted.iter().map(|&output| self.results[output]).collect();
            let (needed, given) = self.reached_from(&fetches);
            let place = |vertex: usize| needed.binary_search(&vertex).expect("it was reached");
            let moved = |edge: &Edge| match *edge {
                Edge::Output(vertex, output) => Edge::Output(place(vertex), output),
                given => given,
            };
            let vertex = |&index: &usize| {
                let own = &self.flat.vertices[index];
                Vertex {
                    kind: own.kind.clone(),
                    inputs: own.inputs.iter().map(moved).collect(),
                    controls: own.controls.iter().copied().map(place).collect(),
                    origin: own.origin,
                }
            };
            let (vertices, mut graph) = (
                Vec::from_iter(needed.iter().map(vertex)),
                self.flat.graph.clone(),
            );
            let fetches: Vec<_> = fetches.iter().map(moved).collect();
            let part = &mut Part {
                model: self,
                needed: &needed,
                wanted,
            };
            graph.outputs = dataflow::translate(&mut graph, part, &vertices, &fetches)?;
            Ok(Route {
                model: Model::new(graph, self.store.clone()),
                is_needed: self
                    .sources
                    .iter()
                    .map(|source| given.contains(source))
                    .collect(),
            })
        })
    }

    /// The vertices, ascending, and the given values that some edges depend on.
    fn reached_from(&self, edges: &[Edge]) -> (Vec<usize>, HashSet<ValueId>) {
        let (mut waiting, mut vertices, mut given) =
            (edges.to_vec(), BTreeSet::new(), HashSet::new());
        while let Some(edge) = waiting.pop() {
            match edge {
                Edge::Given(value) => drop(given.insert(value)),
                Edge::Output(vertex, _) if vertices.insert(vertex) => {
                    let own = &self.flat.vertices[vertex];
                    waiting.extend(&own.inputs);
                    waiting.extend(own.controls.iter().map(|&control| Edge::Output(control, 0)));
                }
                Edge::Output(..) => {}
            }
        }
        (vertices.into_iter().collect(), given)
    }

    fn with_inputs<R>(
        &self,
        feeds: &[Option<Tensor>],
        wanted: &[usize],
        body: impl FnOnce(&Model, &[Input]) -> Result<R>,
    ) -> Result<R> {
        let route = self.route(wanted)?;
        let held = |((feed, input), &is_needed): ((&Option<Tensor>, &Declared), &bool)| match feed {
            _ if !is_needed => Ok(None),
            Some(feed) => feed.to(crate::stored::held_as(input.dtype)).map(Some),
            None => Err(missing_feed(input)),
        };
        let feeds = zip(zip(feeds, &self.inputs), &route.is_needed).map(held);
        let feeds = feeds.collect::<Result<Vec<_>>>()?;
        let inputs = feeds
            .iter()
            .map(|feed| feed.as_ref().map_or(Input::Absent, Input::Fed));
        body(&route.model, &inputs.collect::<Vec<_>>())
    }
}

struct Part<'a> {
    model: &'a OnnxModel,
    needed: &'a [usize],
    wanted: &'a [usize],
}

impl FrontEnd for Part<'_> {
    const SEES_OUTSIDE: bool = true;

    fn emit(
        &mut self,
        graph: &mut ir::Graph,
        vertex: usize,
        inputs: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        let work = self.model.flat.actions[self.needed[vertex]].clone();
        let (action, outputs) = work.expect("work has an action");
        Ok(graph.add(action, inputs, outputs))
    }

    fn fetch_name(&self, position: usize) -> String {
        self.model.outputs[self.wanted[position]].name.clone()
    }
}

impl Served for OnnxModel {
    fn inputs(&self) -> &[Declared] {
        &self.inputs
    }

    fn outputs(&self) -> &[Declared] {
        &self.outputs
    }

    fn run(
        &self,
        feeds: &[Option<Tensor>],
        wanted: &[usize],
        profile: Option<&mut Profile>,
    ) -> Result<Vec<Tensor>> {
        let run = Run {
            stream: self.draws.next(&self.random_runs),
            profile,
            passes: Passes::default(),
        };
        let results = self.with_inputs(feeds, wanted, |model, inputs| model.run(inputs, run))?;
        let found = |(result, &output): (Option<Tensor>, &usize)| {
            result
                .ok_or_else(|| invalid!("the output `{}` has no value", self.outputs[output].name))
        };
        zip(results, wanted).map(found).collect()
    }

    fn listing(&self, feeds: &[Option<Tensor>], wanted: &[usize]) -> Result<String> {
        self.with_inputs(feeds, wanted, |model, inputs| {
            model.listing(inputs, Passes::default())
        })
    }

    fn node(&self, origin: usize) -> [String; 2] {
        self.flat.origins.get(origin).cloned().unwrap_or_default()
    }
}
