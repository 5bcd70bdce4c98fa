package dev.jarosite.nd4j.internal.samediff;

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

/**
 * Writes the part of a SameDiff graph that some outputs need as a program for the engine.
 *
 * <p>SameDiff tells nobody when a graph changes, so this runs on every call, and the words
 * themselves say whether the last program still holds.
 */
final class ProgramWriter {
  private static final int SCALAR = -1;
  private static final int FED = 0;
  private static final int CONSTANT = 1;
  private static final int VARIABLE = 2;

  private final SameDiff graph;

  private final Map<String, Value> values;
  private final List<SDVariable> inputs = new ArrayList<>();
  private final List<Step> steps = new ArrayList<>();
  private int numbered;
  private long[] words;
  private int at;

  /** What is known of a variable. */
  private static final class Value {
    /** Null if the graph has none of this name. */
    final Variable variable;

    /** An input gets its number when it is met, and a result once the inputs are counted. */
    int number = -1;

    boolean isVisited;

    /** The op that makes it, while that waits for its inputs. */
    Step waitingStep;

    Value(Variable variable) {
      this.variable = variable;
    }
  }

  private static final class Step {
    final Value[] inputs;
    final Value[] outputs;
    final DifferentialFunction function;
    Instruction instruction;

    Step(DifferentialFunction function, Value[] inputs, Value[] outputs) {
      this.function = function;
      this.inputs = inputs;
      this.outputs = outputs;
    }
  }

  ProgramWriter(SameDiff graph) {
    this.graph = graph;
    this.values = new HashMap<>(2 * graph.getVariables().size());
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
    Value[] results = valuesOf(outputs);
    if (!collect(results)) {
      return null;
    }
    int length = 3 + inputs.size() + results.length;
    for (Step step : steps) {
      int taken = translate(step);
      if (taken < 0) {
        return null;
      }
      length += taken;
    }
    words = new long[length];
    words[at++] = inputs.size();
    for (SDVariable input : inputs) {
      words[at++] = input.isPlaceHolder() ? FED : input.isConstant() ? CONSTANT : VARIABLE;
    }
    words[at++] = steps.size();
    for (Step step : steps) {
      write(step);
    }
    words[at++] = results.length;
    for (Value result : results) {
      words[at++] = result.number;
    }
    return words;
  }

  /** Finds the inputs, and the ops in an order that they can run in. Chains may be long. */
  private boolean collect(Value[] results) {
    Deque<Value> waiting = new ArrayDeque<>(Arrays.asList(results));
    while (!waiting.isEmpty()) {
      Value value = waiting.peek();
      if (value.isVisited) {
        waiting.pop();
        if (value.waitingStep != null) {
          steps.add(value.waitingStep);
          value.waitingStep = null;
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
      value.number = numbered++;
      inputs.add(variable.getVariable());
      return true;
    }
    SameDiffOp op = graph.getOps().get(variable.getOutputOfOp());
    if (op == null || isPresent(op.getControlDeps()) || isPresent(op.getVarControlDeps())) {
      return false;
    }
    List<String> made = op.getOutputsOfOp();
    Value[] outputs = made.size() == 1 ? new Value[] {value} : valuesOf(made);
    for (Value output : outputs) {
      output.isVisited = true;
    }
    value.waitingStep = new Step(op.getOp(), valuesOf(op.getInputsToOp()), outputs);
    for (Value input : value.waitingStep.inputs) {
      waiting.push(input);
    }
    return true;
  }

  /** SameDiff keeps its variables in a trie, which is slow, so each is looked up once. */
  private Value[] valuesOf(List<String> names) {
    Value[] found = new Value[names == null ? 0 : names.size()];
    for (int i = 0; i < found.length; i++) {
      String name = names.get(i);
      found[i] = values.get(name);
      if (found[i] == null) {
        found[i] = new Value(graph.getVariables().get(name));
        values.put(name, found[i]);
      }
    }
    return found;
  }

  /** Gives a step its instruction, and its outputs their numbers. Returns its length, or -1. */
  private int translate(Step step) {
    SDVariable[] operands = new SDVariable[step.inputs.length];
    for (int i = 0; i < operands.length; i++) {
      if (step.inputs[i].number < 0) {
        // Only an op within a loop comes before one of its inputs.
        return -1;
      }
      operands[i] = step.inputs[i].variable.getVariable();
    }
    for (Value output : step.outputs) {
      output.number = numbered++;
    }
    Instruction instruction = Instruction.of(step.function, Arrays.asList(operands));
    step.instruction = instruction;
    return instruction == null
        ? -1
        : 7
            + step.outputs.length
            + operands.length
            + (instruction.scalar == null ? 0 : 3)
            + instruction.integers.length
            + instruction.floats.length
            + instruction.booleans.length
            + instruction.types.length;
  }

  private void write(Step step) {
    Instruction instruction = step.instruction;
    words[at++] = instruction.op.index();
    words[at++] = step.outputs.length;
    for (Value output : step.outputs) {
      words[at++] = instruction.hasDeclaredTypes ? typeCode(output) : 0;
    }
    INDArray scalar = instruction.scalar;
    words[at++] = step.inputs.length + (scalar == null ? 0L : 1L);
    for (Value input : step.inputs) {
      words[at++] = input.number;
    }
    if (scalar != null) {
      words[at++] = SCALAR;
      words[at++] = scalar.dataType().toInt();
      words[at++] = Double.doubleToRawLongBits(scalar.data().getDouble(0));
    }
    writeArguments(instruction);
  }

  private void writeArguments(Instruction instruction) {
    words[at++] = instruction.integers.length;
    for (long value : instruction.integers) {
      words[at++] = value;
    }
    words[at++] = instruction.floats.length;
    for (double value : instruction.floats) {
      words[at++] = Double.doubleToRawLongBits(value);
    }
    words[at++] = instruction.booleans.length;
    for (boolean value : instruction.booleans) {
      words[at++] = value ? 1 : 0;
    }
    words[at++] = instruction.types.length;
    for (DataType type : instruction.types) {
      words[at++] = type.toInt();
    }
  }

  private static int typeCode(Value value) {
    DataType type = value.variable == null ? null : value.variable.getVariable().dataType();
    return type == null || type == DataType.UNKNOWN ? 0 : type.toInt();
  }

  private static boolean isPresent(List<String> names) {
    return names != null && !names.isEmpty();
  }
}
