package dev.jarosite.nd4j.internal.memory;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import dev.jarosite.nd4j.JarositeBuffer;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;

/**
 * The form of UINT32 and UINT64 arrays in SameDiff's files. ND4J's reader throws on those types,
 * and the only bytes that it hands to a backend unread are those of strings.
 *
 * <p>So they are stored as the offsets of so many empty strings, which any backend can load, and
 * after those a mark that names the type and the big-endian elements.
 */
public final class NumbersAsText {
  private static final List<DataType> TYPES = List.of(DataType.UINT32, DataType.UINT64);

  private NumbersAsText() {}

  /** Returns whether a type is stored in this form. */
  public static boolean covers(DataType type) {
    return TYPES.contains(type);
  }

  /** Takes a buffer of a type that this covers. */
  public static byte[] encode(JarositeBuffer numbers) {
    byte[] mark = markOf(numbers.dataType());
    byte[] elements = numbers.asBytes();
    int start = Math.toIntExact(offsetBytes(numbers.length()));
    ByteBuffer all = ByteBuffer.allocate(Math.addExact(start + mark.length, elements.length));
    return all.position(start).put(mark).put(elements).array();
  }

  /** Returns null for the bytes of real strings. */
  static JarositeBuffer decode(byte[] bytes, long count) {
    for (DataType type : TYPES) {
      byte[] mark = markOf(type);
      long start = offsetBytes(count);
      long size = count * type.width();
      if (count > 0
          && bytes.length == start + mark.length + size
          && ByteBuffer.wrap(bytes).getLong((int) start - Long.BYTES) == 0
          && ByteBuffer.wrap(bytes, (int) start, mark.length).equals(ByteBuffer.wrap(mark))) {
        byte[] elements = Arrays.copyOfRange(bytes, bytes.length - (int) size, bytes.length);
        BigEndian.swap(elements, type.width());
        Memory memory = Memory.allocate(size, false);
        memory.upload(0, ElementType.INT8, elements, 0, elements.length);
        return JarositeBuffer.wrap(type, memory);
      }
    }
    return null;
  }

  private static long offsetBytes(long count) {
    return (count + 1) * Long.BYTES;
  }

  private static byte[] markOf(DataType type) {
    return ("JAROSITE " + type.name()).getBytes(US_ASCII);
  }
}
