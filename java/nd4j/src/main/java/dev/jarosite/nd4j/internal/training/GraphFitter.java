package dev.jarosite.nd4j.internal.training;

import dev.jarosite.internal.Training;
import dev.jarosite.nd4j.internal.samediff.GradientProgram;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.listeners.BaseListener;
import org.nd4j.autodiff.listeners.Listener;
import org.nd4j.autodiff.listeners.ListenerResponse;
import org.nd4j.autodiff.listeners.ListenerVariables;
import org.nd4j.autodiff.listeners.Loss;
import org.nd4j.autodiff.listeners.Operation;
import org.nd4j.autodiff.listeners.records.LossCurve;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.regularization.Regularization;

/** Trains a SameDiff graph, which it reads again in every step. */
public final class GraphFitter implements Fitter {
  private static final Overrides WATCHING_OPS =
      new Overrides(
          Set.of("preOpExecution", "opExecution", "preUpdate"), Set.of(BaseListener.class));

  private final SameDiff graph;
  private final Recent<Training> programs = new Recent<>();
  private volatile double score = Double.NaN;

  public GraphFitter(SameDiff graph) {
    this.graph = graph;
    new Fit().program();
  }

  @Override
  public void fit(MultiDataSet batch) {
    synchronized (graph) {
      Fit fit = new Fit();
      fit.listeners.forEach(own -> own.operationStart(graph, Operation.TRAINING));
      fit.step(batch, 0);
      fit.listeners.forEach(own -> own.operationEnd(graph, Operation.TRAINING));
    }
  }

  @Override
  public void fit(MultiDataSetIterator batches, int epochs) {
    synchronized (graph) {
      Fit fit = new Fit();
      fit.listeners.forEach(own -> own.operationStart(graph, Operation.TRAINING));
      boolean goesOn = true;
      for (int epoch = 0; epoch < epochs && goesOn; epoch++) {
        goesOn = fit.epoch(batches);
      }
      fit.listeners.forEach(own -> own.operationEnd(graph, Operation.TRAINING));
    }
  }

  @Override
  public double score() {
    return score;
  }

  @Override
  public INDArray[] output(INDArray[] features, INDArray[] masks) {
    synchronized (graph) {
      List<String> names = GraphRoles.predictions(graph);
      Map<String, INDArray> feeds =
          GraphRoles.featureFeeds(graph.getTrainingConfig(), features, masks);
      Map<String, INDArray> results = graph.output(feeds, names);
      return names.stream().map(results::get).toArray(INDArray[]::new);
    }
  }

  /** SameDiff makes its updaters in its first step, and has no public method that does. */
  private GradientUpdater<?> updaterOf(SDVariable weight) {
    if (!graph.isInitializedTraining()) {
      try {
        Method initialize = SameDiff.class.getDeclaredMethod("initializeTraining");
        initialize.setAccessible(true);
        initialize.invoke(graph);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException("Trainer: SameDiff could not make its updaters", e);
      }
    }
    GradientUpdater<?> updater = graph.getUpdaterMap().get(weight.name());
    if (updater == null) {
      throw new IllegalStateException(
          "Trainer: wanted an updater for '"
              + weight.name()
              + "', got a variable added after training began");
    }
    return updater;
  }

  private INDArray arrayOf(SDVariable input, Map<String, INDArray> feeds) {
    String name = input.name();
    if (!input.isPlaceHolder()) {
      return (input.isConstant() ? graph.getConstantArrays() : graph.getVariablesArrays())
          .getArray(name);
    }
    INDArray feed = feeds.get(name);
    if (feed == null) {
      throw new IllegalArgumentException(
          "Trainer: wanted an array for the placeholder '" + name + "', got " + feeds.keySet());
    }
    return feed.dataType() == input.dataType() ? feed : feed.castTo(input.dataType());
  }

  /** One call of {@code fit}. */
  private final class Fit {
    private final TrainingConfig config = graph.getTrainingConfig();
    private final List<Listener> listeners;
    private final List<String> losses;

    /** The losses, and then the other values that listeners ask for. */
    private final List<String> reports;

    private final At at = At.defaultAt(Operation.TRAINING);
    private final double[] totals;
    private int steps;
    private LossCurve curve;

