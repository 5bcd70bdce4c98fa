//! Translates graphs that steer by `Switch`, `Merge`, `Enter`, `Exit` and `NextIteration`, as
//! TensorFlow's and SameDiff's do, into guards and loops.

mod conditions;
mod schedule;

use crate::actions::Action;
use crate::ir::{Graph, Guarded, NEVER, Place, ValueId};
use conditions::{Conditions, Tokens};
use jarosite_base::{DType, Result, ensure, invalid};
use jarosite_ops::Tensor;
use schedule::{Item, Schedule};

#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    /// A value of the graph that every run has, such as an input.
    Given(ValueId),
    /// A vertex, and which of its outputs.
    Output(usize, usize),
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// The front end says what it does.
    Work,
    /// Gives its inputs.
    Pass,
    /// Takes a value and a predicate, and gives the value as output 0 for false or 1 for true.
    Switch,
    /// Gives the first input that is alive, and its place.
    Merge,
    /// Into the loop of this name.
    Enter(String),
    Exit,
    NextIteration,
}

/// Vertices come after those that they depend on, but for the `NextIteration` of a `Merge`. Among
/// those that are ready, the first runs first.
pub struct Vertex {
    pub kind: Kind,
    pub inputs: Vec<Edge>,
    /// Vertices that run before this one, which is skipped if one of them is.
    pub controls: Vec<usize>,
    pub origin: usize,
}

pub trait FrontEnd {
    /// Whether a vertex in a loop may read one outside it without an `Enter`.
    const SEES_OUTSIDE: bool;

    /// Adds the nodes of a [`Kind::Work`], and returns its outputs.
    fn emit(
        &mut self,
        graph: &mut Graph,
        vertex: usize,
        inputs: &[ValueId],
    ) -> Result<Vec<ValueId>>;

    /// What a vertex takes when `value` arrives at one of its inputs.
    fn operand(&mut self, _: &mut Graph, _vertex: usize, _input: usize, value: ValueId) -> ValueId {
        value
    }

    /// What an error calls one of the fetches.
    fn fetch_name(&self, position: usize) -> String;
}

/// A value, and when it is alive.
#[derive(Clone)]
struct Wire {
    value: ValueId,
    conditions: Conditions,
}

/// What a vertex has become.
#[derive(Clone, Default)]
struct Emitted {
    outputs: Vec<Wire>,
    /// When it runs.
    conditions: Conditions,
}

struct Translation<'a, F> {
    graph: &'a mut Graph,
    front_end: &'a mut F,
    vertices: &'a [Vertex],
    emitted: Vec<Option<Emitted>>,
    tokens: Tokens,
    /// For each vertex, whether its second output is read: for a `Merge`, the place of its input.
    tells_place: Vec<bool>,
}

/// Adds every vertex to the graph, and returns where the fetches are.
pub fn translate<F: FrontEnd>(
    graph: &mut Graph,
    front_end: &mut F,
    vertices: &[Vertex],
    fetches: &[Edge],
) -> Result<Vec<Guarded>> {
    let schedule = Schedule::new(graph, vertices, F::SEES_OUTSIDE)?;
    for (position, fetch) in fetches.iter().enumerate() {
        ensure!(
            !matches!(*fetch, Edge::Output(vertex, _) if schedule.is_in_loop(vertex)),
            "wanted a fetch from outside any loop, got `{}`",
            front_end.fetch_name(position)
        );
    }
    let mut tells_place = vec![false; vertices.len()];
    for edge in vertices.iter().flat_map(|own| &own.inputs).chain(fetches) {
        if let Edge::Output(vertex, 1) = *edge {
            tells_place[vertex] = true;
        }
    }
    let mut translation = Translation {
        graph,
        front_end,
        vertices,
        emitted: vec![None; vertices.len()],
        tokens: Tokens::default(),
        tells_place,
    };
    translation.items(&schedule.items()?)?;
    let fetch = |edge: &Edge| {
        let Wire { value, conditions } = translation.wire(*edge)?;
        let guard = translation.tokens.of(translation.graph, &conditions);
        Ok(Guarded { guard, value })
    };
    let fetched = fetches.iter().map(fetch).collect();
    graph.place = Place::default();
    fetched
}

