package dev.jarosite;

import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.GraphCalls;
import dev.jarosite.internal.Handle;
import dev.jarosite.internal.NativeOps;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Runs a graph, operations added later included, and holds the values of its variables.
 *
 * <p>A session is thread-safe. It is freed by {@link #close}, or else after it has been collected.
 */
public final class Session implements AutoCloseable {
  private final Graph graph;
  private final Handle handle;

  /** Runs share it, and closing takes it alone. */
  private final ReadWriteLock activity = new ReentrantReadWriteLock();

  public Session(Graph graph) {
    this(graph, null);
  }

  /** Takes null or a serialized ConfigProto, which must be well formed and has no effect. */
  public Session(Graph graph, byte[] config) {
    Protobuf.checkWellFormed(config, "a ConfigProto");
    this.graph = graph;
    this.handle = graph.openSession(NativeOps::sessionNew);
  }

  private Session(long made, Graph graph) {
    this.graph = graph;
    this.handle = graph.openSession(unused -> made);
  }

  /** Takes over a session that the engine has made on a graph. */
  static Session adopting(Graph graph, long made) {
    return new Session(made, graph);
  }

  /** Starts the description of a run. */
  public Runner runner() {
    return new Runner();
  }

  /** Waits for the runs under way, and frees the session. Tensors that it gave stay valid. */
  @Override
  public void close() {
    activity.writeLock().lock();
    try {
      handle.close();
    } finally {
      activity.writeLock().unlock();
    }
  }

  /**
   * What a run takes, gives and does. It can be run again, and is for one thread at a time.
   *
   * <p>An output is named {@code "operation:index"}, or just {@code "operation"} for index 0. An
   * unknown name, or an object of another graph, is an {@link IllegalArgumentException} at once.
   */
  public final class Runner {
    private final List<Output<?>> feeds = new ArrayList<>();
    private final List<Tensor<?>> values = new ArrayList<>();
    private final List<Output<?>> fetches = new ArrayList<>();
    private final List<Operation> targets = new ArrayList<>();
    private byte[] options;

    private Runner() {}

    public Runner feed(String output, Tensor<?> value) {
      return feed(outputNamed(output), value);
    }

    public Runner feed(String operation, int index, Tensor<?> value) {
      return feed(operationNamed(operation).output(index), value);
    }

    /** Uses a value in place of an output. The tensor is read by each run, and not kept. */
    public Runner feed(Operand<?> operand, Tensor<?> value) {
      Objects.requireNonNull(value, "value");
      feeds.add(own(operand));
      values.add(value);
      return this;
    }

    public Runner fetch(String output) {
      return fetch(outputNamed(output));
    }

    public Runner fetch(String operation, int index) {
      return fetch(operationNamed(operation).output(index));
    }

    /** Asks for the value of an output. */
    public Runner fetch(Operand<?> operand) {
      fetches.add(own(operand));
      return this;
    }

    public Runner addTarget(String operation) {
      return addTarget(operationNamed(operation));
    }

    public Runner addTarget(Operand<?> operand) {
      return addTarget(operand.asOutput().op());
    }

    /** Asks for an operation to run, without fetching anything from it. */
    public Runner addTarget(Operation operation) {
      graph.checkOwns(operation);
      targets.add(operation);
      return this;
    }

    /** Takes null or a serialized RunOptions, which must be well formed and has no effect. */
    public Runner setOptions(byte[] options) {
      this.options = options;
      return this;
    }

    /**
     * Runs what the fetches and targets need, and returns a new tensor for each fetch, in order.
     *
     * @throws IllegalArgumentException if a feed is missing or unfit, or an op refuses its inputs
     * @throws IllegalStateException if a variable has no value, or a feed or the session is closed
     */
    public List<Tensor<?>> run() {
      return execute(false).outputs;
    }

    /** Runs as {@link #run} does, and measures each node. */
    public Run runAndFetchMetadata() {
      return execute(true);
    }

    /**
     * Returns the graph as it is compiled for this run, a line for each node. The text is for
     * people, and may change between releases. No variable changes.
     */
    public String listing() {
      return pass(GraphCalls::listing);
    }

    private Run execute(boolean profile) {
      Protobuf.checkWellFormed(options, "a RunOptions");
      return new Run(
          graph,
          pass(
              (session, arrays, fed, fetched, nodes) ->
                  GraphCalls.run(session, arrays, fed, fetched, nodes, profile)));
    }

    private <R> R pass(Request<R> request) {
      List<DenseArray> arrays = new ArrayList<>(values.size());
      values.forEach(value -> arrays.add(value.array()));
      int[] fed = graph.ports(feeds.toArray(new Output<?>[0]));
      int[] fetched = graph.ports(fetches.toArray(new Output<?>[0]));
      int[] nodes = targets.stream().mapToInt(graph::node).toArray();
      activity.readLock().lock();
      try {
        return handle.get(session -> request.to(session, arrays, fed, fetched, nodes));
      } finally {
        activity.readLock().unlock();
      }
    }

    private Output<?> own(Operand<?> operand) {
      Output<?> output = operand.asOutput();
      graph.checkOwns(output.op());
      return output;
    }

    private Output<?> outputNamed(String name) {
      int colon = name.lastIndexOf(':');
      if (colon < 0) {
        return operationNamed(name).output(0);
      }
      try {
        int index = Integer.parseInt(name.substring(colon + 1));
        return operationNamed(name.substring(0, colon)).output(index);
      } catch (NumberFormatException e) {
        throw new IllegalArgumentException("wanted `operation:index`, got `" + name + "`", e);
      }
    }

    private Operation operationNamed(String name) {
      Operation operation = graph.operation(name);
      if (operation == null) {
        throw new IllegalArgumentException("the graph has no operation named `" + name + "`");
      }
      return operation;
    }
  }

  /** A call into the engine with what a runner has been told. */
  private interface Request<R> {
    R to(long session, List<DenseArray> values, int[] feeds, int[] fetches, int[] targets);
  }

  /** The results of a run, with what it cost. */
  public static final class Run {
    /** A new tensor for each fetch, in order. */
    public final List<Tensor<?>> outputs = new ArrayList<>();

    /** A serialized RunMetadata with no fields set. The measurements are in {@link #profile}. */
    public final byte[] metadata = {};

    /** The nodes that did work, slowest first. Folded nodes are absent; fused ones count as one. */
    public final List<NodeCost> profile;

    private Run(Graph graph, GraphCalls.Results results) {
      results.arrays.forEach(array -> outputs.add(Tensor.owning(array)));
      List<NodeCost> costs = new ArrayList<>();
      long[] words = results.costs;
      for (int at = 0; at < words.length; at += 3) {
        Operation operation = new Operation(graph, (int) words[at]);
        costs.add(new NodeCost(operation.name(), operation.type(), words[at + 1], words[at + 2]));
      }
      costs.sort(Comparator.comparingLong(NodeCost::nanos).reversed());
      this.profile = Collections.unmodifiableList(costs);
    }
  }
}
