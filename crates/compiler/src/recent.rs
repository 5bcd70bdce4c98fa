//! The compiled graphs that a front end keeps, for the requests that it has had of late.

use jarosite_base::Result;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

const MOST_KEPT: usize = 32;

/// The last used comes first.
pub struct Recent<K, V>(Mutex<VecDeque<(K, Arc<V>)>>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K, V> Recent<K, V> {
    /// `make` runs locked, so threads that ask at once get one value.
    pub fn get<Q>(&self, key: &Q, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>>
    where
        Q: ToOwned<Owned = K> + PartialEq + ?Sized,
        K: std::borrow::Borrow<Q>,
    {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = entries.iter().position(|(own, _)| own.borrow() == key);
        let entry = match found.and_then(|position| entries.remove(position)) {
            Some(entry) => entry,
            None => (key.to_owned(), Arc::new(make()?)),
        };
        entries.push_front(entry);
        entries.truncate(MOST_KEPT);
        Ok(entries[0].1.clone())
    }
}