impl<F: FrontEnd> Translation<'_, F> {
    fn emitted(&self, vertex: usize) -> Result<&Emitted> {
        let early = || invalid!("wanted inputs that are made before they are read");
        self.emitted[vertex].as_ref().ok_or_else(early)
    }

    fn wire(&self, edge: Edge) -> Result<Wire> {
        match edge {
            Edge::Given(value) => Ok(Wire {
                value,
                conditions: Conditions::default(),
            }),
            Edge::Output(vertex, index) => {
                let found = self.emitted(vertex)?.outputs.get(index).cloned();
                found.ok_or_else(|| invalid!("wanted an input that exists, got output {index}"))
            }
        }
    }

    /// Makes the nodes that follow parts of a vertex, which run under these conditions.
    fn move_to(&mut self, vertex: usize, conditions: &Conditions) -> ValueId {
        self.graph.place.origin = self.vertices[vertex].origin;
        self.graph.place.guard = self.tokens.of(self.graph, conditions);
        self.graph.place.guard
    }

    fn finish(&mut self, vertex: usize, values: &[ValueId], conditions: Conditions) {
        let wire = |&value: &ValueId| Wire {
            value,
            conditions: conditions.clone(),
        };
        self.emitted[vertex] = Some(Emitted {
            outputs: values.iter().map(wire).collect(),
            conditions,
        });
    }

    fn items(&mut self, items: &[Item]) -> Result<()> {
        items.iter().try_for_each(|item| match *item {
            Item::Vertex(vertex) if self.emitted[vertex].is_some() => Ok(()),
            Item::Vertex(vertex) => self
                .vertex(vertex)
                .map_err(|error| self.blame(vertex, error)),
            Item::Loop(ref body) => self.repeat(body),
        })
    }

    fn blame(&self, vertex: usize, error: jarosite_base::Error) -> jarosite_base::Error {
        self.graph.blame(self.vertices[vertex].origin, error)
    }

    fn vertex(&mut self, index: usize) -> Result<()> {
        let vertex = &self.vertices[index];
        if vertex.kind == Kind::Merge {
            let (values, conditions) = self.merge(index)?;
            self.finish(index, &values, conditions);
            return Ok(());
        }
        let wires = vertex.inputs.iter().map(|edge| self.wire(*edge));
        let wires = wires.collect::<Result<Vec<_>>>()?;
        let mut conditions = Conditions::all(wires.iter().map(|wire| &wire.conditions));
        for &control in &vertex.controls {
            conditions = Conditions::all([&conditions, &self.emitted(control)?.conditions]);
        }
        self.move_to(index, &conditions);
        let operand = |(input, wire): (usize, &Wire)| {
            self.front_end.operand(self.graph, index, input, wire.value)
        };
        let inputs: Vec<_> = wires.iter().enumerate().map(operand).collect();
        match (&vertex.kind, &inputs[..]) {
            (Kind::Work, _) => {
                let outputs = self.front_end.emit(self.graph, index, &inputs)?;
                self.finish(index, &outputs, conditions);
            }
            (Kind::Switch, &[value, predicate]) => {
                // A predicate that the front end has only now read is no older than this vertex.
                let own = match predicate == wires[1].value {
                    true => &wires[1].conditions,
                    false => &conditions,
                };
                let sides = self.tokens.branch(self.graph, predicate, own);
                let outputs = sides.map(|side| Wire {
                    value,
                    conditions: conditions.and(side),
                });
                self.emitted[index] = Some(Emitted {
                    outputs: outputs.into(),
                    conditions,
                });
            }
            (Kind::Switch, _) => return Err(invalid!("wanted a value and a predicate")),
            _ => self.finish(index, &inputs, conditions),
        }
        Ok(())
    }

    fn closes_loop(&self, edge: Edge) -> bool {
        schedule::is_next_iteration(self.vertices, edge)
    }

    fn place_of(&mut self, input: usize) -> Result<ValueId> {
        self.graph
            .literal(&Tensor::scalar(DType::I32, input as i64)?)
    }

    /// Chooses among those inputs of a `Merge` that close no loop.
    fn merge(&mut self, vertex: usize) -> Result<([ValueId; 2], Conditions)> {
        let (mut operands, mut all, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (input, &edge) in self.vertices[vertex].inputs.iter().enumerate() {
            if self.closes_loop(edge) {
                operands.extend([NEVER, NEVER]);
                continue;
            }
            let Wire { value, conditions } = self.wire(edge)?;
            operands.push(self.move_to(vertex, &conditions));
            operands.push(self.front_end.operand(self.graph, vertex, input, value));
            all.push(conditions);
            places.push(input);
        }
        if let [only] = places[..] {
            return Ok((
                [operands[2 * only + 1], self.place_of(only)?],
                all.remove(0),
            ));
        }
        let (common, is_enough) = self.tokens.shared_by(&all);
        self.move_to(vertex, &common);
        let chosen = self.graph.add(Action::Choose, &operands, 3);
        let conditions = match is_enough {
            true => common,
            false => common.and(chosen[2]),
        };
        Ok(([chosen[0], chosen[1]], conditions))
    }

    fn repeat(&mut self, body: &[Item]) -> Result<()> {
        let of_kind = |kind: Kind| -> Vec<usize> {
            let own = body.iter().filter_map(Item::vertex);
            own.filter(|&own| self.vertices[own].kind == kind).collect()
        };
        let (nexts, exits) = (of_kind(Kind::NextIteration), of_kind(Kind::Exit));
        let merges = of_kind(Kind::Merge);

        // Each variable: its `Merge`, and the place of the input that brings its next value.
        let (mut variables, mut firsts, mut entries) = (Vec::new(), Vec::new(), Vec::new());
        for merge in merges {
            let inputs = &self.vertices[merge].inputs;
            if let Some(closing) = inputs.iter().position(|edge| self.closes_loop(*edge)) {
                let first = self
                    .merge(merge)
                    .map_err(|error| self.blame(merge, error))?;
                variables.push((merge, closing));
                firsts.extend(&first.0[..1 + usize::from(self.tells_place[merge])]);
                entries.push(first.1);
            }
        }
        let (entry, owner) = (Conditions::all(&entries), body[0].first_vertex());
        self.move_to(owner, &entry);
        let first_inside = self.graph.values.len();
        let current = self.graph.add(Action::LoopStart, &firsts, firsts.len());
        let mut rest = &current[..];
        for &(merge, _) in &variables {
            let (own, others) = rest.split_at(1 + usize::from(self.tells_place[merge]));
            self.finish(merge, own, entry.clone());
            rest = others;
        }

        self.items(body)?;

        let again = nexts
            .iter()
            .map(|&next| Ok(&self.emitted(next)?.conditions));
        let again = Conditions::all(again.collect::<Result<Vec<_>>>()?);
        let mut operands = vec![match nexts.is_empty() {
            true => NEVER,
            false => self.move_to(owner, &again),
        }];
        for &(merge, closing) in &variables {
            let edge = self.vertices[merge].inputs[closing];
            if !matches!(edge, Edge::Output(next, _) if nexts.contains(&next)) {
                let error = invalid!("wanted its next value from its own loop");
                return Err(self.blame(merge, error));
            }
            operands.push(self.wire(edge)?.value);
            if self.tells_place[merge] {
                operands.push(self.place_of(closing)?);
            }
        }
        let mut results = Vec::new();
        for &exit in &exits {
            let Wire { value, conditions } = self.wire(Edge::Output(exit, 0))?;
            operands.extend([self.move_to(exit, &conditions), value]);
            results.push(conditions);
        }
        self.move_to(owner, &Conditions::default());
        let end = Action::LoopEnd(current.len());
        let kept = self.graph.add(end, &operands, 2 * exits.len());
        for ((exit, leaving), kept) in exits.into_iter().zip(results).zip(kept.chunks(2)) {
            // If each round either repeats or leaves, the result is alive whenever the loop is.
            let (common, is_enough) = self.tokens.shared_by(&[again.clone(), leaving]);
            let conditions = match is_enough && !nexts.is_empty() && common.precede(first_inside) {
                true => common,
                false => Conditions::default().and(kept[0]),
            };
            self.finish(exit, &kept[1..], conditions);
        }
        Ok(())
    }
}
