//! Says a program in the compiler's IR.

use crate::draws;
use crate::lists::Lists;
use crate::wiring::Wiring;
use crate::words::{Form, Source, Step, Work};
use jarosite_base::{Dim, Result, bail};
use jarosite_compiler::actions::{Action, Composed};
use jarosite_compiler::dataflow::{self, FrontEnd, Vertex};
use jarosite_compiler::ir::{Graph, ValueId};
use jarosite_ops::Tensor;
use jarosite_ops::op::{self, Effect, Op, OwnedArgs};
use std::iter::zip;

/// The origin of a node is the number of its step. If [`draws`] holds, there is one more output,
/// for [`draws::read_report`].
pub fn translate(source: &Source, labels: Vec<String>) -> Result<Graph> {
    let mut graph = Graph::default();
    for (step, label) in labels.into_iter().enumerate() {
        graph.label(step, label);
    }
    let wiring = Wiring::new(source, &mut graph)?;
    let mut emitter = Emitter {
        steps: &source.steps,
        vertices: &wiring.vertices,
        lists: Lists::new(&source.steps, &wiring, &mut graph)?,
    };
    graph.outputs =
        dataflow::translate(&mut graph, &mut emitter, &wiring.vertices, &wiring.fetches)?;
    if draws(source) {
        graph.place.origin = source.steps.len();
        let report = draws::add_report(&mut graph);
        graph.outputs.push(report);
    }
    Ok(graph)
}

pub fn draws(source: &Source) -> bool {
    let draws = |step: &Step| matches!(step.work, Work::Op(op, _) if op.effect() == Effect::Random);
    source.steps.iter().any(draws)
}

struct Emitter<'a> {
    steps: &'a [Step],
    vertices: &'a [Vertex],
    lists: Lists,
}

impl Emitter<'_> {
    fn call(
        &self,
        graph: &mut Graph,
        index: usize,
        (op, form): (&'static Op, Form),
        inputs: &[ValueId],
    ) -> Vec<ValueId> {
        let (step, mut inputs) = (&self.steps[index], inputs.to_vec());
        if let Form::Pair = form {
            inputs[1] = graph.add(pairing(), &inputs[..2], 1)[0];
        }
        let action = match op.effect() {
            Effect::Random => draws::action(op, form, step, &self.vertices[index]),
            _ => Action::op(op, step.args.clone()),
        };
        let mut outputs = graph.add(action, &inputs, step.outputs.len());
        for (output, dtype) in zip(&mut outputs, &step.outputs) {
            if let Some(dtype) = *dtype {
                let args = OwnedArgs {
                    dtypes: vec![dtype],
                    ..OwnedArgs::default()
                };
                let convert = Action::op(op::find("to").expect("it is in the table"), args);
                *output = graph.add(convert, &[*output], 1)[0];
            }
        }
        outputs
    }
}

impl FrontEnd for Emitter<'_> {
    /// `whileLoop` makes no `Enter` for what its condition reads.
    const SEES_OUTSIDE: bool = true;

    fn emit(
        &mut self,
        graph: &mut Graph,
        vertex: usize,
        inputs: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        match self.steps[vertex].work {
            Work::Op(op, form) => Ok(self.call(graph, vertex, (op, form), inputs)),
            Work::List(op) => self.lists.emit(graph, vertex, op, inputs),
            Work::Gradients(_) => bail!("wanted gradients only in a step of training"),
            Work::Steer(_) => unreachable!("it is no `Kind::Work`"),
        }
    }

    fn fetch_name(&self, position: usize) -> String {
        format!("result {position}")
    }
}

/// The y of a [`Form::Pair`], in the shape of its x.
pub fn paired(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    if Dim::all_same(x.dims(), y.dims()) {
        Ok(y.clone())
    } else if y.count().is(1) {
        y.reshaped(&[])
    } else if y.count() == x.count() {
        y.reshaped_like(x)
    } else {
        y.broadcast_like(x)
    }
}

fn pairing() -> Action {
    let body = |inputs: &[Tensor]| Ok(vec![paired(&inputs[0], &inputs[1])?]);
    Action::from(Composed {
        name: "paired",
        identity: 1,
        effect: Effect::Pure,
        body: Box::new(body),
    })
}
