package dev.jarosite.nd4j.training;

import static dev.jarosite.nd4j.training.Closeness.assertClose;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.nd4j.Trainer;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.deeplearning4j.datasets.iterator.utilty.ListDataSetIterator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.autodiff.listeners.impl.HistoryListener;
import org.nd4j.autodiff.listeners.impl.ScoreListener;
import org.nd4j.autodiff.listeners.records.History;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.evaluation.regression.RegressionEvaluation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.AdaDelta;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.learning.config.RmsProp;
import org.nd4j.linalg.learning.config.Sgd;

/** {@link Trainer} on SameDiff graphs. */
class GraphTrainerTest {
  private final RandomSettings data = new RandomSettings(1, DataType.DOUBLE, true);
  private final DataSet rows = new DataSet(data.uniform(-1, 1, 10, 4), data.uniform(-1, 1, 10, 2));

  private static TrainingConfig.Builder config(IUpdater updater) {
    return TrainingConfig.builder()
        .updater(updater)
        .dataSetFeatureMapping("x")
        .dataSetLabelMapping("y");
  }

  private static SameDiff regressor(TrainingConfig.Builder config) {
    RandomSettings draws = new RandomSettings(2, DataType.DOUBLE, true);
    SameDiff sd = SameDiff.create();
    SDVariable x = sd.placeHolder("x", DataType.DOUBLE, -1, 4);
    SDVariable hidden =
        sd.nn.tanh(
            x.mmul(sd.var("w", draws.uniform(-1, 1, 4, 3).dup('f')))
                .add(sd.var("b", draws.uniform(-1, 1, 3))));
    SDVariable guess = hidden.mmul("guess", sd.var("v", draws.uniform(-1, 1, 3, 2)));
    sd.math
        .square(guess.sub(sd.placeHolder("y", DataType.DOUBLE, -1, 2)))
        .mean("loss")
        .markAsLoss();
    sd.setTrainingConfig(config.build());
    return sd;
  }

  private static void assertSameWeights(SameDiff wanted, SameDiff got) {
    for (String name : List.of("w", "b", "v")) {
      assertClose(wanted.getArrForVarName(name), got.getArrForVarName(name), name);
    }
  }

  static Stream<IUpdater> updaters() {
    return Stream.of(
        new Sgd(0.1), new Nesterovs(0.05), new Adam(0.05), new AdaDelta(), new RmsProp(0.01));
  }

  @ParameterizedTest
  @MethodSource("updaters")
  void tenStepsAreTheUsualOnesAndMixWithThem(IUpdater updater) {
    boolean descends = !(updater instanceof AdaDelta);
    SameDiff usual =
        regressor(config(updater).l1(0.01).l2(0.02).weightDecay(0.1, true).minimize(descends));
    SameDiff mixed =
        regressor(config(updater).l1(0.01).l2(0.02).weightDecay(0.1, true).minimize(descends));
    Trainer trainer = Trainer.forGraph(mixed);
    for (int step = 0; step < 10; step++) {
      usual.fit(rows);
      if (step == 4) {
        mixed.fit(rows);
      } else {
        trainer.fit(rows);
      }
    }
    assertSameWeights(usual, mixed);
    assertClose(
        usual.outputSingle(Map.of("x", rows.getFeatures()), "guess"),
        trainer.output(rows.getFeatures()),
        "the output");
  }

  @Test
  void aSavedGraphGoesOnWithItsUpdaters(@TempDir Path folder) {
    SameDiff usual = regressor(config(new Adam(0.05)));
    SameDiff first = regressor(config(new Adam(0.05)));
    Trainer.forGraph(first).fit(rows);
    File file = folder.resolve("graph.fb").toFile();
    first.save(file, true);
    SameDiff loaded = SameDiff.load(file, true);
    Trainer.forGraph(loaded).fit(rows);
    usual.fit(rows);
    usual.fit(rows);
    assertSameWeights(usual, loaded);
  }

  @Test
  void listenersGetLossesAndEvaluations() {
    SameDiff usual =
        regressor(config(new Sgd(0.1)).trainEvaluation("guess", 0, new RegressionEvaluation()));
    SameDiff compiled =
        regressor(config(new Sgd(0.1)).trainEvaluation("guess", 0, new RegressionEvaluation()));
    HistoryListener listener = new HistoryListener(compiled.getTrainingConfig());
    compiled.setListeners(listener, new ScoreListener(1));
    History wanted = usual.fit(new ListDataSetIterator<>(rows.asList(), 4), 3);
    Trainer.forGraph(compiled).fit(new ListDataSetIterator<>(rows.asList(), 4), 3);
    History got = listener.getReport();
    assertSameWeights(usual, compiled);
    assertEquals(3, compiled.getTrainingConfig().getEpochCount());
    assertEquals(9, compiled.getTrainingConfig().getIterationCount());
    RegressionEvaluation.Metric metric = RegressionEvaluation.Metric.MSE;
    assertEquals(
        wanted.finalTrainingEvaluations().getValue(metric),
        got.finalTrainingEvaluations().getValue(metric),
        1e-9);
    assertEquals(
        got.finalTrainingEvaluations().getValue(metric), got.lossCurve().lastMeanLoss("loss"), 0.2);
  }

