package dev.jarosite.horn;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/**
 * A network without its weights, and where each weight lies in their one vector.
 *
 * <p>Layer 0 is the input. Each later layer has a matrix in c order, with a column for each of its
 * units and a row for each sender: the bias, the units below and, if it is recurrent, its own
 * units. A plain network is the case of one time step.
 */
final class Topology implements Serializable {
  /** Twice so many floats, which a worker sends, must fit in a Java array of bytes. */
  static final int MOST_WEIGHTS = 1 << 27;

  static final int MOST_CELLS = 10_000;
  private static final long serialVersionUID = 1;

  final boolean recurrent;
  final int steps;

  /** How many of the last time steps have an output. */
  final int outputSteps;

  final float inputKeep;
  final TreeMap<String, Double> entries;
  private final int inputs;
  private final Layer[] layers;

  /** Where the matrix of each of the layers starts, and last the number of weights. */
  private final int[] starts;

  Topology(
      boolean recurrent,
      int steps,
      int outputSteps,
      int inputs,
      float inputKeep,
      List<Layer> layers,
      Map<String, Double> entries) {
    checkInput(inputs, inputKeep);
    if (steps < 1 || layers.isEmpty() || (long) steps * layers.size() > MOST_CELLS) {
      throw new IllegalArgumentException(
          String.format(
              "wanted layers times time steps from 1 to %d, got %d times %d",
              MOST_CELLS, layers.size(), steps));
    }
    if (outputSteps < 1 || outputSteps > steps) {
      throw new IllegalArgumentException(
          "wanted outputs at 1 to " + steps + " time steps, got " + outputSteps);
    }
    if (layers.get(layers.size() - 1).recurrent) {
      throw new IllegalArgumentException("wanted an output layer that is not recurrent");
    }
    this.recurrent = recurrent;
    this.steps = steps;
    this.outputSteps = outputSteps;
    this.inputs = inputs;
    this.inputKeep = inputKeep;
    this.layers = layers.toArray(new Layer[0]);
    this.entries = new TreeMap<>(entries);
    this.starts = new int[layers.size() + 1];
    for (int index = 0; index <= last(); index++) {
      if ((long) steps * units(index) > MOST_WEIGHTS) {
        throw new IllegalArgumentException(
            String.format(
                "wanted at most %d units times time steps in a layer, got %d times %d",
                MOST_WEIGHTS, units(index), steps));
      }
    }
    for (int index = 1; index <= last(); index++) {
      long end = start(index) + (long) senders(index) * units(index);
      if (end > MOST_WEIGHTS) {
        throw new IllegalArgumentException(
            "wanted at most " + MOST_WEIGHTS + " weights, got " + end + " by layer " + index);
      }
      starts[index] = (int) end;
    }
  }

  static void checkInput(int inputs, float keep) {
    if (inputs < 1) {
      throw new IllegalArgumentException("the input layer wants 1 feature or more, got " + inputs);
    }
    if (!(keep > 0 && keep <= 1)) {
      throw new IllegalArgumentException(
          "wanted a chance to keep an input above 0 and at most 1, got " + keep);
    }
  }

  /** Returns the index of the output layer. */
  int last() {
    return layers.length;
  }

  Layer layer(int index) {
    return layers[index - 1];
  }

  int units(int index) {
    return index == 0 ? inputs : layer(index).units;
  }

  int senders(int index) {
    return 1 + units(index - 1) + (layer(index).recurrent ? units(index) : 0);
  }

  int start(int index) {
    return starts[index - 1];
  }

  int weightCount() {
    return starts[last()];
  }

  int featureCount() {
    return steps * inputs;
  }

  int outputCount() {
    return outputSteps * units(last());
  }

  /** Returns the most values that any layer has for one example. */
  int widest() {
    return steps * Arrays.stream(layers).mapToInt(layer -> layer.units).reduce(inputs, Math::max);
  }

  boolean isBuiltIn() {
    return Arrays.stream(layers).allMatch(Layer::isBuiltIn);
  }

  /** Returns whether dropout can apply to a layer. */
  boolean mayDrop(int index) {
    return index == 0 || (index < last() && !(layer(index).activation() instanceof SoftMax));
  }

  /** Returns the chance that a unit is kept, in the input layer or one of built-in neurons. */
  float keep(int index) {
    if (index == 0) {
      return inputKeep;
    }
    return mayDrop(index) ? ((StandardNeuron) layer(index).newNeuron()).keep(inputKeep) : 1;
  }

  /** Returns biases of 0, and other weights from Glorot and Bengio's uniform distribution. */
  float[] firstWeights(long seed) {
    // Random's numbers are specified, so a seed means the same on every JVM.
    Random random = new Random(Seeds.of(seed));
    float[] weights = new float[weightCount()];
    for (int index = 1; index <= last(); index++) {
      float bound = (float) Math.sqrt(6.0 / (senders(index) - 1 + units(index)));
      for (int i = start(index) + units(index); i < starts[index]; i++) {
        weights[i] = (2 * random.nextFloat() - 1) * bound;
      }
    }
    return weights;
  }

  /** Describes all that gives the weights their meaning. */
  String describeLayers() {
    String time = recurrent ? " at " + steps + " steps, outputs at the last " + outputSteps : "";
    return inputs + " inputs" + time + ", layers " + Arrays.toString(layers);
  }
}
