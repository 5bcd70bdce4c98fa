package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.op.Ops;

/** The sum if it is positive, and otherwise 0. */
public final class ReLU extends Activation {
  ReLU() {}

  @Override
  public float apply(float sum) {
    return Math.max(sum, 0);
  }

  @Override
  public float applyDerivative(float output) {
    return output > 0 ? 1 : 0;
  }

  @Override
  Output<Float> addTo(Ops ops, Output<Float> sums) {
    return ops.relu(sums);
  }
}
