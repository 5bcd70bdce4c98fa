package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.Tensor;
import dev.jarosite.horn.internal.FloatVector;
import java.util.ArrayList;
import java.util.List;

/** Predicts with built-in neurons. Its native memory is freed after it has been collected. */
final class GraphPredictor implements Predictor {
  private final NetworkGraph network;
  private final FloatVector weights;
  private final Output<Float> outputs;
  private final int outputCount;

  GraphPredictor(Topology topology, float[] weights) {
    this.network = new NetworkGraph(topology, topology.featureCount(), false);
    this.weights = FloatVector.copyOf(weights);
    Activation activation = topology.layer(topology.last()).activation();
    List<Output<Float>> steps = new ArrayList<>();
    for (Output<Float> sums : network.outputSums) {
      steps.add(activation.addTo(network.ops, sums));
    }
    this.outputs = steps.size() == 1 ? steps.get(0) : network.ops.concat(steps, 1);
    this.outputCount = topology.outputCount();
  }

  @Override
  public float[][] predict(float[][] rows) {
    try (Tensor<?> features = Tensor.create(rows);
        Tensor<?> result =
            network.runner(weights).feed(network.examples, features).fetch(outputs).run().get(0)) {
      return result.copyTo(new float[rows.length][outputCount]);
    }
  }
}
