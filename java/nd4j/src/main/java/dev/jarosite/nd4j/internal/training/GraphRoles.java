package dev.jarosite.nd4j.internal.training;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.Variable;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Finds a graph's losses and predictions, and the placeholder for each part of a batch. */
final class GraphRoles {
  private GraphRoles() {}

  /** A graph that names no loss must have just one value that no op reads. */
  static List<String> losses(SameDiff graph) {
    List<String> losses = graph.getLossVariables();
    if (losses.isEmpty()) {
      losses = orNone(graph.getTrainingConfig().getLossVariables());
    }
    if (losses.isEmpty()) {
      losses =
          graph.getVariables().values().stream()
              .filter(own -> own.getVariable().getVariableType() == VariableType.ARRAY)
              .filter(own -> orNone(own.getInputsForOp()).isEmpty())
              .map(Variable::getName)
              .collect(Collectors.toList());
      if (losses.size() != 1) {
        throw new IllegalStateException(
            "Trainer: wanted a graph with a loss, got one that ends in "
                + losses
                + ". Call markAsLoss");
      }
    }
    for (String loss : losses) {
      if (!graph.hasVariable(loss) || !graph.getVariable(loss).dataType().isFPType()) {
        throw new IllegalStateException("Trainer: wanted a loss of floats, got '" + loss + "'");
      }
    }
    return new ArrayList<>(new LinkedHashSet<>(losses));
  }

  static List<String> predictions(SameDiff graph) {
    if (!orNone(graph.outputs()).isEmpty()) {
      return graph.outputs();
    }
    TrainingConfig config = graph.getTrainingConfig();
    Set<String> found = following(graph, config.getDataSetFeatureMapping());
    found.removeAll(following(graph, config.getDataSetLabelMapping()));
    found.removeAll(following(graph, config.getDataSetLabelMaskMapping()));
    return found.stream()
        .filter(name -> madeFrom(graph, name).stream().noneMatch(found::contains))
        .collect(Collectors.toList());
  }

  /** Returns the variables of these names, and all that is computed from them. */
  private static Set<String> following(SameDiff graph, List<String> names) {
    Set<String> reached = new LinkedHashSet<>();
    Deque<String> waiting = new ArrayDeque<>();
    orNone(names).stream()
        .filter(own -> own != null && graph.hasVariable(own))
        .forEach(waiting::add);
    while (!waiting.isEmpty()) {
      String name = waiting.poll();
      if (reached.add(name)) {
        waiting.addAll(madeFrom(graph, name));
      }
    }
    return reached;
  }

  private static List<String> madeFrom(SameDiff graph, String name) {
    List<String> made = new ArrayList<>();
    for (String reader : orNone(graph.getVariables().get(name).getInputsForOp())) {
      made.addAll(orNone(graph.getOps().get(reader).getOutputsOfOp()));
    }
    return made;
  }

  static Map<String, INDArray> featureFeeds(
      TrainingConfig config, INDArray[] features, INDArray[] masks) {
    Batches.expect("features", features, orNone(config.getDataSetFeatureMapping()).size());
    Map<String, INDArray> feeds = new HashMap<>();
    put(feeds, config.getDataSetFeatureMapping(), features);
    put(feeds, config.getDataSetFeatureMaskMapping(), masks);
    return feeds;
  }

  static Map<String, INDArray> labelFeeds(
      TrainingConfig config, INDArray[] labels, INDArray[] masks) {
    Batches.expect("labels", labels, orNone(config.getDataSetLabelMapping()).size());
    Map<String, INDArray> feeds = new HashMap<>();
    put(feeds, config.getDataSetLabelMapping(), labels);
    put(feeds, config.getDataSetLabelMaskMapping(), masks);
    return feeds;
  }

  private static void put(Map<String, INDArray> feeds, List<String> names, INDArray[] arrays) {
    for (int i = 0; i < orNone(names).size(); i++) {
      if (names.get(i) != null && Batches.mask(arrays, i) != null) {
        feeds.put(names.get(i), arrays[i]);
      }
    }
  }

  static <T> List<T> orNone(List<T> list) {
    return list == null ? List.of() : list;
  }
}
