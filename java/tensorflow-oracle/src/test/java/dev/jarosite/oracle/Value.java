package dev.jarosite.oracle;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;

/** A tensor that belongs to neither engine. The numbers of strings are their encoded bytes. */
public final class Value {
  private static final Map<String, String> DRAWN_TYPES =
      Map.of(
          "f", "FLOAT", "p", "FLOAT", "d", "DOUBLE", "i", "INT32", "n", "INT32", "l", "INT64", "u",
          "UINT8", "b", "BOOL");

  /** The name of a DataType. */
  public final String type;

  public final long[] shape;
  final double[] numbers;

  Value(String type, long[] shape, double[] numbers) {
    this.type = type;
    this.shape = shape;
    this.numbers = numbers;
  }

  /** Reads what a tensor wrote to a buffer. */
  public static Value of(String type, long[] shape, ByteBuffer bytes) {
    bytes.order(ByteOrder.nativeOrder());
    DoubleStream.Builder numbers = DoubleStream.builder();
    while (bytes.hasRemaining()) {
      numbers.add(next(type, bytes));
    }
    return new Value(type, shape, numbers.build().toArray());
  }

  /** Draws the values of a term such as {@code f<2,3>}. */
  public static Value drawn(Term term, Random random) {
    Map<String, DoubleSupplier> special =
        Map.of(
            "f", () -> (float) (4 * random.nextDouble() - 2),
            "d", () -> 4 * random.nextDouble() - 2,
            "p", () -> (float) (0.1 + 0.8 * random.nextDouble()),
            "n", () -> random.nextInt(4),
            "u", () -> random.nextInt(256),
            "b", () -> random.nextInt(2));
    DoubleSupplier nonzero = () -> (1 + random.nextInt(9)) * (random.nextBoolean() ? 1 : -1);
    long count = Arrays.stream(term.sizes()).reduce(1, Math::multiplyExact);
    DoubleStream numbers = DoubleStream.generate(special.getOrDefault(term.text, nonzero));
    return new Value(DRAWN_TYPES.get(term.text), term.sizes(), numbers.limit(count).toArray());
  }

  /** Reads a number, a boolean or nested arrays of them. The first gives the type. */
  public static Value literal(Term term) {
    DoubleStream.Builder shape = DoubleStream.builder();
    List<Term> level = List.of(term);
    while (!level.isEmpty() && level.get(0).kind == Term.Kind.ARRAY) {
      shape.add(level.get(0).parts.size());
      List<Term> inner = new ArrayList<>();
      level.forEach(array -> inner.addAll(array.parts));
      level = inner;
    }
    return new Value(
        level.isEmpty() ? "INT32" : typeOf(level.get(0).text),
        shape.build().mapToLong(size -> (long) size).toArray(),
        level.stream().mapToDouble(word -> numberOf(word.text)).toArray());
  }

  /** Returns the elements as a tensor takes them. */
  public ByteBuffer bytes() {
    ByteBuffer bytes = ByteBuffer.allocate(numbers.length * Long.BYTES);
    bytes.order(ByteOrder.nativeOrder());
    for (double number : numbers) {
      switch (type) {
        case "FLOAT":
          bytes.putFloat((float) number);
          break;
        case "DOUBLE":
          bytes.putDouble(number);
          break;
        case "INT32":
          bytes.putInt((int) number);
          break;
        case "INT64":
          bytes.putLong((long) number);
          break;
        default:
          bytes.put((byte) number);
      }
    }
    return bytes.flip();
  }

  void assertMatches(Value expected, String where) {
    assertEquals(expected.type, type, where);
    assertArrayEquals(expected.shape, shape, () -> where + ": " + this + " for " + expected);
    assertEquals(expected.numbers.length, numbers.length, where);
    double tolerance = type.equals("FLOAT") ? 1e-4 : type.equals("DOUBLE") ? 1e-9 : 0;
    for (int i = 0; i < numbers.length; i++) {
      double wanted = expected.numbers[i];
      boolean agrees =
          Double.isFinite(wanted)
              ? Math.abs(numbers[i] - wanted) <= tolerance * (0.1 + Math.abs(wanted))
              : Double.compare(numbers[i], wanted) == 0;
      assertTrue(agrees, where + ", element " + i + ": wanted " + wanted + ", got " + numbers[i]);
    }
  }

  @Override
  public String toString() {
    return type + Arrays.toString(shape);
  }

  private static String typeOf(String word) {
    if (word.matches("true|false")) {
      return "BOOL";
    }
    return word.matches("-?\\d+") ? "INT32" : word.endsWith("L") ? "INT64" : "FLOAT";
  }

  private static double numberOf(String word) {
    try {
      return Double.parseDouble(word.replace("true", "1").replace("false", "0").replace("L", ""));
    } catch (NumberFormatException e) {
      throw new AssertionError("wanted a name or a literal, got " + word, e);
    }
  }

  private static double next(String type, ByteBuffer bytes) {
    switch (type) {
      case "FLOAT":
        return bytes.getFloat();
      case "DOUBLE":
        return bytes.getDouble();
      case "INT32":
        return bytes.getInt();
      case "INT64":
        return (double) bytes.getLong();
      default:
        return Byte.toUnsignedInt(bytes.get());
    }
  }
}
