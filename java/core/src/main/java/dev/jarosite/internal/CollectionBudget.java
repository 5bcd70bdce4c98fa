package dev.jarosite.internal;

/**
 * Decides how many native bytes may pile up before a garbage collection is caused.
 *
 * <p>The collector sees only the small Java objects that own them, so it would wait too long. A
 * small budget keeps the process small, and a large one keeps collections rare. The budget starts
 * small and follows the measured cost of collections.
 */
final class CollectionBudget {
  static final long SMALLEST = 64L << 20;

  /** Above this share of the time the budget grows, and below a quarter of it, it shrinks. */
  private static final double TARGET_SHARE = 0.08;

  /**
   * What first touching memory can cost in a virtual machine. The budget grows by as many bytes as
   * cost what collections have wasted. So a short burst stays small, and no call meets a long run
   * of fresh pages. By the same reckoning a short lull does not shrink it.
   */
  private static final double FRESH_NANOS_PER_BYTE = 1;

  /** The part of the budget that may be taken on top of it, while another thread collects. */
  private static final int OVERDRAFT_PART = 4;

  private final MemoryLimit limit;
  private final long largestHeap;
  private long budget = SMALLEST;
  private double sparedNanos;
  private long lastCollectionEnd = System.nanoTime();

  /** The fewest bytes in use since the last collection: the estimate of what is really alive. */
  private volatile long floor;

  /** The lowest floor since a collection of the whole heap. What lies above may have died old. */
  private long settled;

  private volatile long threshold;

  CollectionBudget(MemoryLimit limit, long largestHeap) {
    this.limit = limit;
    this.largestHeap = largestHeap;
    this.threshold = Math.min(SMALLEST, limit.configuredBytes());
  }

  /** Returns the bytes that may be in use without asking {@link #admit}. */
  long threshold() {
    return threshold;
  }

  /** Lowers the threshold with the memory in use, so that freed bytes do not widen the budget. */
  void noteInUse(long inUse) {
    if (inUse < floor) {
      synchronized (this) {
        floor = Math.min(floor, inUse);
        settled = Math.min(settled, floor);
        threshold = Math.min(threshold, floor + budget);
      }
    }
  }

  /** A large request with little before it has little to gain, unless the limit is in the way. */
  synchronized boolean isWorthCollecting(long inUse, long request) {
    return inUse - floor >= budget / 2 || request > limit.bytes() - inUse;
  }

  /** Lets a request pass the budget by a little, and returns whether that was enough. */
  synchronized boolean overdraw(long inUse, long request) {
    long most = Math.min(limit.bytes(), floor + budget + budget / OVERDRAFT_PART);
    if (request > most - inUse) {
      return false;
    }
    threshold = most;
    return true;
  }

  /**
   * Returns whether what young collections have left behind has doubled, and grown by the size of
   * the heap. Without this bound, arrays that die old would fill the machine.
   */
  synchronized boolean hasOutgrownYoungCollections() {
    return floor - settled > Math.max(largestHeap, settled);
  }

  boolean mayHoldMuchGarbage(long inUse) {
    return inUse - floor >= SMALLEST / 2;
  }

  /**
   * Makes room for a request that passes the threshold.
   *
   * @throws OutOfMemoryError if it passes the limit
   */
  synchronized void admit(long inUse, long request) {
    long most = limit.bytes();
    if (request > most - inUse) {
      throw new OutOfMemoryError(limit.describeRefusal(request, inUse));
    }
    threshold = Math.min(most, Math.max(floor + budget, inUse + request));
  }

  /** Adapts to a collection, and to the freeing after it. */
  synchronized void noteCollection(GarbageCollection kind, long start, long end, long inUse) {
    double allowedNanos = TARGET_SHARE * (double) (end - lastCollectionEnd);
    double nanos = (double) (end - start);
    sparedNanos = Math.max(0, sparedNanos + allowedNanos / 4 - nanos);
    long most = limit.bytes();
    long largest = Math.min(largestHeap / kind.heapPart, (most - inUse) / 2);
    budget += (long) (Math.max(0, nanos - allowedNanos) / FRESH_NANOS_PER_BYTE);
    if (sparedNanos > FRESH_NANOS_PER_BYTE * (double) budget / 4) {
      budget -= budget / 4;
      sparedNanos = 0;
    }
    budget = Math.max(SMALLEST, Math.min(budget, largest));
    lastCollectionEnd = end;
    floor = inUse;
    settled = kind == GarbageCollection.YOUNG ? Math.min(settled, inUse) : inUse;
    threshold = Math.min(most, inUse + budget);
  }

  /** Returns how much freed memory the program can reuse before the next collection. */
  synchronized long bytesWorthPooling() {
    return Math.max(0, Math.min(budget + budget / OVERDRAFT_PART, limit.bytes() - floor));
  }
}
