//! Libraries of functions that TensorFlow would not write, in frozen GraphDefs.

use crate::{assert_refused, run};
use jarosite_base::{DType, Result};
use jarosite_models::{Choice, Model};
use jarosite_ops::Tensor;

/// The attribute, or the argument, of the type float.
const FLOAT_VALUE: [u8; 2] = [0x30, 1];
const FLOAT_ARGUMENT: [u8; 2] = [0x18, 1];

fn field(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let (mut bytes, content) = (vec![tag << 3 | 2], parts.concat());
    prost::encode_length_delimiter(content.len(), &mut bytes).unwrap();
    [bytes, content].concat()
}

fn text(tag: u8, text: &str) -> Vec<u8> {
    field(tag, &[text.as_bytes()])
}

fn node(tag: u8, name: &str, op: &str, inputs: &[&str], type_attribute: &str) -> Vec<u8> {
    let inputs: Vec<_> = inputs.iter().flat_map(|input| text(3, input)).collect();
    let attribute = field(5, &[&text(1, type_attribute), &field(2, &[&FLOAT_VALUE])]);
    field(tag, &[&text(1, name), &text(2, op), &inputs, &attribute])
}

/// A function that applies some ops in turn.
fn function(name: &str, ops: &[&str]) -> Vec<u8> {
    let argument = |tag, name| field(tag, &[&text(1, name), &FLOAT_ARGUMENT]);
    let mut parts = field(1, &[&text(1, name), &argument(2, "x"), &argument(3, "y")]);
    let mut last = "x".to_owned();
    for (at, op) in ops.iter().enumerate() {
        parts.extend(node(3, &format!("n{at}"), op, &[&last], "T"));
        last = format!("n{at}:y:0");
    }
    field(1, &[&parts, &field(4, &[&text(1, "y"), &text(2, &last)])])
}

/// A graph that calls `f0`.
fn load(functions: &[u8]) -> Result<Model> {
    read(&[node(1, "y", "f0", &["x"], "T"), field(2, &[functions])])
}

/// A graph from the placeholder `x` to `y`.
fn read(fields: &[Vec<u8>]) -> Result<Model> {
    let graph = [node(1, "x", "Placeholder", &[], "dtype"), fields.concat()];
    let choice = Choice {
        inputs: vec!["x".into()],
        outputs: vec!["y".into()],
        ..Choice::default()
    };
    Model::read(graph.concat(), &choice)
}

/// Each function calls the next so many times, and the last squares.
fn chain(depth: usize, calls: usize) -> Result<Model> {
    let link = |at| function(&format!("f{at}"), &vec![&*format!("f{}", at + 1); calls]);
    let last = function(&format!("f{depth}"), &["Square"]);
    load(&(0..depth).flat_map(link).chain(last).collect::<Vec<_>>())
}

#[test]
fn a_function_may_be_called_by_its_name() {
    let results = run(
        &chain(2, 2).unwrap(),
        &[Tensor::scalar(DType::F32, 2).unwrap()],
    )
    .unwrap();
    assert_eq!(results[0].item::<f64>("y").unwrap(), 65536.0);
}

#[test]
fn recursion_depth_and_bulk_are_refused() {
    assert_refused(load(&function("f0", &["f0"])), "within itself");
    assert_refused(chain(1000, 1), "nested at most 64 deep");
    assert_refused(chain(10, 9), "at most 500000 nodes");
}

#[test]
fn a_frozen_variable_that_is_written_starts_each_run_anew() {
    let five = field(8, &[&[0x08, 1, 0x2D], &5f32.to_le_bytes()]);
    let value = field(5, &[&text(1, "value"), &field(2, &[&five])]);
    let dtype = field(5, &[&text(1, "dtype"), &field(2, &[&FLOAT_VALUE])]);
    let model = read(&[
        field(1, &[&text(1, "v"), &text(2, "Const"), &dtype, &value]),
        node(1, "add", "AssignAdd", &["v", "x"], "T"),
        node(1, "y", "Neg", &["v", "^add"], "T"),
    ])
    .unwrap();
    for _ in 0..2 {
        let results = run(&model, &[Tensor::scalar(DType::F32, 2).unwrap()]).unwrap();
        assert_eq!(results[0].item::<f64>("y").unwrap(), -7.0);
    }
}

#[test]
fn missing_ops_within_functions_are_named() {
    assert_refused(
        load(&function("f0", &["Whirl", "Neg", "Spin"])),
        "lacks: Spin, Whirl",
    );
}
