package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.nd4j.internal.samediff.Instruction.Kind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.autodiff.samediff.internal.Variable;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.Merge;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.NextIteration;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayRemove;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayScatter;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArraySplit;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayWrite;

/**
 * The part of a SameDiff graph that some outputs need, as steps for the engine.
 *
 * <p>SameDiff tells nobody when a graph changes, so this is found again in every call.
 */
final class Subgraph {
  private static final Value[] NONE = {};

  /** The placeholders, variables and constants that it takes. */
  final List<Value> inputs = new ArrayList<>();

  /** Each comes after those that it depends on, except for a loop's next values. */
  final List<Step> steps;

  final Value[] outputs;

  /** The number of steps that use the random stream. */
  int draws;

  /** Whether it has conditions, loops or lists. */
  boolean steers;

  private final SameDiff graph;
  private final Map<String, Value> values;
  private final Deque<Value> waiting = new ArrayDeque<>();
  private final List<String> refused;
  private final Set<String> given;
  private int listWrites;
  private boolean hasLists;

  /** What is known of a variable. */
  static final class Value {
    final Variable variable;

    /** Null for an input. */
    Step maker;

    /** Its place among the inputs, or else what {@link ProgramWriter} has numbered it. */
    int number;

    /** Whether it is an input that comes with each call, as a placeholder does. */
    boolean isFed;

    private boolean isVisited;

    private Value(Variable variable) {
      this.variable = variable;
    }
  }

  static final class Step {
    final String name;

    /** Null for the step that holds an input back until its control dependencies have run. */
    final DifferentialFunction function;

    final Value[] inputs;
    final Value[] controls;
    final Value[] outputs;
    Instruction instruction;

    /** Whether some condition or loop decides that it runs. */
    private boolean isSteered;

    private Step(
        String name,
        DifferentialFunction function,
        Value[] inputs,
        Value[] controls,
        Value[] outputs) {
      this.name = name;
      this.function = function;
      this.inputs = inputs;
      this.controls = controls;
      this.outputs = outputs;
    }
  }

  Subgraph(SameDiff graph, List<String> names) throws Obstacle {
    this(graph, names, null);
  }

  /** With a list for them, it notes each op that the engine cannot run, and goes on. */
  Subgraph(SameDiff graph, List<String> names, List<String> refused) throws Obstacle {
    this(graph, names, refused, Set.of());
  }

  private Subgraph(SameDiff graph, List<String> names, List<String> refused, Set<String> given)
      throws Obstacle {
    this.given = given;
    this.refused = refused;
    this.graph = graph;
    this.values = new HashMap<>(2 * graph.getVariables().size());
    this.steps = new ArrayList<>(graph.getOps().size());
    this.outputs =
        valuesOf(
            names.stream()
                .map(name -> BackwardPass.plainName(graph, name))
                .collect(Collectors.toList()));
    for (Value output : outputs) {
      waiting.addLast(output);
    }
    collect();
    if (steers && draws > 1 && refused == null) {
      throw new Obstacle("it has several random ops, and conditions, loops or lists");
    }
    // In the interpreter a list lasts from call to call, so an earlier one may have filled it.
    if (hasLists && listWrites != listWritesInGraph()) {
      throw new Obstacle("the outputs do not depend on every write to a TensorArray");
    }
  }

  /** Returns the part that is left to compute when some variables, of any kind, are fed. */
  static Subgraph after(SameDiff graph, Set<String> given, List<String> names) throws Obstacle {
    return new Subgraph(graph, names, null, given);
  }

  /** Returns whether it takes or computes a variable. */
  boolean has(String name) {
    return values.containsKey(name);
  }

  /** Searches depth first, without recursion, since chains may be long. */
  private void collect() throws Obstacle {
    while (!waiting.isEmpty()) {
      Value value = waiting.peek();
      if (!value.isVisited) {
        visit(value);
      } else if (waiting.pop().maker != null && value.maker.instruction == null) {
        finish(value.maker);
      }
    }
  }

  /** Lists an input, or else puts what the value's step depends on ahead of it. */
  private void visit(Value value) throws Obstacle {
    Variable variable = value.variable;
    boolean isGiven = given.contains(variable.getName());
    boolean isHeldBack = !isGiven && isPresent(variable.getControlDeps());
    Step step;
    if (isGiven || variable.getVariable().getVariableType() != VariableType.ARRAY) {
      Value input = isHeldBack ? new Value(variable) : value;
      input.isFed = isGiven || variable.getVariable().isPlaceHolder();
      input.isVisited = true;
      input.number = inputs.size();
      inputs.add(input);
      if (!isHeldBack) {
        return;
      }
      Value[] controls = controlsOf(variable.getControlDeps());
      step = new Step(variable.getName(), null, new Value[] {input}, controls, new Value[] {value});
    } else {
      SameDiffOp op = graph.getOps().get(variable.getOutputOfOp());
      if (op == null || isHeldBack) {
        throw new Obstacle("'" + variable.getName() + "' is no plain output of an op");
      }
      List<String> made = op.getOutputsOfOp();
      step =
          new Step(
              op.getName(),
              op.getOp(),
              valuesOf(op.getInputsToOp()),
              controlsOf(op.getControlDeps()),
              made.size() == 1 ? new Value[] {value} : valuesOf(made));
    }
    value.isVisited = true;
    for (Value output : step.outputs) {
      output.isVisited = true;
      output.maker = step;
    }
    await(step.controls, false);
    await(step.inputs, step.function instanceof Merge);
  }

