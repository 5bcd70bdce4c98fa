//! Checks that no op accepts an attribute and then drops it. One that it does not declare is refused.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// Attributes that the front end never reads, by the reason why no result can be wrong for it.
const UNREAD: [&str; 5] = [
    // They tune TensorFlow's own kernels and scheduler, or name things in its messages.
    "allowed_devices debug_name grad_a grad_b grad_x grad_y identical_element_shapes \
     parallel_iterations summarize tensor_array_name use_cudnn_on_gpu use_locking",
    // They ask for a check, or allow what happens anyway: sorted results, or an item read twice.
    "clear_after_read num_elements sorted validate_indices",
    // They matter only in calls that are refused: an index out of range, or padded n-grams.
    "bad_indices_policy left_pad right_pad",
    // It says what the graph shows: that no loop variable takes the value.
    "is_constant",
    // They share state between sessions, and each session here has its own.
    "container use_node_name_sharing",
];

fn source_under(folder: &Path) -> String {
    let texts = fs::read_dir(folder).unwrap().map(|entry| {
        let path = entry.unwrap().path();
        match path.is_dir() {
            true => source_under(&path),
            false => fs::read_to_string(path).unwrap(),
        }
    });
    texts.collect()
}

/// An op reads an attribute by its name in quotes, or in the lists of a mapping.
#[test]
fn every_attribute_is_read_or_accounted_for() {
    let source = source_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/tensorflow/src"));
    let is_read = |name: &&str| {
        let forms = ["\"?\"", "=?", ",?", "?*"];
        forms
            .iter()
            .any(|form| source.contains(&form.replace('?', name)))
    };
    let declared: BTreeSet<_> = jarosite::graph::setting_names().collect();
    assert!(declared.len() > 80, "only {declared:?}");
    let unread: BTreeSet<_> = declared.into_iter().filter(|name| !is_read(name)).collect();
    let accounted = UNREAD.iter().flat_map(|names| names.split(' '));
    assert_eq!(unread, accounted.collect());
}
