//! Tells what a file is, and for one that no front end reads, how to get one that does.

use jarosite_base::{Result, bail};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// The first entries of an archive are named within so many bytes.
const START_BYTES: u64 = 4096;

const FROM_KERAS: &str =
    "In Python, load it with Keras and call `model.export(\"folder\")`, which writes a SavedModel";
const FROM_TORCH: &str = "In Python, load the model and call `torch.onnx.export`";
const FROM_HUB: &str =
    "It holds weights and no graph: export the model with `optimum-cli export onnx`";

pub enum Format {
    Onnx,
    GraphDef,
    SavedModel,
}

pub fn start_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?
        .take(START_BYTES)
        .read_to_end(&mut start)?;
    Ok(start)
}

/// Refuses the files that their first bytes give away.
pub fn check_start(bytes: &[u8]) -> Result<()> {
    let start = &bytes[..bytes.len().min(START_BYTES as usize)];
    let holds = |words: &[u8]| start.windows(words.len()).any(|window| window == words);
    let text = start
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(start)
        .trim_ascii_start();
    let (kind, advice) = match start {
        [] => ("empty", "Download or export it again"),
        [b'P', b'K', 3, 4, ..] if holds(b"metadata.json") || holds(b"config.json") => {
            ("a Keras archive", FROM_KERAS)
        }
        [b'P', b'K', 3, 4, ..] if holds(b".pkl") || holds(b"/data/") => {
            ("a PyTorch file", FROM_TORCH)
        }
        [b'P', b'K', 3, 4, ..] if holds(b"configuration.json") || holds(b"coefficients.bin") => (
            "a Deeplearning4j model",
            "Load it with DL4J's `ModelSerializer`",
        ),
        [b'P', b'K', 3, 4, ..] | [0x1F, 0x8B, ..] => {
            ("an archive", "Unpack it, and load the model in it")
        }
        [0x89, b'H', b'D', b'F', ..] => ("an HDF5 file, as Keras saves", FROM_KERAS),
        [0x80, 2..=5, ..] => (
            "a Python pickle",
            "Export a PyTorch model with `torch.onnx.export`, and one of scikit-learn with skl2onnx",
        ),
        [b'G', b'G', b'U', b'F', ..] => ("a GGUF file", FROM_HUB),
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => ("a safetensors file", FROM_HUB),
        [_, _, _, _, b'T', b'F', b'L', b'3', ..] => {
            ("a TensorFlow Lite model", "Convert it with tf2onnx")
        }
        [_, _, _, _, b'O', b'R', b'T', b'M', ..] => (
            "in ONNX Runtime's own format",
            "Load the ONNX file that it was made from",
        ),
        _ if text.starts_with(b"version https://git-lfs") => {
            ("a Git LFS pointer", "Run `git lfs pull` to get the model")
        }
        _ if text.starts_with(b"<!") || text.starts_with(b"<html") => {
            ("a web page", "Download the raw file")
        }
        _ if text.starts_with(b"node {") => ("a GraphDef as text", "Write it with `as_text=False`"),
        _ => return Ok(()),
    };
    bail!("it is {kind}, and not an ONNX model, a SavedModel or a frozen GraphDef. {advice}")
}

/// The three formats are protocol buffers, which differ in their first fields. ONNX and SavedModel
/// start with a version, and only in SavedModel does a long second field follow.
pub fn of_message(bytes: &[u8]) -> Result<Format> {
    Ok(match bytes {
        [0x08, 1, 0x12, 0x80..=0xFF, ..] => Format::SavedModel,
        [0x08 | 0x3A | 0x42, ..] | [0x12, 0..0x80, ..] => Format::Onnx,
        [0x0A | 0x12 | 0x22, ..] => Format::GraphDef,
        _ => bail!(
            "wanted an ONNX model, a SavedModel or a frozen GraphDef, got a file of another kind"
        ),
    })
}

/// For a folder that is no SavedModel.
pub fn describe_folder(path: &Path) -> String {
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    let with = |ending: &str| names.iter().find(|name| name.ends_with(ending));
    match (with(".onnx"), with(".safetensors")) {
        (Some(name), _) => format!(
            "it is a folder without `saved_model.pb`. Name the file in it, such as `{name}`"
        ),
        (_, Some(_)) => format!("it is a folder of safetensors. {FROM_HUB}"),
        _ => "it is a folder without `saved_model.pb`, so it is no SavedModel".into(),
    }
}
