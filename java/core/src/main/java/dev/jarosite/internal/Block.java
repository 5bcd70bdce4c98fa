package dev.jarosite.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.ReferenceQueue;

/**
 * The record of one native allocation. It outlives the {@link Memory} that it refers to, and frees
 * the allocation exactly once: when it has been closed and no pin is left.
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

  final long address;
  final long bytes;

  /** The count of pins, with the sign bit set once closed. */
  private volatile int state;

  Block(Memory owner, ReferenceQueue<Object> queue, long address, long bytes) {
    super(owner, queue);
    this.address = address;
    this.bytes = bytes;
  }

  boolean isClosed() {
    return state < 0;
  }

  /** Keeps the allocation until {@link #unpin}. Returns false, with no pin, if it is closed. */
  boolean pin() {
    for (int seen = state; seen >= 0; seen = state) {
      if (STATE.compareAndSet(this, seen, seen + 1)) {
        return true;
      }
    }
    return false;
  }

  void unpin() {
    if ((int) STATE.getAndAdd(this, -1) == CLOSED + 1) {
      Reclaimer.free(this);
    }
  }

  /** Refuses new pins, and frees now or with the last one. */
  @Override
  void close() {
    if ((int) STATE.getAndBitwiseOr(this, CLOSED) == 0) {
      Reclaimer.free(this);
    }
  }
}
