package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.op.Ops;

/**
 * The binary cross entropy of each {@link Sigmoid} output. On a {@link SoftMax} layer it is {@link
 * CategoricalCrossEntropy}.
 */
public final class CrossEntropy extends CostFunction {
  CrossEntropy() {}

  @Override
  CostFunction on(Layer output) {
    return output.activation() instanceof Sigmoid ? this : new CategoricalCrossEntropy().on(output);
  }

  @Override
  boolean wantsProbabilities() {
    return true;
  }

  @Override
  Output<Float> addTo(Ops ops, Activation activation, Output<Float> sums, Output<Float> targets) {
    return ops.sub(ops.<Float>apply("Softplus", sums), ops.mul(sums, targets));
  }

  @Override
  double evaluate(Activation activation, float[] outputs, float[] targets, float[] deltas) {
    double loss = 0;
    for (int i = 0; i < outputs.length; i++) {
      loss -= targets[i] * log(outputs[i]) + (1 - targets[i]) * log(1 - outputs[i]);
      deltas[i] = outputs[i] - targets[i];
    }
    return loss;
  }
}
