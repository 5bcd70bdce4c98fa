package dev.jarosite.horn.internal;

import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;

/** A file of unsigned bytes in the IDX format of MNIST. */
public final class IdxFile {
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

  /** Reads a file, whose name starts every failure. */
  public static IdxFile read(FileContents file) throws IOException {
    try (DataInputStream in = new DataInputStream(file.open())) {
      int[] shape = readShape(in);
      int wanted = byteCount(shape);
      long left = file.size - Integer.BYTES * (1L + shape.length);
      if (left != wanted) {
        String cause = left < wanted ? "cut short" : "damaged";
        throw new IOException(cause + ": wanted " + wanted + " bytes of data, got " + left);
      }
      byte[] bytes = new byte[wanted];
      in.readFully(bytes);
      return new IdxFile(file.name, shape, bytes);
    } catch (EOFException e) {
      throw new IOException(file.name + ": cut short", e);
    } catch (IOException e) {
      throw new IOException(file.name + ": " + e.getMessage(), e);
    }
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
