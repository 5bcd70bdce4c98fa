package dev.jarosite.internal;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the native blocks that Java owns, and frees those whose owners were collected.
 *
 * <p>Allocating threads do the freeing, so that a block is reused while it is still in cache and a
 * fast producer cannot outrun it. A daemon covers programs that have stopped allocating.
 */
final class Reclaimer {
  private static final long DAEMON_PERIOD_MILLIS = 1000;
  private static final int IDLE_PERIODS = 5;

  /** Somebody who closes a block this large wants the memory back, not kept for reuse. */
  private static final long LARGE_BLOCK_BYTES = 128L << 20;

  /** A smaller result is soon read again from the cache, if it is written there. */
  private static final long SMALLEST_COLD_BYTES = 512L << 10;

  private static final MemoryLimit LIMIT = MemoryLimit.ofThisProcess();
  private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();
  private static final AtomicLong ALLOCATED = new AtomicLong();
  private static final CollectionBudget BUDGET = new CollectionBudget(LIMIT);
  private static final Object LIST_LOCK = new Object();
  private static final Object COLLECTION_LOCK = new Object();

  /** The list keeps claims reachable, without which they would never be enqueued. */
  private static Claim first;

  private static boolean allocatedLately;

  /** A closed block is likely to be handed out next. Races only spoil a guess. */
  private static long lastClosedBytes;

  private static final AtomicLong COLLECTIONS = new AtomicLong();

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
      collect();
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
    freeEnqueued();
    if (!tryReserve(bytes)) {
      reserveAfterCollection(bytes);
    }
  }

  static Block track(Memory owner, long address, long bytes) {
    return remember(new Block(owner, COLLECTED, address, bytes));
  }

  /** Keeps a pin that the caller took, and a foreign owner, until the holder has been collected. */
  static void lease(Object holder, Block pinned, Object owner) {
    remember(new Lease(holder, COLLECTED, pinned, owner));
  }

  /** Called once for each block, when nothing can touch its memory any more. */
  static void free(Block block) {
    forget(block);
    NativeOps.free(block.address, block.bytes);
    BUDGET.noteInUse(ALLOCATED.addAndGet(-block.bytes));
  }

  private static <C extends Claim> C remember(C claim) {
    synchronized (LIST_LOCK) {
      claim.next = first;
      if (first != null) {
        first.previous = claim;
      }
      first = claim;
      allocatedLately = true;
    }
    return claim;
  }

  /** Called once for each claim. */
  static void forget(Claim claim) {
    synchronized (LIST_LOCK) {
      if (claim.previous == null) {
        first = claim.next;
      } else {
        claim.previous.next = claim.next;
      }
      if (claim.next != null) {
        claim.next.previous = claim.previous;
      }
      claim.previous = null;
      claim.next = null;
    }
    claim.clear();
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

  private static void reserveAfterCollection(long bytes) {
    synchronized (COLLECTION_LOCK) {
      // Another thread may have collected while this one waited.
      if (tryReserve(bytes)) {
        return;
      }
      if (BUDGET.isWorthCollecting(ALLOCATED.get(), bytes)) {
        collect();
      }
      BUDGET.admit(ALLOCATED.get(), bytes);
      ALLOCATED.addAndGet(bytes);
    }
  }

  /** The engine calls this, by name, when a running op finds no room or no limit. */
  static void makeRoom() {
    Management.ensureStarted();
    collect();
  }

  static void collect() {
    synchronized (COLLECTION_LOCK) {
      long start = System.nanoTime();
      boolean welcome = GarbageCollection.run();
      long end = System.nanoTime();
      COLLECTIONS.incrementAndGet();
      freeCleared();
      BUDGET.noteCollection(start, end, ALLOCATED.get(), welcome);
      NativeOps.trim(BUDGET.bytesWorthPooling());
    }
  }

  private static void freeEnqueued() {
    for (Reference<?> claim = COLLECTED.poll(); claim != null; claim = COLLECTED.poll()) {
      ((Claim) claim).close();
    }
  }

  /** A collection clears references at once but enqueues them later, so this does not wait. */
  private static void freeCleared() {
    List<Claim> cleared = new ArrayList<>();
    synchronized (LIST_LOCK) {
      for (Claim claim = first; claim != null; claim = claim.next) {
        if (claim.get() == null) {
          cleared.add(claim);
        }
      }
    }
    cleared.forEach(Claim::close);
  }

  private static void watch() {
    int idlePeriods = 0;
    while (true) {
      try {
        Thread.sleep(DAEMON_PERIOD_MILLIS);
      } catch (InterruptedException e) {
        // A container that interrupts its threads at shutdown is obeyed; allocation still frees.
        return;
      }
      Management.ensureStarted();
      // The heap may have grown.
      NativeOps.setLimit(LIMIT.leftByJvm());
      freeEnqueued();
      synchronized (LIST_LOCK) {
        idlePeriods = allocatedLately ? 0 : idlePeriods + 1;
        allocatedLately = false;
      }
      if (idlePeriods == IDLE_PERIODS) {
        idlePeriods = 0;
        if (BUDGET.mayHoldMuchGarbage(ALLOCATED.get())) {
          collect();
        }
        NativeOps.releaseIdle();
      }
    }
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
