package dev.jarosite;

import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * Converts the elements of a string tensor to and from two flat forms. The engine's is n + 1
 * offsets and then the bytes. TensorFlow's is n offsets and then each string after its length.
 */
final class StringElements {
  private StringElements() {}

  static DenseArray store(long[] shape, List<byte[]> strings) {
    long table = (strings.size() + 1L) * Long.BYTES;
    long text = strings.stream().mapToLong(string -> string.length).sum();
    Memory memory = Memory.allocate(table + text, true);
    long end = 0;
    for (int i = 0; i < strings.size(); i++) {
      byte[] string = strings.get(i);
      memory.upload(table + end, ElementType.INT8, string, 0, string.length);
      end += string.length;
      memory.putBits((i + 1L) * Long.BYTES, Long.BYTES, end);
    }
    return new DenseArray(ElementType.UTF8, shape, memory, 0);
  }

  static List<byte[]> load(DenseArray array) {
    Memory memory = array.memory();
    long table = (array.count() + 1) * Long.BYTES;
    List<byte[]> strings = new ArrayList<>();
    for (long i = 0; i < array.count(); i++) {
      long start = memory.getBits(i * Long.BYTES, Long.BYTES);
      long end = memory.getBits((i + 1) * Long.BYTES, Long.BYTES);
      byte[] string = new byte[Math.toIntExact(end - start)];
      memory.download(table + start, ElementType.INT8, string, 0, string.length);
      strings.add(string);
    }
    return strings;
  }

  /** Returns TensorFlow's form. */
  static byte[] encode(List<byte[]> strings) {
    ByteBuffer table = ByteBuffer.allocate(Math.multiplyExact(strings.size(), Long.BYTES));
    table.order(ByteOrder.nativeOrder());
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (byte[] string : strings) {
      table.putLong(text.size());
      Protobuf.writeVarint(text, string.length);
      text.writeBytes(string);
    }
    ByteBuffer whole = ByteBuffer.allocate(Math.addExact(table.capacity(), text.size()));
    return whole.put(table.array()).put(text.toByteArray()).array();
  }

  /** Consumes a buffer that holds so many strings in TensorFlow's form. */
  static List<byte[]> decode(ByteBuffer data, long count) {
    ByteBuffer table = data.slice().order(ByteOrder.nativeOrder());
    int tableBytes = within(count * Long.BYTES, table.limit());
    ByteBuffer text = table.duplicate().position(tableBytes).slice();
    List<byte[]> strings = new ArrayList<>();
    for (long i = 0; i < count; i++) {
      // Strings may not overlap, or a small buffer could stand for any amount of text.
      int gap = within(table.getLong() - text.position(), text.remaining());
      long length = Protobuf.readVarint(text.position(text.position() + gap));
      byte[] string = new byte[within(length, text.remaining())];
      text.get(string);
      strings.add(string);
    }
    data.position(data.limit());
    return strings;
  }

  private static int within(long bytes, int available) {
    if (bytes < 0 || bytes > available) {
      throw new IllegalArgumentException(
          "wanted offsets and then strings after their lengths, got bytes that are damaged or cut");
    }
    return (int) bytes;
  }
}
