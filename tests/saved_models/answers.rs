use crate::{assert_refused, case, folder, load, run, strings};
use jarosite_base::DType;
use jarosite_models::{Choice, Model};
use jarosite_ops::Tensor;
use std::iter::zip;

/// The first run may only observe, and the second is compiled.
fn assert_answers(name: &str, signature: &str) {
    let (model, (feeds, wanted)) = (
        load(&folder(name), signature).unwrap(),
        case(name, signature),
    );
    for _ in 0..2 {
        let results = run(&model, &feeds).unwrap();
        assert!(!wanted.is_empty() && results.len() == wanted.len());
        for (at, (got, wanted)) in zip(&results, &wanted).enumerate() {
            assert_eq!(got.spec(), wanted.spec(), "output {at}");
            if got.dtype() == DType::Utf8 {
                assert_eq!(strings(got), strings(wanted), "output {at}");
                continue;
            }
            let [got, wanted] = [got, wanted].map(|x| x.values::<f64>().unwrap().to_vec());
            assert!(
                zip(&got, &wanted).all(|(a, b)| (a - b).abs() < 1e-5),
                "output {at}: wanted {wanted:?}, got {got:?}"
            );
        }
    }
}

macro_rules! cases {
    ($($test:ident: $name:literal $signature:literal,)+) => {$(
        #[test]
        fn $test() {
            assert_answers($name, $signature);
        }
    )+};
}

cases! {
    a_branch_that_reads_a_variable: "control" "taken",
    a_branch_of_constants: "control" "other",
    loops_within_loops_with_a_list: "control" "nested",
    a_case_also_out_of_range: "control" "switch",
    variables_of_strings_and_halves: "control" "stored",
    gathers_within_batches: "control" "batched",
    a_table_from_an_asset: "assets" "find",
    split_strings: "strings" "pieces",
    changed_and_hashed_strings: "strings" "changed",
    shards_slices_and_arrays_of_tensorflow_1: "first_generation" "scan",
    string_lookup: "string_lookup" "serve",
    string_lookup_with_buckets: "string_buckets" "serve",
    integer_lookup: "integer_lookup" "serve",
    inverse_lookup: "inverse_lookup" "serve",
    normalization: "normalization" "serve",
    discretization: "discretization" "serve",
    one_hot: "encoding_one_hot" "serve",
    multi_hot: "encoding_multi_hot" "serve",
    counts: "encoding_count" "serve",
    hashing: "hashing" "serve",
    text_as_integers: "text_int" "serve",
    text_as_weighted_ngrams: "text_tf_idf" "serve",
    a_recurrent_layer: "recurrent" "serve",
}

#[test]
fn variables_that_are_only_read_are_packed_also_in_loops() {
    for (name, signature) in [("normalization", "serve"), ("recurrent", "serve")] {
        let model = load(&folder(name), signature).unwrap();
        let listing = model.listing(&[0], &case(name, signature).0, &[0]).unwrap();
        assert!(
            listing.contains("layer[") && !listing.contains("read_variable"),
            "{listing}"
        );
    }
}

/// It starts at 10, and adds 2 in each round but the second, and once after the loop.
#[test]
fn writes_within_functions_happen_in_order_and_last() {
    let model = Model::load(
        &folder("counter").join("saved_model.pb"),
        &Choice::default(),
    )
    .unwrap();
    for (times, after, before) in [(3, 16.0, 10.0), (0, 18.0, 16.0), (1, 22.0, 18.0)] {
        let results = run(&model, &[Tensor::scalar(DType::I32, times).unwrap()]).unwrap();
        let totals = Vec::from_iter(results.iter().map(|x| x.item::<f64>("a total").unwrap()));
        assert_eq!(totals, [after, before]);
    }
}

#[test]
fn integers_serve_only_for_floats_that_are_cast_to_integers() {
    let feed = |token: i32| [Tensor::from_values(&[1, 2], &[token, 0]).unwrap()];
    let model = load(&folder("embedding"), "serve").unwrap();
    let values = |all: &[Tensor]| all[0].values::<f32>().unwrap().to_vec();
    assert_eq!(
        values(&run(&model, &feed(3)).unwrap()),
        values(&case("embedding", "serve").1)
    );
    assert_refused(run(&model, &feed((1 << 24) + 1)), "holds exactly");
    let model = load(&folder("normalization"), "serve").unwrap();
    assert_refused(run(&model, &feed(3)), "for the input `x`, got INT32");
}

#[test]
fn a_signature_must_be_clear() {
    assert_refused(
        Model::load(&folder("control"), &Choice::default()),
        "name one of the signatures",
    );
    assert_refused(
        load(&folder("counter"), "other"),
        r#"among ["serving_default"], got `other`"#,
    );
}

#[test]
fn every_missing_op_is_named() {
    assert_refused(
        Model::load(&folder("unsupported"), &Choice::default()),
        "lacks: RFFT, Real",
    );
}
