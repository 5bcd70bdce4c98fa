package dev.jarosite.internal;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Counts the native blocks that Java owns, and frees those whose owners were collected.
 *
 * <p>When the {@link CollectionBudget} is spent, a daemon causes a collection while the allocating
 * threads go on. They wait for it only once the overdraft is spent too, and they free what the
 * JVM's own collections find, so a fast producer cannot outrun the freeing.
 */
final class Reclaimer {
  private static final long DAEMON_PERIOD_NANOS = 1_000_000_000;
  private static final int IDLE_PERIODS = 5;

  /** Somebody who closes a block this large wants the memory back, not kept for reuse. */
  private static final long LARGE_BLOCK_BYTES = 128L << 20;

  /** A smaller result is soon read again from the cache, if it is written there. */
  private static final long SMALLEST_COLD_BYTES = 512L << 10;

  private static final MemoryLimit LIMIT = MemoryLimit.ofThisProcess();
  private static final Claims CLAIMS = new Claims();
  private static final AtomicLong ALLOCATED = new AtomicLong();
  private static final CollectionBudget BUDGET =
      new CollectionBudget(LIMIT, Runtime.getRuntime().maxMemory());

  /** Not a monitor, which would keep a waiting virtual thread on its carrier. */
  private static final Lock COLLECTING = new ReentrantLock();

  /** Wakes the daemon to collect. */
  private static final Semaphore OVERDRAWN = new Semaphore(0);

  /** A closed block is likely to be handed out next. Races only spoil a guess. */
  private static long lastClosedBytes;

  private static final AtomicLong COLLECTIONS = new AtomicLong();
  private static final AtomicLong FULL_COLLECTIONS = new AtomicLong();

  static {
    Thread daemon = new Thread(null, Reclaimer::watch, "jarosite-reclaimer", 0, false);
    daemon.setDaemon(true);
    daemon.setContextClassLoader(null);
    daemon.start();
  }

  private Reclaimer() {}

  static long allocatedBytes() {
    return ALLOCATED.get();
  }

  static long limitBytes() {
    return LIMIT.bytes();
  }

  static long collections() {
    return COLLECTIONS.get();
  }

  static long fullCollections() {
    return FULL_COLLECTIONS.get();
  }

  /** Guesses at the next block: one that was collected has left the caches, unlike a closed one. */
  static boolean isLikelyCold(long bytes) {
    if (bytes < SMALLEST_COLD_BYTES) {
      return false;
    }
    boolean wasClosed = bytes == lastClosedBytes;
    lastClosedBytes = 0;
    return !wasClosed;
  }

  /** Returns a counted allocation, which the caller must pass to {@link #track}. */
  static long allocate(long bytes, boolean zeroed, boolean cold) {
    reserve(bytes);
    long address = NativeOps.allocate(bytes, zeroed, cold);
    if (address == 0) {
      collectThoroughly();
      NativeOps.trim(0);
      address = NativeOps.allocate(bytes, zeroed, cold);
    }
    if (address == 0) {
      long inUse = ALLOCATED.addAndGet(-bytes);
      throw new OutOfMemoryError(LIMIT.describeRefusal(bytes, inUse));
    }
    return address;
  }

  /** Counts bytes that the caller will pass to {@link #track}, collecting first if that is due. */
  static void reserve(long bytes) {
    if (bytes >= SMALLEST_COLD_BYTES) {
      Management.ensureStarted();
    }
    CLAIMS.closeEnqueued();
    if (!tryReserve(bytes) && !tryOverdraft(bytes)) {
      reserveAfterCollection(bytes);
    }
  }

  static Block track(Memory owner, long address, long bytes) {
    return CLAIMS.addBlock(owner, address, bytes);
  }

  /** Keeps a pin that the caller took, and a foreign owner, until the holder has been collected. */
  static void lease(Object holder, Block pinned, Object owner) {
    CLAIMS.add(new Lease(holder, CLAIMS.collected, pinned, owner));
  }

  /** Called once for each block, when nothing can touch its memory any more. */
  static void free(long address, long bytes) {
    NativeOps.free(address, bytes);
    BUDGET.noteInUse(ALLOCATED.addAndGet(-bytes));
  }

  /** Called once for each cohort and lease. */
  static void forget(Claim claim) {
    CLAIMS.remove(claim);
  }

  static void closedByHand(long bytes) {
    if (bytes >= SMALLEST_COLD_BYTES) {
      lastClosedBytes = bytes;
    }
    if (bytes >= LARGE_BLOCK_BYTES) {
      NativeOps.trim(LARGE_BLOCK_BYTES - 1);
    }
  }

  private static boolean tryReserve(long bytes) {
    long inUse = ALLOCATED.get();
    while (bytes <= BUDGET.threshold() - inUse) {
      if (ALLOCATED.compareAndSet(inUse, inUse + bytes)) {
        return true;
      }
      inUse = ALLOCATED.get();
    }
    return false;
  }

