//! The objects that Java holds by number. A stale number finds nothing, so it cannot do harm.

use jarosite_base::{Error, Result};
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

static OBJECTS: RwLock<BTreeMap<i64, Arc<dyn Any + Send + Sync>>> = RwLock::new(BTreeMap::new());
static NEXT: AtomicI64 = AtomicI64::new(1);

pub fn add(object: impl Any + Send + Sync) -> i64 {
    share(Arc::new(object))
}

pub fn share(object: Arc<dyn Any + Send + Sync>) -> i64 {
    let handle = NEXT.fetch_add(1, Relaxed);
    OBJECTS
        .write()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(handle, object);
    handle
}

pub fn get<T: Any + Send + Sync>(handle: i64) -> Result<Arc<T>> {
    let found = OBJECTS
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .get(&handle)
        .cloned();
    let closed = || Error::State("the graph, builder or session has been closed".into());
    found
        .and_then(|object| object.downcast().ok())
        .ok_or_else(closed)
}

pub fn release(handle: i64) {
    let object = OBJECTS
        .write()
        .unwrap_or_else(PoisonError::into_inner)
        .remove(&handle);
    // A large graph takes a while to free, and by now the table is unlocked.
    drop(object);
}
