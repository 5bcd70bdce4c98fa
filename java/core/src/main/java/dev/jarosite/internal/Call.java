package dev.jarosite.internal;

import java.nio.LongBuffer;

/**
 * Builds and runs one call of an op, in the frame that {@code docs/native-interface.md} describes.
 *
 * <p>Each thread has one frame, so it must not begin another call between {@link #begin} and {@link
 * #execute}. Operands are pinned only while the engine runs: a call that is abandoned half built
 * needs no clean-up. A call is a new object because storing its operands in an old one would cost
 * the collector's barrier.
 */
public final class Call {
  static final int INPUT = 1;
  static final int OUTPUT = 2;
  private static final int INTEGER = 3;
  static final int FLOAT = 4;
  private static final int BOOLEAN = 5;
  private static final int TYPE = 6;

  private static final long COLD = 1L << 32;

  /** Marks the records that have a memory among the operands. The engine ignores it. */
  static final long HELD = 1L << 33;

  static final int HEADER_WORDS = 3;
  private static final long[] RANK_0 = {};

  private final Frame frame;
  private final int turn;

  /** Null for a frame that only carries operands. */
  private final Op op;

  private final boolean changesInputs;

  /** Whether an operand's address is known only once it is pinned. */
  private boolean hasMovable;

  /** Null until the finished frame has been read back. */
  private Records records;

  private int words = HEADER_WORDS;
  private int scratchWords = 1;

  /** Those that are read fill the array from the front, and those that are written from the end. */
  private Memory[] operands = new Memory[4];

  private int read;
  private int written;

  private Call(Frame frame, Op op) {
    this.frame = frame;
    this.turn = frame.begin();
    this.op = op;
    this.changesInputs = op != null && op.changesInputs();
    frame.words(HEADER_WORDS).put(0, op == null ? 0 : op.index()).put(1, 0).put(2, 0);
  }

  /**
   * Starts this thread's call of an op.
   *
   * @throws UnsupportedOperationException if the engine lacks the op
   */
  public static Call begin(Op op) {
    return new Call(Frame.ofThisThread(), op);
  }

  /** Starts a frame that names no op, to carry inputs for {@link #passTo}. */
  static Call beginInputs() {
    return new Call(Frame.ofThisThread(), null);
  }

  /** As {@link #beginInputs}, and leaves the call that the thread has begun as it is. */
  static Call beginWithinAnother() {
    return new Call(Frame.ofThisThread().inner(), null);
  }

  /** Sets the state of the random stream. */
  public Call random(long root, long node) {
    reserve(0).put(1, root).put(2, node);
    return this;
  }

  /**
   * Adds an input whose first element is {@code offset} bytes into {@code memory}, which may be
   * null if there are no elements. Strides count elements.
   */
  public Call input(ElementType type, Memory memory, long offset, long[] shape, long[] strides) {
    return array(INPUT, type, memory, offset, shape, strides);
  }

  /** Adds an output, described as for {@link #input}. */
  public Call output(ElementType type, Memory memory, long offset, long[] shape, long[] strides) {
    return array(OUTPUT, type, memory, offset, shape, strides);
  }

  /** Adds a view of a buffer of {@code count} strings that starts at string {@code first}. */
  public Call textInput(Memory memory, long count, long first, long[] shape, long[] strides) {
    return array(INPUT, ElementType.UTF8, memory, 0, shape, strides).pair(count, first);
  }

  /** Adds a UTF-8 output, whose buffer {@link #execute} returns. */
  public Call textOutput(long[] shape, long[] strides) {
    return array(OUTPUT, ElementType.UTF8, null, 0, shape, strides).pair(0, 0);
  }

  /** Adds a rank-0 input, given the bits of its element. */
  public Call scalarInput(ElementType type, long bits) {
    long offset = (long) scratchWords++ * Long.BYTES;
    frame.scratch.putBits(offset, type.width(), bits);
    return array(INPUT, type, frame.scratch, offset, RANK_0, RANK_0);
  }

  /** Adds an integer argument. */
  public Call integer(long value) {
    return pair(INTEGER, value);
  }

  /** Adds a floating-point argument. */
  public Call floating(double value) {
    return pair(FLOAT, Double.doubleToRawLongBits(value));
  }

  /** Adds a boolean argument. */
  public Call bool(boolean value) {
    return pair(BOOLEAN, value ? 1 : 0);
  }

