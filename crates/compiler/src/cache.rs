//! A small cache that forgets what was used longest ago.

use jarosite_base::Result;
use jarosite_ops::Tensor;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

const MOST_ENTRIES: usize = 32;
/// The newest entry stays even if it is larger.
const MOST_BYTES: usize = 512 << 20;

struct Entry<V> {
    key: Vec<i64>,
    value: Arc<V>,
    bytes: usize,
}

pub struct Cache<V>(Mutex<VecDeque<Entry<V>>>);

impl<V> Default for Cache<V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<V> Cache<V> {
    pub fn clear(&self) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }

    /// `make` gives a value and its size in bytes. It runs unlocked, so two threads may both run it.
    pub fn get(&self, key: Vec<i64>, make: impl FnOnce() -> Result<(V, usize)>) -> Result<Arc<V>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut entries = lock();
        let found = entries.iter().position(|entry| entry.key == key);
        if let Some(entry) = found.and_then(|position| entries.remove(position)) {
            entries.push_front(entry);
            return Ok(entries[0].value.clone());
        }
        drop(entries);
        let (value, bytes) = make().map(|(value, bytes)| (Arc::new(value), bytes))?;
        let mut entries = lock();
        entries.retain(|entry| entry.key != key);
        entries.push_front(Entry {
            key,
            value: value.clone(),
            bytes,
        });
        while entries.len() > MOST_ENTRIES
            || (entries.len() > 1
                && entries.iter().map(|entry| entry.bytes).sum::<usize>() > MOST_BYTES)
        {
            entries.pop_back();
        }
        Ok(value)
    }
}

/// Appends the type and the shape to a cache key.
pub fn describe_in(x: &Tensor, key: &mut Vec<i64>) {
    key.push(x.dtype().code() | (x.rank() as i64) << 8);
    key.extend_from_slice(bytemuck::cast_slice(x.dims()));
}
