//! Branches, loops and lists, with values that follow from their definitions.

use crate::sketch::{Sketch, drawn, fed, run, steps};
use jarosite::compiler::actions::{Action, ListOp};
use jarosite::compiler::{Model, Passes};
use jarosite::ops::shape::joined;
use jarosite::{DType, Tensor};

fn integer(value: i64) -> Tensor {
    Tensor::scalar(DType::I32, value).unwrap()
}

/// The values of each output, which are the same with the passes on and off.
fn values(model: &Model, inputs: &[Tensor]) -> Vec<Option<Vec<f64>>> {
    steps(model, inputs);
    let results = run(model, &fed(inputs), Passes::On).unwrap();
    let read = |x: Option<Tensor>| Some(x?.values().unwrap().to_vec());
    results.into_iter().map(read).collect()
}

#[test]
fn only_the_branch_that_is_taken_runs() {
    let mut sketch = Sketch::default();
    let x = sketch.input();
    let is_positive = sketch.op(&[x], |x| x[0].gt(0.0));
    let [low, high] = sketch.switch(x, is_positive);
    let doubled = sketch.op(&[low], |x| x[0].mul(2.0));
    let table = Tensor::vector(DType::I32, &[10, 20]).unwrap();
    let looked_up = sketch.op(&[high], move |x| table.take(&x[0], 0));
    let merged = sketch.merge(&[doubled, looked_up]);
    let model = sketch.finish(&[merged, doubled]);
    assert_eq!(values(&model, &[integer(1)]), [Some(vec![20.0]), None]);
    assert_eq!(
        values(&model, &[integer(-4)]),
        [Some(vec![-8.0]), Some(vec![-8.0])]
    );
}

#[test]
fn a_branch_on_a_constant_is_folded() {
    let mut sketch = Sketch::default();
    let x = sketch.input();
    let is_matrix = sketch.op(&[x], |x| {
        Tensor::scalar(DType::Bool, u8::from(x[0].rank() == 2))
    });
    let [other, matrix] = sketch.switch(x, is_matrix);
    let sides = [
        sketch.op(&[other], |x| x[0].exp()),
        sketch.op(&[matrix], |x| x[0].sqrt()),
    ];
    let merged = sketch.merge(&sides);
    let result = sketch.op(&[merged], |x| x[0].tanh());
    let model = sketch.finish(&[result]);
    assert_eq!(steps(&model, &[drawn(&[2, 2], 0.0)]), ["chain[sqrt tanh]"]);
    assert_eq!(steps(&model, &[drawn(&[2], 0.0)]), ["chain[exp tanh]"]);
}

#[test]
fn nested_loops_count_their_rounds() {
    let mut sketch = Sketch::default();
    let (times, zero) = (sketch.input(), sketch.integer(0));
    let total = sketch.repeat(times, &[zero], |sketch, round, total| {
        sketch.repeat(round, total, |sketch, _, total| {
            vec![sketch.op(total, |total| total[0].add(1.0))]
        })
    });
    let model = sketch.finish(&total);
    for (times, wanted) in [(5, 10.0), (0, 0.0), (40, 780.0)] {
        assert_eq!(values(&model, &[integer(times)]), [Some(vec![wanted])]);
    }
}

#[test]
fn weights_that_a_loop_hands_on_are_packed() {
    let mut sketch = Sketch::default();
    let (x, times) = (sketch.input(), sketch.input());
    let weights = sketch.constant(&drawn(&[12, 12], -1.0));
    let results = sketch.repeat(times, &[x, weights], |sketch, _, state| {
        vec![sketch.op(state, |x| x[0].mmul(&x[1])?.tanh()), state[1]]
    });
    let found = steps(
        &sketch.finish(&results),
        &[drawn(&[3, 12], -1.0), integer(4)],
    );
    assert!(found.contains(&"layer[product]".into()), "{found:?}");
}

#[test]
fn a_variable_of_a_loop_may_change_its_shape() {
    let mut sketch = Sketch::default();
    let (x, times) = (sketch.input(), sketch.input());
    let grown = sketch.repeat(times, &[x], |sketch, _, x| {
        vec![sketch.op(x, |x| joined(&[x[0].clone(), x[0].add(1.0)?], 1))]
    });
    let width = sketch.op(&grown, |x| {
        Tensor::scalar(DType::I32, x[0].dim(1)?.get()? as i64)
    });
    let model = sketch.finish(&[width]);
    for (times, wanted) in [(0, 3.0), (2, 12.0), (1, 6.0)] {
        assert_eq!(
            values(&model, &[drawn(&[2, 3], 0.0), integer(times)]),
            [Some(vec![wanted])]
        );
    }
}

/// Were each push to copy the list, this would copy 5,000 million items.
#[test]
fn a_long_list_is_built_by_pushing() {
    let mut sketch = Sketch::default();
    let (times, no_shape) = (sketch.input(), sketch.integer(-1));
    let empty = sketch.action(Action::List(ListOp::Empty), &[no_shape]);
    let state = sketch.repeat(times, &[times, empty], |sketch, round, state| {
        vec![
            state[0],
            sketch.action(Action::List(ListOp::Push), &[state[1], round]),
        ]
    });
    let all = sketch.action(
        Action::List(ListOp::Stack(DType::I32)),
        &[state[1], no_shape],
    );
    let results = run(
        &sketch.finish(&[all]),
        &fed(&[integer(100_000)]),
        Passes::On,
    )
    .unwrap();
    let items = results[0].as_ref().unwrap().values::<i32>().unwrap();
    assert!(items.iter().copied().eq(0..100_000));
}
