package dev.jarosite.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;

/** Writes the fields of a protocol buffer. Fields laid end to end are a message. */
public final class Protobuf {
  private Protobuf() {}

  /** Returns a field that holds some fields, or bytes. */
  public static byte[] message(int field, byte[]... parts) {
    byte[] content = join(parts);
    return join(varint(field << 3 | 2), varint(content.length), content);
  }

  public static byte[] number(int field, long value) {
    return join(varint(field << 3), varint(value));
  }

  public static byte[] text(int field, String text) {
    return message(field, text.getBytes(UTF_8));
  }

  /** Returns the parts end to end. */
  public static byte[] join(byte[]... parts) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Arrays.stream(parts).forEach(out::writeBytes);
    return out.toByteArray();
  }

  private static byte[] varint(long value) {
    return value >>> 7 == 0
        ? new byte[] {(byte) value}
        : join(new byte[] {(byte) (value | 0x80)}, varint(value >>> 7));
  }
}
