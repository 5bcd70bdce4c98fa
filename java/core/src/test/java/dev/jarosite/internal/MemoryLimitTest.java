package dev.jarosite.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;

class MemoryLimitTest {
  private static final long MIB = 1 << 20;
  private static final long GIB = 1 << 30;

  @Test
  void readsSizesAsJavaCppWritesThem() {
    assertEquals(3 * GIB, new MemoryLimit("3G").configuredBytes());
    assertEquals(1536, new MemoryLimit("1.5kb").configuredBytes());
    assertEquals(Runtime.getRuntime().maxMemory() / 2, new MemoryLimit("50%").configuredBytes());
    assertEquals(Long.MAX_VALUE, new MemoryLimit("0").configuredBytes());
    assertThrows(IllegalArgumentException.class, () -> new MemoryLimit("lots"));
  }

  @Test
  void keepsRoomForTheHeapToGrow() {
    assertEquals((1024 - 160 - 256) * MIB, MemoryLimit.leftOf(GIB, 16 * MIB, 256 * MIB));
    assertEquals(8 * GIB, MemoryLimit.leftOf(12 * GIB, 16 * MIB, 3 * GIB));
  }

  @Test
  void besideAVeryLargeHeapAllowsWhatStockDoesWhileThatIsFree() {
    assertEquals(8 * GIB, MemoryLimit.leftOf(12 * GIB, GIB, 8 * GIB));
    assertEquals(5 * GIB, MemoryLimit.leftOf(12 * GIB, 6 * GIB, 8 * GIB));
    assertEquals(GIB, MemoryLimit.leftOf(12 * GIB, 12 * GIB, 12 * GIB));
  }
}
