package dev.jarosite.internal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Sends every op frames whose only true words are the addresses and sizes of their memory. */
class DamagedFrameTest {
  private static final int ROUNDS =
      Integer.parseInt(System.getenv().getOrDefault("FUZZ_ROUNDS", "40"));
  private static final int GUARD_BYTES = 256;
  private static final int BYTES = 256;

  private final Random random =
      new Random(System.getenv().getOrDefault("FUZZ_SEED", "").hashCode());
  private final List<Memory> guarded = new ArrayList<>();
  private final byte[] guard = new byte[GUARD_BYTES];

  @Test
  void noOpPanicsOrWritesOutsideItsOperands() {
    Arrays.fill(guard, (byte) 0x7B);
    int answered = 0;
    for (Op op : OpTable.all()) {
      int rounds = op.name().startsWith("print_") ? 0 : ROUNDS;
      for (int round = 0; round < rounds; round++) {
        try {
          run(op);
          answered++;
        } catch (IllegalArgumentException | IndexOutOfBoundsException | OutOfMemoryError refused) {
          // A panic would be an IllegalStateException.
        }
        assertGuardsStand(op);
      }
    }
    assertTrue(answered > ROUNDS, "only " + answered + " frames were taken");
  }

  private void run(Op op) {
    Call call = Call.begin(op);
    long[] shape = random.longs(random.nextInt(4), 1, 4).toArray();
    for (int i = op.inputs() < 0 ? random.nextInt(4) : op.inputs(); i > 0; i--) {
      addOperand(call, shape, true);
    }
    for (int i = Math.max(op.outputs(), 1); i > 0; i--) {
      addOperand(call, shape, false);
    }
    for (int i = Math.max(op.integers(), random.nextInt(2)); i > 0; i--) {
      call.integer(pick(0, 1, 1, 2, -1));
    }
    for (int i = Math.max(op.floats(), random.nextInt(2)); i > 0; i--) {
      call.floating(random.nextDouble());
    }
    int cut = random.nextInt(10) == 0 ? random.nextInt(8) : 0;
    call.passTo((frame, words) -> NativeOps.execute(frame, Math.max(3, words - cut)));
  }

  private void addOperand(Call call, long[] usualShape, boolean isInput) {
    long[] shape = usualShape.clone();
    long[] strides = random.longs(shape.length, 0, 4).toArray();
    if (shape.length > 0 && random.nextInt(6) == 0) {
      int axis = random.nextInt(shape.length);
      strides[axis] = pick(-1, 33, 1L << 61, Long.MAX_VALUE, Long.MIN_VALUE);
      shape[axis] = pick(shape[axis], 1, 0, -1, 1L << 62);
    }
    ElementType[] types = ElementType.values();
    ElementType type =
        random.nextInt(3) > 0 ? ElementType.FLOAT : types[random.nextInt(types.length)];
    long offset = pick(0, 0, 0, 0, 0, 8, 1, BYTES - 8, BYTES);
    if (type == ElementType.UTF8 && isInput) {
      call.textInput(
          memory(), pick(3, 20, -1, 1L << 61), pick(0, 2, -1, Long.MAX_VALUE), shape, strides);
    } else if (type == ElementType.UTF8) {
      call.textOutput(shape, strides);
    } else if (isInput) {
      call.input(type, memory(), offset, shape, strides);
    } else {
      call.output(type, memory(), offset, shape, strides);
    }
  }

  /** Returns small words between guards. Sometimes it is those of an earlier operand. */
  private Memory memory() {
    if (guarded.isEmpty() || random.nextInt(4) > 0) {
      Memory whole = Memory.allocate(BYTES + 2 * GUARD_BYTES, false);
      long[] words = random.longs(BYTES / Long.BYTES, 0, 3).toArray();
      whole.upload(0, ElementType.INT8, guard, 0, GUARD_BYTES);
      whole.upload(GUARD_BYTES, ElementType.INT64, words, 0, words.length);
      whole.upload(GUARD_BYTES + BYTES, ElementType.INT8, guard, 0, GUARD_BYTES);
      guarded.add(whole);
    }
    return guarded.get(guarded.size() - 1).slice(GUARD_BYTES, BYTES);
  }

  private void assertGuardsStand(Op op) {
    byte[] found = new byte[GUARD_BYTES];
    for (Memory whole : guarded) {
      for (int offset : new int[] {0, GUARD_BYTES + BYTES}) {
        whole.download(offset, ElementType.INT8, found, 0, GUARD_BYTES);
        assertArrayEquals(guard, found, op.name());
      }
    }
    guarded.clear();
  }

  private long pick(long... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
