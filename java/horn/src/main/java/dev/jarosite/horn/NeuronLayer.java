package dev.jarosite.horn;

import java.util.Arrays;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.IntConsumer;

/** The {@link Neuron} objects of one layer at one time step, and the messages that they get. */
final class NeuronLayer {
  private static final int NOT_GOING_BACK = -1;

  final Topology topology;
  final int index;
  final float[] outputs;
  final float[] deltas;
  NeuronPass pass;

  private final int time;
  private final boolean mayDrop;
  private final boolean isSoftMax;

  /** None in the input layer. */
  private final Neuron[] neurons;

  private final Synapse message = new Synapse();
  private NeuronLayer below;
  private NeuronLayer above;

  /** This layer at the neighbouring time steps, if it is recurrent and they exist. */
  private NeuronLayer earlier;

  private NeuronLayer later;
  private int pushes = NOT_GOING_BACK;

  NeuronLayer(Topology topology, int index, int time) {
    this.topology = topology;
    this.index = index;
    this.time = time;
    this.outputs = new float[topology.units(index)];
    this.deltas = new float[outputs.length];
    this.mayDrop = topology.mayDrop(index);
    this.neurons = new Neuron[index == 0 ? 0 : outputs.length];
    Activation activation = index == 0 ? null : topology.layer(index).activation();
    this.isSoftMax = activation instanceof SoftMax;
    for (int unit = 0; unit < neurons.length; unit++) {
      neurons[unit] = topology.layer(index).newNeuron();
      neurons[unit].join(this, unit, activation);
    }
  }

  /** Links this to its senders. {@code earlier} is null where there is none. */
  void receiveFrom(NeuronLayer below, NeuronLayer earlier) {
    this.below = below;
    this.earlier = earlier;
    below.above = this;
    if (earlier != null) {
      earlier.later = this;
    }
  }

  /** Sets the outputs of the input layer. */
  void read(float[] example) {
    for (int unit = 0; unit < outputs.length; unit++) {
      outputs[unit] = example[time * outputs.length + unit] * dropout(unit, topology.inputKeep);
    }
  }

  void forward() {
    Arrays.fill(outputs, 0);
    Arrays.fill(deltas, 0);
    for (int unit = 0; unit < neurons.length; unit++) {
      int receiver = unit;
      neurons[unit].forward(
          messages(
              topology.senders(index),
              sender -> {
                message.input = input(sender);
                message.weight = pass.weights[weight(sender, receiver)];
              }));
    }
    if (isSoftMax) {
      SoftMax.normalize(outputs);
    }
  }

  /** Lets the neurons of a hidden layer update their outgoing weights and set their deltas. */
  void backward() {
    for (int unit = 0; unit < neurons.length; unit++) {
      int sender = unit;
      pushes = 0;
      neurons[unit].backward(
          messages(
              receivers(),
              receiver -> {
                int weight = outgoingWeight(sender, receiver);
                int upward = above.deltas.length;
                message.delta =
                    receiver < upward ? above.deltas[receiver] : later.deltas[receiver - upward];
                message.weight = pass.weights[weight];
                message.previousUpdate = pass.previousUpdates[weight];
              }));
    }
    pushes = NOT_GOING_BACK;
    if (isSoftMax) {
      SoftMax.passBack(outputs, deltas);
    }
  }

  /**
   * Updates, as {@link StandardNeuron} would, the incoming weights that no neuron owns: those from
   * the bias, from the features, and from before the first time step.
   */
  void updateUnownedWeights() {
    int firstOwn = 1 + below.outputs.length;
    updateWeightsFrom(0, index == 1 ? firstOwn : 1);
    if (earlier == null) {
      updateWeightsFrom(firstOwn, topology.senders(index));
    }
  }

  void push(int unit, float update) {
    if (pushes == NOT_GOING_BACK || pushes == receivers()) {
      throw new IllegalStateException(
          neurons[unit].getClass().getName() + " may push once for each message of backward");
    }
    pass.updates[outgoingWeight(unit, pushes++)] += update;
  }

  float dropout(int unit, float keep) {
    if (!mayDrop || !pass.isTraining()) {
      return 1;
    }
    int draw = (pass.example * topology.steps + time) * outputs.length + unit;
    return pass.draws[index][draw] < keep ? 1 / keep : 0;
  }

  private void updateWeightsFrom(int firstSender, int endSender) {
    for (int sender = firstSender; sender < endSender; sender++) {
      float step = pass.learningRate * input(sender);
      int row = weight(sender, 0);
      for (int unit = 0; unit < deltas.length; unit++) {
        pass.updates[row + unit] +=
            pass.momentum * pass.previousUpdates[row + unit] - step * deltas[unit];
      }
    }
  }

  private float input(int sender) {
    int firstOwn = 1 + below.outputs.length;
    if (sender < firstOwn) {
      return sender == 0 ? 1 : below.outputs[sender - 1];
    }
    return earlier == null ? 0 : earlier.outputs[sender - firstOwn];
  }

  private int weight(int sender, int unit) {
    return topology.start(index) + sender * outputs.length + unit;
  }

  private int receivers() {
    return above.outputs.length + (later == null ? 0 : outputs.length);
  }

  private int outgoingWeight(int unit, int receiver) {
    int upward = above.outputs.length;
    return receiver < upward
        ? above.weight(1 + unit, receiver)
        : weight(1 + below.outputs.length + unit, receiver - upward);
  }

  private Iterable<Synapse> messages(int count, IntConsumer fill) {
    return () ->
        new Iterator<>() {
          private int next;

          @Override
          public boolean hasNext() {
            return next < count;
          }

          @Override
          public Synapse next() {
            if (!hasNext()) {
              throw new NoSuchElementException();
            }
            message.sender = next;
            fill.accept(next++);
            return message;
          }
        };
  }
}
