package dev.jarosite.nd4j.internal.io;

import dev.jarosite.internal.Pin;
import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.memory.Pointers;
import java.lang.ref.Reference;
import java.util.function.Consumer;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.DataTypeEx;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.compression.CompressedDataBuffer;
import org.nd4j.linalg.compression.CompressionDescriptor;
import org.nd4j.linalg.compression.CompressionType;
import org.nd4j.linalg.factory.Nd4j;

/**
 * The array factory's {@code convertDataEx} forms: casts between the types of compressed buffers.
 */
public final class Conversions {
  private Conversions() {}

  /** Replaces the array's buffer by a converted one. */
  public static INDArray convertDataEx(DataTypeEx from, INDArray source, DataTypeEx to) {
    if (source.isView()) {
      throw new UnsupportedOperationException("wanted a whole array to convert, got a view");
    }
    DataBuffer converted = convertDataEx(from, source.data(), to);
    source.setData(converted);
    source.markAsCompressed(converted instanceof CompressedDataBuffer);
    return source;
  }

  /** Returns a plain buffer of floats or doubles, or a compressed one of a narrower type. */
  public static DataBuffer convertDataEx(DataTypeEx from, DataBuffer source, DataTypeEx to) {
    DataType type = elementType(to);
    DataBuffer target;
    if (type == DataType.FLOAT || type == DataType.DOUBLE) {
      target = Nd4j.createBuffer(type, source.length(), true);
    } else {
      CompressionDescriptor descriptor = new CompressionDescriptor(source, to.name());
      descriptor.setCompressionType(CompressionType.LOSSY);
      descriptor.setCompressedLength(source.length() * type.width());
      target =
          new CompressedDataBuffer(new BytePointer(descriptor.getCompressedLength()), descriptor);
    }
    convertDataEx(from, source, to, target);
    return target;
  }

  public static void convertDataEx(
      DataTypeEx from, DataBuffer source, DataTypeEx to, DataBuffer target) {
    checkRoom(source, from, target.length());
    withPointer(source, pointer -> convertDataEx(from, pointer, to, target));
  }

  public static void convertDataEx(
      DataTypeEx from, Pointer source, DataTypeEx to, DataBuffer target) {
    checkRoom(target, to, target.length());
    withPointer(target, pointer -> convertDataEx(from, source, to, pointer, target.length()));
  }

  public static void convertDataEx(
      DataTypeEx from, Pointer source, DataTypeEx to, Pointer target, long length) {
    if (from == DataTypeEx.THRESHOLD) {
      ThresholdCompressor.decodeInto(source, wrap(to, target, length));
    } else if (to == DataTypeEx.THRESHOLD) {
      ThresholdCompressor.encodeInto(wrap(from, source, length), target);
    } else {
      wrap(to, target, length).assign(wrap(from, source, length));
    }
  }

  /** Lends a buffer's pointer, which stays valid although another thread closes the buffer. */
  @SuppressWarnings("try") // The pin is only held.
  static void withPointer(DataBuffer buffer, Consumer<Pointer> user) {
    try (Pin pin =
        buffer instanceof JarositeBuffer ? new Pin(((JarositeBuffer) buffer).memory()) : null) {
      user.accept(buffer.addressPointer());
    }
    Reference.reachabilityFence(buffer);
  }

  static INDArray vector(DataBuffer buffer) {
    return Nd4j.create(buffer, new long[] {buffer.length()});
  }

  /** Returns a vector over the caller's memory. */
  static INDArray wrap(DataTypeEx type, Pointer memory, long length) {
    DataType elementType = elementType(type);
    long bytes = JarositeBuffer.bytes(elementType, length);
    return vector(JarositeBuffer.wrap(elementType, Pointers.wrap(memory, bytes)));
  }

  /** Throws unless a buffer holds so many elements or, for a THRESHOLD code, its header. */
  static void checkRoom(DataBuffer buffer, DataTypeEx type, long length) {
    long wanted =
        type == DataTypeEx.THRESHOLD
            ? ThresholdCompressor.HEADER_WORDS * Integer.BYTES
            : length * elementType(type).width();
    // A hand-made view may claim more than its memory has.
    long held =
        buffer instanceof CompressedDataBuffer
            ? ((CompressedDataBuffer) buffer).getCompressionDescriptor().getCompressedLength()
            : Math.min(buffer.length(), buffer.capacity() - buffer.offset())
                * buffer.getElementSize();
    if (held < wanted) {
      throw new IllegalArgumentException(
          "wanted " + wanted + " bytes of " + type + ", got " + held);
    }
  }

  private static DataType elementType(DataTypeEx type) {
    switch (type) {
      case INT8:
        return DataType.INT8;
      case UINT8:
        return DataType.UINT8;
      case INT16:
        return DataType.INT16;
      case UINT16:
        return DataType.UINT16;
      case FLOAT16:
        return DataType.HALF;
      case FLOAT:
        return DataType.FLOAT;
      case DOUBLE:
        return DataType.DOUBLE;
      default:
        throw new UnsupportedOperationException(
            "wanted an integer type, FLOAT16, FLOAT or DOUBLE, got " + type);
    }
  }
}