  private static SameDiff scalarGraph(double start) {
    SameDiff sd = SameDiff.create();
    sd.placeHolder("x", DataType.DOUBLE);
    sd.placeHolder("y", DataType.DOUBLE);
    sd.var("w", Nd4j.scalar(start));
    sd.setTrainingConfig(config(new Sgd(1)).build());
    return sd;
  }

  @Test
  void eachStepFollowsTheBranchThatItTakes() {
    SameDiff sd = scalarGraph(0);
    SDVariable w = sd.getVariable("w");
    sd.ifCond(own -> sd.getVariable("x").sum().gt(0), own -> w.mul(2), own -> w.mul(-7))
        .sum()
        .markAsLoss();
    Trainer trainer = Trainer.forGraph(sd);
    trainer.fit(new DataSet(Nd4j.ones(1, 1), Nd4j.ones(1, 1)));
    assertEquals(-2, w.getArr().getDouble(0));
    trainer.fit(new DataSet(Nd4j.ones(1, 1).neg(), Nd4j.ones(1, 1)));
    assertEquals(5, w.getArr().getDouble(0));
  }

  /** Each gradient is the other weight, as that was before the step. */
  @Test
  void noUpdateSeesAnother() {
    SameDiff sd = scalarGraph(2);
    sd.getVariable("w").mul(sd.var("v", Nd4j.scalar(5.0))).markAsLoss();
    Trainer.forGraph(sd).fit(new DataSet(Nd4j.ones(1, 1), Nd4j.ones(1, 1)));
    assertEquals(-3, sd.getArrForVarName("w").getDouble(0));
    assertEquals(3, sd.getArrForVarName("v").getDouble(0));
  }

  @Test
  void aLoopAndAMissingConfigurationAreRefused() {
    SameDiff sd = scalarGraph(1);
    SDVariable[] first = {sd.getVariable("w")};
    sd
        .whileLoop(
            first, (own, now) -> now[0].lt(9), (own, now) -> new SDVariable[] {now[0].mul(2)})[0]
        .markAsLoss();
    String message =
        assertThrows(UnsupportedOperationException.class, () -> Trainer.forGraph(sd)).getMessage();
    assertTrue(message.contains("of a loop"), message);
    assertThrows(IllegalStateException.class, () -> Trainer.forGraph(SameDiff.create()));
  }

  /** The class of a bag of words is the parity of its first. */
  @Test
  void anEmbeddingLearnsThroughDropoutAndBatchNorm() {
    Nd4j.getRandom().setSeed(4);
    SameDiff sd = SameDiff.create();
    SDVariable table = sd.var("table", data.uniform(-0.1, 0.1, 6, 8));
    SDVariable words =
        sd.nn.dropout(sd.gather(table, sd.placeHolder("x", DataType.INT32, -1, 2), 0).mean(1), 0.9);
    SDVariable normal =
        sd.nn.batchNorm(
            words,
            words.mean(0),
            sd.variance(words, false, 0),
            sd.var("gain", Nd4j.ones(DataType.DOUBLE, 8)),
            sd.var("offset", Nd4j.zeros(DataType.DOUBLE, 8)),
            1e-5,
            1);
    SDVariable logits = normal.mmul(sd.var("w", data.uniform(-0.1, 0.1, 8, 2)));
    sd.loss.softmaxCrossEntropy(sd.placeHolder("y", DataType.DOUBLE, -1, 2), logits, null);
    sd.setTrainingConfig(config(new Adam(0.05)).build());
    INDArray x = Nd4j.createFromArray(new int[][] {{0, 4}, {1, 4}, {2, 5}, {3, 5}, {0, 0}, {3, 3}});
    INDArray y =
        Nd4j.createFromArray(new double[][] {{1, 0}, {0, 1}, {1, 0}, {0, 1}, {1, 0}, {0, 1}});
    Trainer trainer = Trainer.forGraph(sd);
    for (int step = 0; step < 100; step++) {
      trainer.fit(new DataSet(x, y));
    }
    assertTrue(trainer.score() < 0.05, "the loss is " + trainer.score());
    assertEquals(y.argMax(1), trainer.output(x).argMax(1));
  }
}
