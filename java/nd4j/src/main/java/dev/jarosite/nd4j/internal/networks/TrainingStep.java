package dev.jarosite.nd4j.internal.networks;

import dev.jarosite.internal.Training;
import dev.jarosite.nd4j.internal.training.Penalties;
import dev.jarosite.nd4j.internal.training.Recent;
import dev.jarosite.nd4j.internal.training.StepCall;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.deeplearning4j.nn.api.TrainingConfig;
import org.deeplearning4j.nn.conf.GradientNormalization;
import org.deeplearning4j.nn.conf.layers.samediff.AbstractSameDiffLayer;
import org.deeplearning4j.nn.conf.layers.samediff.SameDiffVertex;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.regularization.Regularization;

/** Adds the gradients and their clipping to a forward pass, and takes the step. */
final class TrainingStep {
  private final Pass pass;
  private final Draft draft;
  private final StepCall call;
  private final List<Value> results = new ArrayList<>();

  /** The scalars that the score is made of, and what each counts for. */
  private final List<Value> terms = new ArrayList<>();

  private final List<Double> factors = new ArrayList<>();

  double score;

  /** Those of the recurrent layers, if they were asked for. */
  List<INDArray> lastStates;

  /** The gradient is that of the sum of the losses over so many examples. */
  TrainingStep(Pass pass, long examples, UpdaterStates states) {
    this.pass = pass;
    this.draft = pass.draft;
    this.call = new StepCall(pass.iteration, pass.epoch, false);
    draft.label = "the gradients";
    differentiate(examples);
    for (Pass.Share share : pass.shares) {
      if (!share.directions.isEmpty()) {
        normalize(share.unit.trainable.getConfig(), share.directions);
        share.directions.forEach((name, direction) -> update(share, name, direction, states));
      }
    }
  }

  private void differentiate(long examples) {
    List<Value> weights = new ArrayList<>();
    Value total = draft.number(0);
    for (Pass.Share share : pass.shares) {
      weights.addAll(share.learned.values());
      if (share.loss != null) {
        total = total.add(share.loss);
        terms.add(share.loss);
        factors.add(1 / share.divisor);
      }
    }
    Value objective = total.with("divide", pass.isMiniBatch ? (double) examples : 1);
    Iterator<Value> gradients = List.of(draft.gradients(objective, weights)).iterator();
    for (Pass.Share share : pass.shares) {
      share.learned.keySet().forEach(name -> share.directions.put(name, gradients.next()));
    }
  }

  /** As in DL4J, the changes of a batch norm's statistics count among its gradients. */
  private void normalize(TrainingConfig settings, Map<String, Value> directions) {
    GradientNormalization way = settings.getGradientNormalization();
    double limit = settings.getGradientNormalizationThreshold();
    if (way == null || way == GradientNormalization.None) {
      return;
    } else if (way == GradientNormalization.ClipElementWiseAbsoluteValue) {
      directions.replaceAll((name, own) -> own.clamp(-limit, limit));
      return;
    }
    boolean isByLayer =
        way == GradientNormalization.ClipL2PerLayer
            || way == GradientNormalization.RenormalizeL2PerLayer;
    boolean clips =
        way == GradientNormalization.ClipL2PerLayer
            || way == GradientNormalization.ClipL2PerParamType;
    Value ofLayer =
        isByLayer
            ? directions.values().stream()
                .map(own -> own.apply("reduce_sqnorm"))
                .reduce(Value::add)
                .orElseThrow()
                .apply("sqrt")
            : null;
    directions.replaceAll(
        (name, own) -> {
          Value length = isByLayer ? ofLayer : own.apply("reduce_norm2");
          return clips
              ? own.mul(draft.number(limit).with("divide_no_nan", length.with("maximum", limit)))
              : own.with("divide_no_nan", length);
        });
  }

  private void update(Pass.Share share, String name, Value direction, UpdaterStates states) {
    INDArray weight = share.arrays.get(name);
    TrainingConfig settings = share.unit.trainable.getConfig();
    List<Regularization> listed = settings.getRegularizationByParam(name);
    Penalties penalties = new Penalties(listed, pass.iteration, pass.epoch);
    UpdaterStates.Part part = states.of(share.unit, name, weight);
    results.add(direction);
    call.update(weight, part.updater, part.states, penalties);
    // DL4J leaves the penalties of attention out of the score.
    boolean isScored =
        !(settings instanceof AbstractSameDiffLayer || settings instanceof SameDiffVertex);
    if (isScored && listed != null && !listed.isEmpty()) {
      addTerm(weight, "reduce_norm1", penalties.score(1, 0));
      addTerm(weight, "reduce_sqnorm", penalties.score(0, 1));
    }
  }

  private void addTerm(INDArray weight, String norm, double factor) {
    if (factor != 0) {
      terms.add(draft.weight(weight).apply(norm));
      factors.add(factor);
    }
  }

  void take(Recent<Training> programs, boolean keepsStates) {
    int gradients = results.size();
    results.add(draft.op("stack", terms.toArray(new Value[0])).result());
    if (keepsStates) {
      results.addAll(pass.lastStates);
    }
    draft.inputs.forEach(input -> call.input(input, false));
    long[] words = draft.words(results);
    List<INDArray> reports =
        call.run(
            programs.get(
                words, () -> new Training(words, draft.labels(), results.size() - gradients)));
    for (int i = 0; i < factors.size(); i++) {
      score += factors.get(i) * reports.get(0).getDouble(i);
    }
    lastStates = reports.subList(1, reports.size());
  }
}
