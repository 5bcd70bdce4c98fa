//! Walks the op table, and puts every sample in `tests/samples` through the same checks.
//!
//! These prove that an op is consistent with itself. Its values are compared with stock by the
//! differential suite. `SAMPLES=pool` keeps to the files whose name contains that word.

mod comparison;
mod consistency;
mod damage;
mod gradient;
mod misuse;
mod sample;

use jarosite::op::{self, Listing};
use sample::Sample;
use std::collections::{BTreeSet, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// `Err` says what is wrong.
type Verdict = Result<(), Box<dyn std::error::Error>>;

fn check_all(wanted: impl Fn(&Sample) -> bool, check: fn(&Sample) -> Verdict) {
    let samples = sample::read_all();
    assert!(!samples.is_empty(), "no sample was found");
    let failures = samples
        .iter()
        .filter(|sample| wanted(sample))
        .filter_map(|sample| {
            let verdict = catch_unwind(AssertUnwindSafe(|| check(sample)))
                .unwrap_or_else(|_| Err("it panics".into()));
            verdict
                .err()
                .map(|fault| format!("{}\n    {fault}", sample.source))
        });
    let failures: Vec<_> = failures.collect();
    assert!(
        failures.is_empty(),
        "{} samples fail:\n{}",
        failures.len(),
        failures.join("\n")
    );
}

#[test]
fn results_are_the_stated_ones_and_have_the_predicted_shapes() {
    check_all(Sample::is_valid, consistency::results);
}

#[test]
fn strided_and_overlapping_operands_change_nothing() {
    check_all(Sample::is_valid, consistency::layouts);
}

#[test]
fn other_float_types_give_the_same_values() {
    check_all(Sample::is_valid, consistency::float_types);
}

#[test]
fn shape_rules_take_unknown_sizes_and_ranks() {
    check_all(Sample::is_valid, consistency::partial_shapes);
}

#[test]
fn recordings_replay_to_the_same_results() {
    check_all(Sample::is_valid, consistency::recording);
}

#[test]
fn gradients_match_finite_differences() {
    check_all(
        |sample| sample.is_valid() && sample.is_smooth,
        gradient::finite_differences,
    );
}

#[test]
fn bad_calls_are_refused_by_name() {
    check_all(|sample| !sample.is_valid(), misuse::refusal);
}

#[test]
fn damaged_calls_never_panic() {
    check_all(Sample::is_valid, misuse::damaged_calls);
}

#[test]
fn randomly_damaged_calls_never_panic() {
    check_all(Sample::is_valid, misuse::randomly_damaged_calls);
}

#[test]
fn damaged_programs_never_panic() {
    check_all(Sample::is_valid, misuse::damaged_programs);
}

#[test]
fn no_op_in_the_table_panics_on_the_arguments_of_another() {
    let samples = sample::read_all();
    let mut seen = HashSet::new();
    let faults: Vec<_> = op::entries()
        .iter()
        .filter(|entry| seen.insert(entry.op.name))
        .filter_map(|entry| misuse::calls_meant_for_others(entry.op, &samples).err())
        .collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn no_name_is_declared_twice() {
    let twice: Vec<_> = op::entries()
        .windows(2)
        .filter(|pair| pair[0].name == pair[1].name)
        .map(|pair| pair[0].name)
        .collect();
    assert!(twice.is_empty(), "declared twice: {twice:?}");
}

/// An op that ND4J can call needs a sample of its own. The engine's other ops are building blocks,
/// checked through the samples of what they build.
#[test]
fn every_op_has_a_sample() {
    let sampled: HashSet<_> = sample::read_files("")
        .iter()
        .filter(|s| s.is_valid())
        .map(|s| s.op.name)
        .collect();
    let callable = op::entries()
        .iter()
        .filter(|entry| entry.listing != Listing::Internal);
    let missing: BTreeSet<_> = callable
        .map(|entry| entry.op.name)
        .filter(|name| !sampled.contains(name))
        .collect();
    assert!(missing.is_empty(), "no sample calls {missing:?}");
}
