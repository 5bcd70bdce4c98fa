//! `If`, `Loop` and `Scan`, as switches, merges and the edges of loops.

use super::{Scope, Translator};
use crate::call::{Settings, unsupported};
use crate::graph::{Attribute, Graph, Value};
use crate::stored::held_as;
use jarosite_base::{DType, Result, ensure, invalid};
use jarosite_compiler::actions::{Action, ListOp};
use jarosite_compiler::dataflow::{Edge, Kind};
use jarosite_compiler::served::Size;
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::describe::counted;
use std::iter::zip;

/// What a round of a loop gives: whether to go on, and the next values of its variables.
pub(super) type Round = (Option<Edge>, Vec<Edge>);

pub(super) fn subgraph<'a>(settings: &'a Settings, name: &str) -> Result<&'a Graph> {
    match settings.attributes.get(name) {
        Some(Attribute::Graph(graph)) => Ok(graph),
        _ => Err(invalid!("wanted a graph for the attribute `{name}`")),
    }
}

impl Translator<'_> {
    pub(super) fn call(
        &mut self,
        graph: &Graph,
        inputs: &[Edge],
        outer: &Scope,
    ) -> Result<Vec<Edge>> {
        let (wanted, given) = (inputs.len(), graph.inputs.len());
        ensure!(
            wanted == given,
            "wanted a graph with {wanted} inputs, got one with {given}"
        );
        let mut scope = outer.inner()?;
        let names = graph.inputs.iter().map(|input| input.name.as_str());
        scope.values.extend(zip(names, inputs.iter().copied()));
        self.graph(graph, scope)
    }

    /// Adds what runs only when `side`, an output of a switch, is alive.
    fn under<R>(&mut self, side: Edge, body: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let pivot = self.vertex(Kind::Pass, &[side], None)?;
        let outer = self.pivot.replace(pivot);
        let result = body(self);
        self.pivot = outer;
        result
    }

    pub(super) fn branches(
        &mut self,
        test: Edge,
        settings: &Settings,
        scope: &Scope,
    ) -> Result<Vec<Edge>> {
        let switch = self.vertex(Kind::Switch, &[test, test], None)?;
        let mut branch = |side: usize, name: &str| {
            self.under(Edge::Output(switch, side), |own| {
                let results = own.call(subgraph(settings, name)?, &[], scope)?;
                results
                    .into_iter()
                    .map(|result| own.steer(Kind::Pass, &[result]))
                    .collect::<Result<Vec<_>>>()
            })
        };
        let (otherwise, then) = (branch(0, "else_branch")?, branch(1, "then_branch")?);
        ensure!(
            otherwise.len() == then.len(),
            "wanted branches with as many results each"
        );
        zip(otherwise, then)
            .map(|(otherwise, then)| self.steer(Kind::Merge, &[otherwise, then]))
            .collect()
    }

    /// Runs `body` until it says to stop, or `most` times. It gets the number of the round, the
    /// last answer to whether to go on, and the variables. Returns their last values.
    pub(super) fn repeat(
        &mut self,
        (most, goes_on): (Option<Edge>, Option<Edge>),
        firsts: &[Edge],
        body: impl FnOnce(&mut Self, [Edge; 2], &[Edge]) -> Result<Round>,
    ) -> Result<Vec<Edge>> {
        let (name, heeds_answers) = (self.flat.vertices.len().to_string(), goes_on.is_some());
        let leading = [
            self.number(DType::I64, 0)?,
            goes_on.unwrap_or(self.number(DType::Bool, 1)?),
        ];
        let mut merges = Vec::new();
        for &first in leading.iter().chain(firsts) {
            let entered = self.steer(Kind::Enter(name.clone()), &[first])?;
            merges.push(self.vertex(Kind::Merge, &[entered, entered], None)?);
        }
        let state: Vec<_> = merges.iter().map(|&merge| Edge::Output(merge, 0)).collect();
        let operands: Vec<_> = state[..2].iter().copied().chain(most).collect();
        let test = self.step("Loop", &operands, |x| match x.get(2) {
            Some(most) => x[0].lt(most.reshaped(&[]))?.and(x[1].reshaped(&[]), 0.0),
            None => Ok(x[1].clone()),
        })?;
        let switch = |&value: &Edge| self.vertex(Kind::Switch, &[value, test], None);
        let switches = state.iter().map(switch).collect::<Result<Vec<_>>>()?;
        let current: Vec<_> = switches
            .iter()
            .map(|&switch| Edge::Output(switch, 1))
            .collect();
        self.under(current[0], |own| {
            let (answer, nexts) = body(own, [current[0], current[1]], &current[2..])?;
            let round = own.step("Loop", &current[..1], |x| x[0].add(1.0))?;
            let leading = [
                round,
                answer.filter(|_| heeds_answers).unwrap_or(current[1]),
            ];
            for (&merge, &next) in zip(&merges, leading.iter().chain(&nexts)) {
                own.flat.vertices[merge].inputs[1] = own.steer(Kind::NextIteration, &[next])?;
            }
            Ok(())
        })?;
        let exit = |&switch: &usize| self.steer(Kind::Exit, &[Edge::Output(switch, 0)]);
        switches[2..].iter().map(exit).collect()
    }

    pub(super) fn list(&mut self, op: ListOp, inputs: &[Edge]) -> Result<Edge> {
        Ok(self.work(Action::List(op), inputs, 1)?[0])
    }

    pub(super) fn no_shape(&mut self) -> Result<Edge> {
        self.number(DType::I32, -1)
    }

    pub(super) fn empty_list(&mut self) -> Result<Edge> {
        let shape = self.no_shape()?;
        self.list(ListOp::Empty, &[shape])
    }

    /// Adds each item to its list.
    pub(super) fn pushed(&mut self, lists: &[Edge], items: &[Edge]) -> Result<Vec<Edge>> {
        zip(lists, items)
            .map(|(&list, &item)| self.list(ListOp::Push, &[list, item]))
            .collect()
    }

    /// The items along a new first axis. The declaration gives the shape after no round at all.
    fn stacked(&mut self, list: Edge, item: &Value) -> Result<Edge> {
        let size = |size: &Size| {
            if let Size::Fixed(size) = size {
                *size as i64
            } else {
                0
            }
        };
        let sizes: Vec<_> = item.sizes.iter().flatten().map(size).collect();
        let shape = self
            .flat
            .graph
            .literal(&Tensor::vector(DType::I64, &sizes)?)?;
        self.list(
            ListOp::Pile(item.dtype.map_or(DType::F32, held_as)),
            &[list, Edge::Given(shape)],
        )
    }

    /// As `repeat`, where the results of `body` past so many variables are stacked.
    fn repeat_and_stack(
        &mut self,
        bounds: (Option<Edge>, Option<Edge>),
        (firsts, items): (&[Edge], &[Value]),
        body: impl FnOnce(&mut Self, [Edge; 2], &[Edge]) -> Result<Round>,
    ) -> Result<Vec<Edge>> {
        let (count, empty) = (firsts.len(), self.empty_list()?);
        let firsts = [firsts, &vec![empty; items.len()]].concat();
        let mut lasts = self.repeat(bounds, &firsts, |own, leading, current| {
            let (answer, results) = body(own, leading, &current[..count])?;
            let lists = own.pushed(&current[count..], &results[count..])?;
            Ok((answer, [&results[..count], &lists].concat()))
        })?;
        for (last, item) in zip(&mut lasts[count..], items) {
            *last = self.stacked(*last, item)?;
        }
        Ok(lasts)
    }

    pub(super) fn counted_loop(
        &mut self,
        inputs: &[Option<Edge>],
        settings: &Settings,
        scope: &Scope,
    ) -> Result<Vec<Edge>> {
        let (body, given) = (subgraph(settings, "body")?, |input: usize| {
            inputs.get(input).copied().flatten()
        });
        let firsts = inputs.iter().skip(2).copied().collect::<Option<Vec<_>>>();
        let firsts = firsts.ok_or_else(|| invalid!("wanted a first value for each variable"))?;
        let items = body.outputs.get(1 + firsts.len()..);
        let items =
            items.ok_or_else(|| invalid!("wanted a body with a result for each variable"))?;
        let always = self.number(DType::Bool, 1)?;
        // With a count and no first condition, the body's own condition is ignored.
        let bounds = (given(0), given(1).or(given(0).is_none().then_some(always)));
        self.repeat_and_stack(bounds, (&firsts, items), |own, leading, current| {
            let results = own.call(body, &[&leading, current].concat(), scope)?;
            Ok((Some(results[0]), results[1..].to_vec()))
        })
    }

    pub(super) fn scan(
        &mut self,
        inputs: &[Edge],
        settings: &Settings,
        scope: &Scope,
    ) -> Result<Vec<Edge>> {
        if settings.opset < 9 {
            return Err(unsupported("the batched Scan of opset 8"));
        }
        let body = subgraph(settings, "body")?;
        let count = inputs.len().checked_sub(settings.count("num_scan_inputs")?);
        let count = count.filter(|count| *count <= body.outputs.len());
        let count = count.ok_or_else(|| invalid!("wanted an input and a result for each state"))?;
        let way = |side: &str, nth: usize| -> Result<(i64, bool)> {
            let listed = |what| {
                Ok::<_, jarosite_base::Error>(
                    *settings
                        .ints(&format!("scan_{side}_{what}"))?
                        .get(nth)
                        .unwrap_or(&0),
                )
            };
            Ok((listed("axes")?, listed("directions")? != 0))
        };
        let mut sources = Vec::new();
        for (nth, &input) in inputs[count..].iter().enumerate() {
            let (axis, is_reversed) = way("input", nth)?;
            let first = sources.first().copied().unwrap_or(input);
            sources.push(self.step("Scan", &[input, first], move |x| {
                let steps = x[0].moved(axis, 0)?;
                let (wanted, given) = (x[1].dim(0)?, steps.dim(0)?);
                ensure!(
                    nth == 0 || given.agrees(wanted),
                    "wanted {wanted} steps in each input, got {given}"
                );
                if is_reversed {
                    steps.flipped(0)
                } else {
                    Ok(steps)
                }
            })?);
        }
        let steps = self.step("Scan", &sources[..1], |x| counted(x[0].dim(0)?))?;
        let state = (&inputs[..count], &body.outputs[count..]);
        let mut lasts =
            self.repeat_and_stack((Some(steps), None), state, |own, [round, _], current| {
                let mut operands = current.to_vec();
                for &source in &sources {
                    operands.push(own.step("Scan", &[source, round], |x| x[0].take(&x[1], 0))?);
                }
                Ok((None, own.call(body, &operands, scope)?))
            })?;
        for (nth, last) in lasts[count..].iter_mut().enumerate() {
            let (axis, is_reversed) = way("output", nth)?;
            *last = self.step("Scan", &[*last], move |x| match is_reversed {
                true => x[0].flipped(0)?.moved(0, axis),
                false => x[0].moved(0, axis),
            })?;
        }
        Ok(lasts)
    }
}
