package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.nd4j.internal.samediff.Instruction.Kind;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;

/** A program that gives the gradients of a graph's losses, and then the losses and other values. */
public final class GradientProgram {
  private static final Set<Kind> DIFFERENTIABLE =
      EnumSet.of(Kind.OP, Kind.PAIR, Kind.FILL, Kind.PASS, Kind.SWITCH, Kind.MERGE);

  /** The placeholders, variables and constants that it takes. */
  public final List<SDVariable> inputs = new ArrayList<>();

  /** Those inputs that it gives a gradient of. */
  public final List<SDVariable> weights = new ArrayList<>();

  public final long[] words;
  public final String[] labels;

  /**
   * Finds the program as the graph now is. The first so many of the outputs are the losses.
   *
   * @throws UnsupportedOperationException naming each op that the engine cannot differentiate
   */
  public GradientProgram(SameDiff graph, List<String> outputs, int losses) {
    Subgraph subgraph = subgraphOf(graph, outputs);
    Set<String> reached = null;
    if (outputs.size() > losses) {
      reached =
          subgraphOf(graph, outputs.subList(0, losses)).inputs.stream()
              .map(input -> input.variable.getName())
              .collect(Collectors.toSet());
    }
    List<Subgraph.Value> trained = new ArrayList<>();
    for (Subgraph.Value input : subgraph.inputs) {
      SDVariable variable = input.variable.getVariable();
      inputs.add(variable);
      if (variable.getVariableType() == VariableType.VARIABLE
          && variable.dataType().isFPType()
          && (reached == null || reached.contains(variable.name()))) {
        weights.add(variable);
        trained.add(input);
      }
    }
    words = ProgramWriter.writeGradients(subgraph, losses, trained);
    labels = subgraph.steps.stream().map(step -> step.name).toArray(String[]::new);
  }

  private static Subgraph subgraphOf(SameDiff graph, List<String> outputs) {
    List<String> refused = new ArrayList<>();
    try {
      Subgraph subgraph = new Subgraph(graph, outputs, refused);
      for (Subgraph.Step step : subgraph.steps) {
        if (!DIFFERENTIABLE.contains(step.instruction.kind)) {
          refused.add("it has the op '" + step.name + "', of a loop or a list");
        }
      }
      if (refused.isEmpty()) {
        return subgraph;
      }
    } catch (Obstacle obstacle) {
      refused.add(obstacle.getMessage());
    }
    throw new UnsupportedOperationException(
        "Trainer does not cover this graph: " + String.join("; ", refused));
  }
}
