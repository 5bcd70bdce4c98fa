package dev.jarosite.testing;

import static dev.jarosite.testing.Protobuf.join;
import static dev.jarosite.testing.Protobuf.message;
import static dev.jarosite.testing.Protobuf.number;
import static dev.jarosite.testing.Protobuf.text;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Writes small ONNX models field by field. All but {@link #model} give fields of a graph. */
public final class OnnxFiles {
  public static final int FLOAT = 1;
  public static final int INT64 = 7;
  public static final int STRING = 8;

  /** The bytes of the weights of {@link #dense}, which are [[1, -2], [3, 4], [-5, 6]]. */
  public static final byte[] WEIGHTS = floats(1, -2, 3, 4, -5, 6);

  private OnnxFiles() {}

  /** Returns a model of {@code product = x W} and {@code y = relu(product)}, which gives both. */
  public static byte[] dense() {
    return denseOn(message(9, WEIGHTS));
  }

  /** Returns {@link #dense}, with {@link #WEIGHTS} in another file. */
  public static byte[] denseWithWeightsIn(String file) {
    return denseOn(join(message(13, text(1, "location"), text(2, file)), number(14, 1)));
  }

  private static byte[] denseOn(byte[] values) {
    return model(
        input("x", FLOAT, "batch", 3),
        weights("w", values, 3, 2),
        node("MatMul", "x w", "product"),
        node("Relu", "product", "y"),
        output("y", FLOAT, "batch", 2),
        output("product", FLOAT, "batch", 2));
  }

  /** Returns a file of opset 17. */
  public static byte[] model(byte[]... graph) {
    return join(number(1, 8), message(7, graph), message(8, number(2, 17)));
  }

  /** Returns a node. Spaces separate the names of its inputs. */
  public static byte[] node(String op, String inputs, String output, byte[]... attributes) {
    byte[][] names =
        Arrays.stream(inputs.split(" ")).map(name -> text(1, name)).toArray(byte[][]::new);
    return message(1, join(names), text(2, output), text(4, op), join(attributes));
  }

  /** Returns an input. Each size is a number or a name. */
  public static byte[] input(String name, int type, Object... sizes) {
    return value(11, name, type, sizes);
  }

  public static byte[] output(String name, int type, Object... sizes) {
    return value(12, name, type, sizes);
  }

  /** Returns floats that claim some sizes, whatever the fields of {@code values} hold. */
  public static byte[] weights(String name, byte[] values, long... sizes) {
    byte[][] axes = Arrays.stream(sizes).mapToObj(size -> number(1, size)).toArray(byte[][]::new);
    return message(5, join(axes), number(2, FLOAT), text(8, name), values);
  }

  private static byte[] value(int field, String name, int type, Object... sizes) {
    byte[][] axes = Arrays.stream(sizes).map(OnnxFiles::axis).toArray(byte[][]::new);
    return message(field, text(1, name), message(2, message(1, number(1, type), message(2, axes))));
  }

  private static byte[] axis(Object size) {
    return message(1, size instanceof String ? text(2, (String) size) : number(1, (Integer) size));
  }

  private static byte[] floats(float... values) {
    ByteBuffer bytes = ByteBuffer.allocate(values.length * Float.BYTES);
    bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(values);
    return bytes.array();
  }
}
