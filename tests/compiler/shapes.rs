//! Symbolic sizes, sizes that depend on values, and the errors of a compiled graph.

use crate::sketch::{Sketch, drawn, fed, model_of, run, steps};
use jarosite::compiler::Passes;
use jarosite::op::{self, Args, Effect};
use jarosite::ops::random::stream::uniform_like;
use jarosite::ops::shape::describe::listed;
use jarosite::ops::shape::reshape::reshape;
use jarosite::ops::shape::{joined, zeros};
use jarosite::{DType, Error, Result, Tensor};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn call(name: &str, inputs: &[Tensor]) -> Result<Tensor> {
    let args = Args {
        inputs,
        ..Args::default()
    };
    Ok(op::find(name).unwrap().call(args)?.swap_remove(0))
}

#[test]
fn new_sizes_compile_nothing() {
    let recordings = Arc::new(AtomicUsize::new(0));
    let count = recordings.clone();
    let model = model_of(1, move |x| {
        count.fetch_add(1, Relaxed);
        x[0].exp()?.flat()
    });
    for sizes in [[2, 3, 4], [5, 1, 4], [1, 9, 4], [0, 2, 4]] {
        let results = run(&model, &fed(&[drawn(&sizes, 0.0)]), Passes::On).unwrap();
        assert_eq!(
            results[0].as_ref().unwrap().count(),
            sizes.iter().product::<usize>()
        );
    }
    assert_eq!(recordings.load(Relaxed), 1);

    // The last size is taken to be fixed until it changes.
    for last in 5..9 {
        run(&model, &fed(&[drawn(&[2, 3, last], 0.0)]), Passes::On).unwrap();
    }
    assert_eq!(recordings.load(Relaxed), 2);
}

#[test]
fn arithmetic_on_shapes_is_folded() {
    let mut sketch = Sketch::default();
    let x = sketch.input();
    let shape = sketch.op(&[x], |x| listed(x[0].dims(), DType::I32));
    let split = sketch.op(&[shape], |shape| {
        let rows = shape[0]
            .narrowed(0, 0, 1)?
            .mul(shape[0].narrowed(0, 1, 1))?;
        joined(&[rows, Tensor::vector(DType::I32, &[2, 3])?], 0)
    });
    let y = sketch.op(&[x, split], |x| reshape(&x[0], Some(&x[1]), &[]));
    let model = sketch.finish(&[y]);
    for sizes in [[4, 5, 6], [1, 2, 6]] {
        assert_eq!(steps(&model, &[drawn(&sizes, 0.0)]), ["reshaped"]);
    }
}

#[test]
fn a_size_that_depends_on_values_costs_only_its_op() {
    let mut sketch = Sketch::default();
    let (x, weights) = (sketch.input(), drawn(&[2, 40], -1.0));
    let mask = sketch.op(&[x], |x| x[0].gt(0.0));
    let places = sketch.op(&[mask], |mask| call("Where", mask));
    let shape = sketch.op(&[places], |places| call("shape_of", places));
    let y = sketch.op(&[places], move |x| {
        x[0].to(DType::F32)?.mmul(&weights)?.relu(0.0)
    });
    let model = sketch.finish(&[shape, y]);
    for low in [-1.0, 0.5, -9.0] {
        let found = steps(&model, &[drawn(&[3, 4], low)]);
        assert_eq!(found.last().unwrap(), "layer[product clamp]", "{found:?}");
    }
}

#[test]
fn a_rank_that_depends_on_sizes_may_change_between_runs() {
    let mut sketch = Sketch::default();
    let x = sketch.input();
    let squeezed = sketch.op(&[x], |x| call("squeeze", x));
    let rank = sketch.op(&[squeezed], |x| call("rank", x));
    let model = sketch.finish(&[rank]);
    for (sizes, wanted) in [
        ([2, 3, 4], 3),
        ([2, 3, 4], 3),
        ([1, 3, 4], 2),
        ([1, 1, 4], 1),
    ] {
        let results = run(&model, &fed(&[drawn(&sizes, 0.0)]), Passes::On).unwrap();
        assert_eq!(
            results[0].as_ref().unwrap().item::<i64>("the rank"),
            Ok(wanted)
        );
    }
}

#[test]
fn a_random_op_is_neither_folded_nor_merged() {
    let mut sketch = Sketch::default();
    let like = sketch.constant(&zeros(DType::F32, [5.into()]).unwrap());
    let [first, second] = [(); 2].map(|()| {
        sketch.op_with(Effect::Random, &[like], |like| {
            uniform_like(&like[0], 0.0, 1.0)
        })
    });
    let gap = sketch.op(&[first, second], |x| x[0].sub(&x[1]));
    assert_eq!(
        steps(&sketch.finish(&[gap]), &[]),
        ["whole", "whole", "subtract"]
    );
}

#[test]
fn an_error_in_a_fused_node_names_the_op_as_it_was_written() {
    let mut sketch = Sketch::default();
    let (x, y) = (sketch.input(), sketch.input());
    let sum = sketch.op(&[x, y], |x| x[0].add(&x[1]));
    let result = sketch.op(&[sum], |x| x[0].tanh());
    let model = sketch.finish(&[result]);
    assert_eq!(
        steps(&model, &[drawn(&[3], 0.0), drawn(&[3], 0.5)]),
        ["chain[add tanh]"]
    );
    let error = run(
        &model,
        &fed(&[drawn(&[3], 0.0), drawn(&[4], 0.0)]),
        Passes::On,
    )
    .err();
    let wanted = "node 0: wanted shapes that broadcast, got [3] and [4]";
    assert_eq!(error, Some(Error::Invalid(wanted.into())));
}

#[test]
fn a_graph_that_fails_only_when_compiled_is_a_fault() {
    // It records another thing than it does.
    let model = model_of(1, |x| match x[0].dims()[0].is_number() {
        true => x[0].flat(),
        false => x[0].reshaped(&[7.into()]),
    });
    let error = run(&model, &fed(&[drawn(&[3], 0.0)]), Passes::On).err();
    assert!(
        matches!(&error, Some(Error::State(text)) if text.contains("a fault")),
        "{error:?}"
    );
}
