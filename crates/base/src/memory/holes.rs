//! The free ranges of a pool's addresses.

use super::pages::{GRAIN, IS_DIVISIBLE};
use std::collections::{BTreeMap, BTreeSet};

/// Where pages are divisible, neighbours merge and a range serves any smaller size. So a program
/// that moves on to other sizes still finds its pages.
pub struct Holes {
    sizes_by_start: BTreeMap<usize, usize>,
    by_size: BTreeSet<(usize, usize)>,
    bytes: usize,
}

impl Holes {
    pub const fn new() -> Self {
        Self {
            sizes_by_start: BTreeMap::new(),
            by_size: BTreeSet::new(),
            bytes: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn put(&mut self, mut start: usize, mut size: usize) {
        if IS_DIVISIBLE {
            if let Some(&above) = self.sizes_by_start.get(&(start + size)) {
                self.remove(start + size, above);
                size += above;
            }
            if let Some((&low, &below)) = self.sizes_by_start.range(..start).next_back()
                && low + below == start
            {
                self.remove(low, below);
                (start, size) = (low, size + below);
            }
        }
        self.insert(start, size);
    }

    /// Takes from the smallest range that fits. Asking again after a `put` gives the same address,
    /// which is then still in the cache.
    pub fn take(&mut self, size: usize) -> Option<usize> {
        let &(found, start) = self.by_size.range((size, 0)..).next()?;
        (IS_DIVISIBLE || found == size).then(|| {
            self.remove(start, found);
            self.insert(start + size, found - size);
            start
        })
    }

    /// Takes about so many bytes that the system can have back, as a start and a size.
    pub fn take_pages(&mut self, wanted: usize) -> Option<(usize, usize)> {
        let &(size, start) = self.by_size.last()?;
        let (mut low, mut high) = (start, start + size);
        if IS_DIVISIBLE {
            high -= high % GRAIN;
            low = low
                .max(high.saturating_sub(wanted.next_multiple_of(GRAIN)))
                .next_multiple_of(GRAIN);
        }
        (low < high).then(|| {
            self.remove(start, size);
            self.insert(start, low - start);
            self.insert(high, start + size - high);
            (low, high - low)
        })
    }

    fn insert(&mut self, start: usize, size: usize) {
        if size > 0 {
            self.sizes_by_start.insert(start, size);
            self.by_size.insert((size, start));
            self.bytes += size;
        }
    }

    fn remove(&mut self, start: usize, size: usize) {
        self.sizes_by_start.remove(&start);
        self.by_size.remove(&(size, start));
        self.bytes -= size;
    }
}
