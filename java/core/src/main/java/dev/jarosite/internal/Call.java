package dev.jarosite.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Builds and runs one call of an op, in the frame that {@code docs/native-interface.md} describes.
 *
 * <p>Each thread has one instance, so a call allocates nothing, and the thread must not begin
 * another between {@link #begin} and {@link #execute}. Operands are pinned only while the engine
 * runs: a call that is abandoned half built needs no clean-up.
 */
public final class Call {
  private static final int INPUT = 1;
  private static final int OUTPUT = 2;
  private static final int INTEGER = 3;
  private static final int FLOAT = 4;
  private static final int BOOLEAN = 5;
  private static final int TYPE = 6;

  private static final int HEADER_WORDS = 3;
  private static final int FIRST_CAPACITY_WORDS = 256;
  private static final int SCRATCH_WORDS = 8;
  private static final int SPENT = -1;
  private static final long[] RANK_0 = {};
  private static final ThreadLocal<Call> CURRENT = ThreadLocal.withInitial(Call::new);

  /** Holds rank-0 operands that have no array. The first word is the output. */
  private final Memory scratch = Memory.allocate((long) SCRATCH_WORDS * Long.BYTES, true);

  private Memory frameMemory;
  private ByteBuffer frame;
  private int words = SPENT;
  private int scratchWords;
  private Memory[] operands = new Memory[16];
  private boolean[] isWritten = new boolean[16];
  private int operandCount;
  private boolean changesInputs;

  private Call() {
    allocateFrame(FIRST_CAPACITY_WORDS);
  }

  /**
   * Starts this thread's call of an op.
   *
   * @throws UnsupportedOperationException if the engine lacks the op
   */
  public static Call begin(Op op) {
    return begin(op.index(), op.changesInputs());
  }

  /** Starts a frame that names no op, to carry inputs for {@link #passTo}. */
  static Call beginInputs() {
    return begin(0, false);
  }

  private static Call begin(long index, boolean changesInputs) {
    Call call = CURRENT.get();
    call.forgetOperands();
    call.frame.putLong(0, index);
    call.words = HEADER_WORDS;
    call.scratchWords = 1;
    call.changesInputs = changesInputs;
    return call.random(0, 0);
  }

  /** Sets the state of the random stream. */
  public Call random(long root, long node) {
    frame.putLong(Long.BYTES, root).putLong(2 * Long.BYTES, node);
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
    scratch.putBits(offset, type.width(), bits);
    return array(INPUT, type, scratch, offset, RANK_0, RANK_0);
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
    int length = finish();
    int pinned = 0;
    try {
      for (; pinned < operandCount; pinned++) {
        operands[pinned].pin();
      }
      return NativeOps.execute(frameMemory.address(), length);
    } finally {
      unpin(pinned);
    }
  }

  /** Runs an op whose only output has one element, and returns that element's bits. */
  public long executeForScalar(ElementType type) {
    array(OUTPUT, type, scratch, 0, RANK_0, RANK_0).execute();
    return scratch.getBits(0, type.width());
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
    int length = finish();
    int pinned = 0;
    try {
      for (; pinned < operandCount; pinned++) {
        operands[pinned].pin();
      }
      return receiver.receive(frameMemory.address(), length);
    } finally {
      unpin(pinned);
    }
  }

  /** Returns the random stream's root as the last call left it. */
  public long randomRoot() {
    return frame.getLong(Long.BYTES);
  }

  /** Returns the random stream's node as the last call left it. */
  public long randomNode() {
    return frame.getLong(2 * Long.BYTES);
  }

  private Call array(
      int role, ElementType type, Memory memory, long offset, long[] shape, long[] strides) {
    int rank = shape.length;
    if (strides.length != rank) {
      throw new IllegalArgumentException("wanted " + rank + " strides, got " + strides.length);
    }
    long address = 0;
    long bytes = 0;
    if (memory != null) {
      memory.checkRange(offset, 0);
      remember(memory, role == OUTPUT || changesInputs);
      address = memory.address() + offset;
      bytes = memory.size() - offset;
    }
    int at = reserve(3 + 2 * rank);
    ByteBuffer out = frame;
    out.putLong(at, role | (type.code() << 8) | ((long) rank << 16));
    out.putLong(at + Long.BYTES, address);
    out.putLong(at + 2 * Long.BYTES, bytes);
    for (int axis = 0; axis < rank; axis++) {
      out.putLong(at + (3 + axis) * Long.BYTES, shape[axis]);
      out.putLong(at + (3 + rank + axis) * Long.BYTES, strides[axis]);
    }
    return this;
  }

  private Call pair(long first, long second) {
    int at = reserve(2);
    frame.putLong(at, first).putLong(at + Long.BYTES, second);
    return this;
  }

  /** Returns the byte position of so many more words. */
  private int reserve(int count) {
    checkBuilding();
    int start = words;
    words += count;
    if (words > frame.capacity() / Long.BYTES) {
      Memory old = frameMemory;
      allocateFrame(Math.multiplyExact(words, 2));
      frameMemory.copyFrom(0, old, 0, old.size());
    }
    return start * Long.BYTES;
  }

  private void allocateFrame(int capacityWords) {
    int bytes = Math.multiplyExact(capacityWords, Long.BYTES);
    frameMemory = Memory.allocateUncounted(bytes);
    frame = NativeOps.window(frameMemory.address(), bytes).order(ByteOrder.nativeOrder());
  }

  private void remember(Memory memory, boolean written) {
    if (operandCount == operands.length) {
      operands = Arrays.copyOf(operands, 2 * operandCount);
      isWritten = Arrays.copyOf(isWritten, 2 * operandCount);
    }
    operands[operandCount] = memory;
    isWritten[operandCount++] = written;
  }

  private int finish() {
    checkBuilding();
    int length = words;
    words = SPENT;
    return length;
  }

  private void checkBuilding() {
    if (words == SPENT) {
      throw new IllegalStateException("this call has run already, or another has replaced it");
    }
  }

  private void unpin(int pinned) {
    for (int i = 0; i < pinned; i++) {
      operands[i].unpin(isWritten[i]);
    }
    forgetOperands();
  }

  private void forgetOperands() {
    while (operandCount > 0) {
      operands[--operandCount] = null;
    }
  }
}
