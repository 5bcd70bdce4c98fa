package dev.jarosite;

import dev.jarosite.internal.NativeOps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A node of a graph. It is thread-safe, compares by value, and lasts until the graph is closed. */
public final class Operation {
  final Graph graph;
  final int node;

  Operation(Graph graph, int node) {
    this.graph = graph;
    this.node = node;
  }

  /** Returns the full name, which is unique in the graph. */
  public String name() {
    return graph.handle.get(handle -> NativeOps.graphName(handle, node));
  }

  /** Returns the name of the op, such as {@code MatMul}. */
  public String type() {
    return graph.handle.get(handle -> NativeOps.graphType(handle, node));
  }

  public int numOutputs() {
    return describeOutputs().length;
  }

  /** Returns an output. Neither the index nor {@code T} is checked until it is used. */
  public <T> Output<T> output(int index) {
    return new Output<>(this, index);
  }

  /** Returns {@code length} outputs, starting at {@code first}. */
  public Output<?>[] outputList(int first, int length) {
    Output<?>[] outputs = new Output<?>[length];
    Arrays.setAll(outputs, i -> output(first + i));
    return outputs;
  }

  /** Returns how many outputs an argument of the op stands for. */
  public int outputListLength(String argument) {
    return graph.handle.get(handle -> NativeOps.graphListLength(handle, node, argument, false));
  }

  /** Returns how many inputs an argument of the op stands for. */
  public int inputListLength(String argument) {
    return graph.handle.get(handle -> NativeOps.graphListLength(handle, node, argument, true));
  }

  /** Returns wire type, rank and sizes for each output. */
  long[][] describeOutputs() {
    long[] words = graph.handle.get(handle -> NativeOps.graphOutputs(handle, node));
    List<long[]> outputs = new ArrayList<>();
    int start = 0;
    while (start < words.length) {
      int end = start + 2 + (int) Math.max(words[start + 1], 0);
      outputs.add(Arrays.copyOfRange(words, start, end));
      start = end;
    }
    return outputs.toArray(new long[0][]);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Operation
        && graph == ((Operation) other).graph
        && node == ((Operation) other).node;
  }

  @Override
  public int hashCode() {
    return 31 * graph.hashCode() + node;
  }

  @Override
  public String toString() {
    return "<" + type() + " '" + name() + "'>";
  }
}
