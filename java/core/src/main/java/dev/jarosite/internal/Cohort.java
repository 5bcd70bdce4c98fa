package dev.jarosite.internal;

import java.lang.ref.ReferenceQueue;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The record of some allocations in a row, which frees each exactly once.
 *
 * <p>A collection spends far longer on a reachable reference object than an op does on a small
 * array. So only the members keep each other's {@link Block}s reachable, through the array that
 * this refers to weakly. If all have died, the collector never sees their blocks, and this one
 * claim frees them. While any lives, the blocks of the dead are enqueued one by one, so no array
 * keeps another's memory.
 */
final class Cohort extends Claim {
  /** Each member has a bit in {@link #freed}. */
  static final int SIZE = Integer.SIZE;

  private static final int ALL = -1;

  private final long[] addresses = new long[SIZE];
  private final long[] sizes = new long[SIZE];
  private final AtomicInteger freed = new AtomicInteger();

  Cohort(Block[] members, ReferenceQueue<Object> queue) {
    super(members, queue);
  }

  void record(int place, long address, long bytes) {
    addresses[place] = address;
    sizes[place] = bytes;
  }

  /** Frees a member, when nothing can touch its memory any more. */
  void free(int place) {
    freeAll(1 << place);
  }

  /** The array is kept until it is full, so every place has been recorded by now. */
  @Override
  void close() {
    freeAll(ALL);
  }

  @Override
  void findCleared(List<Claim> cleared) {
    Block[] members = (Block[]) get();
    if (members == null) {
      cleared.add(this);
      return;
    }
    for (Block member : members) {
      if (member != null) {
        member.findCleared(cleared);
      }
    }
  }

  private void freeAll(int places) {
    int before = freed.getAndAccumulate(places, (old, added) -> old | added);
    for (int left = places & ~before; left != 0; left &= left - 1) {
      int place = Integer.numberOfTrailingZeros(left);
      Reclaimer.free(addresses[place], sizes[place]);
    }
    if (before != ALL && (before | places) == ALL) {
      Reclaimer.forget(this);
    }
  }
}
