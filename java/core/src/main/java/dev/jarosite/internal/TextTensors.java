package dev.jarosite.internal;

import dev.jarosite.Tensor;
import java.nio.ByteBuffer;

/** Converts between tensors of strings, of any shape, and their strings in c order. */
public final class TextTensors {
  private TextTensors() {}

  /** Returns a tensor of a shape that has as many elements as there are strings. */
  public static Tensor<?> of(long[] shape, byte[][] strings) {
    if (strings.length == 0) {
      return Tensor.create(String.class, shape, ByteBuffer.allocate(0));
    }
    return reshaped(Tensor.create(strings), shape);
  }

  /** Returns a copy of the strings. */
  public static byte[][] strings(Tensor<?> tensor) {
    byte[][] strings = new byte[tensor.numElements()][];
    return strings.length == 0 ? strings : reshaped(tensor, strings.length).copyTo(strings);
  }

  private static Tensor<?> reshaped(Tensor<?> tensor, long... shape) {
    DenseArray elements = TensorSharing.unwrap(tensor);
    return TensorSharing.wrap(new DenseArray(elements.type(), shape, elements.memory(), 0));
  }
}
