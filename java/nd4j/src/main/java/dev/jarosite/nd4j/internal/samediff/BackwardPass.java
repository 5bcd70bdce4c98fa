package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.exec.ComposedOp;
import dev.jarosite.nd4j.internal.repairs.OpClasses;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.autodiff.samediff.internal.Variable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.factory.Nd4j;

/**
 * One op that gives the gradients of all weights, by a compiled run of the ops that SameDiff made
 * for them. {@code SameDiff.fit} always interprets its graph, and so takes this in their place.
 *
 * <p>The forward pass stays apart, since listeners may read its values.
 */
final class BackwardPass extends AddedOp implements ComposedOp {
  private static final String NAME = OpClasses.BACKWARD_PASS;

  /** Fewer ops gain nothing from being compiled. */
  private static final int LEAST_OPS = 12;

  private final List<SDVariable> gradients;
  private final ProgramCache programs = new ProgramCache();

  private BackwardPass(SameDiff graph, List<SDVariable> inputs, List<SDVariable> gradients) {
    super(NAME, graph, inputs);
    this.gradients = gradients;
  }

  /**
   * Makes the op's outputs the weights' gradients, if the engine can run all that lies between
   * those and the named values of the forward pass.
   */
  static void addTo(SameDiff graph, Set<String> forward) {
    List<Variable> weights = new ArrayList<>();
    for (Variable own : graph.getVariables().values()) {
      SDVariable gradient = own.getGradient();
      if (own.getVariable().getVariableType() == VariableType.VARIABLE
          && gradient != null
          && gradient.getVariableType() == VariableType.ARRAY
          && !forward.contains(gradient.name())) {
        weights.add(own);
      }
    }
    List<SDVariable> gradients =
        weights.stream().map(Variable::getGradient).collect(Collectors.toList());
    Subgraph backward;
    try {
      List<String> names = gradients.stream().map(SDVariable::name).collect(Collectors.toList());
      backward = Subgraph.after(graph, givenValues(graph, forward), names);
    } catch (Obstacle obstacle) {
      return;
    }
    List<SDVariable> inputs = new ArrayList<>();
    backward.inputs.forEach(input -> inputs.add(input.variable.getVariable()));
    if (backward.steps.size() < LEAST_OPS
        || backward.steers
        || inputs.stream().anyMatch(own -> own.isConstant() && lacksShape(own.getArr()))) {
      return;
    }
    inputs.removeIf(SDVariable::isConstant);
    SDVariable[] outputs = new BackwardPass(graph, inputs, gradients).outputVariables();
    for (int i = 0; i < outputs.length; i++) {
      weights.get(i).setGradient(outputs[i]);
    }
  }

  /** The mask of a dropout is made with the gradients, and serves both passes. */
  private static Set<String> givenValues(SameDiff graph, Set<String> forward) {
    Set<String> given = new HashSet<>(forward);
    for (SameDiffOp op : graph.getOps().values()) {
      if (op.getInputsToOp() != null && !Collections.disjoint(op.getOutputsOfOp(), forward)) {
        given.addAll(op.getInputsToOp());
      }
    }
    given.removeIf(name -> graph.getVariable(name).isConstant());
    return given;
  }

  private static boolean lacksShape(INDArray array) {
    return array.isEmpty() && array.rank() == 0;
  }

  /** Returns the gradient that an output of such an op stands for, and any other name as it is. */
  static String plainName(SameDiff graph, String name) {
    Variable variable =
        name != null && name.startsWith(NAME) ? graph.getVariables().get(name) : null;
    String maker = variable == null ? null : variable.getOutputOfOp();
    SameDiffOp op = maker == null ? null : graph.getOps().get(maker);
    return op != null && op.getOp() instanceof BackwardPass
        ? ((BackwardPass) op.getOp()).gradients.get(op.getOutputsOfOp().indexOf(name)).name()
        : name;
  }

  @Override
  public void run(OpContext context) {
    String[] inputs = argNames();
    Map<String, INDArray> feeds = new HashMap<>();
    for (int i = 0; i < inputs.length; i++) {
      INDArray array = context.getInputArray(i);
      Operands.decompressed(array);
      feeds.put(inputs[i], lacksShape(array) ? Nd4j.create(array.dataType(), 0) : array);
    }
    List<String> outputs = List.of(outputVariablesNames());
    Map<String, SDValue> results;
    try {
      Subgraph backward = Subgraph.after(sameDiff, feeds.keySet(), outputs);
      results = new GraphCall(sameDiff, programs, feeds, outputs, backward).run();
    } catch (Obstacle obstacle) {
      throw new IllegalStateException(
          "the backward pass cannot run, because " + obstacle.getMessage(), obstacle);
    }
    for (int i = 0; i < outputs.size(); i++) {
      context.setOutputArray(i, results.get(outputs.get(i)).getTensorValue());
    }
  }

  /** Asks the interpreter for the least arrays, since the engine makes those that count. */
  @Override
  public List<LongShapeDescriptor> calculateOutputShape(OpContext context) {
    return gradients.stream()
        .map(gradient -> LongShapeDescriptor.fromShape(new long[0], gradient.dataType()))
        .collect(Collectors.toList());
  }

  @Override
  public List<DataType> calculateOutputDataTypes(List<DataType> inputs) {
    return gradients.stream().map(SDVariable::dataType).collect(Collectors.toList());
  }

  @Override
  public String opName() {
    return NAME;
  }

  @Override
  public int getNumOutputs() {
    return gradients.size();
  }
}
