package dev.jarosite.nd4j.internal.memory;

import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import java.io.DataOutput;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Moves elements between native memory and the big-endian form of ND4J's streams. */
public final class BigEndian {
  /** So much is allocated on the word of a header alone. */
  static final long TRUSTED_BYTES = 16L << 20;

  /** Beyond that, memory is at most 2^3 times what the stream has delivered. */
  private static final int GROWTH_SHIFT = 3;

  private static final int CHUNK_BYTES = 64 * 1024;

  private BigEndian() {}

  public static void write(Memory memory, long offset, long bytes, int width, DataOutput out)
      throws IOException {
    byte[] chunk = new byte[(int) Math.min(bytes, CHUNK_BYTES)];
    for (long done = 0; done < bytes; done += chunk.length) {
      int count = (int) Math.min(chunk.length, bytes - done);
      memory.download(offset + done, ElementType.INT8, chunk, 0, count);
      swap(chunk, width);
      out.write(chunk, 0, count);
    }
  }

  public static void read(Memory memory, long offset, long bytes, int width, InputStream in)
      throws IOException {
    readPart(memory, offset, 0, bytes, bytes, width, in);
  }

  /**
   * Reads as much as a header claims into new memory. A stream does not tell its length, so the
   * memory grows with what arrives, and a damaged header is refused before its size is allocated.
   */
  public static Memory readClaimed(long bytes, int width, InputStream in) throws IOException {
    int shift = 0;
    while ((bytes >> shift) > TRUSTED_BYTES) {
      shift += GROWTH_SHIFT;
    }
    Memory memory = Memory.allocate(0, false);
    for (; shift >= 0; shift -= GROWTH_SHIFT) {
      Memory larger;
      long done = memory.size();
      try (Memory smaller = memory) {
        larger = Memory.allocate((bytes >> shift) & -width, false);
        larger.copyFrom(0, smaller, 0, done);
      }
      memory = larger;
      try {
        readPart(memory, 0, done, memory.size(), bytes, width, in);
      } catch (IOException e) {
        memory.close();
        throw e;
      }
    }
    return memory;
  }

  /** Reads the bytes from {@code start} to {@code end} of data that has {@code total}. */
  private static void readPart(
      Memory memory, long offset, long start, long end, long total, int width, InputStream in)
      throws IOException {
    byte[] chunk = new byte[(int) Math.min(end - start, CHUNK_BYTES)];
    for (long done = start; done < end; done += chunk.length) {
      int wanted = (int) Math.min(chunk.length, end - done);
      int got = in.readNBytes(chunk, 0, wanted);
      if (got < wanted) {
        throw new EOFException(
            "cut or damaged: wanted " + total + " bytes of data, got " + (done + got));
      }
      swap(chunk, width);
      memory.upload(offset + done, ElementType.INT8, chunk, 0, got);
    }
  }

  /** Converts in place between native and big-endian order, in either direction. */
  public static void swap(byte[] bytes, int width) {
    ByteBuffer to = ByteBuffer.wrap(bytes);
    ByteBuffer from = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    if (width == Long.BYTES) {
      to.asLongBuffer().put(from.asLongBuffer());
    } else if (width == Integer.BYTES) {
      to.asIntBuffer().put(from.asIntBuffer());
    } else if (width == Short.BYTES) {
      to.asShortBuffer().put(from.asShortBuffer());
    }
  }
}
