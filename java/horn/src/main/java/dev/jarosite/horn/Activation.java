package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.op.Ops;
import java.util.List;

/** The function of a layer's weighted sums. A job names one by its class. */
public abstract class Activation {
  Activation() {}

  /** Returns the activation whose class has a simple name. */
  static Activation named(String name) {
    for (Activation activation :
        List.of(new Sigmoid(), new Tanh(), new ReLU(), new SoftMax(), new IdentityFunction())) {
      if (activation.getClass().getSimpleName().equals(name)) {
        return activation;
      }
    }
    throw new IllegalArgumentException(
        "wanted Sigmoid, Tanh, ReLU, SoftMax or IdentityFunction, got " + name);
  }

  /** Returns the output for a weighted sum. */
  public abstract float apply(float sum);

  /** Returns the slope at the point where {@link #apply} gives {@code output}. */
  public abstract float applyDerivative(float output);

  /** Adds the function of a batch of sums to a graph. */
  abstract Output<Float> addTo(Ops ops, Output<Float> sums);
}
