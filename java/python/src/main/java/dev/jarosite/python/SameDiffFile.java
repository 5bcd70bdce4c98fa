package dev.jarosite.python;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.Variable;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A graph that {@link SameDiff#save} wrote. */
public final class SameDiffFile extends Model {
  private final SameDiff graph;

  private SameDiffFile(SameDiff graph) {
    this.graph = graph;
  }

  /** Reads a file. */
  public static Model load(String file) throws IOException {
    try {
      return new SameDiffFile(SameDiff.fromFlatFile(new File(file), false));
    } catch (IndexOutOfBoundsException e) {
      throw new IOException("it is cut, damaged or of another format", e);
    }
  }

  @Override
  List<String> inputs() {
    return graph.inputs();
  }

  @Override
  List<String> outputs() {
    return graph.getVariables().values().stream()
        .filter(SameDiffFile::isResult)
        .map(Variable::getName)
        .collect(Collectors.toList());
  }

  @Override
  int typeCode(String input) {
    return graph.getVariable(input).dataType().toInt();
  }

  @Override
  List<INDArray> run(Map<String, INDArray> feeds, List<String> outputs) {
    Map<String, INDArray> results = graph.output(feeds, outputs);
    return outputs.stream().map(results::get).collect(Collectors.toList());
  }

  private static boolean isResult(Variable variable) {
    List<String> consumers = variable.getInputsForOp();
    return variable.getVariable().getVariableType() == VariableType.ARRAY
        && (consumers == null || consumers.isEmpty());
  }
}
