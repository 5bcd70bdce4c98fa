//! The only files that an op may read: those of a SavedModel, while that is being loaded.

use jarosite_base::memory::Reservation;
use jarosite_base::{Result, invalid};
use jarosite_compiler::served::file_within;
use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

thread_local! {
    static MODEL: RefCell<Option<PathBuf>> = const { RefCell::new(None) };
}

/// While it lives, this thread's ops may read the files beside a model's own.
pub struct Permit(());

impl Permit {
    pub fn new(model: &Path) -> Self {
        MODEL.set(Some(model.into()));
        Self(())
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        MODEL.set(None);
    }
}

/// Reads a file that an op names.
pub fn read(name: &str) -> Result<(Vec<u8>, Reservation)> {
    let model = MODEL.with_borrow(Clone::clone);
    let late = || invalid!("wanted an asset of a SavedModel that is being loaded, got `{name}`");
    read_beside(&model.ok_or_else(late)?, name)
}

pub fn read_beside(model: &Path, name: &str) -> Result<(Vec<u8>, Reservation)> {
    let path = file_within(model, name)?;
    let unreadable = |error| invalid!("cannot read `{name}`: {error}");
    let room = Reservation::new(fs::metadata(&path).map_err(unreadable)?.len() as usize, 1)?;
    Ok((fs::read(path).map_err(unreadable)?, room))
}
