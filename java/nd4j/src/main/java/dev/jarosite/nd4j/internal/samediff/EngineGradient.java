package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.nd4j.internal.repairs.OpClasses;
import java.util.ArrayList;
import java.util.List;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;

/** The gradient of any op, by the engine's rules. */
final class EngineGradient extends AddedOp {
  private static final String NAME = OpClasses.GRADIENT_OF;

  private final int gradients;

  private EngineGradient(SameDiff graph, List<SDVariable> inputs, int gradients) {
    super(NAME, graph, inputs);
    this.gradients = gradients;
  }

  /** Returns one for each of the op's inputs. A gradient of an output is null if it has none. */
  static List<SDVariable> of(
      DifferentialFunction op, Instruction instruction, List<SDVariable> ofOutputs) {
    SameDiff graph = op.getSameDiff();
    List<SDVariable> inputs = new ArrayList<>(List.of(op.args()));
    if (instruction.scalar != null) {
      inputs.add(graph.constant(instruction.scalar));
    }
    int count = inputs.size();
    for (int i = 0; i < ofOutputs.size(); i++) {
      SDVariable given = ofOutputs.get(i);
      inputs.add(given != null ? given : graph.zerosLike(op.outputVariables()[i]));
    }
    EngineGradient gradient = new EngineGradient(graph, inputs, count);
    gradient.addIArgument(ofOutputs.size());
    gradient.addIArgument(instruction.op.name().chars().toArray());
    gradient.addIArgument(0);
    gradient.addIArgument(instruction.integers);
    gradient.addTArgument(instruction.floats);
    gradient.addBArgument(instruction.booleans);
    gradient.addDArgument(instruction.types);
    return List.of(gradient.outputVariables()).subList(0, op.args().length);
  }

  @Override
  public String opName() {
    return NAME;
  }

  @Override
  public int getNumOutputs() {
    return gradients;
  }

  @Override
  public List<DataType> calculateOutputDataTypes(List<DataType> inputs) {
    return inputs.subList(0, gradients);
  }
}
