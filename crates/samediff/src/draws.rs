//! Random ops, which draw in turn from the caller's stream, as they do in SameDiff's interpreter.

use crate::words::{Form, Step};
use jarosite_base::{DType, Dim, Dims, Result, invalid};
use jarosite_compiler::actions::{Action, Composed};
use jarosite_compiler::dataflow::{Edge, Vertex};
use jarosite_compiler::ir::{ALWAYS, Graph, Guarded};
use jarosite_kernels::Stream;
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::zeros;
use jarosite_ops::op::{self, Args, Effect, Op};
use std::iter::zip;

/// Every draw moves the stream, so it has to run even if only its shape is read.
fn never_dropped(
    name: &'static str,
    body: impl Fn(&[Tensor]) -> Result<Vec<Tensor>> + Send + Sync + 'static,
) -> Action {
    Action::from(Composed {
        name,
        // Only pure actions are known by it.
        identity: 0,
        effect: Effect::Checks,
        body: Box::new(body),
    })
}

/// Draws follow the order of memory, and the interpreter's intermediates are dense in c order.
fn dense(x: &Tensor) -> Result<Tensor> {
    match x.array() {
        Ok(array) if !array.layout().is_dense() => Ok(array.duplicated(array.dtype())?.into()),
        _ => Ok(x.clone()),
    }
}

pub fn action(op: &'static Op, form: Form, step: &Step, vertex: &Vertex) -> Action {
    let (args, dtype) = (step.args.clone(), step.outputs.first().copied().flatten());
    let is_computed = |edge: &Edge| matches!(edge, Edge::Output(..));
    let computed: Vec<_> = vertex.inputs.iter().map(is_computed).collect();
    never_dropped(op.name, move |given| {
        let input = |(x, &is_computed): (&Tensor, &bool)| match is_computed {
            true => dense(x),
            false => Ok(x.clone()),
        };
        let inputs = zip(given, &computed).map(input);
        let (mut inputs, mut args) = (inputs.collect::<Result<Vec<_>>>()?, args.borrowed());
        if let Form::Fill = form {
            inputs.insert(0, blank(given.first(), dtype, args.ints)?);
            args.ints = &[];
        }
        let inputs = &inputs;
        Ok(op.call(Args { inputs, ..args })?.into_vec())
    })
}

/// Stands for the output of a [`Form::Fill`].
pub fn blank(like: Option<&Tensor>, dtype: Option<DType>, sizes: &[i64]) -> Result<Tensor> {
    if let Some(like) = like {
        return zeros(like.dtype(), like.dims());
    }
    let dims: Result<Dims> = sizes.iter().map(|&size| Dim::checked(size)).collect();
    let missing = || invalid!("wanted a type to draw, got none");
    zeros(dtype.ok_or_else(missing)?, dims?)
}

/// Adds a last node, whose output is the stream as the run leaves it.
pub fn add_report(graph: &mut Graph) -> Guarded {
    let report = never_dropped("random_state", |_| {
        let Stream { root, node } = op::current_stream();
        Ok(vec![Tensor::from_values(
            &[2],
            &[root as i64, node as i64],
        )?])
    });
    Guarded {
        guard: ALWAYS,
        value: graph.add(report, &[], 1)[0],
    }
}

pub fn read_report(report: &Tensor) -> Result<Stream> {
    let words = report.values::<i64>()?;
    Ok(Stream {
        root: words[0] as u64,
        node: words[1] as u64,
    })
}