  /** Adds a type argument. */
  public Call type(ElementType value) {
    return pair(TYPE, value.code());
  }

  /** Runs the op. Returns the buffers of its UTF-8 outputs in order, or null if it has none. */
  public byte[][] execute() {
    if (!hasMovable) {
      return passTo(NativeOps::execute);
    }
    reserve(0);
    frame.history = Forecast.extend(frame.history, op);
    try {
      return new LargeCall(this, op, records()).execute(frame.history);
    } finally {
      frame.turn++;
    }
  }

  /** Runs an op whose only output has one element, and returns that element's bits. */
  public long executeForScalar(ElementType type) {
    array(OUTPUT, type, frame.scratch, 0, RANK_0, RANK_0).execute();
    return frame.scratch.getBits(0, type.width());
  }

  /** Returns type code, rank and sizes for each output that the op would have, end to end. */
  public long[] shapes() {
    return passTo(NativeOps::shapes);
  }

  /** A native method that reads a frame. */
  interface Receiver<R> {
    R receive(long frame, int words);
  }

  /** Ends the frame and hands it over, with its operands pinned. */
  <R> R passTo(Receiver<R> receiver) {
    reserve(0);
    frame.turn++;
    int pinned = 0;
    try {
      for (; pinned < operands.length; pinned++) {
        if (operands[pinned] != null) {
          operands[pinned].pin(pinned >= read);
        }
      }
      if (hasMovable) {
        records().locate();
      }
      return receiver.receive(frame.address(), words);
    } catch (OutOfMemoryError e) {
      Reclaimer.recover();
      throw e;
    } finally {
      for (int i = 0; i < pinned; i++) {
        if (operands[i] != null) {
          operands[i].unpin(i >= read);
        }
      }
    }
  }

  private Records records() {
    if (records == null) {
      records = new Records(frame.words(words), words, operands, changesInputs);
    }
    return records;
  }

  /** Reads from other memory of the same size what the call would read from a movable input. */
  void substitute(Memory input, Memory other) {
    for (int i = 0; i < read; i++) {
      operands[i] = operands[i] == input ? other : operands[i];
    }
    records().inputs.replaceAll(view -> view.memory == input ? view.over(other) : view);
  }

  /** Returns the random stream's root as this call left it. */
  public long randomRoot() {
    return frame.words(HEADER_WORDS).get(1);
  }

  /** Returns the random stream's node as this call left it. */
  public long randomNode() {
    return frame.words(HEADER_WORDS).get(2);
  }

  private Call array(
      int role, ElementType type, Memory memory, long offset, long[] shape, long[] strides) {
    int rank = shape.length;
    if (strides.length != rank) {
      throw new IllegalArgumentException("wanted " + rank + " strides, got " + strides.length);
    }
    long tag = role | (type.code() << 8) | ((long) rank << 16);
    long address = 0;
    long bytes = 0;
    if (memory != null) {
      memory.checkRange(offset, 0);
      remember(memory, role == OUTPUT || changesInputs);
      tag |= HELD | (role == OUTPUT && memory.isCold() ? COLD : 0);
      hasMovable |= memory.deferral != null;
      address = memory.address() + offset;
      bytes = memory.size() - offset;
    }
    int at = words + 3;
    LongBuffer out = reserve(3 + 2 * rank).put(at - 3, tag).put(at - 2, address).put(at - 1, bytes);
    for (int axis = 0; axis < rank; axis++) {
      out.put(at + axis, shape[axis]).put(at + rank + axis, strides[axis]);
    }
    return this;
  }

  private Call pair(long first, long second) {
    reserve(2).put(words - 2, first).put(words - 1, second);
    return this;
  }

  /** Adds so many words to the call, and returns all. */
  private LongBuffer reserve(int count) {
    if (turn != frame.turn) {
      throw new IllegalStateException("this call has run already, or another has replaced it");
    }
    words += count;
    return frame.words(words);
  }

  private void remember(Memory memory, boolean isWritten) {
    if (read + written == operands.length) {
      Memory[] more = new Memory[2 * operands.length];
      System.arraycopy(operands, 0, more, 0, read);
      System.arraycopy(operands, read, more, more.length - written, written);
      operands = more;
    }
    operands[isWritten ? operands.length - ++written : read++] = memory;
  }
}
