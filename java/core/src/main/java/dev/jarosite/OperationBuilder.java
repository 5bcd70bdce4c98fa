package dev.jarosite;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.GraphCalls;
import dev.jarosite.internal.Handle;
import dev.jarosite.internal.NativeOps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/**
 * Collects the inputs and attributes of an operation, which {@link #build} checks.
 *
 * <p>An input from another graph is an {@link IllegalArgumentException} at once. Any call after
 * {@code build}, even a failed one, is an {@link IllegalStateException}.
 */
public final class OperationBuilder {
  // The kinds of NativeOps.builderWords.
  private static final int INTEGERS = 0;
  private static final int FLOATS = 1;
  private static final int BOOLEANS = 2;
  private static final int TYPES = 3;
  private static final int SHAPES = 4;

  private final Graph graph;
  private final Handle handle;

  OperationBuilder(Graph graph, String type, String name) {
    this.graph = graph;
    long builder = graph.handle.get(owner -> NativeOps.builderNew(owner, type, name));
    this.handle = new Handle(builder, "build() has been called on this builder");
  }

  /**
   * Infers types and shapes, and adds the operation.
   *
   * @throws IllegalArgumentException if anything is wrong with it; the graph is then unchanged
   */
  public Operation build() {
    try {
      return new Operation(graph, graph.handle.get(open -> handle.get(NativeOps::builderBuild)));
    } finally {
      handle.close();
    }
  }

  /** Gives the op's next argument one tensor. */
  public OperationBuilder addInput(Output<?> input) {
    return edit(builder -> NativeOps.builderInput(builder, graph.ports(input), false));
  }

  /** Gives the op's next argument a list of tensors. */
  public OperationBuilder addInputList(Output<?>[] inputs) {
    return edit(builder -> NativeOps.builderInput(builder, graph.ports(inputs), true));
  }

  /** Makes another operation run before this one. */
  public OperationBuilder addControlInput(Operation control) {
    return edit(builder -> NativeOps.builderControl(builder, graph.node(control)));
  }

  /** Names a device. A run that needs the operation fails unless that is the CPU. */
  public OperationBuilder setDevice(String device) {
    return edit(builder -> NativeOps.builderDevice(builder, device));
  }

  public OperationBuilder setAttr(String name, String value) {
    return setAttr(name, value.getBytes(UTF_8));
  }

  /** Sets a string attribute to any bytes. */
  public OperationBuilder setAttr(String name, byte[] value) {
    return edit(builder -> NativeOps.builderStrings(builder, name, false, new byte[][] {value}));
  }

  public OperationBuilder setAttr(String name, String[] values) {
    byte[][] encoded =
        Arrays.stream(values).map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new);
    return edit(builder -> NativeOps.builderStrings(builder, name, true, encoded));
  }

  public OperationBuilder setAttr(String name, long value) {
    return words(name, false, INTEGERS, value);
  }

  public OperationBuilder setAttr(String name, long[] values) {
    return words(name, true, INTEGERS, values);
  }

  public OperationBuilder setAttr(String name, float value) {
    return words(name, false, FLOATS, Double.doubleToRawLongBits(value));
  }

  public OperationBuilder setAttr(String name, float[] values) {
    return list(name, FLOATS, values.length, i -> Double.doubleToRawLongBits(values[i]));
  }

  public OperationBuilder setAttr(String name, boolean value) {
    return words(name, false, BOOLEANS, value ? 1 : 0);
  }

  public OperationBuilder setAttr(String name, boolean[] values) {
    return list(name, BOOLEANS, values.length, i -> values[i] ? 1 : 0);
  }

  public OperationBuilder setAttr(String name, DataType value) {
    return setWireType(name, value.wireNumber);
  }

  public OperationBuilder setAttr(String name, DataType[] values) {
    return list(name, TYPES, values.length, i -> values[i].wireNumber);
  }

  /** Sets an attribute to a copy of a tensor, which may be closed afterwards. */
  public OperationBuilder setAttr(String name, Tensor<?> value) {
    return tensors(name, false, value);
  }

  /** Sets an attribute to copies of some tensors. */
  public OperationBuilder setAttr(String name, Tensor<?>[] values) {
    return tensors(name, true, values);
  }

  public OperationBuilder setAttr(String name, Shape value) {
    return words(name, false, SHAPES, value.words().toArray());
  }

  public OperationBuilder setAttr(String name, Shape[] values) {
    return words(name, true, SHAPES, Arrays.stream(values).flatMapToLong(Shape::words).toArray());
  }

  /** Sets a type that need not be a {@link DataType}. */
  OperationBuilder setWireType(String name, long number) {
    return words(name, false, TYPES, number);
  }

  private OperationBuilder tensors(String name, boolean list, Tensor<?>... values) {
    List<DenseArray> arrays = new ArrayList<>();
    for (Tensor<?> value : values) {
      arrays.add(value.array());
    }
    return edit(builder -> GraphCalls.setTensors(builder, name, list, arrays));
  }

  private OperationBuilder list(String name, int kind, int length, IntToLongFunction word) {
    return words(name, true, kind, IntStream.range(0, length).mapToLong(word).toArray());
  }

  private OperationBuilder words(String name, boolean list, int kind, long... words) {
    return edit(builder -> NativeOps.builderWords(builder, name, list, kind, words));
  }

  private OperationBuilder edit(LongConsumer change) {
    graph.handle.use(open -> handle.use(change));
    return this;
  }
}
