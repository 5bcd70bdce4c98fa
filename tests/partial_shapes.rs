//! What a graph needs of the op table: shapes from partial knowledge, and bodies as nodes.

use jarosite::op::{self, Args, Known, Recording};
use jarosite::ops::gradients;
use jarosite::ops::reduce::Over;
use jarosite::{DType, Dim, Dims, Spec, Tensor};

/// -1 is an unknown size.
fn abstract_floats(sizes: &[i64]) -> Tensor {
    let dims: Dims = sizes
        .iter()
        .map(|&size| Dim::checked(size).unwrap_or(Dim::UNKNOWN))
        .collect();
    Spec::new(DType::F32, dims).into()
}

fn ranked(sizes: &[i64]) -> Known {
    Known::Tensor(abstract_floats(sizes))
}

fn infer(name: &str, inputs: &[Known], ints: &[i64]) -> String {
    match op::find(name).unwrap().infer(
        inputs,
        Args {
            ints,
            ..Args::default()
        },
    ) {
        Ok(outputs) => outputs[0]
            .dims
            .as_ref()
            .map_or("any".into(), |dims| format!("{dims:?}")),
        Err(error) => error.to_string(),
    }
}

#[test]
fn unknown_sizes_pass_through_rules() {
    let window = [3, 3, 2, 2, 0, 0, 1, 1, 1, 1];
    assert_eq!(
        infer("add", &[ranked(&[-1, 1, -1]), ranked(&[4, 5])], &[]),
        "[?, 4, 5]"
    );
    assert_eq!(
        infer("matmul", &[ranked(&[-1, -1]), ranked(&[7, 3])], &[]),
        "[?, 3]"
    );
    assert_eq!(
        infer(
            "conv2d",
            &[ranked(&[-1, 9, -1, 3]), ranked(&[3, 3, 3, 8])],
            &window
        ),
        "[?, 5, ?, 8]"
    );
    assert_eq!(
        infer("concat", &[ranked(&[-1, 2]), ranked(&[6, 3])], &[1]),
        "[6, 5]"
    );
    assert_eq!(
        infer("reshape", &[ranked(&[-1, 4, 5])], &[-1, 20]),
        "[?, 20]"
    );
    assert_eq!(
        infer("reduce_mean", &[ranked(&[-1, 4, -1])], &[2]),
        "[?, 4]"
    );
    assert_eq!(infer("log_softmax", &[ranked(&[-1, 10])], &[]), "[?, 10]");
    assert_eq!(
        infer("gather", &[ranked(&[-1, 8]), ranked(&[2, -1])], &[0]),
        "[2, ?, 8]"
    );
}

#[test]
fn what_is_known_is_still_checked() {
    let refusal = infer("matmul", &[ranked(&[-1, 4]), ranked(&[5, -1])], &[]);
    assert_eq!(
        refusal,
        "matmul: wanted as many columns in [?, 4] as rows in [5, ?]"
    );
}

#[test]
fn unknown_ranks_keep_what_holds_at_every_rank() {
    let any = || Known::Type(DType::F32);
    assert_eq!(infer("tanh", &[any()], &[]), "any");
    assert_eq!(infer("reduce_sum", &[any()], &[]), "[]");
    assert_eq!(infer("reshape", &[any()], &[2, 3]), "[2, 3]");
    assert_eq!(
        infer(
            "conv2d",
            &[any(), ranked(&[3, 3, 3, 8])],
            &[3, 3, 1, 1, 0, 0, 1, 1, 1]
        ),
        "[?, 8, ?, ?]"
    );
}

#[test]
fn a_composed_op_is_recorded_as_its_primitives() {
    let recording = Recording::new(&[abstract_floats(&[-1, 3])], |x| {
        Ok(vec![x[0].log_softmax(0)?])
    })
    .unwrap();
    let names: Vec<_> = recording.nodes().iter().map(|node| node.op.name).collect();
    assert!(
        names.contains(&"reduce_max") && names.contains(&"exp") && !names.contains(&"log_softmax")
    );
}

/// For the mean of x W + b over n rows and 2 columns, each row of W gets x's column mean over 2,
/// and b gets 1 / 2.
#[test]
fn gradient_rules_are_recorded_for_an_unknown_batch_and_replay_at_any() {
    let specs = [&[-1, 2][..], &[2, 2], &[2]].map(abstract_floats);
    let seed = [Tensor::scalar(DType::F32, 1.0).unwrap()];
    let loss = |x: &[Tensor]| Ok(vec![x[0].mmul(&x[1])?.add(&x[2])?.mean(Over::ALL)?]);
    let recording = Recording::new(&specs, |inputs| gradients(inputs, &seed, loss)).unwrap();

    let floats = |sizes: &[usize], values: &[f32]| Tensor::from_values(sizes, values).unwrap();
    for (x, wanted) in [
        (floats(&[1, 2], &[2.0, 6.0]), [1.0, 1.0, 3.0, 3.0]),
        (floats(&[2, 2], &[2.0, 6.0, 6.0, 2.0]), [2.0; 4]),
    ] {
        let results = recording
            .replay(&[x, floats(&[2, 2], &[1.0; 4]), floats(&[2], &[0.0; 2])])
            .unwrap();
        assert_eq!(results[1].values::<f32>().unwrap()[..], wanted);
        assert_eq!(results[2].values::<f32>().unwrap()[..], [0.5; 2]);
    }
}
