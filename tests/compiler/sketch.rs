//! A small front end for tests, whose ops are closures.

use jarosite::compiler::actions::{Action, Composed};
use jarosite::compiler::dataflow::{self, Edge, FrontEnd, Kind, Vertex};
use jarosite::compiler::ir::{Graph, ValueId, Varying};
use jarosite::compiler::{Input, Model, Passes, Run, Store};
use jarosite::cpu::Stream;
use jarosite::op::{self, Effect};
use jarosite::ops::random::stream::uniform_like;
use jarosite::ops::shape::zeros;
use jarosite::ops::window::{Extent, Padding, Window};
use jarosite::{DType, Dim, Result, Tensor};
use std::iter::zip;
use std::sync::Arc;

pub trait Body: Fn(&[Tensor]) -> Result<Tensor> + Send + Sync + 'static {}

impl<F: Fn(&[Tensor]) -> Result<Tensor> + Send + Sync + 'static> Body for F {}

#[derive(Default)]
pub struct Sketch {
    graph: Graph,
    vertices: Vec<Vertex>,
    actions: Actions,
}

#[derive(Default)]
struct Actions(Vec<Option<Action>>);

impl FrontEnd for Actions {
    const SEES_OUTSIDE: bool = true;

    fn emit(
        &mut self,
        graph: &mut Graph,
        vertex: usize,
        inputs: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        Ok(graph.add(self.0[vertex].take().unwrap(), inputs, 1))
    }

    fn fetch_name(&self, position: usize) -> String {
        position.to_string()
    }
}

fn second(edge: Edge) -> Edge {
    let Edge::Output(vertex, _) = edge else {
        unreachable!()
    };
    Edge::Output(vertex, 1)
}

impl Sketch {
    pub fn input(&mut self) -> Edge {
        Edge::Given(self.graph.input(Varying::AllButLast))
    }

    pub fn constant(&mut self, value: &Tensor) -> Edge {
        Edge::Given(self.graph.literal(value).unwrap())
    }

    pub fn integer(&mut self, value: i64) -> Edge {
        self.constant(&Tensor::scalar(DType::I32, value).unwrap())
    }

    fn vertex(&mut self, kind: Kind, inputs: &[Edge], action: Option<Action>) -> Edge {
        let origin = self.vertices.len();
        self.graph.label(origin, format!("node {origin}"));
        self.actions.0.push(action);
        self.vertices.push(Vertex {
            kind,
            inputs: inputs.to_vec(),
            controls: Vec::new(),
            origin,
        });
        Edge::Output(origin, 0)
    }

    pub fn action(&mut self, action: Action, inputs: &[Edge]) -> Edge {
        self.vertex(Kind::Work, inputs, Some(action))
    }

    pub fn op_with(&mut self, effect: Effect, inputs: &[Edge], body: impl Body) -> Edge {
        let action = Action::from(Composed {
            name: "whole",
            identity: self.vertices.len(),
            effect,
            body: Box::new(move |inputs| Ok(vec![body(inputs)?])),
        });
        self.action(action, inputs)
    }

    pub fn op(&mut self, inputs: &[Edge], body: impl Body) -> Edge {
        self.op_with(Effect::Pure, inputs, body)
    }

    /// x as it is for a false predicate, and for a true one.
    pub fn switch(&mut self, x: Edge, predicate: Edge) -> [Edge; 2] {
        let switch = self.vertex(Kind::Switch, &[x, predicate], None);
        [switch, second(switch)]
    }

    pub fn merge(&mut self, sides: &[Edge]) -> Edge {
        self.vertex(Kind::Merge, sides, None)
    }

    /// Applies `body` to the variables so many times. It also gets the number of the round.
    pub fn repeat(
        &mut self,
        times: Edge,
        firsts: &[Edge],
        body: impl FnOnce(&mut Self, Edge, &[Edge]) -> Vec<Edge>,
    ) -> Vec<Edge> {
        let (name, zero) = (self.vertices.len().to_string(), self.integer(0));
        // The counter is alive whenever the first variable is.
        let counter = self.op(&[zero, firsts[0]], |x| Ok(x[0].clone()));
        let mut merges = Vec::new();
        for &first in [counter].iter().chain(firsts) {
            let entered = self.vertex(Kind::Enter(name.clone()), &[first], None);
            merges.push(self.merge(&[entered, entered]));
        }
        let goes_on = self.op(&[merges[0], times], |x| x[0].lt(&x[1]));
        let sides: Vec<_> = merges.iter().map(|&x| self.switch(x, goes_on)).collect();
        let current: Vec<_> = sides.iter().map(|sides| sides[1]).collect();
        let mut nexts = vec![self.op(&current[..1], |x| x[0].add(1.0))];
        nexts.extend(body(self, current[0], &current[1..]));
        for (&merge, next) in zip(&merges, nexts) {
            let Edge::Output(merge, _) = merge else {
                unreachable!()
            };
            self.vertices[merge].inputs[1] = self.vertex(Kind::NextIteration, &[next], None);
        }
        let exit = |sides: &[Edge; 2]| self.vertex(Kind::Exit, &sides[..1], None);
        sides[1..].iter().map(exit).collect()
    }

