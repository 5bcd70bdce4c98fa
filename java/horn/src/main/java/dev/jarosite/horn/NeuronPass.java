package dev.jarosite.horn;

/** What all neurons of a network share while a batch goes through it, example by example. */
final class NeuronPass {
  final float[] weights;
  final float learningRate;
  final float momentum;
  final long superstep;

  /** For each weight, one time step's share of its previous update. Null outside training. */
  final float[] previousUpdates;

  /** For each weight, the sum of its updates so far. Null outside training. */
  final float[] updates;

  /** For each layer, as {@link Batch#draw} sets them. Null outside training. */
  final float[][] draws;

  /** The current example's place in the batch. */
  int example;

  /** A pass that only predicts. */
  NeuronPass(float[] weights) {
    this.weights = weights;
    this.learningRate = 0;
    this.momentum = 0;
    this.superstep = 0;
    this.previousUpdates = null;
    this.updates = null;
    this.draws = null;
  }

  NeuronPass(
      float[] weights,
      float[] previousUpdates,
      float[][] draws,
      Settings settings,
      long superstep) {
    this.weights = weights;
    this.learningRate = settings.learningRate;
    this.momentum = settings.momentum;
    this.superstep = superstep;
    this.previousUpdates = previousUpdates;
    this.updates = new float[weights.length];
    this.draws = draws;
  }

  boolean isTraining() {
    return updates != null;
  }
}
