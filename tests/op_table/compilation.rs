//! Checks an op as the compiler sees it: its declared effect, and its rule on symbolic sizes.

use crate::Verdict;
use crate::comparison::same;
use crate::sample::Sample;
use crate::skips::skip;
use jarosite::compiler::actions::Action;
use jarosite::compiler::ir::{ALWAYS, Graph, Guarded, Varying};
use jarosite::compiler::{Input, Model, Passes, Run};
use jarosite::cpu::Stream;
use jarosite::op::{self, Effect, OwnedArgs};
use jarosite::ops::shape::iota;
use jarosite::{DType, Dim, Dims, Result, Tensor};
use std::collections::BTreeSet;

pub fn declared_effect(sample: &Sample) -> Verdict {
    let (inputs, start) = (sample.inputs()?, Stream::seeded(3));
    let mut stream = start;
    op::with_stream(&mut stream, || sample.op.call(sample.with(&inputs)))?;
    match stream != start && sample.op.effect() != Effect::Random {
        true => Err("it draws random numbers, and is not declared `random`".into()),
        false => Ok(()),
    }
}

/// Its outputs are the op's, and then their shapes, which the compiler folds from the op's rule.
fn model_of(sample: &Sample, inputs: &[Tensor], outputs: usize) -> Model {
    let mut graph = Graph::default();
    let all_vary = |x: &Tensor| Varying::Declared(Dims::from_elem(Dim::UNKNOWN, x.rank()));
    let inputs: Vec<_> = inputs.iter().map(|x| graph.input(all_vary(x))).collect();
    let mut values = graph.add(Action::op(sample.op, sample.args.clone()), &inputs, outputs);
    for result in values.clone() {
        let shape_of = Action::op(op::find("shape_of").unwrap(), OwnedArgs::default());
        values.extend(graph.add(shape_of, &[result], 1));
    }
    let always = |value| Guarded {
        guard: ALWAYS,
        value,
    };
    graph.outputs = values.into_iter().map(always).collect();
    Model::new(graph, Default::default())
}

/// Other inputs may be read as shapes, axes or settings, and stay constants.
fn is_fed(x: &Tensor) -> bool {
    x.dtype() == DType::Utf8 || (x.dtype().is_float() && x.rank() > 0)
}

/// x with `new` positions on each axis that has `old` ones.
fn resized(x: &Tensor, old: usize, new: usize) -> Result<Tensor> {
    let positions = iota(new.into(), DType::I64)?.floormod(old as f64)?;
    let mut axes = (0..x.rank()).filter(|&axis| is_fed(x) && x.dims()[axis] == old);
    axes.try_fold(x.clone(), |x, axis| x.take(&positions, axis as i64))
}

/// Compiles the op once, and runs that with each size of its inputs changed in turn.
pub fn symbolic_sizes(sample: &Sample) -> Verdict {
    if sample.op.changes_inputs {
        return skip("it changes its inputs, so no graph may hold it");
    }
    let inputs = sample.inputs()?;
    let model = model_of(sample, &inputs, sample.call(&inputs)?.len());
    let sizes = inputs.iter().filter(|x| is_fed(x)).flat_map(|x| x.dims());
    let sizes: BTreeSet<_> = sizes.filter_map(|size| size.known()).collect();
    let changes = sizes.iter().filter(|old| **old > 0);
    let changes = changes.flat_map(|&old| [1, old + 1].map(|new| (old, new)));
    for (old, new) in [(1, 1)].into_iter().chain(changes) {
        let others = inputs.iter().map(|x| resized(x, old, new));
        let others = others.collect::<Result<Vec<_>>>()?;
        let input = |x| {
            if is_fed(x) {
                Input::Fed(x)
            } else {
                Input::Weight(x, 1)
            }
        };
        let others: Vec<_> = others.iter().map(input).collect();
        let [got, wanted] = [Passes::On, Passes::Off].map(|passes| {
            let run = Run {
                stream: Stream::seeded(3),
                profile: None,
                passes,
            };
            Ok(model
                .run(&others, run)?
                .into_iter()
                .flatten()
                .collect::<Vec<_>>())
        });
        let context = format!("compiled, with size {old} as {new}");
        match (got, wanted) {
            (Ok(got), Ok(wanted)) => same(&got, &wanted, 10.0 * sample.tolerance, &context)?,
            (Err::<_, jarosite::Error>(got), Err(wanted)) if got == wanted => {}
            (got, wanted) => {
                return Err(format!("{context}: got {got:?}, wanted {wanted:?}").into());
            }
        }
    }
    Ok(())
}
