package dev.jarosite.nd4j.internal.samediff;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.listeners.Listener;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.config.ExecutionResult;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.autodiff.samediff.internal.AbstractSession;
import org.nd4j.autodiff.samediff.internal.FrameIter;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Finds the order in which SameDiff's interpreter takes the ops of a graph without conditions, by
 * letting it run ops that do nothing. That order decides which numbers each random op draws.
 */
final class InterpreterOrder extends AbstractSession<INDArray, String> {
  private final INDArray nothing = Nd4j.empty(DataType.FLOAT);
  private final Map<String, Integer> turns = new HashMap<>();

  private InterpreterOrder(SameDiff graph) {
    super(graph);
  }

  /** Puts the steps of a subgraph in that order. */
  static void impose(SameDiff graph, Subgraph subgraph) throws Obstacle {
    InterpreterOrder order = new InterpreterOrder(graph);
    List<String> outputs = new ArrayList<>();
    for (Subgraph.Value output : subgraph.outputs) {
      outputs.add(output.variable.getName());
    }
    Map<String, INDArray> feeds = new HashMap<>();
    graph.inputs().forEach(name -> feeds.put(name, order.nothing));
    order.output(outputs, feeds, Map.of(), null, List.of(), List.of(), At.defaultAt());
    if (!subgraph.steps.stream().allMatch(step -> order.turns.containsKey(step.name))) {
      throw new Obstacle("it has several random ops, and control dependencies among its inputs");
    }
    subgraph.steps.sort(Comparator.comparing(step -> order.turns.get(step.name)));
  }

  @Override
  public INDArray getConstantOrVariable(String name) {
    return nothing;
  }

  @Override
  public String getAndParameterizeOp(
      String name,
      FrameIter frame,
      Set<VarId> inputs,
      Set<VarId> inputsOfAllIterations,
      Set<String> constants,
      Map<String, INDArray> feeds,
      Set<String> required,
      Map<String, SDValue> valueFeeds) {
    return name;
  }

  @Override
  public ExecutionResult getOutputs(
      String name,
      FrameIter frame,
      Set<VarId> inputs,
      Set<VarId> inputsOfAllIterations,
      Set<String> constants,
      List<Listener> listeners,
      At at,
      MultiDataSet batch,
      Set<String> required,
      Map<String, SDValue> valueFeeds) {
    turns.putIfAbsent(name, turns.size());
    List<String> names = sameDiff.getOps().get(name).getOutputsOfOp();
    INDArray[] arrays = new INDArray[names.size()];
    Arrays.fill(arrays, nothing);
    return ExecutionResult.createFrom(names, arrays);
  }
}
