package dev.jarosite.nd4j.internal.array;

import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.engine.ElementTypes;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;

/** Opens the memory of arrays to Jarosite's other modules. This class is not public API. */
public final class ArraySharing {
  private ArraySharing() {}

  /** Returns an array over some memory, from its start. Strides count elements. */
  public static INDArray wrap(Memory memory, ElementType element, long[] shape, long[] strides) {
    DataType type = ElementTypes.dataType(element.code());
    if (Layouts.length(shape) == 0) {
      return JarositeArray.allocate(type, shape, 'c', false, null);
    }
    JarositeBuffer buffer = JarositeBuffer.wrap(type, memory);
    // ND4J reads meaning into the stride of an axis of size 1, so dense arrays get its own.
    for (char order : new char[] {'c', 'f'}) {
      long[] dense = Layouts.denseStrides(shape, order);
      if (stepAlike(shape, strides, dense)) {
        return JarositeArray.over(buffer, shape, dense, 0, order);
      }
    }
    return JarositeArray.over(buffer, shape, strides, 0, Shape.getOrder(shape, strides, -1));
  }

  /**
   * Returns the memory from an array's first element to its last.
   *
   * @throws IndexOutOfBoundsException if the array's strides reach outside its buffer
   */
  public static Memory memoryOf(INDArray array) {
    if (array.isEmpty()) {
      return Memory.allocate(0, false);
    }
    JarositeBuffer buffer = JarositeBuffer.from(Operands.decompressed(array).data());
    if (buffer.wasClosed()) {
      throw new IllegalStateException("wanted an open array, got one that was closed");
    }
    if (Arrays.stream(array.stride()).anyMatch(stride -> stride < 0)) {
      throw new IllegalArgumentException(
          "wanted strides of 0 or more, got " + Arrays.toString(array.stride()));
    }
    buffer.markShared();
    long bytes = JarositeBuffer.bytes(array.dataType(), Layouts.span(array.shapeInfoJava()));
    return buffer.memory().slice(buffer.byteOffset(), bytes);
  }

  private static boolean stepAlike(long[] shape, long[] strides, long[] others) {
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] > 1 && strides[axis] != others[axis]) {
        return false;
      }
    }
    return true;
  }
}
