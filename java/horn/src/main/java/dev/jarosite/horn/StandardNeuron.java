package dev.jarosite.horn;

/**
 * The activation of a weighted sum, trained by gradient descent with momentum.
 *
 * <p>The built-in classes run as matrix products. These methods run for subclasses, and in networks
 * that also have classes of your own.
 */
public class StandardNeuron extends Neuron {
  /** What dropout multiplied the output by. It stays 1 if a subclass has its own forward. */
  private float factor = 1;

  @Override
  public void forward(Iterable<Synapse> messages) {
    float sum = 0;
    for (Synapse message : messages) {
      sum += message.getInput() * message.getWeight();
    }
    factor = dropout(keep(getDropRate()));
    feedforward(squashingFunction.apply(sum) * factor);
  }

  @Override
  public void backward(Iterable<Synapse> messages) {
    float slope = 0;
    for (Synapse message : messages) {
      slope += message.getDelta() * message.getWeight();
      push(
          getMomentumWeight() * message.getPrevWeight()
              - getLearningRate() * message.getDelta() * getOutput());
    }
    backpropagate(
        isDropped() ? 0 : slope * factor * squashingFunction.applyDerivative(getOutput() / factor));
  }

  /** Returns the chance that a unit is kept, given that of an input. */
  float keep(float inputKeep) {
    return 1;
  }
}
