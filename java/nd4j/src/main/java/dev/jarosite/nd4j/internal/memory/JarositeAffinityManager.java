package dev.jarosite.nd4j.internal.memory;

import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.concurrency.BasicAffinityManager;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Places arrays on devices, of which there is one: the host. */
public final class JarositeAffinityManager extends BasicAffinityManager {
  /** Called by ND4J. */
  public JarositeAffinityManager() {}

  @Override
  public void touch(INDArray array) {}

  @Override
  public void touch(DataBuffer buffer) {}
}