  /** A full collection would stop this thread anyway, so it is not left to the daemon. */
  private static boolean tryOverdraft(long bytes) {
    long inUse = ALLOCATED.get();
    if (GarbageCollection.gentlest() == GarbageCollection.FULL
        || !BUDGET.isWorthCollecting(inUse, bytes)
        || !BUDGET.overdraw(inUse, bytes)) {
      return false;
    }
    OVERDRAWN.release();
    return tryReserve(bytes);
  }

  private static void reserveAfterCollection(long bytes) {
    if (bytes > LIMIT.bytes()) {
      throw new OutOfMemoryError(LIMIT.describeRefusal(bytes, ALLOCATED.get()));
    }
    COLLECTING.lock();
    try {
      // Another thread may have collected while this one waited.
      if (tryReserve(bytes)) {
        return;
      }
      if (BUDGET.isWorthCollecting(ALLOCATED.get(), bytes)) {
        GarbageCollection kind = routineCollection();
        collect(kind);
        if (kind == GarbageCollection.YOUNG && bytes > LIMIT.bytes() - ALLOCATED.get()) {
          collectThoroughly();
        }
      }
      BUDGET.admit(ALLOCATED.get(), bytes);
      ALLOCATED.addAndGet(bytes);
    } finally {
      COLLECTING.unlock();
    }
  }

  /** The engine calls this, by name, when a running op finds no limit, or no room for bytes. */
  static void makeRoom(long bytes) {
    Management.ensureStarted();
    long limit = LIMIT.leftByJvm();
    if (bytes > limit || bytes <= limit - NativeOps.liveBytes()) {
      return;
    }
    GarbageCollection kind = routineCollection();
    collect(kind);
    if (kind == GarbageCollection.YOUNG && bytes > limit - NativeOps.liveBytes()) {
      collectThoroughly();
    }
  }

  /** Follows an op that found no room, perhaps on a thread that cannot call {@link #makeRoom}. */
  static void recover() {
    long inUse = ALLOCATED.get();
    if (inUse > LIMIT.leftByJvm() / 2) {
      collectThoroughly();
    } else if (BUDGET.mayHoldMuchGarbage(inUse)) {
      collectRoutinely();
    }
  }

  private static GarbageCollection routineCollection() {
    return BUDGET.hasOutgrownYoungCollections()
        ? GarbageCollection.thorough()
        : GarbageCollection.gentlest();
  }

  static void collectRoutinely() {
    collect(routineCollection());
  }

  private static void collectThoroughly() {
    collect(GarbageCollection.thorough());
  }

  private static void collect(GarbageCollection kind) {
    COLLECTING.lock();
    try {
      long start = System.nanoTime();
      kind.run();
      long end = System.nanoTime();
      COLLECTIONS.incrementAndGet();
      if (kind == GarbageCollection.FULL) {
        FULL_COLLECTIONS.incrementAndGet();
      }
      CLAIMS.sweep(kind == GarbageCollection.YOUNG);
      BUDGET.noteCollection(kind, start, end, ALLOCATED.get());
      NativeOps.trim(BUDGET.bytesWorthPooling());
    } finally {
      COLLECTING.unlock();
    }
  }

  private static void watch() {
    long seenBlocks = 0;
    for (int idlePeriods = 0; ; ) {
      try {
        serveOnePeriod();
        Management.ensureStarted();
        // The heap may have grown.
        NativeOps.setLimit(LIMIT.leftByJvm());
        CLAIMS.closeEnqueued();
        long blocks = CLAIMS.blocks();
        idlePeriods = blocks == seenBlocks ? idlePeriods + 1 : 0;
        seenBlocks = blocks;
        if (idlePeriods == IDLE_PERIODS) {
          idlePeriods = 0;
          releaseIdle();
        }
      } catch (InterruptedException e) {
        // A container that interrupts its threads at shutdown is obeyed; allocation still frees.
        return;
      } catch (OutOfMemoryError e) {
        // The program has filled the Java heap, and may yet recover.
      }
    }
  }

  private static void serveOnePeriod() throws InterruptedException {
    long end = System.nanoTime() + DAEMON_PERIOD_NANOS;
    for (long left = DAEMON_PERIOD_NANOS; left > 0; left = end - System.nanoTime()) {
      if (OVERDRAWN.tryAcquire(left, TimeUnit.NANOSECONDS)) {
        COLLECTING.lock();
        try {
          OVERDRAWN.drainPermits();
          // A thread that spent the overdraft first may have collected already.
          if (BUDGET.isWorthCollecting(ALLOCATED.get(), 0)) {
            collectRoutinely();
          }
        } finally {
          COLLECTING.unlock();
        }
      }
    }
  }

  private static void releaseIdle() {
    Slab.dropOpen();
    if (BUDGET.mayHoldMuchGarbage(ALLOCATED.get())) {
      collectRoutinely();
    }
    NativeOps.releaseIdle();
  }

  /**
   * The JVM's management classes take a tenth of a second to load. So they wait for the first large
   * array, or a second, and a small program's first op does not wait for them.
   */
  private static final class Management {
    static {
      NativeMemory.register();
      NativeOps.setLimit(LIMIT.leftByJvm());
    }

    static void ensureStarted() {}
  }
}
