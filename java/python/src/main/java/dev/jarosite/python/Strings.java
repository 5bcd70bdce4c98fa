package dev.jarosite.python;

import dev.jarosite.Tensor;
import dev.jarosite.internal.TextTensors;
import dev.jarosite.nd4j.Nd4jTensors;
import dev.jarosite.types.UInt8;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Arrays of strings, which cross to Python as their bytes end to end and a length for each. */
public final class Strings {
  private Strings() {}

  public static boolean isText(INDArray array) {
    return array.isS();
  }

  /** Returns an array of strings. */
  public static INDArray pack(long[] shape, byte[] joined, int[] lengths) {
    ByteBuffer rest = ByteBuffer.wrap(joined);
    byte[][] strings = Arrays.stream(lengths).mapToObj(byte[]::new).toArray(byte[][]::new);
    Arrays.stream(strings).forEach(rest::get);
    return Nd4jTensors.toArray(TextTensors.of(shape, strings));
  }

  /** Returns the bytes, and the lengths in the shape of the array. */
  public static INDArray[] unpack(INDArray array) {
    Tensor<?> text = Nd4jTensors.toTensor(array);
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    IntBuffer lengths = IntBuffer.allocate(text.numElements());
    for (byte[] string : TextTensors.strings(text)) {
      joined.writeBytes(string);
      lengths.put(string.length);
    }
    ByteBuffer bytes = ByteBuffer.wrap(joined.toByteArray());
    return new INDArray[] {
      Nd4jTensors.toArray(Tensor.create(UInt8.class, new long[] {joined.size()}, bytes)),
      Nd4jTensors.toArray(Tensor.create(text.shape(), lengths.flip()))
    };
  }
}
