package dev.jarosite;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** The little of Protocol Buffers' wire format that Java needs. The engine reads GraphDefs. */
final class Protobuf {
  private static final int VARINT = 0;
  private static final int FIXED_64 = 1;
  private static final int DELIMITED = 2;
  private static final int FIXED_32 = 5;

  private Protobuf() {}

  /** Throws unless the bytes are null or a sequence of whole fields. */
  static void checkWellFormed(byte[] message, String wanted) {
    if (message == null) {
      return;
    }
    ByteBuffer in = ByteBuffer.wrap(message);
    while (in.hasRemaining()) {
      long tag = readVarint(in);
      long length = tag >> 3 > 0 ? payloadLength((int) (tag & 7), in) : -1;
      if (length < 0 || length > in.remaining()) {
        throw new IllegalArgumentException(
            "wanted " + wanted + ", got bytes that are damaged or cut");
      }
      in.position(in.position() + (int) length);
    }
  }

  /** Reads a varint. One that is cut short or too long is an {@link IllegalArgumentException}. */
  static long readVarint(ByteBuffer in) {
    long value = 0;
    for (int shift = 0; shift < Long.SIZE && in.hasRemaining(); shift += 7) {
      byte next = in.get();
      value |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new IllegalArgumentException("wanted a varint, got bytes that are damaged or cut");
  }

  static void writeVarint(ByteArrayOutputStream out, int value) {
    int rest = value;
    for (; rest > 0x7F; rest >>>= 7) {
      out.write(rest | 0x80);
    }
    out.write(rest);
  }

  /** Returns how many bytes of a field remain after any varint, or -1 for an unknown wire type. */
  private static long payloadLength(int wireType, ByteBuffer in) {
    switch (wireType) {
      case VARINT:
        readVarint(in);
        return 0;
      case FIXED_64:
        return Long.BYTES;
      case DELIMITED:
        return readVarint(in);
      case FIXED_32:
        return Integer.BYTES;
      default:
        return -1;
    }
  }
}
