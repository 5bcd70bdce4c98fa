package dev.jarosite.horn.internal;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** A file of unsigned bytes in the IDX format of MNIST. */
public final class IdxFile {
  private static final int GZIP_MAGIC = 0x1F8B;
  private static final int UNSIGNED_BYTES = 0x08;
  private static final int MAX_BYTES = Integer.MAX_VALUE - 8;

  public final String name;
  public final int[] shape;
  public final byte[] bytes;

  private IdxFile(String name, int[] shape, byte[] bytes) {
    this.name = name;
    this.shape = shape;
    this.bytes = bytes;
  }

  /** Reads and closes a stream, gzipped or not. Every failure starts with {@code name}. */
  public static IdxFile read(String name, InputStream source) throws IOException {
    try (source;
        DataInputStream in = new DataInputStream(unzipped(source))) {
      int[] shape = readShape(in);
      int wanted = byteCount(shape);
      // This grows with what arrives, so a false header cannot exhaust the heap.
      byte[] bytes = in.readNBytes(wanted);
      if (bytes.length < wanted) {
        throw new IOException(
            "cut short: wanted " + wanted + " bytes of data, got " + bytes.length);
      }
      // Reading to the end also checks gzip's checksum.
      if (in.read() >= 0) {
        throw new IOException("wanted " + wanted + " bytes of data, got more");
      }
      return new IdxFile(name, shape, bytes);
    } catch (EOFException e) {
      throw new IOException(name + ": cut short", e);
    } catch (ZipException e) {
      throw new IOException(name + ": damaged gzip data: " + e.getMessage(), e);
    } catch (IOException e) {
      throw new IOException(name + ": " + e.getMessage(), e);
    }
  }

  /** Returns a stream of the contents, which are those of the source unless it is gzipped. */
  static InputStream unzipped(InputStream source) throws IOException {
    InputStream in = new BufferedInputStream(source);
    in.mark(2);
    int start = (in.read() << 8) | in.read();
    in.reset();
    return start == GZIP_MAGIC ? new GZIPInputStream(in) : in;
  }

  private static int[] readShape(DataInputStream in) throws IOException {
    int magic = in.readInt();
    if (magic >> 8 != UNSIGNED_BYTES) {
      throw new IOException(
          String.format("wanted an IDX file of bytes, got one that starts %08x", magic));
    }
    int rank = magic & 0xFF;
    if (rank == 0) {
      throw new IOException("wanted rank 1 or more, got rank 0");
    }
    int[] shape = new int[rank];
    for (int axis = 0; axis < rank; axis++) {
      shape[axis] = in.readInt();
    }
    return shape;
  }

  private static int byteCount(int[] shape) throws IOException {
    int count = 1;
    for (int size : shape) {
      if (size < 1 || size > MAX_BYTES / count) {
        throw new IOException("wanted from 1 byte to 2 GB, got shape " + Arrays.toString(shape));
      }
      count *= size;
    }
    return count;
  }
}
