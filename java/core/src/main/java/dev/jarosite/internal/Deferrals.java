package dev.jarosite.internal;

import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * The results that hold a {@link Formula} in the place of their values. It stores them before an
 * array that they read changes, and while there is still room for them.
 */
final class Deferrals {
  private static final int MOST_RESULTS = 4096;

  /** Most results are dead. To compute more than this would cost more than to find that out. */
  private static final long MOST_STORED_BLINDLY = 32L << 20;

  /** Formulas are made and run under the read lock. An array waits for the other to change. */
  private static final ReadWriteLock LOCK = new ReentrantReadWriteLock();

  private static final Set<Entry> ENTRIES = ConcurrentHashMap.newKeySet();
  private static final AtomicLong BYTES = new AtomicLong();
  private static final AtomicLong COUNT = new AtomicLong();

  private Deferrals() {}

  /** Returns how many results have been deferred so far. */
  static long count() {
    return COUNT.get();
  }

  /** Runs work on formulas, which must neither write to an array nor call {@link #keepRoom}. */
  static boolean whileSourcesHold(BooleanSupplier work) {
    LOCK.readLock().lock();
    try {
      return work.getAsBoolean();
    } finally {
      LOCK.readLock().unlock();
    }
  }

  /** Returns whether another result may wait, which none does where memory is short. */
  static boolean admit(long bytes) {
    makeRoom(() -> ENTRIES.size() < MOST_RESULTS, () -> ENTRIES.size() < MOST_RESULTS / 2);
    return bytes <= Reclaimer.limitBytes() / 4 - Reclaimer.allocatedBytes();
  }

  static void add(Deferral result) {
    BYTES.addAndGet(result.bytes());
    ENTRIES.add(new Entry(result));
    COUNT.incrementAndGet();
  }

  /** Comes before an allocation, so that it fails for want of memory, and not a later read. */
  static void keepRoom(long bytes) {
    if (BYTES.get() > 0) {
      makeRoom(() -> fit(bytes, 2), () -> fit(bytes, 3));
    }
  }

  /** Comes before a change to memory that formulas may read. */
  static void storeReadersOf(Deferral source) {
    Predicate<Formula> readsIt = formula -> formula.reads(source);
    if (sweep(readsIt) > MOST_STORED_BLINDLY) {
      Reclaimer.collectRoutinely();
    }
    whileFormulasWait(
        () -> {
          store(readsIt);
          source.endServingAsSource();
        });
  }

  private static void whileFormulasWait(Runnable work) {
    LOCK.writeLock().lock();
    try {
      work.run();
    } finally {
      LOCK.writeLock().unlock();
    }
  }

  private static boolean fit(long bytes, int part) {
    return bytes <= Reclaimer.limitBytes() / part - Reclaimer.allocatedBytes() - BYTES.get();
  }

  /** Unless there is ample room after a collection, the next would soon be due. */
  private static void makeRoom(BooleanSupplier hasRoom, BooleanSupplier hasAmpleRoom) {
    if (hasRoom.getAsBoolean()) {
      return;
    }
    if (sweep(formula -> true) > MOST_STORED_BLINDLY && !hasAmpleRoom.getAsBoolean()) {
      Reclaimer.collectRoutinely();
      sweep(formula -> true);
    }
    if (!hasAmpleRoom.getAsBoolean()) {
      whileFormulasWait(() -> store(formula -> true));
    }
  }

  private static void store(Predicate<Formula> isWanted) {
    for (Entry entry : ENTRIES) {
      Deferral result = entry.get();
      Formula formula = result == null ? null : result.formula();
      if (formula != null && isWanted.test(formula)) {
        result.store(false);
        remove(entry);
      }
    }
  }

  /** Forgets the results that wait no longer, and returns the bytes of some of the others. */
  private static long sweep(Predicate<Formula> isCounted) {
    long bytes = 0;
    for (Entry entry : ENTRIES) {
      Deferral result = entry.get();
      Formula formula = result == null ? null : result.formula();
      if (formula == null) {
        remove(entry);
      } else if (isCounted.test(formula)) {
        bytes += entry.bytes;
      }
    }
    return bytes;
  }

  private static void remove(Entry entry) {
    if (ENTRIES.remove(entry)) {
      BYTES.addAndGet(-entry.bytes);
    }
  }

  private static final class Entry extends WeakReference<Deferral> {
    final long bytes;

    Entry(Deferral result) {
      super(result);
      bytes = result.bytes();
    }
  }
}
