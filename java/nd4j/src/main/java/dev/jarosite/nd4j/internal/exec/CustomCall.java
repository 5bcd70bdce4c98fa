package dev.jarosite.nd4j.internal.exec;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.engine.ElementTypes;
import dev.jarosite.nd4j.internal.repairs.OpArguments;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.impl.shape.Concat;
import org.nd4j.linalg.api.ops.impl.shape.Create;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.guava.primitives.Booleans;
import org.nd4j.shade.guava.primitives.Doubles;
import org.nd4j.shade.guava.primitives.Longs;

/** One use of a named op, whose arrays and arguments come from a context, or else the op. */
final class CustomCall {
  private final CustomOp op;
  private final Op engineOp;
  private final List<INDArray> inputs;

  /** Null if the op holds its own arrays and arguments. */
  private final OpContext context;

  /** Null unless the op's class is one that sends its arguments wrongly. */
  private final OpArguments repaired;

  CustomCall(CustomOp op, OpContext context) {
    this.op = op;
    this.context = context;
    this.repaired =
        OpArguments.needRepair(op) && !hasOwnArguments(op, context) ? new OpArguments(op) : null;
    this.engineOp = OpTable.named(repaired == null ? op.opName() : repaired.name);
    List<INDArray> given =
        context == null || context.numInputArguments() == 0
            ? op.inputArguments()
            : context.getInputArrays();
    boolean anyShapeless = false;
    for (int i = 0; i < given.size(); i++) {
      if (Operands.decompressed(given.get(i)) == null) {
        throw new IllegalArgumentException(
            op.opName() + ": wanted an array as input " + i + ", got null");
      }
      anyShapeless |= isShapeless(given.get(i));
    }
    this.inputs = anyShapeless && BroadcastingOps.has(engineOp) ? emptied(given) : given;
  }

  /** Returns a mutable list, which is empty if the op has not been given its inputs yet. */
  List<LongShapeDescriptor> outputShapes() {
    List<LongShapeDescriptor> descriptors = new ArrayList<>();
    if (inputs.isEmpty() && engineOp.inputs() > 0) {
      return descriptors;
    }
    long[] words = begin().shapes();
    int at = 0;
    while (at < words.length) {
      int end = at + 2 + (int) words[at + 1];
      descriptors.add(
          describe(ElementTypes.dataType((int) words[at]), Arrays.copyOfRange(words, at + 2, end)));
      at = end;
    }
    return descriptors;
  }

  /** Allocates the outputs, unless there are some or the op works in place. */
  void prepareOutputs() {
    if (!outputs().isEmpty() || isInPlace()) {
      return;
    }
    List<LongShapeDescriptor> shapes;
    try {
      shapes = outputShapes();
    } catch (IllegalArgumentException e) {
      throw new ND4JIllegalStateException(e.getMessage(), e);
    }
    for (int i = 0; i < shapes.size(); i++) {
      INDArray output = Nd4j.create(shapes.get(i), false);
      if (context == null) {
        op.addOutputArgument(output);
      } else {
        context.setOutputArray(i, output);
      }
    }
  }

  INDArray[] execute() {
    List<INDArray> outputs = outputs();
    List<INDArray> targets = outputs.isEmpty() && isInPlace() ? inputsAsOutputs() : outputs;
    targets.forEach(Operands::decompressed);
    boolean ownStream =
        context != null
            && (!(context instanceof JarositeOpContext)
                || ((JarositeOpContext) context).hasRandomStates());
    Random random = Nd4j.getRandom();
    long root = ownStream ? context.getRngStates().getFirst() : random.rootState();
    long node = ownStream ? context.getRngStates().getSecond() : random.nodeState();

    Call call = begin().random(root, node);
    for (INDArray target : targets) {
      Operands.output(call, target);
    }
    byte[][] text = call.execute();

    if (ownStream) {
      context.setRngStates(call.randomRoot(), call.randomNode());
    } else if (call.randomRoot() != root || call.randomNode() != node) {
      random.setStates(call.randomRoot(), call.randomNode());
    }
    Operands.storeText(text, targets);
    return outputs.toArray(new INDArray[0]);
  }

  /** SameDiff's interpreter fills a context from the op, but other callers may give it others. */
  private static boolean hasOwnArguments(CustomOp op, OpContext context) {
    return context != null
        && !(context.getIArguments().equals(Longs.asList(op.iArgs()))
            && context.getTArguments().equals(Doubles.asList(op.tArgs()))
            && context.getBArguments().equals(Booleans.asList(op.bArgs()))
            && context.getDArguments().equals(Arrays.asList(op.dArgs())));
  }

  private static boolean isShapeless(INDArray array) {
    return array.rank() == 0 && array.isEmpty();
  }

  private static List<INDArray> emptied(List<INDArray> arrays) {
    return arrays.stream().map(array -> Nd4j.empty(array.dataType())).collect(Collectors.toList());
  }

  private List<INDArray> outputs() {
    return context == null ? op.outputArguments() : context.getOutputArrays();
  }

  private boolean isInPlace() {
    return context instanceof JarositeOpContext
        ? ((JarositeOpContext) context).isInPlace()
        : op.isInplaceCall();
  }

  private List<INDArray> inputsAsOutputs() {
    int count = engineOp.outputs() >= 0 ? engineOp.outputs() : outputShapes().size();
    return inputs.subList(0, Math.min(count, inputs.size()));
  }

  private Call begin() {
    if (repaired != null) {
      return begin(repaired.integers, repaired.floats, repaired.booleans, repaired.types);
    }
    return context == null
        ? begin(op.iArgs(), op.tArgs(), op.bArgs(), op.dArgs())
        : beginFromContext();
  }

  private Call begin(long[] integers, double[] floats, boolean[] booleans, DataType[] types) {
    Call call = beginWithInputs();
    for (long value : integers) {
      call.integer(value);
    }
    for (double value : floats) {
      call.floating(value);
    }
    for (boolean value : booleans) {
      call.bool(value);
    }
    for (DataType value : types) {
      call.type(ElementTypes.of(value));
    }
    return call;
  }

  private Call beginFromContext() {
    Call call = beginWithInputs();
    context.getIArguments().forEach(call::integer);
    context.getTArguments().forEach(call::floating);
    context.getBArguments().forEach(call::bool);
    context.getDArguments().forEach(value -> call.type(ElementTypes.of(value)));
    return call;
  }

  private Call beginWithInputs() {
    Call call = Call.begin(engineOp);
    for (INDArray input : inputs) {
      Operands.input(call, input);
    }
    return call;
  }

  /**
   * The engine knows no orders and no shapeless arrays. As on stock, an output that has the first
   * input's shape takes after it in both, and so does a concatenation. {@code Create} names its
   * order.
   */
  private LongShapeDescriptor describe(DataType type, long[] shape) {
    INDArray first = inputs.isEmpty() ? null : inputs.get(0);
    boolean empty = Layouts.length(shape) == 0;
    if (empty && shape.length == 1 && first != null && isShapeless(first)) {
      return LongShapeDescriptor.empty(type);
    }
    boolean fortran =
        first != null
            && first.ordering() == 'f'
            && type != DataType.UTF8
            && (op instanceof Concat || Arrays.equals(shape, first.shape()));
    boolean askedFor = op instanceof Create && op.numIArguments() > 0 && op.getIArgument(0) == 'f';
    char order = fortran || askedFor ? 'f' : 'c';
    return LongShapeDescriptor.fromShape(
        shape, Layouts.denseStrides(shape, order), 1, order, type, empty);
  }
}
