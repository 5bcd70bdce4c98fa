package dev.jarosite.nd4j.internal.memory;

import dev.jarosite.nd4j.JarositeBuffer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.factory.DataBufferFactory;
import org.nd4j.linalg.api.memory.MemoryWorkspace;

/** The overloads of {@link JarositeBufferFactory} that name a type and take a length. */
abstract class BuffersByLength implements DataBufferFactory {
  /** Returns the part of a new buffer that lies past an offset. */
  static DataBuffer skipping(long offset, JarositeBuffer buffer) {
    return offset == 0 ? buffer : buffer.view(offset, buffer.length() - offset);
  }

  @Override
  public DataBuffer createDouble(long length) {
    return create(DataType.DOUBLE, length, true);
  }

  @Override
  public DataBuffer createDouble(long length, boolean zeroed) {
    return create(DataType.DOUBLE, length, zeroed);
  }

  @Override
  public DataBuffer createDouble(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.DOUBLE, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createDouble(long offset, int length) {
    return skipping(offset, JarositeBuffer.allocate(DataType.DOUBLE, length, true, null));
  }

  @Override
  public DataBuffer createFloat(long length) {
    return create(DataType.FLOAT, length, true);
  }

  @Override
  public DataBuffer createFloat(long length, boolean zeroed) {
    return create(DataType.FLOAT, length, zeroed);
  }

  @Override
  public DataBuffer createFloat(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.FLOAT, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createFloat(long offset, int length) {
    return skipping(offset, JarositeBuffer.allocate(DataType.FLOAT, length, true, null));
  }

  @Override
  public DataBuffer createHalf(long length) {
    return create(DataType.FLOAT16, length, true);
  }

  @Override
  public DataBuffer createHalf(long length, boolean zeroed) {
    return create(DataType.FLOAT16, length, zeroed);
  }

  @Override
  public DataBuffer createHalf(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.FLOAT16, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createHalf(long offset, int length) {
    return skipping(offset, JarositeBuffer.allocate(DataType.FLOAT16, length, true, null));
  }

  @Override
  public DataBuffer createBFloat16(long length) {
    return create(DataType.BFLOAT16, length, true);
  }

  @Override
  public DataBuffer createBFloat16(long length, boolean zeroed) {
    return create(DataType.BFLOAT16, length, zeroed);
  }

  @Override
  public DataBuffer createBFloat16(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.BFLOAT16, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createLong(long length) {
    return create(DataType.INT64, length, true);
  }

  @Override
  public DataBuffer createLong(long length, boolean zeroed) {
    return create(DataType.INT64, length, zeroed);
  }

  @Override
  public DataBuffer createLong(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.INT64, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createInt(long length) {
    return create(DataType.INT32, length, true);
  }

  @Override
  public DataBuffer createInt(long length, boolean zeroed) {
    return create(DataType.INT32, length, zeroed);
  }

  @Override
  public DataBuffer createInt(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.INT32, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createInt(long offset, int length) {
    return skipping(offset, JarositeBuffer.allocate(DataType.INT32, length, true, null));
  }

  @Override
  public DataBuffer createShort(long length) {
    return create(DataType.INT16, length, true);
  }

  @Override
  public DataBuffer createShort(long length, boolean zeroed) {
    return create(DataType.INT16, length, zeroed);
  }

  @Override
  public DataBuffer createShort(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.INT16, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createByte(long length) {
    return create(DataType.INT8, length, true);
  }

  @Override
  public DataBuffer createByte(long length, boolean zeroed) {
    return create(DataType.INT8, length, zeroed);
  }

  @Override
  public DataBuffer createByte(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.INT8, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createULong(long length) {
    return create(DataType.UINT64, length, true);
  }

  @Override
  public DataBuffer createULong(long length, boolean zeroed) {
    return create(DataType.UINT64, length, zeroed);
  }

  @Override
  public DataBuffer createULong(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.UINT64, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createUInt(long length) {
    return create(DataType.UINT32, length, true);
  }

  @Override
  public DataBuffer createUInt(long length, boolean zeroed) {
    return create(DataType.UINT32, length, zeroed);
  }

  @Override
  public DataBuffer createUInt(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.UINT32, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createUShort(long length) {
    return create(DataType.UINT16, length, true);
  }

  @Override
  public DataBuffer createUShort(long length, boolean zeroed) {
    return create(DataType.UINT16, length, zeroed);
  }

  @Override
  public DataBuffer createUShort(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.UINT16, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createUByte(long length) {
    return create(DataType.UINT8, length, true);
  }

  @Override
  public DataBuffer createUByte(long length, boolean zeroed) {
    return create(DataType.UINT8, length, zeroed);
  }

  @Override
  public DataBuffer createUByte(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.UINT8, length, zeroed, workspace);
  }

  @Override
  public DataBuffer createBool(long length) {
    return create(DataType.BOOL, length, true);
  }

  @Override
  public DataBuffer createBool(long length, boolean zeroed) {
    return create(DataType.BOOL, length, zeroed);
  }

  @Override
  public DataBuffer createBool(long length, boolean zeroed, MemoryWorkspace workspace) {
    return create(DataType.BOOL, length, zeroed, workspace);
  }
}
