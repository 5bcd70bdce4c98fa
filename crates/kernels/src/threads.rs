//! The one shared pool.
//!
//! The caller works too, and waits only for tasks that a helper has begun, so a helper that wakes
//! late costs nothing. How work is cut must never change a result: tasks write apart, and partial
//! sums are cut by size alone.
#![allow(unsafe_code)]

use jarosite_base::Result;
use once_cell::sync::Lazy;
use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::*};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, hint, thread};

/// The least work worth a task of its own. A unit of work is about one cheap operation on one
/// element, so this is a few microseconds.
const TASK_WORK: usize = 24 << 10;
/// More tasks than threads even out a late or a slow helper.
const TASKS_PER_THREAD: usize = 8;
/// How long a helper looks for the next job before it sleeps. Waking it takes tens of
/// microseconds, which is as long as many ops of a training step.
const LINGER: Duration = Duration::from_micros(200);
/// How long a caller waits for a helper's last task before it sleeps. A helper that takes longer
/// may have lost its core, as to the JVM's compiler, and can then have the caller's.
const PATIENCE: Duration = Duration::from_micros(100);
/// How long callers whose jobs met are taken to hold a core each. Between jobs they run other
/// code, and a helper beside them would only take turns with one.
const CROWDING: Duration = Duration::from_millis(5);
const MOST_THREADS: usize = 1024;

