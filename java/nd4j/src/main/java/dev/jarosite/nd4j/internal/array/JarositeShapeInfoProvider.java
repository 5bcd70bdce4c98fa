package dev.jarosite.nd4j.internal.array;

import dev.jarosite.nd4j.internal.memory.JarositeConstants;
import java.nio.LongBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.BaseShapeInfoProvider;

/** Makes ND4J's shape buffers. Arrays ask only when a caller wants one; kernels never do. */
public final class JarositeShapeInfoProvider extends BaseShapeInfoProvider {
  private static final int MOST_CACHED = 512;

  /** As on stock, equal layouts share a buffer. The cache starts afresh when it is full. */
  private static final Map<LongBuffer, DataBuffer> CACHE = new ConcurrentHashMap<>();

  /** Called by ND4J. */
  public JarositeShapeInfoProvider() {}

  public static DataBuffer bufferOf(long[] info) {
    DataBuffer buffer = CACHE.get(LongBuffer.wrap(info));
    if (buffer == null) {
      if (CACHE.size() >= MOST_CACHED) {
        CACHE.clear();
      }
      buffer = JarositeConstants.of(info, DataType.INT64);
      CACHE.put(LongBuffer.wrap(info.clone()), buffer);
    }
    return buffer;
  }

  @Override
  public Pair<DataBuffer, long[]> createShapeInformation(
      long[] shape,
      long[] strides,
      long elementWiseStride,
      char order,
      DataType type,
      boolean empty) {
    return createShapeInformation(
        shape, strides, elementWiseStride, order, Layouts.extras(type, empty));
  }

  @Override
  public Pair<DataBuffer, long[]> createShapeInformation(
      long[] shape, long[] strides, long elementWiseStride, char order, long extras) {
    long[] info = Layouts.info(shape, strides, elementWiseStride, order, extras);
    return Pair.create(bufferOf(info), info);
  }

  @Override
  public void purgeCache() {
    CACHE.clear();
  }

  @Override
  public long getCachedBytes() {
    return CACHE.values().stream().mapToLong(DataBuffer::length).sum() * Long.BYTES;
  }
}
