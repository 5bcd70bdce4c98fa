//! What the nodes of a graph cost in one run.

use jarosite_ops::Tensor;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Cost {
    pub time: Duration,
    /// In the results.
    pub bytes: usize,
}

/// A total for each origin, so that a loop of any length adds no entries.
#[derive(Default)]
pub struct Profile(BTreeMap<usize, Cost>);

impl Profile {
    /// Adds a step that has just ended.
    pub fn add(&mut self, origin: usize, started: Instant, results: &[Tensor]) {
        let time = started.elapsed();
        let cost = self.0.entry(origin).or_default();
        cost.time += time;
        for result in results {
            let bytes = result.count() * result.dtype().width();
            cost.bytes = cost.bytes.saturating_add(bytes.known().unwrap_or(0));
        }
    }

    /// By ascending origin.
    pub fn costs(&self) -> impl Iterator<Item = (usize, &Cost)> {
        self.0.iter().map(|(origin, cost)| (*origin, cost))
    }
}
