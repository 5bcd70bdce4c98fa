package dev.jarosite.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.ReferenceQueue;

/**
 * The state of one native allocation, which it frees when it has been closed and no pin is left. If
 * it is collected together with the {@link Memory} that it refers to, its {@link Cohort} does so.
 */
final class Block extends Claim {
  private static final int CLOSED = Integer.MIN_VALUE;
  private static final VarHandle STATE;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(Block.class, "state", int.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  /** Keeps the blocks of the cohort reachable, for as long as this is. */
  private final Block[] members;

  private final Cohort cohort;
  private final int place;

  /** The count of pins, with the sign bit set once closed. */
  private volatile int state;

  Block(Memory owner, ReferenceQueue<Object> queue, Cohort cohort, Block[] members, int place) {
    super(owner, queue);
    this.cohort = cohort;
    this.members = members;
    this.place = place;
  }

  /** A finalizer can still reach a block whose cohort has been collected. */
  boolean isClosed() {
    return state < 0 || cohort.get() == null;
  }

  /** Keeps the allocation until {@link #unpin}. Returns false, with no pin, if it is closed. */
  boolean pin() {
    if (isClosed()) {
      return false;
    }
    for (int seen = state; seen >= 0; seen = state) {
      if (STATE.compareAndSet(this, seen, seen + 1)) {
        return true;
      }
    }
    return false;
  }

  void unpin() {
    if ((int) STATE.getAndAdd(this, -1) == CLOSED + 1) {
      free();
    }
  }

  /** Refuses new pins, and frees now or with the last one. */
  @Override
  void close() {
    if ((int) STATE.getAndBitwiseOr(this, CLOSED) == 0) {
      free();
    }
  }

  /** Frees now, or returns false if it is in use or closed. */
  boolean closeIfIdle() {
    boolean isIdle = STATE.compareAndSet(this, 0, CLOSED);
    if (isIdle) {
      free();
    }
    return isIdle;
  }

  private void free() {
    members[place] = null;
    clear();
    cohort.free(place);
  }
}
