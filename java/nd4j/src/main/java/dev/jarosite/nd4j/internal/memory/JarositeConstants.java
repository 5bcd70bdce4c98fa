package dev.jarosite.nd4j.internal.memory;

import dev.jarosite.nd4j.JarositeBuffer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.cache.BasicConstantHandler;

/** Makes constant buffers. They are as cheap to make as to look up, so none is cached. */
public final class JarositeConstants extends BasicConstantHandler {
  /** Called by ND4J. */
  public JarositeConstants() {}

  /** Returns a buffer of a primitive array's values, outside any workspace, that cannot close. */
  public static JarositeBuffer of(Object values, DataType type) {
    JarositeBuffer buffer = JarositeBuffer.copyOf(values, type, null);
    buffer.setConstant(true);
    return buffer;
  }

  @Override
  public DataBuffer getConstantBuffer(boolean[] values, DataType type) {
    return of(values, type);
  }

  @Override
  public DataBuffer getConstantBuffer(int[] values, DataType type) {
    return of(values, type);
  }

  @Override
  public DataBuffer getConstantBuffer(long[] values, DataType type) {
    return of(values, type);
  }

  @Override
  public DataBuffer getConstantBuffer(float[] values, DataType type) {
    return of(values, type);
  }

  @Override
  public DataBuffer getConstantBuffer(double[] values, DataType type) {
    return of(values, type);
  }

  @Override
  public void purgeConstants() {}

  @Override
  public long getCachedBytes() {
    return 0;
  }
}
