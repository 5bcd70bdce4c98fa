package dev.jarosite.nd4j.training;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Compares arrays within the rounding of their type. */
final class Closeness {
  private Closeness() {}

  static double tolerance(DataType type) {
    return type == DataType.DOUBLE ? 1e-7 : 1e-3;
  }

  /** The difference is measured against the length of the wanted array. NaN is never close. */
  static void assertClose(INDArray wanted, INDArray got, String what) {
    assertArrayEquals(wanted.shape(), got.shape(), what);
    double off = wanted.sub(got).norm2Number().doubleValue();
    double size = wanted.norm2Number().doubleValue();
    assertTrue(
        off <= tolerance(wanted.dataType()) * (size + 1e-3),
        what + " is off by " + off + " in " + size);
  }
}
