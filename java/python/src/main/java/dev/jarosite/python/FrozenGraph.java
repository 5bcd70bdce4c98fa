package dev.jarosite.python;

import dev.jarosite.Graph;
import dev.jarosite.Session;
import dev.jarosite.nd4j.Nd4jTensors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.tensorflow.framework.GraphDef;
import org.tensorflow.framework.NodeDef;

/** A GraphDef of TensorFlow's, in a {@link Session}. */
public final class FrozenGraph extends Model {
  /** Ops that freezing leaves without a consumer, though they are not results. */
  private static final Set<String> LEFTOVERS = Set.of("Const", "Enter", "Exit", "Switch");

  private final Graph graph = new Graph();
  private final Session session = new Session(graph);
  private final List<String> inputs = new ArrayList<>();
  private final List<String> outputs = new ArrayList<>();

  private FrozenGraph(byte[] graphDef) throws IOException {
    graph.importGraphDef(graphDef);
    List<NodeDef> nodes = GraphDef.parseFrom(graphDef).getNodeList();
    if (nodes.isEmpty()) {
      throw new IOException("it has no nodes");
    }
    Set<String> consumed =
        nodes.stream()
            .flatMap(node -> node.getInputList().stream())
            .map(input -> input.replaceAll("^\\^|:\\d+$", ""))
            .collect(Collectors.toSet());
    for (NodeDef node : nodes) {
      String name = node.getName();
      if (node.getOp().equals("Placeholder")) {
        inputs.add(name);
      } else if (!consumed.contains(name)
          && !LEFTOVERS.contains(node.getOp())
          && graph.operation(name).numOutputs() > 0) {
        outputs.add(name);
      }
    }
  }

  /** Reads a file. */
  public static Model load(String file) throws IOException {
    return new FrozenGraph(Files.readAllBytes(Path.of(file)));
  }

  @Override
  List<String> inputs() {
    return inputs;
  }

  @Override
  List<String> outputs() {
    return outputs;
  }

  @Override
  int typeCode(String input) {
    return codeOf(graph.operation(input).output(0).dataType());
  }

  @Override
  List<INDArray> run(Map<String, INDArray> feeds, List<String> fetches) {
    Session.Runner runner = session.runner();
    feeds.forEach((name, value) -> runner.feed(name, Nd4jTensors.toTensor(value)));
    fetches.forEach(runner::fetch);
    return runner.run().stream().map(Nd4jTensors::toArray).collect(Collectors.toList());
  }
}
