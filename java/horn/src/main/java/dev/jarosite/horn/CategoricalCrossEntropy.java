package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.op.Ops;

/**
 * The cross entropy of one choice among the outputs. {@link Sigmoid} outputs are first divided by
 * their sum, as otherwise all would be driven to 1.
 */
public final class CategoricalCrossEntropy extends CostFunction {
  CategoricalCrossEntropy() {}

  @Override
  CostFunction on(Layer output) {
    if (!(output.activation() instanceof SoftMax || output.activation() instanceof Sigmoid)) {
      throw new IllegalArgumentException(
          "a cross entropy wants Sigmoid or SoftMax outputs, got " + output.activationName);
    }
    if (output.units == 1) {
      throw new IllegalArgumentException(
          "a choice wants 2 outputs or more, got 1: for yes or no, use Sigmoid and CrossEntropy");
    }
    return this;
  }

  @Override
  boolean wantsProbabilities() {
    return true;
  }

  @Override
  Output<Float> addTo(Ops ops, Activation activation, Output<Float> sums, Output<Float> targets) {
    // The logarithms of the outputs, but for a term that they share.
    Output<Float> logs =
        activation instanceof SoftMax ? sums : ops.neg(ops.<Float>apply("Softplus", ops.neg(sums)));
    return ops.neg(ops.mul(targets, ops.<Float>apply("LogSoftmax", logs)));
  }

  @Override
  double evaluate(Activation activation, float[] outputs, float[] targets, float[] deltas) {
    float outputTotal = 0;
    float targetTotal = 0;
    for (int i = 0; i < outputs.length; i++) {
      outputTotal += outputs[i];
      targetTotal += targets[i];
    }
    double loss = 0;
    for (int i = 0; i < outputs.length; i++) {
      float share = outputs[i] / outputTotal;
      float slopeOfLog = activation instanceof SoftMax ? 1 : 1 - outputs[i];
      loss -= targets[i] * log(share);
      deltas[i] = (share * targetTotal - targets[i]) * slopeOfLog;
    }
    return loss;
  }
}
