//! One block for the intermediates of a graph's run, shared out by lifetime.
//!
//! A part takes the lowest free range, and gives it back when it is dropped. So a run touches few
//! addresses, again and again, and takes the pool's lock once and not for each result.

use super::{ALIGNMENT, Block, Pool};
use crate::error::Result;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What lies past this comes from the pool: such results are in no cache either way.
const LARGEST: usize = 64 << 20;
/// With so many parts alive, as in a long list, looking for a range costs more than it saves.
const MOST_PARTS: usize = 256;

struct Arena {
    block: Option<Block>,
    ranges: Mutex<Ranges>,
}

/// They go on past the block's end, which tells how large it should have been.
#[derive(Default)]
struct Ranges {
    /// Ascending.
    taken: Vec<Range<usize>>,
    highest: usize,
}

thread_local! {
    static CURRENT: RefCell<Option<Arc<Arena>>> = const { RefCell::new(None) };
}

impl Arena {
    fn ranges(&self) -> MutexGuard<'_, Ranges> {
        self.ranges.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ranges {
    fn take(&mut self, bytes: usize) -> Option<Range<usize>> {
        let (mut start, mut place) = (0, 0);
        while let Some(next) = self
            .taken
            .get(place)
            .filter(|next| next.start < start + bytes)
        {
            (start, place) = (next.end, place + 1);
        }
        (start + bytes <= LARGEST && self.taken.len() < MOST_PARTS).then(|| {
            self.taken.insert(place, start..start + bytes);
            self.highest = self.highest.max(start + bytes);
            start..start + bytes
        })
    }
}

fn with_current<R>(arena: Option<Arc<Arena>>, body: impl FnOnce() -> R) -> R {
    struct Outer(Option<Arc<Arena>>);

    impl Drop for Outer {
        fn drop(&mut self) {
            CURRENT.set(self.0.take());
        }
    }

    let _outer = Outer(CURRENT.replace(arena));
    body()
}

/// Runs `body` with an arena of so many bytes on this thread, and also returns how many it wanted.
pub fn in_arena<R>(bytes: usize, body: impl FnOnce() -> R) -> (R, usize) {
    // The size is an earlier run's. If there is no room for it, this one may still need less.
    let block = (bytes > 0).then(|| Block::new(Pool::Engine, bytes, false).ok());
    let arena = Arc::new(Arena {
        block: block.flatten(),
        ranges: Mutex::default(),
    });
    let result = with_current(Some(arena.clone()), body);
    let wanted = arena.ranges().highest;
    (result, wanted)
}

/// Runs what makes results that outlive the run.
pub fn outside_arena<R>(body: impl FnOnce() -> R) -> R {
    with_current(None, body)
}

/// A range of an arena, which it keeps alive.
pub struct Part {
    arena: Arc<Arena>,
    offset: usize,
    /// The memory, if the range passes the end of the arena's block.
    overflow: Option<Block>,
}

impl Part {
    /// `None` if this thread has no arena, or the arena takes no more.
    #[inline]
    pub fn take(bytes: usize, zeroed: bool) -> Result<Option<Self>> {
        match CURRENT.with_borrow(Clone::clone) {
            Some(arena) if bytes <= LARGEST => Self::within(arena, bytes, zeroed),
            _ => Ok(None),
        }
    }

    fn within(arena: Arc<Arena>, bytes: usize, zeroed: bool) -> Result<Option<Self>> {
        let Some(range) = arena.ranges().take(bytes.next_multiple_of(ALIGNMENT)) else {
            return Ok(None);
        };
        let fits = (arena.block.as_ref()).is_some_and(|block| range.end <= block.bytes);
        let mut part = Self {
            arena,
            offset: range.start,
            overflow: None,
        };
        if !fits {
            part.overflow = Some(Block::new(Pool::Engine, bytes, zeroed)?);
        } else if zeroed {
            // SAFETY: the range lies in the block, and no other part has it.
            unsafe { part.start().write_bytes(0, bytes) };
        }
        Ok(Some(part))
    }

    pub fn start(&self) -> *mut u8 {
        match (&self.overflow, &self.arena.block) {
            (Some(own), _) => own.start(),
            (None, Some(shared)) => shared.start().wrapping_add(self.offset),
            (None, None) => unreachable!("a part outside the block has one of its own"),
        }
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        let taken = &mut self.arena.ranges().taken;
        let place = taken.partition_point(|range| range.start < self.offset);
        taken.remove(place);
    }
}
