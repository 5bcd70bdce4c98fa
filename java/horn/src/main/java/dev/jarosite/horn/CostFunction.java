package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.op.Ops;
import java.util.List;

/**
 * The loss of an example, summed over its outputs. A job names one by its class.
 *
 * <p>Each has two forms that check each other: one for graphs, and one for users' neurons.
 */
public abstract class CostFunction {
  CostFunction() {}

  static CostFunction of(Class<? extends CostFunction> type) {
    for (CostFunction cost :
        List.of(new SquaredError(), new CrossEntropy(), new CategoricalCrossEntropy())) {
      if (cost.getClass() == type) {
        return cost;
      }
    }
    throw new IllegalArgumentException(
        "wanted SquaredError, CrossEntropy or CategoricalCrossEntropy, got " + type);
  }

  /** Returns the cost that this stands for on an output layer, or throws if it has no meaning. */
  CostFunction on(Layer output) {
    return this;
  }

  /** Returns whether targets must lie between 0 and 1. */
  abstract boolean wantsProbabilities();

  /** Adds the loss of each output to a graph, given the output layer's weighted sums. */
  abstract Output<Float> addTo(
      Ops ops, Activation activation, Output<Float> sums, Output<Float> targets);

  /** Returns an example's loss, and sets {@code deltas} to its slope for each weighted sum. */
  abstract double evaluate(Activation activation, float[] outputs, float[] targets, float[] deltas);

  /** Returns a logarithm that stays finite where a probability has been rounded to 0. */
  static double log(double probability) {
    return Math.log(Math.max(probability, Float.MIN_NORMAL));
  }
}
