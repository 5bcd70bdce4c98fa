package dev.jarosite.horn;

/** A standard neuron that is kept with the same chance as an input, afresh at each time step. */
public class RecurrentDropoutNeuron extends StandardNeuron {
  @Override
  float keep(float inputKeep) {
    return inputKeep;
  }
}
