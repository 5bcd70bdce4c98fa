package dev.jarosite.nd4j;

import dev.jarosite.internal.OpTable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.autodiff.samediff.internal.Variable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.BaseCompatOp;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.BaseTensorOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;

/**
 * Writes the part of a SameDiff graph that some outputs need as a program for the engine.
 *
 * <p>SameDiff tells nobody when a graph changes, so this runs on every call, and the words
 * themselves say whether the last program still holds.
 */
final class ProgramWriter {
  /** The interpreter gives these a meaning of its own, or their effect is not their result. */
  private static final Set<String> INTERPRETED =
      Set.of("assign", "Assert", "create_view", "noop", "print_variable", "print_affinity");

  private static final int USUAL_NAMES = 64;

  private static final int SCALAR = -1;
  private static final int FED = 0;
  private static final int CONSTANT = 1;
  private static final int VARIABLE = 2;

  private final SameDiff graph;

  private final Map<String, Value> values = new HashMap<>(USUAL_NAMES);

  private final List<SDVariable> inputs = new ArrayList<>();
  private final List<SameDiffOp> ops = new ArrayList<>();
  private long[] words = new long[256];
  private int length;

  /** What is known of a variable. */
  private static final class Value {
    /** Null if the graph has none of this name. */
    final Variable variable;

    /** An input gets its number when it is met, and a result once the inputs are counted. */
    int number = -1;

    boolean isVisited;

    /** The op that makes it, while that waits for its inputs. */
    SameDiffOp waitingOp;

    Value(Variable variable) {
      this.variable = variable;
    }
  }

  ProgramWriter(SameDiff graph) {
    this.graph = graph;
  }

  /** Returns the placeholders, variables and constants that the program takes, in order. */
  List<SDVariable> inputs() {
    return inputs;
  }

  /** Returns the names of all that the program takes or computes. */
  Set<String> names() {
    return values.keySet();
  }

  /** Returns a value's number. Those of the inputs come first. */
  int numberOf(String name) {
    return values.get(name).number;
  }

  /** Returns the program, or null if the graph has something that only the interpreter can run. */
  long[] write(List<String> outputs) {
    if (!collect(outputs)) {
      return null;
    }
    add(inputs.size());
    inputs.forEach(
        input -> add(input.isPlaceHolder() ? FED : input.isConstant() ? CONSTANT : VARIABLE));
    add(ops.size());
    int next = inputs.size();
    for (SameDiffOp op : ops) {
      if (!write(op)) {
        return null;
      }
      for (String output : op.getOutputsOfOp()) {
        values.get(output).number = next++;
      }
    }
    add(outputs.size());
    outputs.forEach(output -> add(numberOf(output)));
    return Arrays.copyOf(words, length);
  }

  /** Finds the inputs, and the ops in an order that they can run in. Chains may be long. */
  private boolean collect(List<String> outputs) {
    Deque<Value> waiting = new ArrayDeque<>();
    for (String output : outputs) {
      waiting.add(valueOf(output));
    }
    while (!waiting.isEmpty()) {
      Value value = waiting.peek();
      if (value.isVisited) {
        waiting.pop();
        if (value.waitingOp != null) {
          ops.add(value.waitingOp);
          value.waitingOp = null;
        }
      } else if (!visit(value, waiting)) {
        return false;
      }
    }
    return true;
  }

  /** Numbers an input, or else puts the inputs of the value's op ahead of it. */
  private boolean visit(Value value, Deque<Value> waiting) {
    Variable variable = value.variable;
    if (variable == null || isPresent(variable.getControlDeps())) {
      return false;
    }
    value.isVisited = true;
    if (variable.getVariable().getVariableType() != VariableType.ARRAY) {
      value.number = inputs.size();
      inputs.add(variable.getVariable());
      return true;
    }
    SameDiffOp op = graph.getOps().get(variable.getOutputOfOp());
    if (op == null || isPresent(op.getControlDeps()) || isPresent(op.getVarControlDeps())) {
      return false;
    }
    value.waitingOp = op;
    if (op.getOutputsOfOp().size() > 1) {
      op.getOutputsOfOp().forEach(output -> valueOf(output).isVisited = true);
    }
    for (String input : inputsOf(op)) {
      waiting.push(valueOf(input));
    }
    return true;
  }

  /** SameDiff keeps its variables in a trie, which is slow, so each is looked up once. */
  private Value valueOf(String name) {
    Value value = values.get(name);
    if (value == null) {
      value = new Value(graph.getVariables().get(name));
      values.put(name, value);
    }
    return value;
  }

