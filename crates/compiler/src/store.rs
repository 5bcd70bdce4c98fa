//! The packed weights of one model.

use crate::key::Key;
use jarosite_base::Result;
use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// Shares each packed form among all threads, shapes and sets of outputs. One lives as long as a
/// compiled graph uses it, in memory that counts against the limit.
#[derive(Default)]
pub struct Store(Mutex<HashMap<Key, Weak<dyn Any + Send + Sync>>>);

impl Store {
    /// `pack` runs with the store locked, so that no weight is packed twice.
    pub(crate) fn share<T: Any + Send + Sync>(
        &self,
        key: Key,
        pack: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = entries.get(&key).and_then(Weak::upgrade);
        if let Some(packed) = found.and_then(|packed| packed.downcast().ok()) {
            return Ok(packed);
        }
        let packed = Arc::new(pack()?);
        if entries.len() == entries.capacity() {
            entries.retain(|_, entry| entry.strong_count() > 0);
        }
        entries.insert(key, Arc::downgrade(&packed) as Weak<_>);
        Ok(packed)
    }
}
