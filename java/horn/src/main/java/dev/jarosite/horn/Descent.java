package dev.jarosite.horn;

import dev.jarosite.horn.internal.Worker;

/** All that a worker must know to train, besides its examples. */
final class Descent implements Worker.Factory {
  private static final long serialVersionUID = 1;

  final Topology topology;
  final Settings settings;

  Descent(Topology topology, Settings settings) {
    this.topology = topology;
    this.settings = settings.copy();
    if ((long) settings.batchSize * topology.widest() > Topology.MOST_WEIGHTS) {
      throw new IllegalArgumentException(
          String.format(
              "wanted at most %d values of a layer in a batch, got %d examples of %d",
              Topology.MOST_WEIGHTS, settings.batchSize, topology.widest()));
    }
    if (isAutoencoder() && topology.outputCount() != topology.featureCount()) {
      throw new IllegalArgumentException(
          String.format(
              "unsupervised learning wants as many outputs as the %d features, got %d",
              topology.featureCount(), topology.outputCount()));
    }
  }

  CostFunction cost() {
    return CostFunction.of(settings.cost).on(topology.layer(topology.last()));
  }

  boolean isAutoencoder() {
    return settings.style == LearningStyle.UNSUPERVISED;
  }

  /** Returns where an example's targets start. Its features start at 0. */
  int firstTarget() {
    return isAutoencoder() ? 0 : topology.featureCount();
  }

  int exampleLength() {
    return firstTarget() + topology.outputCount();
  }

  @Override
  public Worker create(int index, float[][] examples) {
    return new DescentWorker(this, index, examples);
  }
}
