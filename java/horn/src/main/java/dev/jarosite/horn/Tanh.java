package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.op.Ops;

/** The hyperbolic tangent, from -1 to 1. */
public final class Tanh extends Activation {
  Tanh() {}

  @Override
  public float apply(float sum) {
    return (float) Math.tanh(sum);
  }

  @Override
  public float applyDerivative(float output) {
    return 1 - output * output;
  }

  @Override
  Output<Float> addTo(Ops ops, Output<Float> sums) {
    return ops.tanh(sums);
  }
}
