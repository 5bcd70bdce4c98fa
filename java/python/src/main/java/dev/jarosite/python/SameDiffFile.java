package dev.jarosite.python;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.Variable;
import org.nd4j.graph.FlatGraph;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A graph that {@link SameDiff#save} wrote. */
public final class SameDiffFile extends Model {
  private final SameDiff graph;

  private SameDiffFile(SameDiff graph) {
    this.graph = graph;
  }

  /** Reads a file. */
  public static Model load(String file) throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(Path.of(file)));
    try {
      new FlatClaims(bytes.capacity()).check(FlatGraph.getRootAsFlatGraph(bytes));
      return new SameDiffFile(SameDiff.fromFlatBuffers(bytes, false));
    } catch (IndexOutOfBoundsException e) {
      throw new IOException(FlatClaims.UNREADABLE, e);
    } catch (RuntimeException e) {
      throw new IOException("it is damaged, or holds what ND4J cannot load: " + e, e);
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
