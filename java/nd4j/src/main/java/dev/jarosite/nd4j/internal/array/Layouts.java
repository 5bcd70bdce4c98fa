package dev.jarosite.nd4j.internal.array;

import java.util.Arrays;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.shape.options.ArrayOptionsHelper;

/** Arithmetic on shapes and strides, with the values that stock reports for them. */
public final class Layouts {
  public static final long[] RANK_0 = {};

  private Layouts() {}

  /** Widens the sizes, strides or indices of ND4J's older overloads. Null stays null. */
  public static long[] longs(int[] values) {
    return values == null ? null : ArrayUtil.toLongArray(values);
  }

  /** Returns the number of elements, or throws if a size is negative or the product overflows. */
  public static long length(long[] shape) {
    long length = 1;
    for (long size : shape) {
      if (size < 0 || Math.multiplyHigh(length, size) != 0 || length * size < 0) {
        throw new IllegalArgumentException(
            "wanted sizes of 0 or more whose product fits 63 bits, got " + Arrays.toString(shape));
      }
      length *= size;
    }
    return length;
  }

  /** Returns the strides of a new array. ND4J gives a row or column matrix the strides 1, 1. */
  public static long[] denseStrides(long[] shape, char order) {
    int rank = shape.length;
    if (rank == 2 && (shape[0] == 1 || shape[1] == 1)) {
      return new long[] {1, 1};
    }
    long[] strides = new long[rank];
    long step = 1;
    for (int i = 0; i < rank; i++) {
      int axis = order == 'f' ? i : rank - 1 - i;
      strides[axis] = step;
      step *= shape[axis];
    }
    return strides;
  }

  /** Returns the one step that visits every element in an order, or 0 if there is none. */
  public static long elementWiseStride(long[] shape, long[] strides, char order) {
    int rank = shape.length;
    if (rank < 2) {
      return rank == 0 ? 1 : strides[0];
    }
    long step = strides[rank - 1];
    long visited = 1;
    for (int i = 0; i < rank; i++) {
      int axis = order == 'f' ? i : rank - 1 - i;
      if (shape[axis] == 1) {
        continue;
      }
      if (visited == 1) {
        step = strides[axis];
      } else if (strides[axis] != step * visited) {
        return 0;
      }
      visited *= shape[axis];
    }
    return step;
  }

  /** Returns how many elements lie from a view's first to its last, both included. */
  public static long span(long[] info) {
    int rank = (int) info[0];
    long span = 1;
    for (int axis = 0; axis < rank; axis++) {
      span += (info[1 + axis] - 1) * info[1 + rank + axis];
    }
    return span;
  }

  /** Returns the word of shape information that holds the type and the empty flag. */
  public static long extras(DataType type, boolean empty) {
    return ArrayOptionsHelper.setOptionBit(empty ? ArrayOptionsHelper.ATYPE_EMPTY_BIT : 0, type);
  }

  /** Returns shape information: rank, sizes, strides, extras, element-wise stride and order. */
  public static long[] info(
      long[] shape, long[] strides, long elementWiseStride, char order, long extras) {
    int rank = shape.length;
    if (strides.length < rank) {
      throw new IllegalArgumentException(
          "wanted a stride for each axis of "
              + Arrays.toString(shape)
              + ", got "
              + Arrays.toString(strides));
    }
    long[] info = new long[2 * rank + 4];
    info[0] = rank;
    boolean empty = false;
    for (int axis = 0; axis < rank; axis++) {
      info[1 + axis] = shape[axis];
      info[1 + rank + axis] = strides[axis];
      empty |= shape[axis] == 0;
    }
    if (empty) {
      Arrays.fill(info, 1 + rank, 1 + 2 * rank, 0);
    }
    info[2 * rank + 1] = empty ? extras | ArrayOptionsHelper.ATYPE_EMPTY_BIT : extras;
    info[2 * rank + 2] = rank == 0 ? 1 : empty ? 0 : Math.max(elementWiseStride, 0);
    info[2 * rank + 3] = rank == 0 ? 'c' : order;
    return info;
  }
}
