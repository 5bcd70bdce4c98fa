//! Checks the order of each crate's modules, and where `unsafe` may appear. Cargo itself keeps the
//! crates in order.

use std::fs;
use std::path::{Path, PathBuf};

const UNSAFE_ALLOWED: [&str; 12] = [
    "crates/base/src/memory",
    "crates/kernels/src/array.rs",
    "crates/kernels/src/boxes.rs",
    "crates/kernels/src/chunk.rs",
    "crates/kernels/src/convert.rs",
    "crates/kernels/src/gemm",
    "crates/kernels/src/simd.rs",
    "crates/kernels/src/streaming.rs",
    "crates/kernels/src/threads.rs",
    "crates/kernels/src/tile.rs",
    "crates/kernels/src/walk.rs",
    "src/jni",
];

/// The crates whose `lib.rs` lists its modules from the bottom up.
const LAYERED: [&str; 4] = ["ops", "compiler", "samediff", "onnx"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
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
    for name in LAYERED {
        let source = root().join("crates").join(name).join("src");
        let list = fs::read_to_string(source.join("lib.rs")).unwrap();
        let modules: Vec<_> = list
            .lines()
            .filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'))
            .collect();
        assert!(modules.len() > 2);
        for (position, module) in modules.iter().enumerate() {
            for file in files(&source.join(module)) {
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
}

#[test]
fn unsafe_code_stays_in_the_low_modules() {
    let crates = fs::read_dir(root().join("crates")).unwrap();
    let sources = crates.map(|entry| entry.unwrap().path().join("src"));
    for file in sources.chain([root().join("src")]).flat_map(|s| files(&s)) {
        let is_allowed = UNSAFE_ALLOWED
            .iter()
            .any(|allowed| file.starts_with(root().join(allowed)));
        let has_unsafe = fs::read_to_string(&file).unwrap().contains("unsafe {");
        assert!(
            is_allowed || !has_unsafe,
            "{} has unsafe code",
            file.display()
        );
    }
}
