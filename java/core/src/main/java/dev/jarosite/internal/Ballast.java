package dev.jarosite.internal;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Makes the collector run as it would for any program, by allocating garbage. Java has no call that
 * asks for a young collection, and the garbage costs such a collection nothing.
 */
final class Ballast {
  /** Under half of the smallest region of any collector, so that it is allocated as young. */
  private static final int CHUNK_BYTES = 120 * 1024;

  /** With under this part of the heap free, a concurrent collector needs time more than garbage. */
  private static final int SCARCE_PART = 8;

  private static final long SCARCE_PAUSE_NANOS = 1_000_000;

  @SuppressWarnings("UnusedVariable") // The JIT would drop an allocation that goes nowhere.
  private static volatile byte[] sink;

  private Ballast() {}

  /** Allocates until told to stop, or until the heap has surely been collected. */
  static void allocateUntil(BooleanSupplier isCollected) {
    // A cycle that is under way spares what is made meanwhile, so it can take two.
    long chunks = Runtime.getRuntime().maxMemory() / CHUNK_BYTES * 2;
    try {
      for (; chunks > 0 && !isCollected.getAsBoolean(); chunks--) {
        sink = new byte[CHUNK_BYTES];
      }
    } catch (OutOfMemoryError e) {
      // The JVM has collected all that it can, which is what was wanted.
    } finally {
      sink = null;
    }
  }

  /** Allocates until a concurrent cycle has ended, without taking the last of the heap. */
  static void allocateThroughCycle() {
    Runtime jvm = Runtime.getRuntime();
    // Asking the witness itself while the collector marks would keep it alive.
    ReferenceQueue<Object> cleared = new ReferenceQueue<>();
    WeakReference<Object> witness = new WeakReference<>(new Object(), cleared);
    allocateUntil(
        () -> {
          long free = jvm.maxMemory() - jvm.totalMemory() + jvm.freeMemory();
          if (free < jvm.maxMemory() / SCARCE_PART) {
            LockSupport.parkNanos(SCARCE_PAUSE_NANOS);
          }
          return cleared.poll() != null;
        });
    Reference.reachabilityFence(witness);
  }
}
