package dev.jarosite.internal;

import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemoryTest {
  private static final int LARGE = 1 << 20;

  @Test
  void storesElementsOfEveryWidth() {
    for (int size : new int[] {32, LARGE}) {
      Memory memory = Memory.allocate(size, true);
      for (int width : new int[] {1, 2, 4, 8}) {
        memory.putBits(size - width, width, -3);
        assertEquals(-3, memory.getBits(size - width, width));
      }
      assertEquals(0, memory.getBits(0, 8));
    }
  }

  @Test
  void reachesPastTwoGibibytes() {
    long size = (1L << 31) + 64;
    try (Memory memory = Memory.allocate(size, false)) {
      for (long offset : new long[] {(1L << 30) - 4, size - 8}) {
        memory.putBits(offset, 8, offset);
        assertEquals(offset, memory.getBits(offset, 8));
      }
    }
  }

  @Test
  void refusesRangesOutsideItself() {
    Memory memory = Memory.allocate(16, true);
    assertThrows(IndexOutOfBoundsException.class, () -> memory.getBits(13, 4));
    assertThrows(IndexOutOfBoundsException.class, () -> memory.putBits(-1, 1, 0));
    assertThrows(IndexOutOfBoundsException.class, () -> memory.slice(8, Long.MAX_VALUE));
    assertThrows(
        IndexOutOfBoundsException.class,
        () -> memory.upload(0, ElementType.DOUBLE, new float[3], 0, 3));
    assertThrows(
        IndexOutOfBoundsException.class,
        () -> memory.download(0, ElementType.FLOAT, new float[3], 1, 3));
    assertThrows(IllegalArgumentException.class, () -> Memory.allocate(-1, false));
  }

  @Test
  void convertsOnTheWayInAndOut() {
    Memory memory = Memory.allocate(6, false);
    memory.upload(0, ElementType.HALF, new int[] {9, 1, -2, 3}, 1, 3);
    double[] values = new double[3];
    memory.download(0, ElementType.HALF, values, 0, 3);
    assertArrayEquals(new double[] {1, -2, 3}, values);
  }

  @Test
  void closeFreesAtOnceAndLaterUseThrows() {
    Memory memory = Memory.allocate(LARGE, false);
    Memory slice = memory.slice(64, 64);
    long before = Memory.allocatedBytes();
    memory.close();
    memory.close();
    assertTrue(Memory.allocatedBytes() <= before - LARGE);
    assertRefused(IllegalStateException.class, () -> memory.getBits(0, 4));
    assertRefused(IllegalStateException.class, () -> slice.putBits(0, 4, 1));
    assertRefused(IllegalStateException.class, slice::exposeAddress);
  }

  @Test
  void closingATinyBufferSparesItsNeighbours() {
    Memory closed = Memory.allocate(8, true);
    Memory open = Memory.allocate(8, true);
    closed.close();
    assertRefused(IllegalStateException.class, () -> closed.getBits(0, 8));
    assertEquals(0, open.getBits(0, 8));
  }

  @Test
  void aPinOutlastsClose() {
    Memory memory = Memory.allocate(LARGE, false);
    memory.pin(false);
    memory.close();
    long whilePinned = Memory.allocatedBytes();
    assertRefused(IllegalStateException.class, () -> memory.pin(false));
    memory.unpin(false);
    assertTrue(Memory.allocatedBytes() <= whilePinned - LARGE);
  }

  @Test
  void versionChangesWithEveryKindOfWrite() {
    Memory memory = Memory.allocate(16, true);
    long[] shape = {4};
    long[] strides = {1};
    List<Runnable> writes =
        List.of(
            () -> memory.putBits(0, 4, 1),
            () -> memory.zero(0, 16),
            () -> memory.upload(0, ElementType.FLOAT, new float[4], 0, 4),
            () -> memory.copyFrom(0, memory, 8, 8),
            () ->
                Call.begin(OpTable.named("TRANSFORM_ANY/0"))
                    .scalarInput(ElementType.INT32, 2)
                    .output(ElementType.FLOAT, memory, 0, shape, strides)
                    .execute(),
            () ->
                Call.begin(OpTable.named("encode_threshold"))
                    .input(ElementType.FLOAT, memory, 0, shape, strides)
                    .floating(0.5)
                    .execute());
    for (Runnable write : writes) {
      long before = memory.version();
      memory.getBits(0, 4);
      assertEquals(before, memory.version());
      write.run();
      assertNotEquals(before, memory.version());
    }
    memory.exposeAddress();
    assertEquals(Memory.UNTRACKED, memory.version());
  }

  @Test
  void anExposedBufferKeepsItsMemory() {
    ByteBuffer buffer = Memory.allocate(LARGE, true).exposeBuffer(0, LARGE);
    for (int i = 0; i < 200; i++) {
      Memory.allocate(LARGE, false).putBits(0, 8, -1);
    }
    assertEquals(0, buffer.getLong(0));
  }

  @Test
  void droppedMemoryIsFreedWithoutClose() {
    long before = Memory.allocatedBytes();
    long most = 0;
    for (int i = 0; i < 2000; i++) {
      Memory.allocate(4 * LARGE, false);
      most = Math.max(most, Memory.allocatedBytes() - before);
    }
    assertTrue(most <= Runtime.getRuntime().maxMemory(), "held " + most + " bytes");
  }

  @Test
  void anImpossibleSizeNamesTheLimitAndLeavesTheCountAlone() {
    long before = Memory.allocatedBytes();
    OutOfMemoryError error =
        assertThrows(OutOfMemoryError.class, () -> Memory.allocate(1L << 50, false));
    assertTrue(error.getMessage().contains("the limit is"), error.getMessage());
    assertTrue(Memory.allocatedBytes() <= before);
  }
}
