package dev.jarosite.nd4j.internal.io;

import dev.jarosite.Npy;
import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.memory.Pointers;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The array factory's NumPy methods, on {@link Npy}. */
public final class NumpyArrays {
  private NumpyArrays() {}

  public static INDArray createFromNpyFile(File file) {
    try {
      return Npy.read(file.toPath(), Dense::allocate).array;
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  public static Map<String, INDArray> createFromNpzFile(File file) throws IOException {
    Map<String, INDArray> arrays = new LinkedHashMap<>();
    Npy.readArchive(file.toPath(), Dense::allocate)
        .forEach((name, dense) -> arrays.put(name, dense.array));
    return arrays;
  }

  /** Copies the array out of a file's bytes. A pointer without a limit is taken on trust. */
  public static INDArray createFromNpyPointer(Pointer file) {
    PointerStream in = new PointerStream(file);
    try {
      return Npy.read("the .npy bytes", in, in.size, Dense::allocate).array;
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    } finally {
      Reference.reachabilityFence(file);
    }
  }

  public static INDArray createFromNpyHeaderPointer(Pointer file) {
    return createFromNpyPointer(file);
  }

  /** Returns the bytes of a file; the pointer's capacity is their count. */
  public static Pointer convertToNumpy(INDArray array) {
    long[] shape = array.isEmpty() && array.rank() == 0 ? new long[] {0} : array.shape();
    Npy.Layout layout = new Npy.Layout(numpyType(array.dataType()), shape, false);
    byte[] header = Npy.header(layout);
    long bytes = header.length + layout.byteCount();
    if (bytes > Integer.MAX_VALUE) {
      // Every caller in ND4J passes the result through one ByteBuffer.
      throw new IllegalArgumentException(
          "ND4J writes .npy files of under 2 GiB, but this array needs " + bytes + " bytes");
    }
    Memory file = Memory.allocate(bytes, false);
    file.upload(0, ElementType.INT8, header, 0, header.length);
    if (!array.isEmpty()) {
      JarositeBuffer elements =
          JarositeBuffer.wrap(array.dataType(), file.slice(header.length, layout.byteCount()));
      JarositeArray.owning(elements, shape, Layouts.denseStrides(shape, 'c'), 'c').assign(array);
    }
    return Pointers.typed(file, ElementType.INT8, 0, bytes);
  }

  /** Returns where the elements start in a file's bytes. */
  public static Pointer elementsOf(Pointer file) {
    ByteBuffer start = window(addressOf(file), 12).order(ByteOrder.LITTLE_ENDIAN);
    long headerBytes = start.get(6) == 1 ? 10 + start.getChar(8) : 12L + start.getInt(8);
    return new Address(addressOf(file) + headerBytes);
  }

  private static DataType nd4jType(Npy.Type type) {
    switch (type) {
      case FLOAT16:
        return DataType.HALF;
      case FLOAT32:
        return DataType.FLOAT;
      case FLOAT64:
        return DataType.DOUBLE;
      case INT8:
        return DataType.INT8;
      case INT16:
        return DataType.INT16;
      case INT32:
        return DataType.INT32;
      case INT64:
        return DataType.INT64;
      case UINT8:
        return DataType.UINT8;
      default:
        return DataType.valueOf(type.name());
    }
  }

  private static Npy.Type numpyType(DataType type) {
    return Arrays.stream(Npy.Type.values())
        .filter(candidate -> nd4jType(candidate) == type)
        .findFirst()
        .orElseThrow(
            () -> new IllegalArgumentException("wanted a type that NumPy has, got " + type));
  }

  private static long addressOf(Pointer pointer) {
    return pointer.address() + pointer.position() * pointer.sizeof();
  }

  private static ByteBuffer window(long address, int length) {
    return new Address(address).capacity(length).asByteBuffer();
  }

  /** Bytes that something else owns. */
  private static final class Address extends BytePointer {
    Address(long address) {
      this.address = address;
    }
  }

  /** A new array, as the reader fills it. */
  private static final class Dense implements Npy.Elements {
    final INDArray array;

    private Dense(INDArray array) {
      this.array = array;
    }

    static Dense allocate(Npy.Layout layout) {
      char order = layout.fortranOrder() ? 'f' : 'c';
      return new Dense(Nd4j.createUninitialized(nd4jType(layout.type()), layout.shape(), order));
    }

    @Override
    public ByteBuffer window(long offset, int length) {
      return JarositeBuffer.from(array.data()).memory().bufferToFill(offset, length);
    }
  }

  /** Reads native memory up to a pointer's limit. */
  private static final class PointerStream extends InputStream {
    final long size;
    private final long address;
    private long offset;

    PointerStream(Pointer pointer) {
      address = addressOf(pointer);
      size =
          pointer.limit() == 0
              ? Long.MAX_VALUE
              : (pointer.limit() - pointer.position()) * pointer.sizeof();
    }

    @Override
    public int read() {
      return offset < size ? Byte.toUnsignedInt(window(address + offset++, 1).get()) : -1;
    }

    @Override
    public int read(byte[] bytes, int start, int length) {
      int count = (int) Math.min(length, size - offset);
      if (count == 0) {
        return length == 0 ? 0 : -1;
      }
      window(address + offset, count).get(bytes, start, count);
      offset += count;
      return count;
    }
  }
}
