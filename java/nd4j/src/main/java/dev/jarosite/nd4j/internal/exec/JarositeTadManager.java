package dev.jarosite.nd4j.internal.exec;

import dev.jarosite.nd4j.internal.array.Axes;
import dev.jarosite.nd4j.internal.array.SubTensors;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.TadPack;
import org.nd4j.linalg.cache.TADManager;

/** Describes sub-tensors for callers outside the backend, which itself needs no offset tables. */
final class JarositeTadManager implements TADManager {
  @Override
  public Pair<DataBuffer, DataBuffer> getTADOnlyShapeInfo(INDArray array, int... axes) {
    TadPack pack = new SubTensors(array, Axes.of(array.rank(), axes)).toPack();
    return Pair.create(pack.getTadShapeInfo(), pack.getTadOffsets());
  }

  @Override
  public void purgeBuffers() {}

  @Override
  public long getCachedBytes() {
    return 0;
  }
}
