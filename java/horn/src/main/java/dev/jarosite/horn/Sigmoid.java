package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.op.Ops;

/** The logistic function, from 0 to 1. */
public final class Sigmoid extends Activation {
  Sigmoid() {}

  @Override
  public float apply(float sum) {
    return (float) (1 / (1 + Math.exp(-sum)));
  }

  @Override
  public float applyDerivative(float output) {
    return output * (1 - output);
  }

  @Override
  Output<Float> addTo(Ops ops, Output<Float> sums) {
    return ops.sigmoid(sums);
  }
}