    pub fn finish_with(mut self, outputs: &[Edge], store: Arc<Store>) -> Model {
        let fetched =
            dataflow::translate(&mut self.graph, &mut self.actions, &self.vertices, outputs);
        self.graph.outputs = fetched.unwrap();
        Model::new(self.graph, store)
    }

    pub fn finish(self, outputs: &[Edge]) -> Model {
        self.finish_with(outputs, Arc::default())
    }
}

/// A model of one op with so many inputs.
pub fn model_of(inputs: usize, body: impl Body) -> Model {
    let mut sketch = Sketch::default();
    let inputs: Vec<_> = (0..inputs).map(|_| sketch.input()).collect();
    let result = sketch.op(&inputs, body);
    sketch.finish(&[result])
}

/// Floats from `low` to 1, which depend on the shape and on `low`.
pub fn drawn(sizes: &[usize], low: f64) -> Tensor {
    let seed = sizes.iter().fold((low * 1e3) as i64 as u64, |seed, size| {
        seed.wrapping_mul(31).wrapping_add(*size as u64 + 7)
    });
    let draw = || uniform_like(&zeros(DType::F32, Dim::list(sizes))?, low, 1.0);
    op::with_stream(&mut Stream::seeded(seed), draw).unwrap()
}

pub fn window(kernel: usize, stride: usize) -> Window {
    let extent = Extent {
        kernel,
        stride,
        ..Extent::UNIT
    };
    Window::new(&[extent; 2], Padding::Same).unwrap()
}

pub fn fed(inputs: &[Tensor]) -> Vec<Input<'_>> {
    inputs.iter().map(Input::Fed).collect()
}

pub fn run(model: &Model, inputs: &[Input], passes: Passes) -> Result<Vec<Option<Tensor>>> {
    let run = Run {
        stream: Stream::seeded(5),
        profile: None,
        passes,
    };
    model.run(inputs, run)
}

/// `Err` says how the results differ with the passes on and off.
pub fn compare(model: &Model, inputs: &[Input]) -> std::result::Result<(), String> {
    let [got, wanted] = [Passes::On, Passes::Off].map(|passes| run(model, inputs, passes));
    let (got, wanted) = (
        got.map_err(|e| e.to_string())?,
        wanted.map_err(|e| e.to_string())?,
    );
    for (got, wanted) in zip(&got, &wanted) {
        if got.as_ref().map(Tensor::spec) != wanted.as_ref().map(Tensor::spec) {
            return Err(format!("got {got:?}, wanted {wanted:?}"));
        }
        let (Some(got), Some(wanted)) = (got, wanted) else {
            continue;
        };
        let tolerance = if got.dtype() == DType::F64 {
            1e-9
        } else {
            3e-4
        };
        let (got, wanted) = (
            got.values::<f64>().unwrap(),
            wanted.values::<f64>().unwrap(),
        );
        for (&got, &wanted) in zip(&*got, &*wanted) {
            let is_near = (got - wanted).abs() <= tolerance * (1.0 + wanted.abs());
            if !(is_near || got == wanted || (got.is_nan() && wanted.is_nan())) {
                return Err(format!("got {got}, wanted {wanted}"));
            }
        }
    }
    Ok(())
}

/// What each node of the compiled graph does, after checking its results. It runs twice, since
/// the second run has an arena.
#[track_caller]
pub fn steps(model: &Model, inputs: &[Tensor]) -> Vec<String> {
    let listing = model.listing(&fed(inputs), Passes::On).unwrap();
    for _ in 0..2 {
        if let Err(difference) = compare(model, &fed(inputs)) {
            panic!("{difference}, from\n{listing}");
        }
    }
    let action = |line: &str| {
        let (_, made) = line.split_once(" = ")?;
        Some(made.split_once('(')?.0.to_owned())
    };
    listing.lines().filter_map(action).collect()
}
