package dev.jarosite.horn;

/**
 * An Elman network over a fixed number of time steps, which share their weights. A recurrent layer
 * also reads its own outputs of the step before, which start as 0.
 */
public final class RecurrentLayeredNeuralNetwork extends LayeredNeuralNetwork {
  private static final long serialVersionUID = 1;

  RecurrentLayeredNeuralNetwork(Topology topology, float[] weights) {
    super(topology, weights);
  }

  /** Returns the number of time steps. */
  public int getRecurrentStepSize() {
    return topology.steps;
  }

  /** Returns how many of the last time steps have an output. */
  public int getNumOutCells() {
    return topology.outputSteps;
  }
}
