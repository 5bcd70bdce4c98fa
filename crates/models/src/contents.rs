//! Reads a model's file into the engine's own memory.
//!
//! Fresh pages are most of what loading costs. The engine's are huge ones, all threads fetch them,
//! and once the file is dropped they serve the packed weights.

use super::unreadable;
use jarosite_base::Result;
use jarosite_kernels::{Scratch, threads};
use prost::bytes::Bytes;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const PAGE: usize = 4096;

struct Contents(Scratch<u8>);

impl AsRef<[u8]> for Contents {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub fn read(path: &Path, len: usize) -> Result<Bytes> {
    let mut bytes = Scratch::new(len)?;
    threads::blocks(&mut bytes, 1, 1, |_, part| {
        part.iter_mut().step_by(PAGE).for_each(|byte| *byte = 0);
        Ok(())
    })?;
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut bytes));
    read.map_err(unreadable)?;
    Ok(Bytes::from_owner(Contents(bytes)))
}
