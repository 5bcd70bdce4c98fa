package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.op.Ops;

/** The sum itself. */
public final class IdentityFunction extends Activation {
  IdentityFunction() {}

  @Override
  public float apply(float sum) {
    return sum;
  }

  @Override
  public float applyDerivative(float output) {
    return 1;
  }

  @Override
  Output<Float> addTo(Ops ops, Output<Float> sums) {
    return sums;
  }
}
