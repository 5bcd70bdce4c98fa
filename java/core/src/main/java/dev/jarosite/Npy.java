package dev.jarosite;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/**
 * Reads and writes NumPy's {@code .npy} files, and reads {@code .npz} archives.
 *
 * <p>The caller owns the memory, so an array may live anywhere and exceed 2 GB. A reader checks the
 * header against the size of the file before it asks for any. A cut or damaged file is an {@link
 * IOException} that names the file and the cause.
 */
public final class Npy {
  /** A multiple of every element size, so that no element straddles two windows. */
  private static final int WINDOW_BYTES = 1 << 20;

  /** Deflate cannot expand its input further, which bounds what a zip directory may claim. */
  private static final int DEFLATE_MAX_RATIO = 1032;

  private Npy() {}

  /** The element types, under NumPy's names. */
  public enum Type {
    BOOL('b', 1),
    INT8('i', 1),
    INT16('i', 2),
    INT32('i', 4),
    INT64('i', 8),
    UINT8('u', 1),
    UINT16('u', 2),
    UINT32('u', 4),
    UINT64('u', 8),
    FLOAT16('f', 2),
    FLOAT32('f', 4),
    FLOAT64('f', 8);

    final String code;
    final int width;

    Type(char kind, int width) {
      this.code = String.valueOf(kind) + width;
      this.width = width;
    }
  }

  /** The type, shape and order of a dense array. */
  public static final class Layout {
    private final Type type;
    private final long[] shape;
    private final boolean fortranOrder;
    private final long byteCount;

    /** Refuses a negative size, and a shape whose bytes do not fit in 63 bits. */
    public Layout(Type type, long[] shape, boolean fortranOrder) {
      this.type = Objects.requireNonNull(type, "type");
      this.shape = shape.clone();
      this.fortranOrder = fortranOrder;
      long bytes = type.width;
      boolean empty = false;
      for (long size : this.shape) {
        if (size < 0 || size > Long.MAX_VALUE / bytes) {
          throw new IllegalArgumentException(
              "wanted a shape of 0 to 2^63 bytes, got " + Arrays.toString(shape));
        }
        empty |= size == 0;
        bytes *= Math.max(size, 1);
      }
      this.byteCount = empty ? 0 : bytes;
    }

    public Type type() {
      return type;
    }

    public long[] shape() {
      return shape.clone();
    }

    /** Returns whether the first axis varies fastest. */
    public boolean fortranOrder() {
      return fortranOrder;
    }

    public long byteCount() {
      return byteCount;
    }
  }

  /** The memory of a dense array, in the machine's byte order. */
  @FunctionalInterface
  public interface Elements {
    /** Returns a buffer whose remaining bytes are the {@code length} bytes from {@code offset}. */
    ByteBuffer window(long offset, int length);
  }

  /**
   * Reads a file as a tensor.
   *
   * @throws IllegalArgumentException if the file's element type is no {@link DataType}
   */
  public static Tensor<?> readTensor(Path file) throws IOException {
    return read(file, NpyTensor::new).toTensor();
  }

