//! SavedModels that TensorFlow wrote, with its own answers; see `write.py`.

mod answers;
mod damage;
mod functions;

use jarosite_base::{DType, Result, text};
use jarosite_models::{Choice, Model};
use jarosite_ops::Tensor;
use std::path::{Path, PathBuf};

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/saved_models/models")
        .join(name)
}

fn load(folder: &Path, signature: &str) -> Result<Model> {
    let signature = Some(signature.to_owned());
    Model::load(
        folder,
        &Choice {
            signature,
            ..Choice::default()
        },
    )
}

/// Feeds the first inputs, and gives all outputs.
fn run(model: &Model, feeds: &[Tensor]) -> Result<Vec<Tensor>> {
    let outputs = Vec::from_iter(0..model.served().outputs().len());
    model.run(&Vec::from_iter(0..feeds.len()), feeds, &outputs, None)
}

/// The feeds of a signature's case, and TensorFlow's results.
fn case(name: &str, signature: &str) -> (Vec<Tensor>, Vec<Tensor>) {
    let model = load(&folder(name), &format!("case_{signature}")).unwrap();
    let mut feeds = run(&model, &[]).unwrap();
    let is_feed = |name: &str| name.starts_with("in_");
    let count = model
        .served()
        .outputs()
        .iter()
        .filter(|own| is_feed(&own.name))
        .count();
    let results = feeds.split_off(count);
    (feeds, results)
}

fn strings(x: &Tensor) -> Vec<String> {
    assert_eq!(x.dtype(), DType::Utf8);
    let keys = x.array().unwrap().bits().values::<u64>().unwrap();
    keys.iter()
        .map(|&key| String::from_utf8_lossy(&text::string(key)).into())
        .collect()
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, words: &str) {
    let error = outcome.err().expect("a refusal").to_string();
    assert!(error.contains(words), "wanted `{words}`, got `{error}`");
}
