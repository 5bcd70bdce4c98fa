package dev.jarosite.nd4j.internal.memory;

import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Collection;

/** The form of a UTF-8 buffer: n + 1 offsets of 64 bits, then the bytes of the n strings. */
public final class TextBuffers {
  private TextBuffers() {}

  public static byte[] encode(Collection<String> strings) {
    ByteBuffer offsets = ByteBuffer.allocate(Math.multiplyExact(strings.size() + 1, Long.BYTES));
    offsets.order(ByteOrder.nativeOrder()).putLong(0);
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (String string : strings) {
      text.writeBytes(string.getBytes(StandardCharsets.UTF_8));
      offsets.putLong(text.size());
    }
    return ByteBuffer.allocate(Math.addExact(offsets.capacity(), text.size()))
        .put(offsets.array())
        .put(text.toByteArray())
        .array();
  }

  /** Returns the number of strings: the one n whose offsets and text fill the memory exactly. */
  public static long count(Memory memory) {
    for (long count = 0; (count + 1) * Long.BYTES <= memory.size(); count++) {
      if ((count + 1) * Long.BYTES + offset(memory, count) == memory.size()) {
        return count;
      }
    }
    throw new IllegalArgumentException(
        "wanted offsets followed by their text, got " + memory.size() + " bytes of something else");
  }

  public static String decode(Memory memory, long count, long index) {
    if (index < 0 || index >= count) {
      throw new IllegalArgumentException(
          "wanted the index of one of " + count + " strings, got " + index);
    }
    long start = offset(memory, index);
    long end = offset(memory, index + 1);
    if (start < 0 || end < start || end > memory.size()) {
      throw new IllegalStateException(
          "string " + index + " has the damaged range " + start + " to " + end);
    }
    byte[] bytes = new byte[Math.toIntExact(end - start)];
    memory.download((count + 1) * Long.BYTES + start, ElementType.INT8, bytes, 0, bytes.length);
    return new String(bytes, StandardCharsets.UTF_8);
  }

  private static long offset(Memory memory, long index) {
    return memory.getBits(index * Long.BYTES, Long.BYTES);
  }
}
