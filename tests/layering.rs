//! Checks the order of the engine's modules, and where `unsafe` may appear.

use std::fs;
use std::path::{Path, PathBuf};

const UNSAFE_ALLOWED: [&str; 11] = [
    "memory",
    "array.rs",
    "cpu/boxes.rs",
    "cpu/chunk.rs",
    "cpu/simd.rs",
    "cpu/streaming.rs",
    "cpu/threads.rs",
    "cpu/convert.rs",
    "cpu/tile.rs",
    "cpu/walk.rs",
    "cpu/gemm",
];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn a_module_uses_only_those_declared_before_it() {
    let root = fs::read_to_string(source().join("lib.rs")).unwrap();
    let modules: Vec<_> = root
        .lines()
        .filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'))
        .collect();
    assert!(modules.len() > 5);
    for (position, module) in modules.iter().enumerate() {
        for file in files(&source().join(module)) {
            let text = fs::read_to_string(&file).unwrap();
            for later in &modules[position + 1..] {
                let uses = |line: &str| {
                    !line.trim_start().starts_with("//")
                        && line.contains(&format!("crate::{later}::"))
                };
                assert!(!text.lines().any(uses), "{} uses {later}", file.display());
            }
        }
    }
}

#[test]
fn unsafe_code_stays_in_the_low_modules() {
    for file in files(&source()) {
        let is_allowed = UNSAFE_ALLOWED
            .iter()
            .chain(&["jni"])
            .any(|allowed| file.starts_with(source().join(allowed)));
        let has_unsafe = fs::read_to_string(&file).unwrap().contains("unsafe {");
        assert!(
            is_allowed || !has_unsafe,
            "{} has unsafe code",
            file.display()
        );
    }
}
