package dev.jarosite.horn;

/**
 * One unit, at one time step, working on one example at a time.
 *
 * <p>A subclass needs a constructor without parameters. A network with any class of your own runs
 * unit by unit in Java, which is far slower than the built-in classes. A job repeats itself exactly
 * only if its neurons keep nothing between examples and use no random numbers but {@link #dropout}.
 */
public abstract class Neuron {
  /** The activation of this neuron's layer. It is set after the constructor has run. */
  protected Activation squashingFunction;

  private NeuronLayer layer;
  private int unit;
  private boolean dropped;

  /**
   * Computes the output, and ends with {@link #feedforward}.
   *
   * @param messages the bias, then one for each unit below, then in a recurrent layer one for each
   *     unit of this layer at the time step before
   */
  public abstract void forward(Iterable<Synapse> messages);

  /**
   * Calls {@link #push} for each message in order, and ends with {@link #backpropagate}. It is not
   * called in the output layer, whose deltas come from the cost.
   *
   * @param messages one for each unit above, then in a recurrent layer one for each unit of this
   *     layer at the time step after, if there is one
   */
  public abstract void backward(Iterable<Synapse> messages);

  /** Sets the output. */
  public final void feedforward(float output) {
    layer.outputs[unit] = output;
  }

  /** Sets the delta: the slope of the loss for this neuron's weighted sum. */
  public final void backpropagate(float delta) {
    layer.deltas[unit] = delta;
  }

  /** Gives this example's update of the next outgoing weight. Without a push it is 0. */
  public final void push(float update) {
    layer.push(unit, update);
  }

  /**
   * Returns the factor for this neuron's output under dropout: {@code 1 / keep} with the chance
   * {@code keep}, and otherwise 0. It is always 1 outside training, in the output layer and in a
   * {@link SoftMax} layer. The draw follows from the job's seed.
   */
  public final float dropout(float keep) {
    float factor = layer.dropout(unit, keep);
    dropped = factor == 0;
    return factor;
  }

  /** Returns what {@link #setDrop} or {@link #dropout} last decided. */
  public final boolean isDropped() {
    return dropped;
  }

  /** Sets what {@link #isDropped} returns. */
  public final void setDrop(boolean dropped) {
    this.dropped = dropped;
  }

  /** Returns the output for the current example. */
  public final float getOutput() {
    return layer.outputs[unit];
  }

  /** Returns false while the network predicts. */
  public final boolean isTraining() {
    return layer.pass.isTraining();
  }

  /** Returns the job's learning rate, or 0 outside training. */
  public final float getLearningRate() {
    return layer.pass.learningRate;
  }

  /** Returns the job's momentum weight, or 0 outside training. */
  public final float getMomentumWeight() {
    return layer.pass.momentum;
  }

  /** Returns the number of the superstep, from 0. */
  public final long getIterationNumber() {
    return layer.pass.superstep;
  }

  /** Returns the place of this neuron's layer, where the input layer is 0. */
  public final int getLayerIndex() {
    return layer.index;
  }

  /** Returns this neuron's place in its layer, from 1, since 0 is the bias. */
  public final int getNeuronID() {
    return unit + 1;
  }

  /** Returns the chance that an input is kept, as {@link HornJob#inputLayer} was told. */
  public final float getDropRate() {
    return layer.topology.inputKeep;
  }

  /** Returns what {@link HornJob#setDouble} stored under a name, or else {@code otherwise}. */
  public final double getDouble(String name, double otherwise) {
    return layer.topology.entries.getOrDefault(name, otherwise);
  }

  final void join(NeuronLayer layer, int unit, Activation activation) {
    this.layer = layer;
    this.unit = unit;
    this.squashingFunction = activation;
  }
}
