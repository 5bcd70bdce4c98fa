package dev.jarosite.nd4j.internal.networks;

import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationSoftmax;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.lossfunctions.ILossFunction;
import org.nd4j.linalg.lossfunctions.impl.LossBinaryXENT;
import org.nd4j.linalg.lossfunctions.impl.LossCosineProximity;
import org.nd4j.linalg.lossfunctions.impl.LossHinge;
import org.nd4j.linalg.lossfunctions.impl.LossKLD;
import org.nd4j.linalg.lossfunctions.impl.LossL1;
import org.nd4j.linalg.lossfunctions.impl.LossL2;
import org.nd4j.linalg.lossfunctions.impl.LossMAE;
import org.nd4j.linalg.lossfunctions.impl.LossMAPE;
import org.nd4j.linalg.lossfunctions.impl.LossMCXENT;
import org.nd4j.linalg.lossfunctions.impl.LossMSE;
import org.nd4j.linalg.lossfunctions.impl.LossMSLE;
import org.nd4j.linalg.lossfunctions.impl.LossNegativeLogLikelihood;
import org.nd4j.linalg.lossfunctions.impl.LossPoisson;
import org.nd4j.linalg.lossfunctions.impl.LossSparseMCXENT;
import org.nd4j.linalg.lossfunctions.impl.LossSquaredHinge;
import org.nd4j.linalg.lossfunctions.impl.LossWasserstein;

/**
 * ND4J's loss functions, element by element. Where one clips a probability, the score is that of
 * the clipped one, and the gradient still passes.
 */
final class Losses {
  static final Table<Losses, Value> RULES = new Table<>();

  static {
    RULES.put(LossMCXENT.class, (own, at) -> at.categorical(own, at.labels()));
    RULES.put(LossNegativeLogLikelihood.class, (own, at) -> at.categorical(own, at.labels()));
    RULES.put(LossSparseMCXENT.class, (own, at) -> at.categorical(own, at.oneHot()));
    RULES.put(
        LossBinaryXENT.class,
        (own, at) -> at.weighted(at.binary(own.getClipEps()), own.getWeights()));
    RULES.put(LossL2.class, (own, at) -> at.weighted(at.error().apply("square"), own.getWeights()));
    RULES.put(
        LossMSE.class,
        (own, at) -> at.mean(at.weighted(at.error().apply("square"), own.getWeights())));
    RULES.put(LossL1.class, (own, at) -> at.weighted(at.error().apply("abs"), own.getWeights()));
    RULES.put(
        LossMAE.class,
        (own, at) -> at.mean(at.weighted(at.error().apply("abs"), own.getWeights())));
    RULES.put(
        LossMAPE.class,
        (own, at) ->
            at.mean(
                at.weighted(at.error().div(at.labels()).apply("abs").mul(100), own.getWeights())));
    RULES.put(
        LossMSLE.class,
        (own, at) ->
            at.mean(
                at.weighted(
                    at.outputs().apply("Log1p").sub(at.labels().apply("Log1p")).apply("square"),
                    own.getWeights())));
    RULES.put(LossHinge.class, (own, at) -> at.shortfall());
    RULES.put(LossSquaredHinge.class, (own, at) -> at.shortfall().apply("square"));
    RULES.put(
        LossPoisson.class,
        (own, at) -> at.outputs().sub(at.outputs().apply("ln").mul(at.labels())));
    RULES.put(LossKLD.class, (own, at) -> at.divergence());
    RULES.put(LossWasserstein.class, (own, at) -> at.mean(at.outputs().mul(at.labels())));
    RULES.put(
        LossCosineProximity.class, (own, at) -> unit(at.outputs()).mul(unit(at.labels())).mul(-1));
  }

  private final IActivation activation;
  private final Value sums;
  private final Value given;

  /** The sums are the outputs before their activation, and lie along the last axis. */
  Losses(IActivation activation, Value sums, Value labels) {
    this.activation = activation;
    this.sums = sums;
    this.given = labels;
  }

  Value of(ILossFunction loss) {
    return RULES.apply(loss, this);
  }

  private Value outputs() {
    return Activations.RULES.apply(activation, sums);
  }

  private Value labels() {
    return given.with("labels_for", sums);
  }

  private Value oneHot() {
    Value classes =
        sums.draft.op("onehot", given.reshaped(-1), sums.size(-1)).types(sums.draft.type).result();
    return classes.with("labels_for", sums.rows()).with("reshape", sums.apply("shape_of"));
  }

  private Value error() {
    return outputs().sub(labels());
  }

  private Value shortfall() {
    return outputs().mul(labels()).apply("one_minus").apply("relu");
  }

  private Value mean(Value losses) {
    return losses.div(sums.size(-1).floats());
  }

  private Value weighted(Value losses, INDArray weights) {
    return weights == null ? losses : losses.mul(sums.draft.feed(weights).floats().reshaped(-1));
  }

  private Value categorical(LossMCXENT loss, Value labels) {
    boolean isSoftmax = activation instanceof ActivationSoftmax;
    Value logs = isSoftmax ? sums.apply("log_softmax") : outputs().apply("ln");
    double least = loss.getSoftmaxClipEps();
    if (isSoftmax && least > 0) {
      logs = logs.clamp(Math.log(least), Math.log1p(-least)).slopedAs(logs);
    }
    return weighted(logs.mul(labels).mul(-1), loss.getWeights());
  }

  private Value binary(double least) {
    Value chances = outputs();
    if (least > 0) {
      chances = chances.clamp(least, 1 - least).slopedAs(chances);
    }
    Value others = chances.apply("one_minus").apply("ln").mul(labels().apply("one_minus"));
    return chances.apply("ln").mul(labels()).add(others).mul(-1);
  }

  private Value divergence() {
    Value wanted = labels().clamp(Nd4j.EPS_THRESHOLD, 1);
    Value score = wanted.div(outputs().clamp(Nd4j.EPS_THRESHOLD, 1)).apply("ln").mul(wanted);
    return score.slopedAs(outputs().apply("ln").mul(labels()).mul(-1));
  }

  private static Value unit(Value x) {
    Value length = x.draft.op("reduce_norm2", x).integers(-1).booleans(true).result();
    return x.div(length.with("maximum", Nd4j.EPS_THRESHOLD));
  }
}
