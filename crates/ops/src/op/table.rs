//! The op table: every name, and the op that it stands for.

use super::{Kind, OPS, Op};
use once_cell::sync::Lazy;

/// Who knows an op by a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// ND4J, as a custom op.
    Custom,
    /// ND4J, by family and number.
    Legacy,
    Internal,
}

pub struct Entry {
    pub name: &'static str,
    pub listing: Listing,
    /// The name whose hash ND4J expects for this one.
    pub canonical: &'static str,
    /// The key for [`by_index`].
    pub index: usize,
    pub op: &'static Op,
}

static ENTRIES: Lazy<Vec<Entry>> = Lazy::new(|| {
    let mut entries = Vec::new();
    for (index, op) in OPS.iter().enumerate() {
        let mut add = |name, listing, canonical| {
            entries.push(Entry {
                name,
                listing,
                canonical,
                index,
                op,
            })
        };
        add(
            op.name,
            if op.internal {
                Listing::Internal
            } else {
                Listing::Custom
            },
            op.name,
        );
        for alias in op.aliases.split_whitespace() {
            add(alias, Listing::Custom, op.name);
        }
        for twin in op.twins.split_whitespace() {
            let (name, canonical) = twin.split_once('=').unwrap_or((twin, twin));
            add(name, Listing::Custom, canonical);
        }
        for key in op.legacy.split_whitespace() {
            add(key, Listing::Legacy, op.name);
        }
    }
    entries.sort_unstable_by_key(|entry| entry.name);
    entries
});

/// Every name, in order.
pub fn entries() -> &'static [Entry] {
    &ENTRIES
}

pub fn find(name: &str) -> Option<&'static Op> {
    ENTRIES
        .binary_search_by_key(&name, |entry| entry.name)
        .ok()
        .map(|found| ENTRIES[found].op)
}

#[inline]
pub fn by_index(index: usize) -> Option<&'static Op> {
    OPS.get(index)
}

impl Op {
    /// How many arguments of a kind every call must give, or `None` if it has a list of them.
    pub fn required(&self, kind: Kind) -> Option<usize> {
        if let Some(forward) = self.forward {
            let gradients = if kind == Kind::Input {
                forward.outputs?
            } else {
                0
            };
            return Some(forward.required(kind)? + gradients);
        }
        let mut parameters = self
            .parameters
            .iter()
            .filter(|parameter| parameter.kind == kind);
        parameters.try_fold(0, |count, parameter| {
            (!parameter.is_list).then_some(count + usize::from(!parameter.is_optional))
        })
    }
}
