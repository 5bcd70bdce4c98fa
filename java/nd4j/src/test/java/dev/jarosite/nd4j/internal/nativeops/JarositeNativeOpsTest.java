package dev.jarosite.nd4j.internal.nativeops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.stream.LongStream;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.LongPointer;
import org.junit.jupiter.api.Test;
import org.nd4j.nativeblas.NativeOps;

class JarositeNativeOpsTest {
  private final NativeOps ops = new JarositeNativeOps();

  @Test
  void onlyTheUserResizesThePool() {
    int before = ops.ompGetMaxThreads();
    try {
      ops.initializeDevicesAndFunctions();
      ops.setOmpNumThreads(before + 1);
      assertEquals(before, ops.ompGetMaxThreads());
      ops.setOmpNumThreads(before + 1);
      assertEquals(before + 1, ops.ompGetMaxThreads());
    } finally {
      ops.setOmpNumThreads(before);
    }
  }

  @Test
  void namesACallThatOnlyLibnd4jHas() {
    String message =
        assertThrows(UnsupportedOperationException.class, ops::createStream).getMessage();
    assertTrue(message.contains("createStream"), message);
  }

  @Test
  void pointsAtAnAddress() {
    try (FloatPointer memory = new FloatPointer(1f, 2f)) {
      assertEquals(2f, new FloatPointer(ops.pointerForAddress(memory.address())).get(1));
    }
  }

  @Test
  void ravelsAndUnravelsCoordinates() {
    LongPointer flat = new LongPointer(2);
    LongPointer coordinates = new LongPointer(1, 2, 0, 4);
    assertThrows(
        IllegalArgumentException.class,
        () -> ops.ravelMultiIndex(null, coordinates, flat, 2, twoByThree(), 0));
    ops.ravelMultiIndex(null, coordinates, flat, 2, twoByThree(), 1);
    assertArrayEquals(new long[] {5, 1}, longs(flat));
    ops.unravelIndex(null, coordinates, flat, 2, twoByThree());
    assertArrayEquals(new long[] {1, 2, 0, 1}, longs(coordinates));
  }

  @Test
  void sortsCoordinatesWithTheirValues() {
    LongPointer coordinates = new LongPointer(1, 0, 0, 2, 0, 1);
    FloatPointer values = new FloatPointer(3f, 2f, 1f);
    ops.sortCooIndices(null, coordinates, values, 3, twoByThree());
    assertArrayEquals(new long[] {0, 1, 0, 2, 1, 0}, longs(coordinates));
    assertArrayEquals(
        new float[] {1, 2, 3}, new float[] {values.get(0), values.get(1), values.get(2)});
  }

  /** Returns the shape information of a float matrix. */
  private static LongPointer twoByThree() {
    return new LongPointer(2, 2, 3, 3, 1, 8192, 1, 'c');
  }

  private static long[] longs(LongPointer pointer) {
    return LongStream.range(0, pointer.capacity()).map(pointer::get).toArray();
  }
}
