package dev.jarosite.internal;

/**
 * Decides how many native bytes may pile up before a garbage collection is requested.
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
   * What first touching memory can cost in a virtual machine. The budget doubles only once
   * collections have wasted as much as the new pages will, so a short burst stays small. By the
   * same reckoning a short lull does not shrink it.
   */
  private static final double FRESH_NANOS_PER_BYTE = 1;

  private final MemoryLimit limit;
  private long budget = SMALLEST;
  private double wastedNanos;
  private double sparedNanos;
  private long lastCollectionEnd = System.nanoTime();

  /** The fewest bytes in use since the last collection: the estimate of what is really alive. */
  private volatile long floor;

  private volatile long threshold;

  CollectionBudget(MemoryLimit limit) {
    this.limit = limit;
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
        threshold = Math.min(threshold, floor + budget);
      }
    }
  }

  /** A large request with little before it has little to gain, unless the limit is in the way. */
  synchronized boolean isWorthCollecting(long inUse, long request) {
    return inUse - floor >= budget / 2 || request > limit.bytes() - inUse;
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

  /** Adapts to a collection. One that the user's flags forbade must stay as rare as can be. */
  synchronized void noteCollection(long start, long end, long inUse, boolean welcome) {
    double allowedNanos = TARGET_SHARE * (double) (end - lastCollectionEnd);
    double nanos = (double) (end - start);
    wastedNanos = Math.max(0, wastedNanos + nanos - allowedNanos);
    sparedNanos = Math.max(0, sparedNanos + allowedNanos / 4 - nanos);
    long most = limit.bytes();
    long largest = Math.min(Runtime.getRuntime().maxMemory() / 2, (most - inUse) / 2);
    if (!welcome) {
      budget = largest;
    } else if (wastedNanos > FRESH_NANOS_PER_BYTE * (double) budget) {
      budget *= 2;
      wastedNanos = 0;
    } else if (sparedNanos > FRESH_NANOS_PER_BYTE * (double) budget / 4) {
      budget -= budget / 4;
      sparedNanos = 0;
    }
    budget = Math.max(SMALLEST, Math.min(budget, largest));
    lastCollectionEnd = end;
    floor = inUse;
    threshold = Math.min(most, inUse + budget);
  }

  /** Returns how much freed memory the program can reuse before the next collection. */
  synchronized long bytesWorthPooling() {
    return Math.max(0, Math.min(budget + budget / 4, limit.bytes() - floor));
  }
}
