package dev.jarosite.internal;

import java.nio.ByteOrder;
import java.nio.LongBuffer;

/** A thread's words of native memory, which one {@link Call} at a time writes. */
final class Frame {
  private static final int FIRST_CAPACITY_WORDS = 64;

  /** A thread keeps no larger frame beyond its next call. */
  private static final int MOST_KEPT_WORDS = 4096;

  private static final int SCRATCH_WORDS = 8;
  private static final ThreadLocal<Frame> CURRENT = ThreadLocal.withInitial(Frame::new);

  /** Holds rank-0 operands that have no array. The first word is the output. */
  final Memory scratch = Memory.allocate((long) SCRATCH_WORDS * Long.BYTES, true);

  /** Counts the calls begun, so that one that was replaced can tell. */
  int turn;

  /** The thread's last ops on large arrays, for a {@link Forecast}. */
  long history;

  private Frame inner;
  private Memory memory;
  private LongBuffer words;

  private Frame() {
    allocate(FIRST_CAPACITY_WORDS);
  }

  static Frame ofThisThread() {
    return CURRENT.get();
  }

  /** Returns the frame for work that must be done before this one's call can run. */
  Frame inner() {
    if (inner == null) {
      inner = new Frame();
    }
    return inner;
  }

  /** Returns the turn of a new call. */
  int begin() {
    if (words.capacity() > MOST_KEPT_WORDS) {
      allocate(MOST_KEPT_WORDS);
    }
    return ++turn;
  }

  /** Returns the words, of which there are at least so many. Those written so far stay. */
  LongBuffer words(int count) {
    if (count > words.capacity()) {
      Memory old = memory;
      allocate(Math.multiplyExact(count, 2));
      memory.copyFrom(0, old, 0, old.size());
    }
    return words;
  }

  long address() {
    return memory.address();
  }

  private void allocate(int count) {
    int bytes = Math.multiplyExact(count, Long.BYTES);
    memory = Memory.allocateUncounted(bytes);
    words = NativeOps.window(memory.address(), bytes).order(ByteOrder.nativeOrder()).asLongBuffer();
  }
}