  /** A loop's next values come last of all, which breaks its cycle. */
  private void await(Value[] needed, boolean mayCloseLoop) {
    for (Value value : needed) {
      if (value.isVisited) {
        continue;
      }
      if (mayCloseLoop && isNextValue(value)) {
        waiting.addLast(value);
      } else {
        waiting.push(value);
      }
    }
  }

  private boolean isNextValue(Value value) {
    String maker = value.variable.getOutputOfOp();
    SameDiffOp op = maker == null ? null : graph.getOps().get(maker);
    return op != null && op.getOp() instanceof NextIteration;
  }

  private void finish(Step step) throws Obstacle {
    SDVariable[] operands = new SDVariable[step.inputs.length];
    for (int i = 0; i < operands.length; i++) {
      operands[i] = step.inputs[i].variable.getVariable();
    }
    step.instruction =
        step.function == null
            ? new Instruction(Kind.PASS, null)
            : refused == null
                ? Instruction.of(step.function, operands)
                : Instruction.forGradient(step.function, operands);
    if (step.instruction == null) {
      String reason =
          "it has the op '" + step.name + "', a " + step.function.getClass().getSimpleName();
      if (refused == null) {
        throw new Obstacle(reason);
      }
      refused.add(reason);
      step.instruction = new Instruction(Kind.PASS, null);
    }
    steps.add(step);
    Kind kind = step.instruction.kind;
    if (step.instruction.op != null) {
      draws += step.instruction.op.draws() ? 1 : 0;
    } else if (kind != Kind.PASS) {
      steers = true;
      hasLists |= kind == Kind.NEW_LIST;
      listWrites += writesList(step.function) ? 1 : 0;
    }
    if (steers) {
      checkSteering(step, kind);
    }
  }

  /** Refuses what the interpreter decides by the order in which it happens to take ops. */
  private void checkSteering(Step step, Kind kind) throws Obstacle {
    step.isSteered = kind == Kind.SWITCH || kind == Kind.ENTER;
    for (Value control : step.controls) {
      Instruction awaited = control.maker.instruction;
      if (awaited == null || awaited.kind == Kind.SWITCH) {
        throw new Obstacle("'" + step.name + "' has a control dependency on a Switch or a cycle");
      }
      step.isSteered |= control.maker.isSteered;
    }
    for (Value input : step.inputs) {
      boolean isSteered = input.maker != null && input.maker.isSteered;
      if (kind == Kind.MERGE && !isSteered && !isNextValue(input)) {
        throw new Obstacle("'" + step.name + "' merges a value that no condition decides");
      }
      step.isSteered |= isSteered;
    }
  }

  /** SameDiff keeps its variables in a trie, which is slow, so each is looked up once. */
  private Value[] valuesOf(List<String> names) throws Obstacle {
    Value[] found = new Value[names == null ? 0 : names.size()];
    for (int i = 0; i < found.length; i++) {
      String name = names.get(i);
      found[i] = values.get(name);
      if (found[i] == null) {
        Variable variable = name == null ? null : graph.getVariables().get(name);
        if (variable == null) {
          throw new Obstacle("the graph has no variable '" + name + "'");
        }
        found[i] = new Value(variable);
        values.put(name, found[i]);
      }
    }
    return found;
  }

  /** A control dependency names a variable, or else an op. One on an input holds nothing back. */
  private Value[] controlsOf(List<String> names) throws Obstacle {
    if (!isPresent(names)) {
      return NONE;
    }
    List<String> awaited = new ArrayList<>();
    for (String name : names) {
      Variable variable = graph.getVariables().get(name);
      SameDiffOp op = graph.getOps().get(name);
      if (variable == null && op != null && isPresent(op.getOutputsOfOp())) {
        awaited.add(op.getOutputsOfOp().get(0));
      } else if (variable == null
          || variable.getVariable().getVariableType() == VariableType.ARRAY) {
        awaited.add(name);
      }
    }
    return valuesOf(awaited);
  }

  private long listWritesInGraph() {
    return graph.getOps().values().stream().filter(op -> writesList(op.getOp())).count();
  }

  private static boolean writesList(DifferentialFunction function) {
    return function instanceof TensorArrayWrite
        || function instanceof TensorArrayScatter
        || function instanceof TensorArraySplit
        || function instanceof TensorArrayRemove;
  }

  private static boolean isPresent(List<String> names) {
    return names != null && !names.isEmpty();
  }
}
