package dev.jarosite.horn;

/** A standard neuron that is kept for half the examples in training, and halved outside it. */
public class DropoutNeuron extends StandardNeuron {
  @Override
  float keep(float inputKeep) {
    return 0.5f;
  }
}
