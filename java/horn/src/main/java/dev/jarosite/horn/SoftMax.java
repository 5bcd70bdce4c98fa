package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.op.Ops;

/**
 * Turns a layer's outputs into shares of 1, after its neurons have run. To a single {@link Neuron}
 * it is therefore the identity.
 */
public final class SoftMax extends Activation {
  SoftMax() {}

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
    return ops.softmax(sums);
  }

  /** Replaces a layer's outputs by their shares. */
  static void normalize(float[] outputs) {
    float largest = Float.NEGATIVE_INFINITY;
    for (float output : outputs) {
      largest = Math.max(largest, output);
    }
    float total = 0;
    for (int i = 0; i < outputs.length; i++) {
      outputs[i] = (float) Math.exp(outputs[i] - largest);
      total += outputs[i];
    }
    for (int i = 0; i < outputs.length; i++) {
      outputs[i] /= total;
    }
  }

  /** Replaces the loss's slopes for the shares by its slopes for what was normalized. */
  static void passBack(float[] shares, float[] slopes) {
    float mean = 0;
    for (int i = 0; i < shares.length; i++) {
      mean += shares[i] * slopes[i];
    }
    for (int i = 0; i < shares.length; i++) {
      slopes[i] = shares[i] * (slopes[i] - mean);
    }
  }
}
