package dev.jarosite.nd4j.internal.memory;

import dev.jarosite.nd4j.JarositeBuffer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;

/**
 * The overloads of {@link JarositeBufferFactory} that name a type and take a Java array. They copy
 * it whatever {@code copy} says, since native code cannot alias the heap.
 */
abstract class BuffersFromValues extends BuffersByLength {
  @Override
  public DataBuffer createDouble(double[] values) {
    return JarositeBuffer.copyOf(values, DataType.DOUBLE, null);
  }

  @Override
  public DataBuffer createDouble(double[] values, MemoryWorkspace workspace) {
    return JarositeBuffer.copyOf(values, DataType.DOUBLE, workspace);
  }

  @Override
  public DataBuffer createDouble(double[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.DOUBLE, null);
  }

  @Override
  public DataBuffer createDouble(double[] values, boolean copy, MemoryWorkspace workspace) {
    return JarositeBuffer.copyOf(values, DataType.DOUBLE, workspace);
  }

  @Override
  public DataBuffer createDouble(float[] values) {
    return JarositeBuffer.copyOf(values, DataType.DOUBLE, null);
  }

  @Override
  public DataBuffer createDouble(float[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.DOUBLE, null);
  }

  @Override
  public DataBuffer createDouble(int[] values) {
    return JarositeBuffer.copyOf(values, DataType.DOUBLE, null);
  }

  @Override
  public DataBuffer createDouble(int[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.DOUBLE, null);
  }

  @Override
  public DataBuffer createDouble(long offset, double[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.DOUBLE, null));
  }

  @Override
  public DataBuffer createDouble(long offset, double[] values, MemoryWorkspace workspace) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.DOUBLE, workspace));
  }

  @Override
  public DataBuffer createDouble(long offset, double[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.DOUBLE, null));
  }

  @Override
  public DataBuffer createDouble(long offset, float[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.DOUBLE, null));
  }

  @Override
  public DataBuffer createDouble(long offset, float[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.DOUBLE, null));
  }

  @Override
  public DataBuffer createDouble(long offset, int[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.DOUBLE, null));
  }

  @Override
  public DataBuffer createDouble(long offset, int[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.DOUBLE, null));
  }

  @Override
  public DataBuffer createDouble(long[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.DOUBLE, null);
  }

  @Override
  public DataBuffer createFloat(double[] values) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT, null);
  }

  @Override
  public DataBuffer createFloat(double[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT, null);
  }

  @Override
  public DataBuffer createFloat(float[] values) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT, null);
  }

  @Override
  public DataBuffer createFloat(float[] values, MemoryWorkspace workspace) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT, workspace);
  }

  @Override
  public DataBuffer createFloat(float[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT, null);
  }

  @Override
  public DataBuffer createFloat(float[] values, boolean copy, MemoryWorkspace workspace) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT, workspace);
  }

  @Override
  public DataBuffer createFloat(int[] values) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT, null);
  }

  @Override
  public DataBuffer createFloat(int[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT, null);
  }

  @Override
  public DataBuffer createFloat(long offset, double[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT, null));
  }

  @Override
  public DataBuffer createFloat(long offset, double[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT, null));
  }

  @Override
  public DataBuffer createFloat(long offset, float[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT, null));
  }

  @Override
  public DataBuffer createFloat(long offset, float[] values, MemoryWorkspace workspace) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT, workspace));
  }

  @Override
  public DataBuffer createFloat(long offset, float[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT, null));
  }

  @Override
  public DataBuffer createFloat(long offset, int[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT, null));
  }

  @Override
  public DataBuffer createFloat(long offset, int[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT, null));
  }

  @Override
  public DataBuffer createFloat(long[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT, null);
  }

  @Override
  public DataBuffer createHalf(double[] values) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT16, null);
  }

  @Override
  public DataBuffer createHalf(double[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT16, null);
  }

  @Override
  public DataBuffer createHalf(float[] values) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT16, null);
  }

  @Override
  public DataBuffer createHalf(float[] values, MemoryWorkspace workspace) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT16, workspace);
  }

  @Override
  public DataBuffer createHalf(float[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT16, null);
  }

  @Override
  public DataBuffer createHalf(float[] values, boolean copy, MemoryWorkspace workspace) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT16, workspace);
  }

  @Override
  public DataBuffer createHalf(int[] values) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT16, null);
  }

  @Override
  public DataBuffer createHalf(int[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.FLOAT16, null);
  }

  @Override
  public DataBuffer createHalf(long offset, double[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT16, null));
  }

  @Override
  public DataBuffer createHalf(long offset, double[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT16, null));
  }

  @Override
  public DataBuffer createHalf(long offset, float[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT16, null));
  }

  @Override
  public DataBuffer createHalf(long offset, float[] values, MemoryWorkspace workspace) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT16, workspace));
  }

  @Override
  public DataBuffer createHalf(long offset, float[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT16, null));
  }

  @Override
  public DataBuffer createHalf(long offset, int[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT16, null));
  }

  @Override
  public DataBuffer createHalf(long offset, int[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.FLOAT16, null));
  }

  @Override
  public DataBuffer createInt(double[] values) {
    return JarositeBuffer.copyOf(values, DataType.INT32, null);
  }

  @Override
  public DataBuffer createInt(double[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.INT32, null);
  }

  @Override
  public DataBuffer createInt(float[] values) {
    return JarositeBuffer.copyOf(values, DataType.INT32, null);
  }

  @Override
  public DataBuffer createInt(float[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.INT32, null);
  }

  @Override
  public DataBuffer createInt(int[] values) {
    return JarositeBuffer.copyOf(values, DataType.INT32, null);
  }

  @Override
  public DataBuffer createInt(int[] values, MemoryWorkspace workspace) {
    return JarositeBuffer.copyOf(values, DataType.INT32, workspace);
  }

  @Override
  public DataBuffer createInt(int[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.INT32, null);
  }

  @Override
  public DataBuffer createInt(int[] values, boolean copy, MemoryWorkspace workspace) {
    return JarositeBuffer.copyOf(values, DataType.INT32, workspace);
  }

  @Override
  public DataBuffer createInt(long offset, double[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.INT32, null));
  }

  @Override
  public DataBuffer createInt(long offset, double[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.INT32, null));
  }

  @Override
  public DataBuffer createInt(long offset, float[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.INT32, null));
  }

  @Override
  public DataBuffer createInt(long offset, float[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.INT32, null));
  }

  @Override
  public DataBuffer createInt(long offset, int[] values) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.INT32, null));
  }

  @Override
  public DataBuffer createInt(long offset, int[] values, boolean copy) {
    return skipping(offset, JarositeBuffer.copyOf(values, DataType.INT32, null));
  }

  @Override
  public DataBuffer createInt(long[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.INT32, null);
  }

  @Override
  public DataBuffer createLong(int[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.INT64, null);
  }

  @Override
  public DataBuffer createLong(long[] values) {
    return JarositeBuffer.copyOf(values, DataType.INT64, null);
  }

  @Override
  public DataBuffer createLong(long[] values, MemoryWorkspace workspace) {
    return JarositeBuffer.copyOf(values, DataType.INT64, workspace);
  }

  @Override
  public DataBuffer createLong(long[] values, boolean copy) {
    return JarositeBuffer.copyOf(values, DataType.INT64, null);
  }
}
