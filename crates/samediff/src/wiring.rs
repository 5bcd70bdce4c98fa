//! Joins the steps of a program as vertices of the same numbers.

use crate::words::{Operand, Source, Work};
use jarosite_base::{Result, invalid};
use jarosite_compiler::dataflow::{Edge, Kind, Vertex};
use jarosite_compiler::ir::Graph;
use std::collections::HashMap;

pub struct Wiring {
    pub vertices: Vec<Vertex>,
    pub fetches: Vec<Edge>,
}

impl Wiring {
    /// Adds the program's inputs and scalars to the graph.
    pub fn new(source: &Source, graph: &mut Graph) -> Result<Self> {
        let inputs = source.inputs.iter().cloned();
        let mut values: Vec<_> = inputs.map(|own| Edge::Given(graph.input(own))).collect();
        for (index, step) in source.steps.iter().enumerate() {
            values.extend((0..step.outputs.len()).map(|output| Edge::Output(index, output)));
        }
        let edge = |&value: &usize| {
            let found = values.get(value).copied();
            found.ok_or_else(|| invalid!("there is no value {value}"))
        };
        let mut vertices = Vec::with_capacity(source.steps.len());
        for (origin, step) in source.steps.iter().enumerate() {
            let inputs = step.operands.iter().map(|operand| match operand {
                Operand::Value(value) => edge(value),
                Operand::Scalar(scalar) => graph.literal(scalar).map(Edge::Given),
            });
            let controls = step.controls.iter().map(edge).collect::<Result<Vec<_>>>()?;
            vertices.push(Vertex {
                kind: match &step.work {
                    Work::Steer(kind) => kind.clone(),
                    _ => Kind::Work,
                },
                inputs: inputs.collect::<Result<_>>()?,
                controls: controls.into_iter().filter_map(maker).collect(),
                origin,
            });
        }
        tie_rounds_to_conditions(&mut vertices);
        let fetches = source.results.iter().map(edge).collect::<Result<_>>()?;
        Ok(Self { vertices, fetches })
    }
}

pub fn maker(edge: Edge) -> Option<usize> {
    match edge {
        Edge::Output(vertex, _) => Some(vertex),
        Edge::Given(_) => None,
    }
}

/// SameDiff ends a loop once its results are there, even if no next value depends on the condition,
/// as when a body sets a flag from outside. So each `NextIteration` also gets, as a second input,
/// the side of a `Switch` that stays in its loop.
fn tie_rounds_to_conditions(vertices: &mut [Vertex]) {
    let before = |vertex: usize, input: usize, kind: Kind| {
        let source = maker(*vertices[vertex].inputs.get(input)?)?;
        (vertices[source].kind == kind).then_some(source)
    };
    let loop_of = |merge: usize| match &vertices[maker(vertices[merge].inputs[0])?].kind {
        Kind::Enter(name) => Some(name),
        _ => None,
    };
    let of_kind = |kind: Kind| {
        let all = vertices.iter().enumerate();
        all.filter_map(move |(index, own)| (own.kind == kind).then_some(index))
    };
    let mut stays = HashMap::new();
    for exit in of_kind(Kind::Exit) {
        if let Some(switch) = before(exit, 0, Kind::Switch)
            && let Some(name) = before(switch, 0, Kind::Merge).and_then(loop_of)
        {
            let side = usize::from(vertices[exit].inputs[0] == Edge::Output(switch, 0));
            stays.entry(name).or_insert((switch, side));
        }
    }
    let tie = |merge: usize| {
        let next = before(merge, 1, Kind::NextIteration)?;
        let &(switch, side) = stays.get(loop_of(merge)?)?;
        (switch < next).then_some((next, Edge::Output(switch, side)))
    };
    for (next, stay) in of_kind(Kind::Merge).filter_map(tie).collect::<Vec<_>>() {
        vertices[next].inputs.push(stay);
    }
}
