//! What a program that ships or wraps a model has to know of it before loading it.

use super::formats::{self, Format};
use super::{LARGEST_FILE, unreadable};
use jarosite_base::Result;
use jarosite_compiler::served::check_downward;
use std::fs;
use std::path::Path;

/// `None` for what is no model's file, which loading then explains.
fn format_of(path: &Path) -> Option<Format> {
    let start = path.is_file().then(|| formats::start_of(path))?.ok()?;
    formats::check_start(&start)
        .and(formats::of_message(&start))
        .ok()
}

/// Only a frozen GraphDef has to be told its inputs and outputs.
pub fn is_frozen_graph(path: &Path) -> bool {
    matches!(format_of(path), Some(Format::GraphDef))
}

/// The files beside an ONNX file that hold its weights, each as a path down from its folder.
pub fn companions(path: &Path) -> Result<Vec<String>> {
    let length = fs::metadata(path).map_err(unreadable)?.len();
    if !matches!(format_of(path), Some(Format::Onnx)) || length >= LARGEST_FILE {
        return Ok(Vec::new());
    }
    let names = jarosite_onnx::external_files(super::contents::read(path, length as usize)?)?;
    names.iter().try_for_each(|name| check_downward(name))?;
    Ok(names)
}
