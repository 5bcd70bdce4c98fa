package dev.jarosite.bench;

import static dev.jarosite.testing.OnnxFiles.FLOAT;
import static dev.jarosite.testing.OnnxFiles.INT64;
import static dev.jarosite.testing.Protobuf.join;
import static dev.jarosite.testing.Protobuf.message;
import static dev.jarosite.testing.Protobuf.number;
import static dev.jarosite.testing.Protobuf.text;

import dev.jarosite.testing.OnnxFiles;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** ONNX models of common forms, with seeded weights. */
final class MadeModels {
  private static final int INTS_ATTRIBUTE = 7;

  private final List<byte[]> parts = new ArrayList<>();
  private final Random random = new Random(1);

  private MadeModels(Object... inputSizes) {
    parts.add(OnnxFiles.input("x", FLOAT, inputSizes));
  }

  static Map<String, byte[]> all() {
    Map<String, byte[]> all = new LinkedHashMap<>();
    all.put("Dense layers, one row", perceptron(1));
    all.put("Dense layers, 256 rows", perceptron(256));
    all.put("Residual convolutions", residual());
    all.put("Separable convolutions", separable());
    all.put("Transformer, 16 tokens", encoder(16));
    all.put("Transformer, 512 tokens", encoder(512));
    return all;
  }

  private static byte[] perceptron(int rows) {
    MadeModels model = new MadeModels(rows, 784);
    String hidden = model.node("Relu", model.dense("x", 784, 1024));
    hidden = model.node("Relu", model.dense(hidden, 1024, 1024));
    return model.ending(model.node("Softmax", model.dense(hidden, 1024, 10)), rows, 10);
  }

  private static byte[] residual() {
    MadeModels model = new MadeModels(1, 3, 128, 128);
    String image = "x";
    for (int width = 32, last = 3; width <= 256; last = width, width *= 2) {
      image = model.node("Relu", model.convolution(image, width, last, 3, 2, 1));
      String inner = model.node("Relu", model.convolution(image, width, width, 3, 1, 1));
      inner = model.convolution(inner, width, width, 3, 1, 1);
      image = model.node("Relu", model.node("Add", image + " " + inner));
    }
    return model.ending(model.node("GlobalAveragePool", image), 1, 256, 1, 1);
  }

  private static byte[] separable() {
    MadeModels model = new MadeModels(1, 3, 224, 224);
    String image = model.node("Relu", model.convolution("x", 32, 3, 3, 2, 1));
    for (int width = 32; width <= 256; width *= 2) {
      image = model.node("Relu", model.convolution(image, width, 1, 3, 2, width));
      image = model.node("Relu", model.convolution(image, 2 * width, width, 1, 1, 1));
    }
    return model.ending(model.node("GlobalAveragePool", image), 1, 512, 1, 1);
  }

  private static byte[] encoder(int tokens) {
    int width = 256;
    MadeModels model = new MadeModels(1, tokens, width);
    String states = "x";
    for (int layer = 0; layer < 4; layer++) {
      String queries = model.heads(states, width, 0, 2, 1, 3);
      String keys = model.heads(states, width, 0, 2, 3, 1);
      String values = model.heads(states, width, 0, 2, 1, 3);
      String shares = model.node("Softmax", model.node("MatMul", queries + " " + keys));
      String mixed = model.node("MatMul", shares + " " + values);
      mixed = model.reshaped(model.node("Transpose", mixed, ints("perm", 0, 2, 1, 3)), width);
      states = model.normalized(states, model.dense(mixed, width, width), width);
      String inner = model.node("Relu", model.dense(states, width, 4 * width));
      states = model.normalized(states, model.dense(inner, 4 * width, width), width);
    }
    return model.ending(states, 1, tokens, width);
  }

  private String heads(String x, int width, long... order) {
    String split = reshaped(dense(x, width, width), width / 64, 64);
    return node("Transpose", split, ints("perm", order));
  }

  private String normalized(String x, String residual, int width) {
    String sum = node("Add", x + " " + residual);
    return node("LayerNormalization", sum + " " + weights(4, width) + " " + weights(width, width));
  }

  private String dense(String x, int inputs, int outputs) {
    String product = node("MatMul", x + " " + weights(inputs, inputs, outputs));
    return node("Add", product + " " + weights(inputs, outputs));
  }

  private String convolution(String x, int filters, int seen, int side, int stride, int groups) {
    int terms = seen * side * side;
    return node(
        "Conv",
        x + " " + weights(terms, filters, seen, side, side) + " " + weights(terms, filters),
        ints("pads", side / 2, side / 2, side / 2, side / 2),
        ints("strides", stride, stride),
        message(5, text(1, "group"), number(3, groups), number(20, 2)));
  }

  /** Keeps the first two axes. */
  private String reshaped(String x, long... rest) {
    String name = "v" + parts.size();
    byte[] sizes = join(numbers(7, 0, 0), numbers(7, rest));
    parts.add(message(5, number(1, 2 + rest.length), number(2, INT64), text(8, name), sizes));
    return node("Reshape", x + " " + name);
  }

  /** They keep a sum of so many terms near the size of one. */
  private String weights(int terms, long... sizes) {
    int count = (int) Arrays.stream(sizes).reduce(1, Math::multiplyExact);
    ByteBuffer bytes = ByteBuffer.allocate(count * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    double bound = Math.sqrt(3.0 / terms);
    random.doubles(count, -bound, bound).forEach(value -> bytes.putFloat((float) value));
    String name = "v" + parts.size();
    parts.add(OnnxFiles.weights(name, message(9, bytes.array()), sizes));
    return name;
  }

  private String node(String op, String inputs, byte[]... attributes) {
    String name = "v" + parts.size();
    parts.add(OnnxFiles.node(op, inputs, name, attributes));
    return name;
  }

  private byte[] ending(String output, Object... sizes) {
    parts.add(OnnxFiles.output(output, FLOAT, sizes));
    return OnnxFiles.model(parts.toArray(new byte[0][]));
  }

  private static byte[] ints(String name, long... values) {
    return message(5, text(1, name), numbers(8, values), number(20, INTS_ATTRIBUTE));
  }

  private static byte[] numbers(int field, long... values) {
    return join(Arrays.stream(values).mapToObj(own -> number(field, own)).toArray(byte[][]::new));
  }
}
