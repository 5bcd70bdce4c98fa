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
    byte[] chunk = new byte[(int) Math.min(bytes, CHUNK_BYTES)];
    for (long done = 0; done < bytes; done += chunk.length) {
      int count = readChunk(in, chunk, done, bytes);
      swap(chunk, width);
      memory.upload(offset + done, ElementType.INT8, chunk, 0, count);
    }
  }

  /**
   * Allocates what a header claims. A stream does not tell its length, so if there is no room it is
   * read on, to tell a damaged header from an array that is too large.
   */
  public static Memory allocateClaimed(long bytes, InputStream in) throws IOException {
    try {
      return Memory.allocate(bytes, false);
    } catch (OutOfMemoryError e) {
      byte[] chunk = new byte[CHUNK_BYTES];
      for (long done = 0; done < bytes; done += chunk.length) {
        readChunk(in, chunk, done, bytes);
      }
      throw e;
    }
  }

  private static int readChunk(InputStream in, byte[] chunk, long done, long bytes)
      throws IOException {
    int wanted = (int) Math.min(chunk.length, bytes - done);
    int got = in.readNBytes(chunk, 0, wanted);
    if (got < wanted) {
      throw new EOFException(
          "cut or damaged: wanted " + bytes + " bytes of data, got " + (done + got));
    }
    return got;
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
