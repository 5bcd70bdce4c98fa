package dev.jarosite.nd4j;

import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.BaseShapeInfoProvider;

/** Makes ND4J's shape buffers. Arrays ask only when a caller wants one, so none is cached. */
public final class JarositeShapeInfoProvider extends BaseShapeInfoProvider {
  /** Called by ND4J. */
  public JarositeShapeInfoProvider() {}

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
    return Pair.create(JarositeConstants.of(info, DataType.INT64), info);
  }

  @Override
  public void purgeCache() {}
}
