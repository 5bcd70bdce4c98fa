package dev.jarosite.nd4j.internal.factory;

import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.internal.array.Layouts;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.shape.options.ArrayOptionsHelper;

/** Makes arrays that lie inside a larger one. */
final class PaddedArrays {
  private PaddedArrays() {}

  /**
   * Allocates an array, not zeroed, whose axes have room for {@code padding} more elements. So many
   * of those come first as {@code before} says, or none if that is null or empty.
   */
  static JarositeArray allocate(
      DataType type,
      long[] shape,
      long[] padding,
      long[] before,
      char order,
      MemoryWorkspace workspace) {
    long[] starts = before == null || before.length == 0 ? new long[shape.length] : before;
    check(shape, padding, starts);
    long[] outer = new long[shape.length];
    Arrays.setAll(outer, axis -> Math.addExact(shape[axis], padding[axis]));
    if (Layouts.length(shape) == 0 || Arrays.equals(shape, outer)) {
      return JarositeArray.allocate(type, shape, order, false, workspace);
    }
    JarositeArray whole = JarositeArray.allocate(type, outer, order, false, workspace);
    long offset = 0;
    for (int axis = 0; axis < shape.length; axis++) {
      offset += starts[axis] * whole.stride(axis);
    }
    long extras = Layouts.extras(type, false) | ArrayOptionsHelper.HAS_PADDED_BUFFER;
    return JarositeArray.over(
        whole.data(), offset, Layouts.info(shape, whole.stride(), 0, order, extras));
  }

  private static void check(long[] shape, long[] padding, long[] starts) {
    boolean fits = padding != null && padding.length == shape.length;
    fits &= starts.length == shape.length;
    for (int axis = 0; fits && axis < shape.length; axis++) {
      fits = starts[axis] >= 0 && starts[axis] <= padding[axis];
    }
    if (!fits) {
      throw new IllegalArgumentException(
          String.format(
              "wanted a padding for each axis of %s and an offset within it, got %s and %s",
              Arrays.toString(shape), Arrays.toString(padding), Arrays.toString(starts)));
    }
  }
}
