package dev.jarosite.horn;

import dev.jarosite.Graph;
import dev.jarosite.Output;
import dev.jarosite.Session;
import dev.jarosite.Shape;
import dev.jarosite.horn.internal.FloatVector;
import dev.jarosite.op.Ops;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A network of built-in neurons as a graph, unrolled in time. Its weights are fed to each run. */
final class NetworkGraph implements AutoCloseable {
  final Graph graph = new Graph();
  final Ops ops = Ops.create(graph);

  /** A row for each example, which starts with its features. */
  final Output<Float> examples;

  /** In the order of the weights' vector. */
  final List<Block> blocks = new ArrayList<>();

  /** In training, the draws of each layer that drops units, by its index. */
  final Map<Integer, Output<Float>> draws = new LinkedHashMap<>();

  /** The output layer's weighted sums, at each time step that has an output. */
  final List<Output<Float>> outputSums;

  private final Topology topology;
  private final boolean training;
  private final Session session = new Session(graph);

  /** The rows of a layer's matrix that belong to one kind of sender. */
  static final class Block {
    final Output<Float> placeholder;
    private final int start;
    private final int rows;
    private final int columns;

    private Block(Ops ops, int start, int rows, int columns) {
      this.placeholder = ops.placeholder(Float.class, Shape.make(rows, columns));
      this.start = start;
      this.rows = rows;
      this.columns = columns;
    }

    /** Returns this block's part of a vector that has a value for each weight. */
    FloatVector of(FloatVector whole) {
      return whole.part(start, rows * columns);
    }
  }

  NetworkGraph(Topology topology, int exampleLength, boolean training) {
    this.topology = topology;
    this.training = training;
    this.examples = ops.placeholder(Float.class, Shape.make(-1, exampleLength));
    List<Output<Float>> outputs = new ArrayList<>();
    for (int time = 0; time < topology.steps; time++) {
      int units = topology.units(0);
      outputs.add(dropped(columns(examples, time * units, units), 0, time));
    }
    for (int index = 1; index < topology.last(); index++) {
      outputs = addHiddenLayer(index, outputs);
    }
    this.outputSums =
        addSums(
            topology.last(),
            outputs.subList(topology.steps - topology.outputSteps, topology.steps));
  }

  Output<Float> columns(Output<Float> matrix, int start, int count) {
    Output<Integer> begin = ops.constant(new int[] {0, start}, Integer.class);
    return ops.apply("Slice", matrix, begin, ops.constant(new int[] {-1, count}, Integer.class));
  }

  /** Starts a run on some weights. */
  Session.Runner runner(FloatVector weights) {
    Session.Runner runner = session.runner();
    for (Block block : blocks) {
      runner.feed(block.placeholder, block.of(weights).asMatrix(block.rows, block.columns));
    }
    return runner;
  }

  @Override
  public void close() {
    session.close();
    graph.close();
  }

  private List<Output<Float>> addHiddenLayer(int index, List<Output<Float>> below) {
    Layer layer = topology.layer(index);
    List<Output<Float>> sums = addSums(index, below);
    Output<Float> own =
        layer.recurrent ? addBlock(index, 1 + topology.units(index - 1), layer.units) : null;
    List<Output<Float>> outputs = new ArrayList<>();
    for (int time = 0; time < sums.size(); time++) {
      Output<Float> sum = sums.get(time);
      if (own != null) {
        // Outputs before the first step are 0. Their product stays in, so that these weights have a
        // gradient even in a network of one step.
        Output<Float> before = time == 0 ? ops.apply("ZerosLike", sum) : outputs.get(time - 1);
        sum = ops.add(sum, ops.matMul(before, own));
      }
      outputs.add(dropped(layer.activation().addTo(ops, sum), index, time));
    }
    return outputs;
  }

  /** Returns, for each time step, the bias plus the weighted outputs of the layer below. */
  private List<Output<Float>> addSums(int index, List<Output<Float>> below) {
    Output<Float> bias = addBlock(index, 0, 1);
    Output<Float> weights = addBlock(index, 1, topology.units(index - 1));
    List<Output<Float>> sums = new ArrayList<>();
    for (Output<Float> inputs : below) {
      sums.add(ops.add(ops.matMul(inputs, weights), bias));
    }
    return sums;
  }

  private Output<Float> addBlock(int index, int firstRow, int rows) {
    int units = topology.units(index);
    Block block = new Block(ops, topology.start(index) + firstRow * units, rows, units);
    blocks.add(block);
    return block.placeholder;
  }

  private Output<Float> dropped(Output<Float> outputs, int index, int time) {
    float keep = topology.keep(index);
    if (keep == 1 || !training) {
      return outputs;
    }
    int units = topology.units(index);
    Shape shape = Shape.make(-1, (long) topology.steps * units);
    Output<Float> all = draws.computeIfAbsent(index, key -> ops.placeholder(Float.class, shape));
    Output<Boolean> kept = ops.less(columns(all, time * units, units), ops.constant(keep));
    return ops.mul(outputs, ops.mul(ops.cast(kept, Float.class), ops.constant(1 / keep)));
  }
}
