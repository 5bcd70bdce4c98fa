package dev.jarosite.nd4j.internal.networks;

import dev.jarosite.internal.Training;
import dev.jarosite.nd4j.internal.training.Batches;
import dev.jarosite.nd4j.internal.training.Fitter;
import dev.jarosite.nd4j.internal.training.Overrides;
import dev.jarosite.nd4j.internal.training.Recent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.deeplearning4j.optimize.solvers.BaseOptimizer;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.slf4j.LoggerFactory;

/** Trains a DL4J network, whose configuration it reads again in every step. */
public final class NetworkFitter implements Fitter {
  private static final Overrides WATCHING_LAYERS =
      new Overrides(
          Set.of("onForwardPass", "onBackwardPass", "onGradientCalculation"),
          Set.of(BaseTrainingListener.class));

  private final Network network;
  private final Model model;
  private final Recent<Training> programs = new Recent<>();
  private final Predictor predictor = new Predictor();

  /** Null until the first step. */
  private UpdaterStates states;

  private boolean hasWarned;
  private volatile double score = Double.NaN;

  private NetworkFitter(Network network) {
    this.network = network;
    this.model = network.model();
    coveredUnits();
  }

  public static Fitter of(MultiLayerNetwork network) {
    return new NetworkFitter(new ListNetwork(network));
  }

  public static Fitter of(ComputationGraph network) {
    return new NetworkFitter(new GraphNetwork(network));
  }

  private List<Unit> coveredUnits() {
    List<Unit> units = network.units();
    Coverage.check(network, units);
    return units;
  }

  @Override
  public void fit(MultiDataSet batch) {
    synchronized (model) {
      fit(batch, 0);
    }
  }

  @Override
  public void fit(MultiDataSetIterator batches, int epochs) {
    synchronized (model) {
      for (int epoch = 0; epoch < epochs; epoch++) {
        network.listeners().forEach(listener -> listener.onEpochStart(model));
        Batches.forEach(batches, this::fit);
        network.listeners().forEach(listener -> listener.onEpochEnd(model));
        network.endEpoch();
      }
    }
  }

  @Override
  public double score() {
    return score;
  }

  @Override
  public INDArray[] output(INDArray[] features, INDArray[] masks) {
    Batches.expect("features", features, network.inputs().size());
    MultiDataSet batch = new org.nd4j.linalg.dataset.MultiDataSet(features, null, masks, null);
    synchronized (model) {
      return predictor.run(new Pass(network, coveredUnits(), batch, List.of()), network.outputs());
    }
  }

  @SuppressWarnings("try")
  private void fit(MultiDataSet batch, long waitedMillis) {
    Batches.expect("features", batch.getFeatures(), network.inputs().size());
    Batches.expect("labels", batch.getLabels(), network.outputs().size());
    if (Arrays.stream(batch.getFeatures()).anyMatch(INDArray::isEmpty)) {
      throw new IllegalArgumentException("Trainer: wanted examples, got an empty batch");
    }
    if (isWatched()) {
      network.usualFit(batch);
      score = model.score();
      return;
    }
    try (MemoryWorkspace none = Nd4j.getMemoryManager().scopeOutOfWorkspaces()) {
      boolean isTruncated = network.backpropType() == BackpropType.TruncatedBPTT;
      List<INDArray> carried = List.of();
      for (MultiDataSet segment : isTruncated ? segments(batch) : List.of(batch)) {
        carried = step(segment, carried, isTruncated, waitedMillis);
      }
    }
  }

  /** A compiled step keeps neither activations nor gradients to show. */
  private boolean isWatched() {
    for (TrainingListener listener : network.listeners()) {
      List<String> watched = WATCHING_LAYERS.get(listener.getClass());
      if (!watched.isEmpty()) {
        if (!hasWarned) {
          LoggerFactory.getLogger(NetworkFitter.class)
              .warn(
                  "Trainer takes DL4J's usual steps, because {} has {}",
                  listener.getClass().getName(),
                  watched);
        }
        hasWarned = true;
        return true;
      }
    }
    return false;
  }

  /** Returns the states that the next segment starts from. */
  @SuppressWarnings("ReferenceEquality") // Updaters are equal if their states are.
  private List<INDArray> step(
      MultiDataSet batch, List<INDArray> carried, boolean carries, long waitedMillis) {
    Pass pass = new Pass(network, coveredUnits(), batch, carried);
    // A change of the learning rate replaces the updater.
    if (model.numParams() > 0 && (states == null || states.updater != network.updater())) {
      states = new UpdaterStates(network.updater());
    }
    if (states != null && model.getOptimizer().getGradientsAccumulator() != null) {
      throw new UnsupportedOperationException("Trainer does not cover a gradients accumulator");
    }
    TrainingStep step = new TrainingStep(pass, batch.getLabels(0).size(0), states);
    step.take(programs, carries);
    score = step.score;
    network.setScore(step.score);
    if (!network.listeners().isEmpty()) {
      network.show(batch, waitedMillis);
      network.listeners().forEach(own -> own.iterationDone(model, pass.iteration, pass.epoch));
    }
    network.setIteration(pass.iteration + 1);
    BaseOptimizer.applyConstraints(model);
    return step.lastStates;
  }

  private List<MultiDataSet> segments(MultiDataSet batch) {
    long[] lengths =
        Stream.concat(Arrays.stream(batch.getFeatures()), Arrays.stream(batch.getLabels()))
            .filter(array -> array.rank() == 3)
            .mapToLong(array -> array.size(2))
            .distinct()
            .toArray();
    if (lengths.length != 1) {
      throw new IllegalArgumentException(
          "Trainer: wanted sequences of one length to truncate, got " + Arrays.toString(lengths));
    }
    List<MultiDataSet> segments = new ArrayList<>();
    int most = network.truncation()[0];
    for (long start = 0; start < lengths[0]; start += most) {
      long[] span = {start, Math.min(start + most, lengths[0]), lengths[0]};
      segments.add(
          new org.nd4j.linalg.dataset.MultiDataSet(
              cut(batch.getFeatures(), 3, span),
              cut(batch.getLabels(), 3, span),
              cut(batch.getFeaturesMaskArrays(), 2, span),
              cut(batch.getLabelsMaskArrays(), 2, span)));
    }
    return segments;
  }

  /** Cuts the arrays of at least some rank whose last axis is time: from, to, of so many steps. */
  private static INDArray[] cut(INDArray[] arrays, int leastRank, long[] span) {
    INDArray[] parts = arrays == null ? null : arrays.clone();
    for (int i = 0; parts != null && i < parts.length; i++) {
      int rank = parts[i] == null ? 0 : parts[i].rank();
      if (rank >= leastRank && rank <= 3 && parts[i].size(rank - 1) == span[2]) {
        INDArrayIndex[] indices = new INDArrayIndex[rank];
        Arrays.setAll(indices, axis -> NDArrayIndex.all());
        indices[rank - 1] = NDArrayIndex.interval(span[0], span[1]);
        parts[i] = parts[i].get(indices);
      }
    }
    return parts;
  }
}
