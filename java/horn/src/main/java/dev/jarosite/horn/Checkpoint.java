package dev.jarosite.horn;

/** What a model file holds: a network, and all that its training needs to go on. */
final class Checkpoint {
  final Topology topology;
  final Progress progress;
  final float[] weights;
  final float[] updates;

  Checkpoint(Topology topology, Progress progress, float[] weights, float[] updates) {
    this.topology = topology;
    this.progress = progress;
    this.weights = weights;
    this.updates = updates;
  }

  static Checkpoint first(Topology topology, long seed) {
    float[] weights = topology.firstWeights(seed);
    return new Checkpoint(topology, new Progress(), weights, new float[weights.length]);
  }

  LayeredNeuralNetwork network() {
    return LayeredNeuralNetwork.of(topology, weights);
  }
}
