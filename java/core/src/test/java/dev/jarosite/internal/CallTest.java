package dev.jarosite.internal;

import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class CallTest {
  private static final long[] UNIT = {1};

  private static Call doubling(Memory memory, long length) {
    long[] shape = {length};
    return Call.begin(OpTable.named("add"))
        .input(ElementType.FLOAT, memory, 0, shape, UNIT)
        .input(ElementType.FLOAT, memory, 0, shape, UNIT)
        .output(ElementType.FLOAT, memory, 0, shape, UNIT);
  }

  @Test
  void runsOnScalarsThatHaveNoArray() {
    long sum =
        Call.begin(OpTable.named("add"))
            .scalarInput(ElementType.INT64, 1L << 60)
            .scalarInput(ElementType.INT64, 1)
            .executeForScalar(ElementType.INT64);
    assertEquals((1L << 60) + 1, sum);
  }

  @Test
  void growsItsFrameForManyOperands() {
    Memory memory = Memory.allocate(8, true);
    Call call = Call.begin(OpTable.named("concat")).integer(0);
    for (int i = 0; i < 500; i++) {
      call.input(ElementType.FLOAT, memory, 0, new long[] {2}, UNIT);
    }
    assertArrayEquals(new long[] {ElementType.FLOAT.code(), 1, 1000}, call.shapes());
  }

  @Test
  void namesAMissingOp() {
    Op missing = OpTable.named("no_such_op");
    Exception error = assertThrows(UnsupportedOperationException.class, () -> Call.begin(missing));
    assertTrue(error.getMessage().contains("no_such_op"));
  }

  @Test
  void aViewPastItsMemoryThrowsAndReleasesItsPins() {
    Memory memory = Memory.allocate(4096, true);
    assertThrows(IllegalArgumentException.class, () -> doubling(memory, 1025).execute());
    doubling(memory, 1024).execute();
    long before = Memory.allocatedBytes();
    memory.close();
    assertTrue(Memory.allocatedBytes() <= before - 4096);
  }

  @Test
  void runsOnlyOnce() {
    Call call = doubling(Memory.allocate(4, true), 1);
    call.execute();
    assertRefused(IllegalStateException.class, call::execute);
  }

  @Test
  void closeFromAnotherThreadEndsInAnException() throws Exception {
    int length = 1 << 18;
    for (int round = 0; round < 100; round++) {
      Memory memory = Memory.allocate(4L * length, true);
      CountDownLatch running = new CountDownLatch(1);
      CompletableFuture<?> user =
          CompletableFuture.runAsync(
              () ->
                  assertRefused(
                      IllegalStateException.class,
                      () -> {
                        while (true) {
                          running.countDown();
                          doubling(memory, length).execute();
                        }
                      }));
      running.await();
      memory.close();
      // Had the block been freed under the op, this would reuse it and see the op's writes.
      Memory next = Memory.allocate(4L * length, false);
      next.putBits(4L * length - 4, 4, ElementType.FLOAT.fromLong(1));
      user.get(30, TimeUnit.SECONDS);
      assertEquals(1, ElementType.FLOAT.toDouble(next.getBits(4L * length - 4, 4)));
      next.close();
    }
  }
}
