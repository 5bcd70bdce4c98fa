//! The random streams of the runs of one graph.

use jarosite_kernels::Stream;
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Each run gets other numbers. With a seed, the nth run gets the same in every process.
pub struct Draws {
    /// `None` for a graph without random ops.
    seed: Option<u64>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Draws {
    /// Takes what each random op asks for, and a test of whether that is a seed at all.
    pub fn new<S: Hash>(seeds: &[S], is_set: fn(&S) -> bool) -> Self {
        let seed = match seeds.iter().any(is_set) {
            true => hash(seeds),
            false => RandomState::new().hash_one(0),
        };
        Self {
            seed: (!seeds.is_empty()).then_some(seed),
        }
    }

    /// `runs` counts those that have drawn.
    pub fn next(&self, runs: &AtomicU64) -> Stream {
        self.seed.map_or_else(Stream::default, |seed| {
            let run = runs.fetch_add(1, Relaxed) + 1;
            Stream {
                root: hash((seed, run, 0)),
                node: hash((seed, run, 1)),
            }
        })
    }
}
