package dev.jarosite.horn;

/**
 * A standard neuron that in training is dropped for half the examples, and doubled for the rest.
 */
public class DropoutNeuron extends StandardNeuron {
  @Override
  float keep(float inputKeep) {
    return 0.5f;
  }
}
