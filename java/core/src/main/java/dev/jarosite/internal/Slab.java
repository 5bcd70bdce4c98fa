package dev.jarosite.internal;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A source of tiny buffers. They cost no native call and no reference object; the slab is freed
 * when all of its pieces have been collected. Threads share a few slabs, so that any number of them
 * hold no more than those.
 */
final class Slab {
  /** One live piece keeps its whole slab, which bounds how large either may be. */
  static final int LARGEST_PIECE = 256;

  private static final int BYTES = 16 * 1024;
  private static final int ALIGNMENT = 16;

  /** Four to eight for each core, so that threads which run at once seldom share one. */
  private static final Slot[] SLOTS =
      new Slot[Integer.highestOneBit(8 * Runtime.getRuntime().availableProcessors() - 1)];

  static {
    for (int i = 0; i < SLOTS.length; i++) {
      SLOTS[i] = new Slot();
    }
  }

  private final Memory memory = Memory.allocateUncounted(BYTES);
  private final AtomicInteger used = new AtomicInteger();

  private Slab() {}

  /** Returns zeroed memory. */
  static Memory carve(int bytes) {
    int padded = (bytes + ALIGNMENT - 1) & -ALIGNMENT;
    Slot slot = SLOTS[(int) Thread.currentThread().getId() & (SLOTS.length - 1)];
    for (Slab slab = slot.open; ; slab = slot.replace(slab)) {
      if (slab != null) {
        int offset = slab.used.getAndAdd(padded);
        if (offset < BYTES - padded) {
          return slab.memory.piece(offset, bytes);
        }
      }
    }
  }

  /** Leaves the open slabs to the collector. */
  static void dropOpen() {
    for (Slot slot : SLOTS) {
      slot.open = null;
    }
  }

  private static final class Slot {
    /** Without it, each of a crowd of threads would make a slab, and keep it by one piece. */
    private final Lock replacing = new ReentrantLock();

    volatile Slab open;

    Slab replace(Slab full) {
      replacing.lock();
      try {
        Slab slab = open;
        if (slab == null || slab == full) {
          // If there is no room for another, the count of the full one must not go on rising.
          open = null;
          slab = new Slab();
          open = slab;
        }
        return slab;
      } finally {
        replacing.unlock();
      }
    }
  }
}