static COUNT: Lazy<AtomicUsize> = Lazy::new(|| {
    // OpenMP allows a list, whose first number is for the outermost level.
    let asked = env::var("OMP_NUM_THREADS")
        .ok()
        .and_then(|text| text.split(',').next()?.trim().parse().ok());
    let available = || thread::available_parallelism().map_or(1, usize::from);
    AtomicUsize::new(asked.unwrap_or_else(available).clamp(1, MOST_THREADS))
});
static POOL: Mutex<Option<rayon::ThreadPool>> = Mutex::new(None);
static BOARD: Mutex<Board> = Mutex::new(Board {
    jobs: Vec::new(),
    crowded_at: None,
});
/// The most jobs that have lately been on the board together.
static CALLERS: AtomicUsize = AtomicUsize::new(1);
static JOBS_POSTED: AtomicUsize = AtomicUsize::new(0);
static HELPERS_AWAKE: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IN_TASK: Cell<bool> = const { Cell::new(false) };
    static GOES_OUTWARD: Cell<bool> = const { Cell::new(false) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many threads one job may use, the caller's included.
pub fn count() -> usize {
    COUNT.load(Relaxed)
}

pub fn set_count(count: usize) {
    let count = count.clamp(1, MOST_THREADS);
    let mut pool = lock(&POOL);
    if COUNT.swap(count, Relaxed) != count {
        *pool = None;
    }
}

struct Job {
    /// Lives only until `unfinished` is 0.
    task: &'static (dyn Fn(usize) + Sync),
    /// The first unclaimed task in the low half, and the end of them in the high half.
    unclaimed: AtomicU64,
    unfinished: AtomicUsize,
    caller: thread::Thread,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Job {
    /// The caller claims from the front and helpers from the back, so that from one op to the
    /// next the same data tends to meet the same cache.
    fn claim(&self, from_front: bool) -> Option<usize> {
        let claimed = self.unclaimed.fetch_update(Relaxed, Relaxed, |ends| {
            let is_left = (ends as u32) < (ends >> 32) as u32;
            is_left.then(|| {
                if from_front {
                    ends + 1
                } else {
                    ends - (1 << 32)
                }
            })
        });
        claimed.ok().map(|ends| if from_front { ends as u32 } else { (ends >> 32) as u32 - 1 } as usize)
    }

    fn work(&self, from_front: bool) {
        IN_TASK.set(true);
        while let Some(index) = self.claim(from_front) {
            if let Err(cause) = panic::catch_unwind(AssertUnwindSafe(|| (self.task)(index))) {
                *lock(&self.panic) = Some(cause);
            }
            if self.unfinished.fetch_sub(1, Release) == 1 && !from_front {
                self.caller.unpark();
            }
        }
        IN_TASK.set(false);
    }

    fn wait(&self) {
        let since = Instant::now();
        while self.unfinished.load(Acquire) > 0 {
            if since.elapsed() < PATIENCE {
                hint::spin_loop();
            } else {
                thread::park();
            }
        }
    }
}

/// Where callers post their jobs for the helpers.
struct Board {
    jobs: Vec<Arc<Job>>,
    crowded_at: Option<Instant>,
}

impl Board {
    fn post(&mut self, job: Arc<Job>) {
        self.jobs.push(job);
        let callers = self.jobs.len();
        let is_recent = |time: Instant| time.elapsed() < CROWDING;
        if callers >= CALLERS.load(Relaxed) || !self.crowded_at.is_some_and(is_recent) {
            CALLERS.store(callers, Relaxed);
            self.crowded_at = (callers > 1).then(Instant::now);
        }
    }
}

fn spare_cores() -> usize {
    count().saturating_sub(CALLERS.load(Relaxed))
}

/// Counts this helper as asleep, if more are awake than there are cores for.
fn gives_way() -> bool {
    let one_fewer = |awake: usize| (awake > spare_cores()).then(|| awake - 1);
    HELPERS_AWAKE
        .fetch_update(Relaxed, Relaxed, one_fewer)
        .is_ok()
}

fn help() {
    while !gives_way() {
        let seen = JOBS_POSTED.load(Acquire);
        let jobs = lock(&BOARD).jobs.clone();
        jobs.iter().for_each(|job| job.work(false));
        let idle_since = Instant::now();
        while JOBS_POSTED.load(Acquire) == seen {
            if idle_since.elapsed() > LINGER {
                HELPERS_AWAKE.fetch_sub(1, Relaxed);
                return;
            }
            // Yielding leaves the core to the JVM's compiler and collector when they want it.
            thread::yield_now();
        }
    }
}

/// Without a pool, as when the system refuses threads, the caller does all the work.
fn wake_helpers(wanted: usize) {
    if HELPERS_AWAKE.load(Relaxed) >= wanted {
        return;
    }
    let mut pool = lock(&POOL);
    if pool.is_none() {
        let builder = rayon::ThreadPoolBuilder::new().num_threads((count() - 1).max(1));
        *pool = builder
            .thread_name(|index| format!("jarosite-{index}"))
            .build()
            .ok();
    }
    let Some(pool) = &*pool else { return };
    for _ in HELPERS_AWAKE.load(Relaxed)..wanted {
        HELPERS_AWAKE.fetch_add(1, Relaxed);
        pool.spawn(help);
    }
}

/// How many tasks so much work is worth; 1 means the caller's thread alone.
#[inline]
pub fn tasks_for(work: usize) -> usize {
    if work < 2 * TASK_WORK || count() == 1 || IN_TASK.get() {
        return 1;
    }
    (work / TASK_WORK).min(count() * TASKS_PER_THREAD)
}

/// Runs `task` for each index below `tasks`, and returns the error of the lowest that fails.
pub fn run(tasks: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    if tasks <= 1 || count() == 1 || IN_TASK.get() {
        return (0..tasks).try_for_each(task);
    }
    let failure = Mutex::new((tasks, Ok(())));
    // Every other job starts in the middle, where the one before ended: with what is in the caches.
    let (goes_outward, half) = (GOES_OUTWARD.replace(!GOES_OUTWARD.get()), tasks.div_ceil(2));
    let noting_failure = |claimed: usize| {
        let index = match goes_outward {
            true if claimed < half => half - 1 - claimed,
            true => tasks - 1 - (claimed - half),
            false => claimed,
        };
        if let Err(error) = task(index) {
            let mut failure = lock(&failure);
            if index < failure.0 {
                *failure = (index, Err(error));
            }
        }
    };
    let borrowed: &(dyn Fn(usize) + Sync) = &noting_failure;
    let job = Arc::new(Job {
        // SAFETY: it is called only for a claimed task, and we wait below until all have ended.
        task: unsafe { std::mem::transmute::<&_, &'static (dyn Fn(usize) + Sync)>(borrowed) },
        unclaimed: AtomicU64::new(u64::from(u32::try_from(tasks).expect("tasks are few")) << 32),
        unfinished: AtomicUsize::new(tasks),
        caller: thread::current(),
        panic: Mutex::new(None),
    });
    lock(&BOARD).post(job.clone());
    JOBS_POSTED.fetch_add(1, Release);
    wake_helpers(spare_cores().min(tasks - 1));
    job.work(true);
    job.wait();
    lock(&BOARD).jobs.retain(|other| !Arc::ptr_eq(other, &job));
    if let Some(cause) = lock(&job.panic).take() {
        panic::resume_unwind(cause);
    }
    lock(&failure).1.clone()
}

/// The `index`th of `parts` near-equal ranges that cover `0..len`.
pub fn part(len: usize, parts: usize, index: usize) -> Range<usize> {
    let edge = |index: usize| len / parts * index + index.min(len % parts);
    edge(index)..edge(index + 1)
}

/// Covers `0..len` with ranges, in parallel if `work_each` for each index makes that pay.
#[inline]
pub fn ranges(
    len: usize,
    work_each: usize,
    body: impl Fn(Range<usize>) -> Result<()> + Sync,
) -> Result<()> {
    match tasks_for(len.saturating_mul(work_each)).min(len) {
        0 => Ok(()),
        1 => body(0..len),
        tasks => run(tasks, &|index| body(part(len, tasks, index))),
    }
}

/// Gives `body` each of a few items, such as disjoint parts of several outputs, in parallel if
/// `work_each` makes that pay.
pub fn each<I: Send>(
    items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
    work_each: usize,
    body: impl Fn(I) -> Result<()> + Sync,
) -> Result<()> {
    let mut items = items.into_iter();
    if tasks_for(items.len().saturating_mul(work_each)) == 1 {
        return items.try_for_each(body);
    }
    let slots: Vec<_> = items.map(|item| Mutex::new(Some(item))).collect();
    ranges(slots.len(), work_each, |range| {
        slots[range]
            .iter()
            .filter_map(|slot| lock(slot).take())
            .try_for_each(&body)
    })
}

/// Cuts `data` into runs of whole rows, and gives `body` each run with the index of its first row.
pub fn blocks<T: Send>(
    data: &mut [T],
    row_len: usize,
    work_per_row: usize,
    body: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    if data.is_empty() {
        return Ok(());
    }
    let rows = data.len() / row_len;
    let rows_each = rows.div_ceil(tasks_for(rows.saturating_mul(work_per_row)));
    let runs = data.chunks_mut(rows_each * row_len).enumerate();
    each(
        runs,
        rows_each.saturating_mul(work_per_row),
        |(index, run)| body(index * rows_each, run),
    )
}

/// Gives `body` each row of `data`, with its index.
pub fn rows<T: Send>(
    data: &mut [T],
    row_len: usize,
    work_per_row: usize,
    body: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    blocks(data, row_len, work_per_row, |first, run| {
        (first..)
            .zip(run.chunks_exact_mut(row_len))
            .try_for_each(|(index, row)| body(index, row))
    })
}
