package dev.jarosite.differential;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** An array as {@code tests/samples/README.md} writes it, such as {@code f32[2,3]~0..1}. */
final class ArraySpec {
  private static final Pattern SYNTAX =
      Pattern.compile("(\\w+)\\[([\\d,]*)](?:~(.+)\\.\\.(.+)|=(.*))?");
  private static final Map<String, DataType> TYPES =
      Map.ofEntries(
          Map.entry("bool", DataType.BOOL),
          Map.entry("f16", DataType.HALF),
          Map.entry("bf16", DataType.BFLOAT16),
          Map.entry("f32", DataType.FLOAT),
          Map.entry("f64", DataType.DOUBLE),
          Map.entry("i8", DataType.INT8),
          Map.entry("i16", DataType.INT16),
          Map.entry("i32", DataType.INT32),
          Map.entry("i64", DataType.INT64),
          Map.entry("u8", DataType.UINT8),
          Map.entry("u16", DataType.UINT16),
          Map.entry("u32", DataType.UINT32),
          Map.entry("u64", DataType.UINT64),
          Map.entry("str", DataType.UTF8));

  final DataType type;
  final long[] shape;
  private final int length;
  private final double low;
  private final double high;
  private final String[] values;

  ArraySpec(String text) {
    Matcher parts = SYNTAX.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException("wanted an array such as f32[2,3], got " + text);
    }
    type = type(parts.group(1));
    shape =
        parts.group(2).isEmpty()
            ? new long[0]
            : Arrays.stream(parts.group(2).split(",")).mapToLong(Long::parseLong).toArray();
    length = Math.toIntExact(Arrays.stream(shape).reduce(1, Math::multiplyExact));
    if (parts.group(3) != null) {
      low = number(parts.group(3));
      high = number(parts.group(4));
    } else if (type.isIntType()) {
      low = 1;
      high = 10;
    } else {
      low = type.isFPType() ? -2 : 0;
      high = 2;
    }
    values = parts.group(5) == null ? null : parts.group(5).split(",", -1);
    if (values != null && values.length != 1 && values.length != length) {
      throw new IllegalArgumentException("wanted 1 or " + length + " values in " + text);
    }
  }

  static DataType type(String name) {
    if (!TYPES.containsKey(name)) {
      throw new IllegalArgumentException("wanted one of " + TYPES.keySet() + ", got " + name);
    }
    return TYPES.get(name);
  }

  static double number(String text) {
    return Double.parseDouble(text.replace("nan", "NaN").replace("inf", "Infinity"));
  }

  boolean hasValues() {
    return values != null;
  }

  /** Returns the array in c order, as the input of a call at the given position. */
  INDArray create(int position) {
    if (length == 0) {
      return Nd4j.create(type, shape);
    }
    IntStream indices = IntStream.range(0, length);
    if (type == DataType.UTF8) {
      String[] strings = indices.mapToObj(k -> text(position, k)).toArray(String[]::new);
      return shape.length == 0
          ? Nd4j.scalar(strings[0])
          : Nd4j.create(Arrays.asList(strings), shape);
    }
    INDArray wide =
        type.isFPType()
            ? Nd4j.createFromArray(indices.mapToDouble(k -> real(position, k)).toArray())
            : Nd4j.createFromArray(indices.mapToLong(k -> integer(position, k)).toArray());
    return wide.castTo(type).reshape('c', shape);
  }

  private String given(int index) {
    return values[index % values.length];
  }

  private String text(int position, int index) {
    return hasValues() ? given(index).replace('+', ' ') : Long.toString(integer(position, index));
  }

  private long integer(int position, int index) {
    return hasValues()
        ? new BigDecimal(given(index)).longValue()
        : (long) Math.floor(real(position, index));
  }

  private double real(int position, int index) {
    if (hasValues()) {
      return number(given(index));
    }
    long bits = (position * 1000003L + index + 1) * 0x9E3779B97F4A7C15L;
    bits = (bits ^ (bits >>> 30)) * 0xBF58476D1CE4E5B9L;
    bits = (bits ^ (bits >>> 27)) * 0x94D049BB133111EBL;
    bits ^= bits >>> 31;
    return low + (bits >>> 40) * 0x1p-24 * (high - low);
  }
}
