package dev.jarosite.nd4j.internal.array;

import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.RunCall;
import dev.jarosite.nd4j.JarositeBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * The short way for work on small arrays of one float type, whose elements follow each other in c
 * or f order. Each method that returns false has done nothing.
 */
public final class Runs {
  private Runs() {}

  /** The arrays must have one shape and order. Takes a null y for an op of x alone. */
  public static boolean map(Op op, INDArray x, INDArray y, INDArray z) {
    int length = length(z);
    JarositeBuffer first = length == 0 ? null : bufferIfAlike(x, z);
    JarositeBuffer second = y == null || first == null ? first : bufferIfAlike(y, z);
    if (second == null) {
      return false;
    }
    JarositeBuffer result = Operands.bufferInScope(z);
    return RunCall.map(
        op,
        result.elementType(),
        length,
        first.memory(),
        first.byteOffset(),
        y == null ? null : second.memory(),
        second.byteOffset(),
        result.memory(),
        result.byteOffset());
  }

  /** The number takes the arrays' type. */
  static boolean map(Op op, INDArray x, Number y, INDArray z) {
    int length = length(z);
    JarositeBuffer first = length == 0 ? null : bufferIfAlike(x, z);
    if (first == null) {
      return false;
    }
    JarositeBuffer result = Operands.bufferInScope(z);
    ElementType type = result.elementType();
    return RunCall.mapWithScalar(
        op,
        type,
        length,
        first.memory(),
        first.byteOffset(),
        type.fromNumber(y),
        result.memory(),
        result.byteOffset());
  }

  static boolean copy(INDArray source, INDArray target) {
    int length = length(target);
    JarositeBuffer from = length == 0 ? null : bufferIfAlike(source, target);
    if (from == null) {
      return false;
    }
    JarositeBuffer to = Operands.bufferInScope(target);
    long bytes = (long) length * to.elementType().width();
    to.memory().copyFrom(to.byteOffset(), from.memory(), from.byteOffset(), bytes);
    return true;
  }

  /** Returns whether {@link #fold} can take an array. */
  static boolean folds(INDArray x) {
    int length = length(x);
    return length > 0 && length <= RunCall.LONGEST_FOLDED;
  }

  static double fold(RunCall.Fold fold, INDArray x) {
    JarositeBuffer buffer = Operands.bufferInScope(x);
    return RunCall.fold(
        fold, buffer.elementType(), length(x), buffer.memory(), buffer.byteOffset());
  }

  /** Takes matrices whose sizes fit. */
  public static boolean multiply(INDArray a, INDArray b, INDArray c) {
    INDArray[] arrays = {a, b, c};
    Memory[] memories = new Memory[arrays.length];
    long[] offsets = new long[arrays.length];
    int orders = 0;
    for (int i = 0; i < arrays.length; i++) {
      INDArray matrix = arrays[i];
      if (length(matrix) == 0 || matrix.data().dataType() != c.data().dataType()) {
        return false;
      }
      JarositeBuffer buffer = Operands.bufferInScope(matrix);
      memories[i] = buffer.memory();
      offsets[i] = buffer.byteOffset();
      orders |= matrix.shape()[1] > 1 && matrix.stride()[1] != 1 ? 1 << i : 0;
    }
    int[] sizes = {(int) a.shape()[0], (int) a.shape()[1], (int) b.shape()[1]};
    ElementType type = JarositeBuffer.from(c.data()).elementType();
    return RunCall.multiply(type, sizes, orders, memories, offsets);
  }

  /** Returns the length of a small array of floats or doubles in c or f order, or else 0. */
  private static int length(INDArray array) {
    if (!(array.data() instanceof JarositeBuffer) || array.isEmpty()) {
      return 0;
    }
    ElementType type = ((JarositeBuffer) array.data()).elementType();
    long[] shape = array.shape();
    long[] strides = array.stride();
    long fromFirst = 1;
    long fromLast = 1;
    boolean isF = type == ElementType.FLOAT || type == ElementType.DOUBLE;
    boolean isC = isF;
    for (int axis = 0, last = shape.length - 1; last >= 0; axis++, last--) {
      isF &= shape[axis] == 1 || strides[axis] == fromFirst;
      isC &= shape[last] == 1 || strides[last] == fromLast;
      fromFirst *= shape[axis];
      fromLast *= shape[last];
      if (shape[axis] < 1 || shape[axis] > RunCall.LONGEST || fromFirst > RunCall.LONGEST) {
        return 0;
      }
    }
    return isC || isF ? (int) fromFirst : 0;
  }

  /** Returns null unless the array has the type and the layout of a run. */
  private static JarositeBuffer bufferIfAlike(INDArray array, INDArray run) {
    if (array != run) {
      long[] shape = array.shape();
      long[] wanted = run.shape();
      if (shape.length != wanted.length
          || !(array.data() instanceof JarositeBuffer)
          || array.data().dataType() != run.data().dataType()) {
        return null;
      }
      long[] strides = array.stride();
      long[] steps = run.stride();
      for (int axis = 0; axis < shape.length; axis++) {
        if (shape[axis] != wanted[axis] || (shape[axis] != 1 && strides[axis] != steps[axis])) {
          return null;
        }
      }
    }
    return Operands.bufferInScope(array);
  }
}