  private boolean write(SameDiffOp op) {
    DifferentialFunction function = op.getOp();
    if (function instanceof DynamicCustomOp) {
      return writeCustom(op, (DynamicCustomOp) function);
    }
    if (!(function instanceof Op) || inputsOf(op).isEmpty()) {
      return false;
    }
    Op legacy = (Op) function;
    // For other types, ND4J's classes have rules of their own for the type of the result.
    DataType type = typeOf(inputsOf(op).get(0));
    if (type == null || !type.isFPType()) {
      return false;
    }
    if (legacy instanceof BaseReduceOp) {
      return writeReduction(op, (BaseReduceOp) legacy);
    }
    if (inputsOf(op).size() != 1) {
      return false;
    }
    if (legacy instanceof ScalarOp) {
      ScalarOp scalarOp = (ScalarOp) legacy;
      return scalarOp.scalar() != null
          && writeLegacy(op, scalarOp.getOpType(), scalarOp.scalar(), new long[0]);
    }
    return legacy instanceof TransformOp
        && writeLegacy(op, ((TransformOp) legacy).getOpType(), null, new long[0]);
  }

  private boolean writeCustom(SameDiffOp op, DynamicCustomOp custom) {
    if (custom instanceof BaseCompatOp || custom instanceof BaseTensorOp) {
      return false;
    }
    dev.jarosite.internal.Op engineOp = OpTable.named(custom.opName());
    if (INTERPRETED.contains(engineOp.canonicalName()) || !begin(engineOp, op, null, true)) {
      return false;
    }
    list(custom.iArgs());
    floats(custom.tArgs());
    booleans(custom.bArgs());
    DataType[] types = custom.dArgs();
    add(types.length);
    for (DataType type : types) {
      add(type.toInt());
    }
    return true;
  }

  /** A second input holds the axes. To TensorFlow, though not to the engine, none means none. */
  private boolean writeReduction(SameDiffOp op, BaseReduceOp reduction) {
    long[] axes = {};
    if (inputsOf(op).size() == 1) {
      INDArray listed = reduction.dimensions();
      axes = listed == null || listed.isEmpty() ? axes : listed.data().asLong();
    } else {
      SDVariable given = graph.getVariable(inputsOf(op).get(1));
      if (!given.isConstant() || given.getArr().isEmpty()) {
        return false;
      }
    }
    if (reduction.isEmptyReduce() || reduction.getOpType() == Op.Type.REDUCE3) {
      return false;
    }
    boolean keep = reduction.isKeepDims();
    return reduction instanceof Variance
        ? writeLegacy(
            op, Op.Type.SUMMARYSTATS, null, axes, keep, ((Variance) reduction).isBiasCorrected())
        : writeLegacy(op, reduction.getOpType(), null, axes, keep);
  }

  private boolean writeLegacy(
      SameDiffOp op, Op.Type family, INDArray scalar, long[] axes, boolean... switches) {
    Op legacy = (Op) op.getOp();
    if (!begin(LegacyFamily.of(family).op(legacy.opNum()), op, scalar, false)) {
      return false;
    }
    list(axes);
    floats(LegacyFamily.extras(legacy));
    booleans(switches);
    add(0);
    return true;
  }

  /** Writes an op's index, outputs and inputs. The interpreter gives custom ops declared types. */
  private boolean begin(
      dev.jarosite.internal.Op engineOp, SameDiffOp op, INDArray scalar, boolean hasDeclaredTypes) {
    if (!engineOp.exists() || engineOp.changesInputs()) {
      return false;
    }
    add(engineOp.index());
    add(op.getOutputsOfOp().size());
    for (String output : op.getOutputsOfOp()) {
      DataType type = hasDeclaredTypes ? typeOf(output) : null;
      add(type == null ? 0 : type.toInt());
    }
    add(inputsOf(op).size() + (scalar == null ? 0 : 1));
    for (String input : inputsOf(op)) {
      int number = numberOf(input);
      if (number < 0) {
        // Only an op within a loop comes before one of its inputs.
        return false;
      }
      add(number);
    }
    if (scalar != null) {
      add(SCALAR);
      add(scalar.dataType().toInt());
      add(Double.doubleToRawLongBits(scalar.data().getDouble(0)));
    }
    return true;
  }

  private void add(long word) {
    if (length == words.length) {
      words = Arrays.copyOf(words, 2 * length);
    }
    words[length++] = word;
  }

  private void list(long[] values) {
    add(values.length);
    for (long value : values) {
      add(value);
    }
  }

  private void floats(double[] values) {
    add(values.length);
    for (double value : values) {
      add(Double.doubleToRawLongBits(value));
    }
  }

  private void booleans(boolean[] values) {
    add(values.length);
    for (boolean value : values) {
      add(value ? 1 : 0);
    }
  }

  private DataType typeOf(String name) {
    Variable variable = values.get(name).variable;
    DataType type = variable == null ? null : variable.getVariable().dataType();
    return type == DataType.UNKNOWN ? null : type;
  }

  private static List<String> inputsOf(SameDiffOp op) {
    return op.getInputsToOp() == null ? List.of() : op.getInputsToOp();
  }

  private static boolean isPresent(List<String> names) {
    return names != null && !names.isEmpty();
  }
}
