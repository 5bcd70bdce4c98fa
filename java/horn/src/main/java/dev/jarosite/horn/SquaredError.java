package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.op.Ops;

/** Half the square of the difference between output and target. */
public final class SquaredError extends CostFunction {
  SquaredError() {}

  @Override
  boolean wantsProbabilities() {
    return false;
  }

  @Override
  Output<Float> addTo(Ops ops, Activation activation, Output<Float> sums, Output<Float> targets) {
    return ops.mul(ops.square(ops.sub(activation.addTo(ops, sums), targets)), ops.constant(0.5f));
  }

  @Override
  double evaluate(Activation activation, float[] outputs, float[] targets, float[] deltas) {
    double loss = 0;
    for (int i = 0; i < outputs.length; i++) {
      float error = outputs[i] - targets[i];
      loss += 0.5 * error * error;
      deltas[i] = error * activation.applyDerivative(outputs[i]);
    }
    if (activation instanceof SoftMax) {
      SoftMax.passBack(outputs, deltas);
    }
    return loss;
  }
}
