package dev.jarosite.horn;

import dev.jarosite.horn.internal.FloatVector;
import dev.jarosite.horn.internal.Worker;

/** Takes a superstep's local steps of gradient descent. */
final class DescentWorker implements Worker {
  private final Settings settings;
  private final int index;
  private final float[][] examples;
  private final Backpropagation backpropagation;

  DescentWorker(Descent descent, int index, float[][] examples) {
    this.settings = descent.settings;
    this.index = index;
    this.examples = examples;
    this.backpropagation =
        descent.topology.isBuiltIn()
            ? new GraphBackpropagation(descent)
            : new NeuronBackpropagation(descent);
  }

  @Override
  public void train(long superstep, FloatVector from, FloatVector to) {
    State before = new State(from);
    State after = new State(to);
    double loss = 0;
    for (int step = 0; step < settings.localSteps; step++) {
      long seed = Seeds.of(settings.seed, index, superstep, step);
      Batch batch = new Batch(examples, settings.batchSize, superstep, seed);
      loss += backpropagation.run(batch, before, after.updates);
      if (settings.weightDecay > 0) {
        float decay = -settings.learningRate * settings.weightDecay;
        after.updates.setScaledSum(decay, before.weights, after.updates);
      }
      after.weights.setSum(before.weights, after.updates);
      before = after;
    }
    after.loss.put(0, (float) (loss / settings.localSteps));
  }

  @Override
  public void close() {
    backpropagation.close();
  }
}
