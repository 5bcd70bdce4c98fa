//! The strings of the calls on this thread.
//!
//! A UTF-8 array holds keys into this table, and equal strings have equal keys. So the ops that
//! move or compare 8-byte values serve strings unchanged. Key 0 is the empty string.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Default)]
struct Table {
    strings: Vec<Rc<[u8]>>,
    keys: HashMap<Rc<[u8]>, u64>,
}

thread_local! {
    static TABLE: RefCell<Table> = RefCell::default();
}

/// The key of a string, valid on this thread until [`forget_all`].
pub fn key(string: &[u8]) -> u64 {
    if string.is_empty() {
        return 0;
    }
    TABLE.with_borrow_mut(|Table { strings, keys }| {
        *keys.entry(string.into()).or_insert_with_key(|string| {
            strings.push(string.clone());
            strings.len() as u64
        })
    })
}

/// The string of a key.
pub fn string(key: u64) -> Rc<[u8]> {
    let index = (key as usize).wrapping_sub(1);
    TABLE.with_borrow(|table| table.strings.get(index).cloned().unwrap_or_default())
}

/// The bytes in the strings of these keys. One string may have any number of keys, so this can be
/// far more than the table holds.
pub fn total_len(keys: &[u64]) -> usize {
    let lens = keys.iter().map(|&key| string(key).len());
    lens.fold(0, usize::saturating_add)
}

/// Empties this thread's table.
pub fn forget_all() {
    TABLE.take();
}
