package dev.jarosite.differential;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;

/** A result, copied out of the backend so that it can travel between JVMs. */
final class Value implements Serializable {
  private static final long serialVersionUID = 1;

  /** The type and shape of an array, or the class of anything else. */
  private final String kind;

  /** Doubles, longs or strings; null if only the kind counts. */
  private final Object[] elements;

  private final double tolerance;

  private Value(String kind, Object[] elements, double tolerance) {
    this.kind = kind;
    this.elements = elements;
    this.tolerance = tolerance;
  }

  /** Flattens an array, a number, text, a Java array or a list of those. */
  static List<Value> listOf(Object result) {
    if (result instanceof Object[]) {
      return listOf(Arrays.asList((Object[]) result));
    }
    if (result instanceof List) {
      return ((List<?>) result)
          .stream().flatMap(part -> listOf(part).stream()).collect(Collectors.toList());
    }
    return List.of(of(result));
  }

  /** Returns the value that a sample expects. */
  static Value expected(ArraySpec spec) {
    return spec.hasValues()
        ? ofArray(spec.create(0))
        : new Value(kind(spec.type, spec.shape), null, 0);
  }

  /** Returns how {@code actual} differs from this value, if it does. */
  Optional<String> difference(Value actual, double leastTolerance) {
    if (!kind.equals(actual.kind)) {
      return Optional.of("wanted " + kind + ", got " + actual.kind);
    }
    double allowed = Math.max(tolerance, leastTolerance);
    for (int i = 0; elements != null && i < elements.length; i++) {
      if (!close(elements[i], actual.elements[i], allowed)) {
        return Optional.of(
            String.format("%s at %d: wanted %s, got %s", kind, i, excerpt(i), actual.excerpt(i)));
      }
    }
    return Optional.empty();
  }

  /** Returns the string that this value was made of. */
  String text() {
    String list = (String) elements[0];
    return list.substring(1, list.length() - 1);
  }

  @Override
  public String toString() {
    return kind;
  }

  private static Value of(Object result) {
    if (result instanceof Value) {
      return (Value) result;
    }
    if (result instanceof INDArray) {
      return ofArray((INDArray) result);
    }
    if (result instanceof Double || result instanceof Float) {
      return new Value(
          "real", new Object[] {((Number) result).doubleValue()}, tolerance(DataType.FLOAT));
    }
    return new Value("text", new Object[] {Arrays.deepToString(new Object[] {result})}, 0);
  }

  private static Value ofArray(INDArray array) {
    DataType type = array.dataType();
    // ND4J's shapeless empty array counts as an empty vector.
    long[] shape = array.isEmpty() && array.rank() == 0 ? new long[] {0} : array.shape();
    Object[] elements;
    if (array.isEmpty()) {
      elements = new Object[0];
    } else if (array.isS()) {
      elements = LongStream.range(0, Shape.lengthOf(shape)).mapToObj(array::getString).toArray();
    } else if (type.isFPType()) {
      elements =
          Arrays.stream(array.dup('c').castTo(DataType.DOUBLE).data().asDouble()).boxed().toArray();
    } else {
      elements =
          Arrays.stream(array.dup('c').castTo(DataType.INT64).data().asLong()).boxed().toArray();
    }
    return new Value(kind(type, shape), elements, tolerance(type));
  }

  private static String kind(DataType type, long[] shape) {
    return type + Arrays.toString(shape);
  }

  /** Stock rounds half types after every step, and has float constants in its double formulas. */
  private static double tolerance(DataType type) {
    switch (type) {
      case BFLOAT16:
        return 6e-2;
      case HALF:
        return 1e-2;
      case FLOAT:
        return 5e-5;
      default:
        return 1e-6;
    }
  }

  private static boolean close(Object wanted, Object got, double tolerance) {
    if (wanted.equals(got)) {
      return true;
    }
    if (!(wanted instanceof Double) || !Double.isFinite((Double) wanted)) {
      return false;
    }
    return Math.abs((Double) wanted - (Double) got) <= tolerance * (1 + Math.abs((Double) wanted));
  }

  private String excerpt(int start) {
    return Arrays.toString(
        Arrays.copyOfRange(elements, start, Math.min(start + 3, elements.length)));
  }
}
