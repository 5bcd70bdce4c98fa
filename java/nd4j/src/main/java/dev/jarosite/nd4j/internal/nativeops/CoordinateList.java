package dev.jarosite.nd4j.internal.nativeops;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.api.shape.options.ArrayOptionsHelper;

/** The coordinates of a sparse array's elements, one row each, in the caller's memory. */
final class CoordinateList {
  private static final int WRAP = 1;
  private static final int CLIP = 2;

  private final LongPointer coordinates;
  private final int count;
  private final long[] shapeInfo;
  private final long[] shape;

  CoordinateList(LongPointer coordinates, long count, LongPointer shapeInfo) {
    this.coordinates = coordinates;
    this.count = Math.toIntExact(count);
    this.shapeInfo = new long[Shape.shapeInfoLength(shapeInfo.get(0))];
    shapeInfo.get(this.shapeInfo);
    this.shape = Shape.shape(this.shapeInfo);
  }

  /** Writes each row's position in c order. A mode other than wrap or clip refuses strays. */
  void ravelInto(LongPointer flat, int mode) {
    for (long row = 0; row < count; row++) {
      long position = 0;
      for (int axis = 0; axis < shape.length; axis++) {
        long index = coordinates.get(row * shape.length + axis);
        position = position * shape[axis] + confine(index, shape[axis], mode);
      }
      flat.put(row, position);
    }
  }

  /** Sets each row from a position in c order. */
  void unravelFrom(LongPointer flat) {
    for (long row = 0; row < count; row++) {
      long position = check(flat.get(row), Shape.lengthOf(shape));
      for (int axis = shape.length - 1; axis >= 0; axis--) {
        coordinates.put(row * shape.length + axis, position % shape[axis]);
        position /= shape[axis];
      }
    }
  }

  /** Sorts the rows, and moves each value with its row. */
  void sortWith(Pointer values) {
    int rank = shape.length;
    int width = ArrayOptionsHelper.dataType(shapeInfo).width();
    long[] rows = new long[Math.multiplyExact(count, rank)];
    byte[] bytes = new byte[Math.multiplyExact(count, width)];
    BytePointer valueBytes = new BytePointer(values);
    coordinates.get(rows);
    valueBytes.get(bytes);

    Integer[] order = IntStream.range(0, count).boxed().toArray(Integer[]::new);
    Arrays.sort(
        order,
        (a, b) -> Arrays.compare(rows, a * rank, (a + 1) * rank, rows, b * rank, (b + 1) * rank));
    long[] sortedRows = new long[rows.length];
    byte[] sortedBytes = new byte[bytes.length];
    for (int row = 0; row < count; row++) {
      System.arraycopy(rows, order[row] * rank, sortedRows, row * rank, rank);
      System.arraycopy(bytes, order[row] * width, sortedBytes, row * width, width);
    }
    coordinates.put(sortedRows);
    valueBytes.put(sortedBytes);
  }

  private static long confine(long index, long size, int mode) {
    switch (mode) {
      case WRAP:
        return Math.floorMod(index, size);
      case CLIP:
        return Math.max(0, Math.min(index, size - 1));
      default:
        return check(index, size);
    }
  }

  private static long check(long index, long size) {
    if (index < 0 || index >= size) {
      throw new IllegalArgumentException("wanted an index below " + size + ", got " + index);
    }
    return index;
  }
}
