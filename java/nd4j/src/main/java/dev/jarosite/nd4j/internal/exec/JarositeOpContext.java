package dev.jarosite.nd4j.internal.exec;

import org.bytedeco.javacpp.Pointer;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.BaseOpContext;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.factory.Nd4j;

/** The arrays and arguments of a call. It is plain Java: the frame is built when the op runs. */
final class JarositeOpContext extends BaseOpContext {
  private boolean inPlace;

  /** The root and node of the context's own random stream, or null to use the thread's. */
  private Pair<Long, Long> randomStates;

  boolean isInPlace() {
    return inPlace;
  }

  boolean hasRandomStates() {
    return randomStates != null;
  }

  // As on stock, a setter that is given no values leaves the old ones.

  @Override
  public void setIArguments(long... values) {
    if (values.length > 0) {
      super.setIArguments(values);
    }
  }

  @Override
  public void setTArguments(double... values) {
    if (values.length > 0) {
      super.setTArguments(values);
    }
  }

  @Override
  public void setBArguments(boolean... values) {
    if (values.length > 0) {
      super.setBArguments(values);
    }
  }

  @Override
  public void setDArguments(DataType... values) {
    if (values.length > 0) {
      super.setDArguments(values);
    }
  }

  @Override
  public void setRngStates(long root, long node) {
    randomStates = Pair.create(root, node);
  }

  @Override
  public Pair<Long, Long> getRngStates() {
    Random random = Nd4j.getRandom();
    return hasRandomStates() ? randomStates : Pair.create(random.rootState(), random.nodeState());
  }

  @Override
  public void markInplace(boolean value) {
    inPlace = value;
  }

  /** Has no effect: there is one kernel for each op. */
  @Override
  public void allowHelpers(boolean allow) {}

  /** Has no effect: the engine always checks outputs against their shape rule. */
  @Override
  public void shapeFunctionOverride(boolean override) {}

  @Override
  public Pointer contextPointer() {
    throw new UnsupportedOperationException("Jarosite's op contexts have no native counterpart");
  }

  @Override
  public void close() {}
}
