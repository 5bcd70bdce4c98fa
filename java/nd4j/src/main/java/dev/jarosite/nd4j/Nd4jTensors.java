package dev.jarosite.nd4j;

import dev.jarosite.Tensor;
import dev.jarosite.internal.Call;
import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import dev.jarosite.internal.OpTable;
import dev.jarosite.internal.TensorSharing;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.engine.ElementTypes;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * Converts between a graph's tensors and ND4J's arrays without copying.
 *
 * <p>The two share their elements, so a write to the array shows in the tensor. Closing the tensor
 * leaves the array valid; closing the array that a tensor was made from closes both.
 */
public final class Nd4jTensors {
  private Nd4jTensors() {}

  /**
   * Returns a tensor of an array's elements. They are copied only if they are strings, are not
   * dense in c order, or lie in a workspace, whose memory will be reused.
   *
   * @throws IllegalArgumentException if a tensor cannot have the array's type
   */
  public static Tensor<?> toTensor(INDArray array) {
    ElementType type = ElementTypes.of(Operands.decompressed(array).dataType());
    if (array.isEmpty()) {
      long[] shape = array.rank() == 0 ? new long[] {0} : array.shape();
      // A buffer of no strings still has one offset.
      return TensorSharing.wrap(new DenseArray(type, shape, Memory.allocate(Long.BYTES, true), 0));
    }
    JarositeBuffer buffer = JarositeBuffer.from(shareable(array).data());
    return TensorSharing.wrap(
        new DenseArray(type, array.shape(), buffer.memory(), buffer.byteOffset()));
  }

  /** Returns an array of a tensor's elements, in c order and in no workspace. */
  public static INDArray toArray(Tensor<?> tensor) {
    DenseArray elements = TensorSharing.unwrap(tensor);
    DataType type = ElementTypes.dataType(elements.type().code());
    if (elements.count() == 0) {
      return JarositeArray.allocate(type, elements.shape(), 'c', false, null);
    }
    JarositeBuffer whole = JarositeBuffer.wrap(type, elements.memory());
    // As a view, the array cannot close memory that the tensor still uses.
    int width = elements.type().width();
    JarositeBuffer view = whole.view(elements.offset() / width, elements.bytes() / width);
    return JarositeArray.owning(view, elements.shape(), elements.strides(), 'c');
  }

  private static INDArray shareable(INDArray array) {
    if (array.isS()) {
      // ND4J's dup() goes through Java's strings, which lose bytes that are not UTF-8.
      INDArray copy = JarositeArray.allocate(DataType.UTF8, array.shape(), 'c', false, null);
      Call call = Operands.input(Call.begin(OpTable.named("identity")), array);
      Operands.storeText(Operands.output(call, copy).execute(), List.of(copy));
      return copy;
    }
    if (!array.isAttached() && isDense(array)) {
      JarositeBuffer.from(array.data()).markShared();
      return array;
    }
    return array.dup('c').detach();
  }

  private static boolean isDense(INDArray array) {
    long[] dense = Layouts.denseStrides(array.shape(), 'c');
    for (int axis = 0; axis < dense.length; axis++) {
      if (array.size(axis) > 1 && array.stride()[axis] != dense[axis]) {
        return false;
      }
    }
    return true;
  }
}
