package dev.jarosite.python;

import dev.jarosite.Tensor;
import dev.jarosite.internal.NativeOps;
import dev.jarosite.nd4j.Nd4jTensors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Whatever {@link dev.jarosite.Model} loads. */
public final class AnyModel extends Model {
  private final dev.jarosite.Model model;

  private AnyModel(dev.jarosite.Model model) {
    this.model = model;
  }

  /**
   * Reads a file or a folder. The inputs and outputs of a frozen GraphDef are found by its form.
   */
  public static Model load(String path) throws IOException {
    if (NativeOps.modelIsFrozenGraph(path)) {
      return FrozenGraph.load(path);
    }
    try {
      return new AnyModel(dev.jarosite.Model.load(Path.of(path)));
    } catch (IOException refusal) {
      // Python names the path itself.
      throw refusal.getCause() == null ? refusal : new IOException(refusal.getCause().getMessage());
    }
  }

  @Override
  List<String> inputs() {
    return List.copyOf(model.inputs().keySet());
  }

  @Override
  List<String> outputs() {
    return List.copyOf(model.outputs().keySet());
  }

  @Override
  int typeCode(String input) {
    return codeOf(model.inputs().get(input).dataType());
  }

  @Override
  List<INDArray> run(Map<String, INDArray> feeds, List<String> outputs) {
    Map<String, Tensor<?>> tensors = new HashMap<>();
    feeds.forEach((name, value) -> tensors.put(name, Nd4jTensors.toTensor(value)));
    Map<String, Tensor<?>> results = model.run(tensors, outputs);
    return outputs.stream()
        .map(name -> Nd4jTensors.toArray(results.get(name)))
        .collect(Collectors.toList());
  }
}
