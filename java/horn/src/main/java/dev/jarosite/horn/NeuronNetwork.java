package dev.jarosite.horn;

import java.util.Arrays;

/** A network of {@link Neuron} objects, unrolled in time, that takes one example at a time. */
final class NeuronNetwork {
  private final Topology topology;
  private final Activation outputActivation;

  /** By time step and then by index. */
  private final NeuronLayer[][] layers;

  NeuronNetwork(Topology topology) {
    this.topology = topology;
    this.outputActivation = topology.layer(topology.last()).activation();
    this.layers = new NeuronLayer[topology.steps][topology.last() + 1];
    for (int time = 0; time < topology.steps; time++) {
      layers[time][0] = new NeuronLayer(topology, 0, time);
      for (int index = 1; index <= topology.last(); index++) {
        boolean remembers = time > 0 && topology.layer(index).recurrent;
        layers[time][index] = new NeuronLayer(topology, index, time);
        layers[time][index].receiveFrom(
            layers[time][index - 1], remembers ? layers[time - 1][index] : null);
      }
    }
  }

  static Predictor predictor(Topology topology, float[] weights) {
    NeuronNetwork network = new NeuronNetwork(topology);
    NeuronPass pass = new NeuronPass(weights);
    return rows ->
        Arrays.stream(rows).map(row -> network.predict(row, pass)).toArray(float[][]::new);
  }

  void forward(float[] example, NeuronPass pass) {
    for (NeuronLayer[] step : layers) {
      for (NeuronLayer layer : step) {
        layer.pass = pass;
        if (layer.index == 0) {
          layer.read(example);
        } else {
          layer.forward();
        }
      }
    }
  }

  /** Adds the updates of the example that last went forward to its pass, and returns its loss. */
  double backward(float[] example, int firstTarget, CostFunction cost) {
    double loss = 0;
    for (int step = 0; step < topology.outputSteps; step++) {
      NeuronLayer output = outputLayer(step);
      int start = firstTarget + step * output.outputs.length;
      float[] targets = Arrays.copyOfRange(example, start, start + output.outputs.length);
      loss += cost.evaluate(outputActivation, output.outputs, targets, output.deltas);
    }
    for (int time = topology.steps - 1; time >= 0; time--) {
      for (int index = topology.last(); index > 0; index--) {
        if (index < topology.last()) {
          layers[time][index].backward();
        }
        layers[time][index].updateUnownedWeights();
      }
    }
    return loss;
  }

  private synchronized float[] predict(float[] row, NeuronPass pass) {
    forward(row, pass);
    float[] result = new float[topology.outputCount()];
    for (int step = 0; step < topology.outputSteps; step++) {
      float[] outputs = outputLayer(step).outputs;
      System.arraycopy(outputs, 0, result, step * outputs.length, outputs.length);
    }
    return result;
  }

  /** Counts only the time steps that have an output. */
  private NeuronLayer outputLayer(int step) {
    return layers[topology.steps - topology.outputSteps + step][topology.last()];
  }
}
