//! TensorFlow's ops on inputs at the edges, against TensorFlow's own answers; see `write.py`.

mod attributes;

use jarosite::graph::{Graph, Port, Request, Session};
use jarosite::{DType, Result, Tensor};
use std::iter::zip;
use std::sync::{Arc, RwLock};

const CASES: &[u8] = include_bytes!("cases.bin");

fn delimited<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let length = prost::decode_length_delimiter(&mut *bytes).unwrap();
    bytes.split_off(..length).unwrap()
}

struct Outcome {
    inputs: Vec<Tensor>,
    wanted: Vec<Tensor>,
    /// With the inputs as constants, and fed.
    results: [Result<Vec<Tensor>>; 2],
}

fn run(case: &[u8]) -> Result<Outcome> {
    let mut graph = Graph::default();
    graph.import(case.to_vec(), "")?;
    let numbered = |letter: &str| -> Vec<Port> {
        let nodes = (0..).map_while(|at| graph.find(&format!("{letter}{at}")));
        nodes.map(|node| Port { node, index: 0 }).collect()
    };
    let (inputs, wanted, node) = (numbered("x"), numbered("w"), graph.find("y").unwrap());
    let outputs = Vec::from_iter((0..wanted.len().max(1)).map(|index| Port { node, index }));
    let session = Session::new(Arc::new(RwLock::new(graph)));
    let fetch = |fetches: &[Port], feeds: &[Port], values: &[Tensor]| {
        let request = Request {
            feeds: feeds.to_vec(),
            fetches: fetches.to_vec(),
            targets: Vec::new(),
        };
        session.run(&request, values, None)
    };
    let mut values = fetch(&[&inputs[..], &wanted].concat(), &[], &[])?;
    let wanted = values.split_off(inputs.len());
    let results = [fetch(&outputs, &[], &[]), fetch(&outputs, &inputs, &values)];
    Ok(Outcome {
        inputs: values,
        wanted,
        results,
    })
}

/// The places that differ. TensorFlow flushes floats below the normal ones to 0.
fn differences(got: &Tensor, wanted: &Tensor, tolerance: f64) -> Vec<String> {
    if got.spec() != wanted.spec() {
        return vec![format!("wanted {wanted:?}, got {got:?}")];
    }
    let [own, theirs] = [got, wanted].map(|x| x.values::<f64>().unwrap());
    let [own_bits, their_bits] = [got, wanted].map(|x| x.values::<i64>().unwrap());
    let floor = match got.dtype() {
        DType::F64 => f64::MIN_POSITIVE,
        _ => f32::MIN_POSITIVE.into(),
    };
    let is_alike = |at: &usize| {
        let (a, b) = (own[*at], theirs[*at]);
        let is_near = b.is_finite() && (a - b).abs() <= tolerance * b.abs() + floor;
        match got.dtype().is_float() {
            true => a == b || is_near || (a.is_nan() && b.is_nan()),
            false => own_bits[*at] == their_bits[*at],
        }
    };
    let places = (0..own.len()).filter(|at| !is_alike(at));
    let describe = |at: usize| format!("at {at} wanted {:?}, got {:?}", theirs[at], own[at]);
    places.map(describe).take(12).collect()
}

fn faults(label: &str, case: &[u8], is_refused: bool) -> Vec<String> {
    let outcome = match run(case) {
        Ok(outcome) => outcome,
        Err(_) if is_refused => return Vec::new(),
        Err(error) => return vec![error.to_string()],
    };
    let tolerance = if label.contains("Cast") { 0.0 } else { 2e-5 };
    let of_result = |result: &Result<Vec<Tensor>>| match (result, is_refused) {
        (Err(_), true) => Vec::new(),
        (Err(error), false) => vec![error.to_string()],
        (Ok(results), true) => vec![format!("wanted a refusal, got {results:?}")],
        (Ok(results), false) => zip(results, &outcome.wanted)
            .flat_map(|(got, wanted)| differences(got, wanted, tolerance))
            .collect(),
    };
    let mut all = outcome.results.iter().map(of_result);
    let first = all.find(|faults| !faults.is_empty());
    first.map_or(Vec::new(), |faults| {
        vec![format!("on {:?}: {}", outcome.inputs, faults.join("; "))]
    })
}

#[test]
fn ops_give_tensorflows_answers_and_refusals() {
    let (mut rest, mut count, mut failures) = (CASES, 0, Vec::new());
    while !rest.is_empty() {
        let label = String::from_utf8_lossy(delimited(&mut rest));
        let found = faults(&label, delimited(&mut rest), label.ends_with("refused"));
        failures.extend(found.iter().map(|fault| format!("{label} {fault}")));
        count += 1;
    }
    assert!(count > 600, "only {count} cases");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
