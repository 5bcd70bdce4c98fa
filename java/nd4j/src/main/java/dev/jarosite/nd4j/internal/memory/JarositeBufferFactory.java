package dev.jarosite.nd4j.internal.memory;

import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.dl4j.Callers;
import java.nio.ByteBuffer;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.indexer.Indexer;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;

/** Makes buffers. The overloads that only name a type are in the superclasses. */
public final class JarositeBufferFactory extends BuffersFromValues {
  private static final int CHUNK_BYTES = 64 * 1024;

  private volatile DataBuffer.AllocationMode allocationMode =
      DataBuffer.AllocationMode.MIXED_DATA_TYPES;

  /** Called by ND4J. */
  public JarositeBufferFactory() {}

  /** Only remembered: every buffer is native memory. */
  @Override
  public void setAllocationMode(DataBuffer.AllocationMode mode) {
    allocationMode = mode;
  }

  @Override
  public DataBuffer.AllocationMode allocationMode() {
    return allocationMode;
  }

  @Override
  public DataBuffer create(DataType type, long length, boolean zeroed) {
    return create(type, length, zeroed, null);
  }

  @Override
  public DataBuffer create(DataType type, long length, boolean zeroed, MemoryWorkspace workspace) {
    if (JarositeBuffer.bytes(type, length) > BigEndian.TRUSTED_BYTES
        && Callers.includeStreamReader()) {
      // The length may be damaged. The buffer grows as it reads, and can then tell.
      return JarositeBuffer.allocate(type, 0, zeroed, null);
    }
    return JarositeBuffer.allocate(type, length, zeroed, workspace);
  }

  @Override
  public DataBuffer create(DataBuffer buffer, long offset, long length) {
    return JarositeBuffer.from(buffer).view(offset, length);
  }

  /** Copies native-order elements, starting {@code offset} elements past the position. */
  @Override
  public DataBuffer create(ByteBuffer source, DataType type, long length, long offset) {
    long skipped = JarositeBuffer.bytes(type, offset);
    long bytes = JarositeBuffer.bytes(type, length);
    if (skipped + bytes > source.remaining()) {
      throw new IllegalArgumentException(
          "wanted " + (skipped + bytes) + " bytes of " + type + ", got " + source.remaining());
    }
    ByteBuffer rest = source.duplicate().position(source.position() + (int) skipped);
    Memory memory = Memory.allocate(bytes, false);
    byte[] chunk = new byte[(int) Math.min(bytes, CHUNK_BYTES)];
    for (long done = 0; done < bytes; done += chunk.length) {
      int count = (int) Math.min(chunk.length, bytes - done);
      rest.get(chunk, 0, count);
      memory.upload(done, ElementType.INT8, chunk, 0, count);
    }
    return JarositeBuffer.wrap(type, memory);
  }

  /** Aliases the pointer's memory, and keeps the pointer reachable. */
  @Override
  public DataBuffer create(Pointer pointer, DataType type, long length, Indexer indexer) {
    return JarositeBuffer.wrap(type, Pointers.wrap(pointer, JarositeBuffer.bytes(type, length)));
  }

  @Override
  public DataBuffer create(
      Pointer pointer, Pointer devicePointer, DataType type, long length, Indexer indexer) {
    return create(pointer, type, length, indexer);
  }

  @Override
  public DataBuffer create(DoublePointer pointer, long length) {
    return create(pointer.position(0), DataType.DOUBLE, length, null);
  }

  @Override
  public DataBuffer create(FloatPointer pointer, long length) {
    return create(pointer.position(0), DataType.FLOAT, length, null);
  }

  @Override
  public DataBuffer create(IntPointer pointer, long length) {
    return create(pointer.position(0), DataType.INT32, length, null);
  }

  @Override
  public DataBuffer createSame(DataBuffer like, boolean zeroed) {
    return create(like.dataType(), like.length(), zeroed);
  }

  @Override
  public DataBuffer createSame(DataBuffer like, boolean zeroed, MemoryWorkspace workspace) {
    return create(like.dataType(), like.length(), zeroed, workspace);
  }

  @Override
  public DataBuffer createDouble(long offset, byte[] bytes, int length) {
    return createDouble(offset, ArrayUtil.toDoubleArray(bytes));
  }

  @Override
  public DataBuffer createFloat(long offset, byte[] bytes, int length) {
    return createFloat(offset, ArrayUtil.toFloatArray(bytes));
  }

  @Override
  public DataBuffer createHalf(long offset, byte[] bytes, boolean copy) {
    return create(
        ByteBuffer.wrap(bytes), DataType.FLOAT16, bytes.length / Short.BYTES - offset, offset);
  }

  @Override
  public DataBuffer createUtf8Buffer(byte[] encoded, long strings) {
    JarositeBuffer numbers = NumbersAsText.decode(encoded, strings);
    return numbers != null ? numbers : JarositeBuffer.ofText(encoded);
  }

  @Override
  public Class<? extends DataBuffer> doubleBufferClass() {
    return JarositeBuffer.class;
  }

  @Override
  public Class<? extends DataBuffer> floatBufferClass() {
    return JarositeBuffer.class;
  }

  @Override
  public Class<? extends DataBuffer> halfBufferClass() {
    return JarositeBuffer.class;
  }

  @Override
  public Class<? extends DataBuffer> intBufferClass() {
    return JarositeBuffer.class;
  }

  @Override
  public Class<? extends DataBuffer> longBufferClass() {
    return JarositeBuffer.class;
  }
}
