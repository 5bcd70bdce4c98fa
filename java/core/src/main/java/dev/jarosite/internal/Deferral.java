package dev.jarosite.internal;

/**
 * A large memory's part in deferred steps: it may hold a {@link Formula} and no block, or formulas
 * may read it. Never both, so running one formula never runs another.
 *
 * <p>Where a method says that the caller holds the sources, that is by {@link Deferrals}.
 */
final class Deferral {
  /** A smaller result is not worth deferring. */
  static final long SMALLEST_BYTES = 256L << 10;

  /** Null unless the memory is the result of an elementwise step. */
  Forecast forecast;

  private final Memory memory;

  /** The values, while they are deferred. */
  private volatile Formula formula;

  /** Whether a formula may read the memory. */
  private volatile boolean isSource;

  /** Whether nothing has written to the memory, and no formula has read it. */
  private boolean isFresh;

  /** Whether the memory can change unseen, or is about to be closed. */
  private boolean hasWithdrawn;

  Deferral(Memory memory, boolean isFresh) {
    this.memory = memory;
    this.isFresh = isFresh;
  }

  long bytes() {
    return memory.size();
  }

  boolean isFresh() {
    return isFresh;
  }

  /** Returns null unless the values are deferred. */
  Formula formula() {
    return formula;
  }

  /** Returns false if the memory has values of its own. The caller holds the sources. */
  synchronized boolean defer(Formula values, Forecast guess) {
    boolean hasBlock = formula == null;
    if (hasWithdrawn || (hasBlock && !isFresh)) {
      return false;
    }
    // Without a block or a formula, the memory would look closed.
    formula = values;
    if (hasBlock && !memory.vacate()) {
      formula = null;
      return false;
    }
    forecast = guess;
    isFresh = false;
    return true;
  }

  /** Computes the values if they are deferred. */
  void store(boolean pastCaches) {
    Deferrals.whileSourcesHold(() -> storeAlone(pastCaches));
  }

  private synchronized boolean storeAlone(boolean pastCaches) {
    if (formula == null) {
      return false;
    }
    memory.occupy(pastCaches, formula::fill);
    formula = null;
    forecast.noteStored();
    return true;
  }

  /**
   * Lets formulas read the memory until it is next written, or returns false if that could go
   * unseen. The caller holds the sources.
   */
  synchronized boolean serveAsSource() {
    if (hasWithdrawn) {
      return false;
    }
    storeAlone(false);
    isFresh = false;
    isSource = true;
    return true;
  }

  void endServingAsSource() {
    isSource = false;
  }

  void beforeWrite() {
    isFresh = false;
    if (isSource) {
      Deferrals.storeReadersOf(this);
    }
  }

  /** From now on, no formula reads the memory or stands for its values. */
  void withdraw(boolean keepsValues) {
    synchronized (this) {
      hasWithdrawn = true;
      formula = keepsValues ? formula : null;
    }
    if (formula != null) {
      store(false);
    }
    beforeWrite();
  }
}