    Fit() {
      if (config == null) {
        throw new IllegalStateException(
            "Trainer: wanted a graph with a TrainingConfig, got none. Call setTrainingConfig");
      }
      listeners =
          graph.getListeners().stream()
              .filter(own -> own.isActive(Operation.TRAINING))
              .collect(Collectors.toList());
      losses = GraphRoles.losses(graph);
      totals = new double[losses.size()];
      Set<String> wanted = new LinkedHashSet<>(losses);
      for (Listener listener : listeners) {
        ListenerVariables required = listener.requiredVariables(graph);
        if (required != null && required.trainingVariables() != null) {
          wanted.addAll(required.trainingVariables());
        }
      }
      reports = new ArrayList<>(wanted);
      at.setJavaThreadNum(Thread.currentThread().getId());
      at.setEpoch(config.getEpochCount());
      checkSettings();
    }

    private void checkSettings() {
      List<String> refused = new ArrayList<>();
      if (!UpdateRule.covers(config.getUpdater())) {
        refused.add("the updater " + config.getUpdater());
      }
      for (Regularization own : GraphRoles.orNone(config.getRegularization())) {
        if (!Penalties.covers(own)) {
          refused.add("the regularization " + own.getClass().getName());
        }
      }
      for (Listener listener : listeners) {
        List<String> watched = WATCHING_OPS.get(listener.getClass());
        if (!watched.isEmpty()) {
          refused.add("the listener " + listener.getClass().getName() + ", for its " + watched);
        }
      }
      if (!refused.isEmpty()) {
        throw new UnsupportedOperationException(
            "Trainer does not cover " + String.join("; ", refused));
      }
    }

    GradientProgram program() {
      return new GradientProgram(graph, reports, losses.size());
    }

    /** Returns whether all listeners want another. */
    boolean epoch(MultiDataSetIterator batches) {
      long start = System.nanoTime();
      at.setEpoch(config.getEpochCount());
      listeners.forEach(own -> own.epochStart(graph, at));
      Arrays.fill(totals, 0);
      steps = 0;
      Batches.forEach(batches, this::step);
      double[] means = Arrays.stream(totals).map(total -> total / steps).toArray();
      curve = curve == null ? new LossCurve(means, losses) : curve.addLossAndCopy(means, losses);
      long millis = (System.nanoTime() - start) / 1_000_000;
      boolean goesOn = true;
      for (Listener listener : listeners) {
        goesOn &= listener.epochEnd(graph, at, curve, millis) != ListenerResponse.STOP;
      }
      config.incrementEpochCount();
      return goesOn;
    }

    void step(MultiDataSet batch, long waitedMillis) {
      Map<String, INDArray> feeds =
          GraphRoles.featureFeeds(config, batch.getFeatures(), batch.getFeaturesMaskArrays());
      feeds.putAll(GraphRoles.labelFeeds(config, batch.getLabels(), batch.getLabelsMaskArrays()));
      at.setIteration(config.getIterationCount());
      listeners.forEach(own -> own.iterationStart(graph, at, batch, waitedMillis));
      List<INDArray> results = run(feeds);
      double[] values = new double[losses.size()];
      for (int i = 0; i < values.length; i++) {
        values[i] = results.get(i).sumNumber().doubleValue();
        totals[i] += values[i];
      }
      steps++;
      score = Arrays.stream(values).sum();
      for (Listener listener : listeners) {
        for (int i = 0; i < reports.size(); i++) {
          String maker = graph.getVariables().get(reports.get(i)).getOutputOfOp();
          SameDiffOp op = graph.getOps().get(maker);
          listener.activationAvailable(graph, at, batch, op, reports.get(i), results.get(i));
        }
        listener.iterationDone(graph, at, batch, new Loss(losses, values));
      }
      config.incrementIterationCount();
    }

    private List<INDArray> run(Map<String, INDArray> feeds) {
      GradientProgram program = program();
      StepCall call = new StepCall(at.iteration(), at.epoch(), !config.isMinimize());
      for (SDVariable input : program.inputs) {
        call.input(arrayOf(input, feeds), input.isConstant());
      }
      Penalties penalties = new Penalties(config.getRegularization(), at.iteration(), at.epoch());
      for (SDVariable weight : program.weights) {
        GradientUpdater<?> updater = updaterOf(weight);
        call.update(
            arrayOf(weight, feeds), updater.getConfig(), UpdateRule.statesOf(updater), penalties);
      }
      return call.run(
          programs.get(
              program.words, () -> new Training(program.words, program.labels, reports.size())));
    }
  }
}
