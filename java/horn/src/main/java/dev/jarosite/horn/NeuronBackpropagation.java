package dev.jarosite.horn;

import dev.jarosite.horn.internal.FloatVector;

/** Takes a batch forward and back through {@link Neuron} objects, which own the update rule. */
final class NeuronBackpropagation implements Backpropagation {
  private final Descent descent;
  private final CostFunction cost;
  private final NeuronNetwork network;

  NeuronBackpropagation(Descent descent) {
    this.descent = descent;
    this.cost = descent.cost();
    this.network = new NeuronNetwork(descent.topology);
  }

  @Override
  public float run(Batch batch, State from, FloatVector updates) {
    updates.setScaled(1f / descent.topology.steps, from.updates);
    NeuronPass pass =
        new NeuronPass(
            from.weights.toArray(),
            updates.toArray(),
            draws(batch),
            descent.settings,
            batch.superstep);
    double loss = 0;
    for (float[] example : batch.examples) {
      network.forward(example, pass);
      loss += network.backward(example, descent.firstTarget(), cost);
      pass.example++;
    }
    updates.put(0, pass.updates);
    updates.setScaled(1f / batch.examples.length, updates);
    return (float) (loss / batch.examples.length);
  }

  /** All is on the heap. */
  @Override
  public void close() {}

  private float[][] draws(Batch batch) {
    Topology topology = descent.topology;
    float[][] draws = new float[topology.last()][];
    for (int index = 0; index < draws.length; index++) {
      int count = batch.examples.length * topology.steps * topology.units(index);
      try (FloatVector values = FloatVector.allocate(count)) {
        batch.draw(index, values);
        draws[index] = values.toArray();
      }
    }
    return draws;
  }
}
