//! Lets the host end a run that goes round a loop.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Asking the host costs as much as several small steps, so it is asked only this often.
const PERIOD: Duration = Duration::from_millis(10);

static POLL: OnceLock<fn() -> bool> = OnceLock::new();

/// Names what tells whether the calling thread is to stop.
pub fn set_interrupt_poll(poll: fn() -> bool) {
    POLL.get_or_init(|| poll);
}

/// One run's watch for an interrupt. A run with no loop never reads the clock.
#[derive(Default)]
pub struct Watch {
    since: Option<Instant>,
}

impl Watch {
    pub fn is_interrupted(&mut self) -> bool {
        let now = Instant::now();
        if now - *self.since.get_or_insert(now) < PERIOD {
            return false;
        }
        self.since = Some(now);
        POLL.get().is_some_and(|poll| poll())
    }
}
