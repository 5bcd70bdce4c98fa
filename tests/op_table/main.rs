//! Walks the op table, and puts every sample in `tests/samples` through the same checks.
//!
//! These prove that an op is consistent with itself. Its values are compared with stock by the
//! differential suite. `SAMPLES=pool` keeps to the files whose name contains that word.

mod comparison;
mod compilation;
mod consistency;
mod damage;
mod gradient;
mod misuse;
mod sample;
mod skips;

use jarosite::op::{self, Listing};
use sample::Sample;
use skips::Skipped;
use std::collections::{BTreeSet, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// `Err` says what is wrong.
type Verdict = Result<(), Box<dyn std::error::Error>>;

/// `name` is that of the list of what the check may skip.
fn check_all(name: &str, wanted: impl Fn(&Sample) -> bool, check: fn(&Sample) -> Verdict) {
    let samples = sample::read_all();
    assert!(!samples.is_empty(), "no sample was found");
    let (mut failures, mut skipped) = (Vec::new(), BTreeSet::new());
    for sample in samples.iter().filter(|sample| wanted(sample)) {
        let verdict = catch_unwind(AssertUnwindSafe(|| check(sample)));
        match verdict.unwrap_or_else(|_| Err("it panics".into())) {
            Ok(()) => {}
            Err(reason) if reason.is::<Skipped>() => {
                skipped.insert(format!("{}: {reason}", sample.op.name));
            }
            Err(fault) => failures.push(format!("{}\n    {fault}", sample.source)),
        }
    }
    assert!(
        failures.is_empty(),
        "{} samples fail:\n{}",
        failures.len(),
        failures.join("\n")
    );
    skips::assert_listed(name, &skipped);
}

#[test]
fn results_are_the_stated_ones_and_have_the_predicted_shapes() {
    check_all("results", Sample::is_valid, consistency::results);
}

#[test]
fn strided_and_overlapping_operands_change_nothing() {
    check_all("layouts", Sample::is_valid, consistency::layouts);
}

#[test]
fn other_float_types_give_the_same_values() {
    check_all("float_types", Sample::is_valid, consistency::float_types);
}

#[test]
fn shape_rules_take_unknown_sizes_and_ranks() {
    check_all(
        "partial_shapes",
        Sample::is_valid,
        consistency::partial_shapes,
    );
}

#[test]
fn recordings_replay_to_the_same_results() {
    check_all("recording", Sample::is_valid, consistency::recording);
}

#[test]
fn ops_that_draw_random_numbers_say_so() {
    check_all(
        "declared_effect",
        Sample::is_valid,
        compilation::declared_effect,
    );
}

#[test]
fn an_op_that_is_compiled_once_serves_other_sizes() {
    check_all(
        "symbolic_sizes",
        Sample::is_valid,
        compilation::symbolic_sizes,
    );
}

#[test]
fn gradients_match_finite_differences() {
    check_all(
        "finite_differences",
        Sample::is_valid,
        gradient::finite_differences,
    );
}

#[test]
fn bad_calls_are_refused_by_name() {
    check_all("refusal", |sample| !sample.is_valid(), misuse::refusal);
}

#[test]
fn damaged_calls_never_panic() {
    check_all("damaged_calls", Sample::is_valid, misuse::damaged_calls);
}

#[test]
fn randomly_damaged_calls_never_panic() {
    check_all(
        "randomly_damaged_calls",
        Sample::is_valid,
        misuse::randomly_damaged_calls,
    );
}

#[test]
fn damaged_programs_never_panic() {
    check_all(
        "damaged_programs",
        Sample::is_valid,
        misuse::damaged_programs,
    );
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
