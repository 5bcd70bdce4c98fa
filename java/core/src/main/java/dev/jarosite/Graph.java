package dev.jarosite;

import dev.jarosite.internal.Handle;
import dev.jarosite.internal.NativeOps;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/**
 * A dataflow graph of TensorFlow's ops, which a {@link Session} runs. See {@code docs/graphs.md}.
 *
 * <p>A graph is thread-safe and only grows; a change that fails adds nothing. It is freed by {@link
 * #close}, or else after it has been collected.
 */
public final class Graph implements AutoCloseable {
  private static final long FIRST_WAIT_MILLIS = 250;

  final Handle handle;

  private final Object sessionLock = new Object();
  private int openSessions;

  /** Makes an empty graph. */
  public Graph() {
    this(NativeOps.graphNew());
  }

  Graph(long made) {
    handle = new Handle(made, "the graph is closed");
  }

  /** Adds the operations of a loop's condition or body. */
  @FunctionalInterface
  public interface WhileSubgraphBuilder {
    /**
     * Fills {@code outputs} with results computed from {@code inputs}, the loop's variables. All
     * operations must go into {@code graph}, which lasts only until the loop has been added.
     */
    void buildSubgraph(Graph graph, Output<?>[] inputs, Output<?>[] outputs);
  }

  /** Starts an operation, given the name of its op and a name for itself. */
  public OperationBuilder opBuilder(String type, String name) {
    return new OperationBuilder(this, type, name);
  }

  /** Returns the operation of a name, or null. */
  public Operation operation(String name) {
    int node = handle.get(graph -> NativeOps.graphFind(graph, name));
    return node < 0 ? null : new Operation(this, node);
  }

  /** Returns the operations that the graph has now, in the order they were added. */
  public Iterator<Operation> operations() {
    int size = handle.get(NativeOps::graphSize);
    return IntStream.range(0, size).mapToObj(node -> new Operation(this, node)).iterator();
  }

  /** Adds the nodes of a serialized GraphDef under their own names. */
  public void importGraphDef(byte[] graphDef) {
    importGraphDef(graphDef, "");
  }

  /**
   * Adds the nodes of a serialized GraphDef, named {@code prefix/name} unless the prefix is empty.
   *
   * @throws IllegalArgumentException if the bytes are no sound graph, or a name is taken
   * @throws TensorFlowException naming every op in it that the engine lacks
   */
  public void importGraphDef(byte[] graphDef, String prefix) {
    if (graphDef == null || prefix == null) {
      throw new IllegalArgumentException("wanted a GraphDef and a prefix, got null");
    }
    handle.use(graph -> NativeOps.graphImport(graph, graphDef, prefix));
  }

  /** Returns the graph as a serialized GraphDef. */
  public byte[] toGraphDef() {
    return handle.get(NativeOps::graphExport);
  }

  /** Returns the graph in Graphviz's DOT language. */
  public String toDot() {
    return handle.get(NativeOps::graphDot);
  }

  /** Adds and returns the gradient of the sum of {@code y} for each {@code x}. */
  public Output<?>[] addGradients(Output<?> y, Output<?>[] x) {
    return addGradients(null, new Output<?>[] {y}, x, null);
  }

  /**
   * Adds and returns the gradient of the sum of all {@code y} for each {@code x}.
   *
   * @param prefix an unused folder for the new names, or null for {@code gradients}, then {@code
   *     gradients_1} and so on
   * @param dx the gradient of each {@code y}, or null for ones
   * @throws IllegalArgumentException if no {@code y} depends on some {@code x}
   * @throws TensorFlowException if an op between them has no gradient
   */
  public Output<?>[] addGradients(String prefix, Output<?>[] y, Output<?>[] x, Output<?>[] dx) {
    String folder = Objects.requireNonNullElse(prefix, "");
    int[] seeds = dx == null ? new int[0] : ports(dx);
    return outputs(
        handle.get(graph -> NativeOps.graphGradients(graph, folder, ports(y), ports(x), seeds)));
  }

  /**
   * Adds a loop, and returns the last values of its variables.
   *
   * @param inputs their first values
   * @param condition gives one boolean scalar: whether to run the body again
   * @param body gives the next value of each variable
   * @param name the folder for the new names
   */
  public Output<?>[] whileLoop(
      Output<?>[] inputs, WhileSubgraphBuilder condition, WhileSubgraphBuilder body, String name) {
    int[] first = ports(inputs);
    try (Graph tester = new Graph();
        Graph stepper = new Graph()) {
      int[] test = tester.buildLoopPart(condition, inputs, 1);
      int[] next = stepper.buildLoopPart(body, inputs, inputs.length);
      // Closing them below keeps both from collection until then.
      long testing = tester.handle.get(graph -> graph);
      long stepping = stepper.handle.get(graph -> graph);
      return outputs(
          handle.get(
              graph -> NativeOps.graphWhile(graph, name, first, testing, test, stepping, next)));
    }
  }

  /**
   * Waits until every session of this graph has been closed or collected, and frees the graph. An
   * interrupt ends the wait, and stays set. Closing again does nothing.
   */
  @Override
  public void close() {
    synchronized (sessionLock) {
      try {
        for (long millis = FIRST_WAIT_MILLIS; openSessions > 0; millis *= 2) {
          sessionLock.wait(millis);
          if (openSessions > 0) {
            // A session that was dropped unclosed would otherwise keep an idle program here.
            System.gc();
          }
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      handle.close();
    }
  }

  /** Returns a new session of the engine, which {@link #close} will wait for. */
  Handle openSession(LongUnaryOperator make) {
    synchronized (sessionLock) {
      long session = handle.get(make::applyAsLong);
      openSessions++;
      return new Handle(session, "the session is closed", this::forgetSession);
    }
  }

  void checkOwns(Operation operation) {
    if (operation.graph != this) {
      throw new IllegalArgumentException(
          "wanted an operation of this graph, got " + operation + " of another");
    }
  }

  /** Returns the number of an operation, which must be of this graph. */
  int node(Operation operation) {
    checkOwns(operation);
    return operation.node;
  }

  /** Returns node and index for each output, end to end. */
  int[] ports(Output<?>... outputs) {
    int[] ports = new int[2 * outputs.length];
    for (int i = 0; i < outputs.length; i++) {
      ports[2 * i] = node(outputs[i].op());
      ports[2 * i + 1] = outputs[i].index();
    }
    return ports;
  }

  private Output<?>[] outputs(int[] ports) {
    Output<?>[] outputs = new Output<?>[ports.length / 2];
    Arrays.setAll(outputs, i -> new Operation(this, ports[2 * i]).output(ports[2 * i + 1]));
    return outputs;
  }

  private void forgetSession() {
    synchronized (sessionLock) {
      if (--openSessions == 0) {
        sessionLock.notifyAll();
      }
    }
  }

  /** Fills this empty graph with a placeholder for each variable, and then a part of a loop. */
  private int[] buildLoopPart(WhileSubgraphBuilder part, Output<?>[] variables, int resultCount) {
    Output<?>[] inputs = new Output<?>[variables.length];
    for (int i = 0; i < inputs.length; i++) {
      OperationBuilder placeholder = opBuilder("Placeholder", "loop_variable_" + i);
      inputs[i] = placeholder.setWireType("dtype", variables[i].wireType()).build().output(0);
    }
    Output<?>[] results = new Output<?>[resultCount];
    part.buildSubgraph(this, inputs, results);
    if (Arrays.asList(results).contains(null)) {
      throw new IllegalArgumentException("wanted every output of a loop to be set, got a null");
    }
    return ports(results);
  }
}