  /** Reads a file into the memory that {@code allocate} returns. */
  public static <T extends Elements> T read(Path file, Function<Layout, T> allocate)
      throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return read(file.toString(), in, Files.size(file), allocate);
    }
  }

  /**
   * Reads one array from a stream, and leaves the stream just after it.
   *
   * @param name what messages call the stream
   * @param size the most bytes that the stream can hold
   */
  public static <T extends Elements> T read(
      String name, InputStream in, long size, Function<Layout, T> allocate) throws IOException {
    try {
      NpyHeader header = NpyHeader.read(in, size);
      T elements = allocate.apply(header.layout);
      fill(elements, header, in);
      return elements;
    } catch (ZipException | EOFException e) {
      throw new IOException(name + ": cut or damaged: " + causeOf(e), e);
    } catch (IOException e) {
      throw new IOException(name + ": " + e.getMessage(), e);
    }
  }

  /** Reads the arrays of a {@code .npz} archive, compressed or not, by name and in its order. */
  public static <T extends Elements> Map<String, T> readArchive(
      Path file, Function<Layout, T> allocate) throws IOException {
    Map<String, T> arrays = new LinkedHashMap<>();
    long fileSize = Files.size(file);
    try (ZipFile zip = new ZipFile(file.toFile())) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        String name = entry.getName();
        if (name.endsWith(".npy")) {
          String key = name.substring(0, name.length() - ".npy".length());
          arrays.put(key, readEntry(zip, entry, fileSize, allocate));
        }
      }
    } catch (ZipException | EOFException e) {
      throw new IOException(file + ": cut, damaged or not a zip archive: " + causeOf(e), e);
    }
    return arrays;
  }

  /** Writes an array to a stream, which stays open. */
  public static void write(OutputStream out, Layout layout, Elements elements) throws IOException {
    out.write(header(layout));
    long total = layout.byteCount;
    byte[] chunk = new byte[(int) Math.min(total, WINDOW_BYTES)];
    for (long offset = 0; offset < total; offset += chunk.length) {
      int length = (int) Math.min(total - offset, chunk.length);
      elements.window(offset, length).get(chunk, 0, length);
      out.write(chunk, 0, length);
    }
  }

  /** Returns the bytes that precede the elements in a file. */
  public static byte[] header(Layout layout) {
    return NpyHeader.encode(layout);
  }

  private static <T extends Elements> T readEntry(
      ZipFile zip, ZipEntry entry, long fileSize, Function<Layout, T> allocate) throws IOException {
    String name = zip.getName() + ", entry " + entry.getName();
    int ratio = entry.getMethod() == ZipEntry.STORED ? 1 : DEFLATE_MAX_RATIO;
    long size = Math.min(entry.getSize(), Math.min(entry.getCompressedSize(), fileSize) * ratio);
    try (CheckedInputStream in = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
      T elements = read(name, in, size, allocate);
      in.transferTo(OutputStream.nullOutputStream());
      if (in.getChecksum().getValue() != entry.getCrc()) {
        throw new IOException(name + ": damaged: the checksum does not match");
      }
      return elements;
    }
  }

  /** The JDK has no message for an offset past the end of a zip file. */
  private static String causeOf(IOException e) {
    return Objects.requireNonNullElse(e.getMessage(), "it points past its own end");
  }

  private static void fill(Elements elements, NpyHeader header, InputStream in) throws IOException {
    long total = header.layout.byteCount;
    byte[] chunk = new byte[(int) Math.min(total, WINDOW_BYTES)];
    for (long offset = 0; offset < total; offset += chunk.length) {
      int length = (int) Math.min(total - offset, chunk.length);
      int got = in.readNBytes(chunk, 0, length);
      if (got < length) {
        throw new IOException(
            "cut short: wanted " + total + " bytes of data, got " + (offset + got));
      }
      if (header.layout.type == Type.BOOL) {
        normalizeBooleans(chunk, length);
      } else if (!header.order.equals(ByteOrder.nativeOrder())) {
        swapBytes(chunk, length, header.layout.type.width);
      }
      elements.window(offset, length).put(chunk, 0, length);
    }
  }

  /** NumPy takes any byte but 0 as true, and the engine takes only 1. */
  private static void normalizeBooleans(byte[] bytes, int length) {
    for (int i = 0; i < length; i++) {
      bytes[i] = (byte) (bytes[i] == 0 ? 0 : 1);
    }
  }

  private static void swapBytes(byte[] bytes, int length, int width) {
    for (int start = 0; start < length; start += width) {
      for (int low = start, high = start + width - 1; low < high; low++, high--) {
        byte kept = bytes[low];
        bytes[low] = bytes[high];
        bytes[high] = kept;
      }
    }
  }
}
