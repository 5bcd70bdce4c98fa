package dev.jarosite.horn;

import dev.jarosite.Output;
import dev.jarosite.Session;
import dev.jarosite.Tensor;
import dev.jarosite.horn.internal.FloatVector;
import dev.jarosite.op.Ops;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Takes a batch forward and back in one run of a graph, with the engine's own gradients. */
final class GraphBackpropagation implements Backpropagation {
  private final NetworkGraph network;
  private final float momentum;
  private final Output<Float> meanLoss;

  /** For each block of weights: its gradient times minus the learning rate. */
  private final Output<?>[] descents;

  private final FloatVector examples;
  private final Map<Integer, FloatVector> draws = new HashMap<>();

  GraphBackpropagation(Descent descent) {
    Topology topology = descent.topology;
    int size = descent.settings.batchSize;
    network = new NetworkGraph(topology, descent.exampleLength(), true);
    momentum = descent.settings.momentum;
    Ops ops = network.ops;
    meanLoss = ops.div(totalLoss(descent), ops.constant((float) size));
    descents =
        network.graph.addGradients(
            ops.mul(meanLoss, ops.constant(-descent.settings.learningRate)),
            network.blocks.stream().map(block -> block.placeholder).toArray(Output<?>[]::new));
    examples = FloatVector.allocate(size * descent.exampleLength());
    for (int index : network.draws.keySet()) {
      draws.put(index, FloatVector.allocate(size * topology.steps * topology.units(index)));
    }
  }

  @Override
  public float run(Batch batch, State from, FloatVector updates) {
    Session.Runner runner = network.runner(from.weights);
    feed(batch, runner);
    for (Output<?> descent : descents) {
      runner.fetch(descent);
    }
    List<Tensor<?>> results = runner.fetch(meanLoss).run();
    for (int i = 0; i < descents.length; i++) {
      NetworkGraph.Block block = network.blocks.get(i);
      try (FloatVector descent = FloatVector.owning(results.get(i))) {
        block.of(updates).setScaledSum(momentum, block.of(from.updates), descent);
      }
    }
    try (Tensor<?> loss = results.get(descents.length)) {
      return loss.floatValue();
    }
  }

  @Override
  public void close() {
    network.close();
    examples.close();
    draws.values().forEach(FloatVector::close);
  }

  private void feed(Batch batch, Session.Runner runner) {
    int size = batch.examples.length;
    int length = examples.length() / size;
    for (int i = 0; i < size; i++) {
      examples.put(i * length, batch.examples[i]);
    }
    runner.feed(network.examples, examples.asMatrix(size, length));
    draws.forEach(
        (index, values) -> {
          batch.draw(index, values);
          runner.feed(network.draws.get(index), values.asMatrix(size, values.length() / size));
        });
  }

  private Output<Float> totalLoss(Descent descent) {
    Layer output = descent.topology.layer(descent.topology.last());
    Ops ops = network.ops;
    List<Output<Float>> losses = new ArrayList<>();
    int start = descent.firstTarget();
    for (Output<Float> sums : network.outputSums) {
      Output<Float> targets = network.columns(network.examples, start, output.units);
      losses.add(ops.sum(descent.cost().addTo(ops, output.activation(), sums, targets), 0, 1));
      start += output.units;
    }
    return ops.addN(losses);
  }
}
