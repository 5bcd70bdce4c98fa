package dev.jarosite.bench;

import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Makes the array that a word describes: {@code f32[4,3]} is drawn from -2 to 2, {@code
 * i32[9]~0..5} from that range, and {@code i32[2]=7,8} has those values. The draws are Java's, so
 * every backend gets the same.
 */
final class Operand {
  private static final Pattern SYNTAX =
      Pattern.compile("(\\w+)\\[([\\d,]*)](?:~(.+)\\.\\.(.+)|=(.+))?");
  private static final Map<String, DataType> TYPES =
      Map.of(
          "f16", DataType.FLOAT16,
          "f32", DataType.FLOAT,
          "f64", DataType.DOUBLE,
          "i32", DataType.INT32,
          "i64", DataType.INT64,
          "u8", DataType.UINT8,
          "bool", DataType.BOOL);

  private Operand() {}

  static INDArray create(String word, long seed) {
    Matcher parts = SYNTAX.matcher(word);
    if (!parts.matches()) {
      throw new IllegalArgumentException("wanted an array such as f32[2,3], got " + word);
    }
    DataType type = TYPES.get(parts.group(1));
    long[] shape = integers(parts.group(2));
    double low = parts.group(3) == null ? -2 : Double.parseDouble(parts.group(3));
    double high = parts.group(4) == null ? 2 : Double.parseDouble(parts.group(4));
    double[] values =
        parts.group(5) != null
            ? reals(parts.group(5))
            : new Random(seed)
                .doubles(Arrays.stream(shape).reduce(1, Math::multiplyExact), low, high)
                .map(value -> type.isFPType() ? value : Math.floor(value))
                .toArray();
    return Nd4j.createFromArray(values).castTo(type).reshape('c', shape);
  }

  static double[] reals(String list) {
    return Pattern.compile(",")
        .splitAsStream(list)
        .filter(number -> !number.isEmpty())
        .mapToDouble(Double::parseDouble)
        .toArray();
  }

  static long[] integers(String list) {
    return Arrays.stream(reals(list)).mapToLong(Math::round).toArray();
  }
}
