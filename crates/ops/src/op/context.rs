//! How the ops on this thread are being used.
//!
//! Keeping this out of the signatures is what lets one plain function serve as an op's kernel, its
//! shape rule and its recording.

use jarosite_kernels::Stream;
use std::cell::Cell;
use std::thread::LocalKey;

thread_local! {
    /// Kernels yield shapes without running.
    pub(super) static DRY: Cell<bool> = const { Cell::new(false) };
    /// Primitives add themselves to the tape.
    pub(super) static TRACING: Cell<bool> = const { Cell::new(false) };
    static STREAM: Cell<Stream> = const { Cell::new(Stream { root: 0, node: 0 }) };
}

/// Holds a switch in one position, and puts it back when dropped, also by a panic.
pub(crate) struct Switched {
    switch: &'static LocalKey<Cell<bool>>,
    before: bool,
}

impl Switched {
    pub(super) fn to(position: bool, switch: &'static LocalKey<Cell<bool>>) -> Self {
        Self {
            switch,
            before: switch.replace(position),
        }
    }
}

impl Drop for Switched {
    fn drop(&mut self) {
        self.switch.set(self.before);
    }
}

/// Whether only shapes are being worked out. An op that asks does more in a real run than it
/// records, so the compiler keeps it whole.
pub fn is_dry_run() -> bool {
    if DRY.get() {
        jarosite_base::symbol::note_guess();
    }
    DRY.get()
}

/// As [`is_dry_run`], for a choice between two ways to the same result.
pub fn is_only_recording() -> bool {
    DRY.get()
}

/// Whether ops are computing, with no tape. A fused kernel can then stand in for its composition.
pub fn is_eager() -> bool {
    !DRY.get() && !TRACING.get()
}

/// Runs ops that draw from `stream`, and advances it.
#[inline]
pub fn with_stream<R>(stream: &mut Stream, body: impl FnOnce() -> R) -> R {
    let outer = STREAM.replace(*stream);
    let result = body();
    *stream = STREAM.replace(outer);
    result
}

/// The stream as it stands, without drawing from it.
pub fn current_stream() -> Stream {
    STREAM.get()
}

/// Makes later draws, the caller's included, come from another stream.
pub fn switch_stream(stream: Stream) {
    STREAM.set(stream);
}

/// The stream for a kernel that fills so many elements. The next kernel gets another.
pub fn next_stream(count: usize) -> Stream {
    STREAM.replace(STREAM.get().advanced(count))
}
