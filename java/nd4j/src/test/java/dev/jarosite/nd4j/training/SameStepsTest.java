package dev.jarosite.nd4j.training;

import static dev.jarosite.nd4j.training.Closeness.assertClose;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.jarosite.nd4j.Trainer;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.BooleanIndexing;
import org.nd4j.linalg.indexing.conditions.Conditions;

/** Holds {@link Trainer} to DL4J's own steps, and to finite differences, on random networks. */
class SameStepsTest {
  /** A longer search: {@code -Dnetworks.factor=20}. */
  private static final int FACTOR = Integer.getInteger("networks.factor", 1);

  /** DL4J picks the last step of a masked sequence in the default type. */
  @BeforeAll
  static void computeInDoubles() {
    Nd4j.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
  }

  @AfterAll
  static void restoreTheDefault() {
    Nd4j.setDefaultDataTypes(DataType.FLOAT, DataType.FLOAT);
  }

  static Stream<Arguments> networks() {
    return Stream.of(
            Map.entry("dense", 42),
            Map.entry("images", 27),
            Map.entry("sequences", 32),
            Map.entry("graph", 10))
        .flatMap(
            family ->
                IntStream.range(0, family.getValue() * FACTOR)
                    .mapToObj(seed -> Arguments.of(family.getKey(), seed)));
  }

  @ParameterizedTest
  @MethodSource("networks")
  void tenStepsAreTheUsualOnes(String family, int seed) {
    DataType type = seed % 5 == 4 ? DataType.FLOAT : DataType.DOUBLE;
    RandomNetworks drawn = new RandomNetworks(seed, type, false);
    Subject usual = Subject.withoutHelpers(() -> drawn.of(family));
    Subject compiled = new RandomNetworks(seed, type, false).of(family);
    Trainer trainer = compiled.trainer();
    INDArray[] wanted = usual.usualOutput();
    INDArray[] got =
        trainer.output(compiled.batch.getFeatures(), compiled.batch.getFeaturesMaskArrays());
    for (int i = 0; i < wanted.length; i++) {
      assertClose(wanted[i], got[i], "output " + i);
    }
    INDArray start = usual.model.params().dup();
    for (int step = 0; step < (drawn.fault == null ? 10 : 1); step++) {
      Nd4j.getRandom().setSeed(step + 1);
      usual.usualStep();
      Nd4j.getRandom().setSeed(step + 1);
      trainer.fit(compiled.batch);
      double score = usual.model.score();
      if (drawn.scoresRightly) {
        assertEquals(
            score,
            compiled.model.score(),
            Closeness.tolerance(type) * (1 + Math.abs(score)),
            "score " + step);
      }
    }
    if (drawn.fault == null) {
      assertClose(
          usual.model.params().sub(start),
          compiled.model.params().sub(start),
          "the change of the weights");
      if (usual.updaterState() != null) {
        assertClose(usual.updaterState(), compiled.updaterState(), "the updater's state");
      }
    }
  }

  /** This alone judges the gradients of the networks that DL4J has a fault for. */
  @ParameterizedTest
  @MethodSource("networks")
  void aStepFollowsTheSlopeOfTheScore(String family, int seed) {
    RandomNetworks drawn = new RandomNetworks(seed, DataType.DOUBLE, true);
    Subject subject = Subject.withoutHelpers(() -> drawn.of(family));
    INDArray weights = subject.model.params();
    INDArray start = weights.dup();
    double score = subject.trainingScore();
    subject.trainer().fit(subject.batch);
    assertEquals(score, subject.model.score(), 1e-9 * (1 + Math.abs(score)));
    subject
        .model
        .paramTable()
        .forEach(
            (name, own) -> {
              if (name.matches(".*_(mean|var|log10stdev)")) {
                own.assign(Double.NaN);
              }
            });
    INDArray gradient = start.sub(weights);
    // Statistics and frozen weights do not follow a gradient, so the direction leaves them alone.
    BooleanIndexing.replaceWhere(gradient, 0, Conditions.isNan());
    INDArray direction =
        drawn.uniform(-1, 1, weights.shape()).mul(gradient.neq(0).castTo(DataType.DOUBLE));
    double[] scores = new double[2];
    for (int side = 0; side < 2; side++) {
      weights.assign(direction.mul(side == 0 ? 1e-6 : -1e-6).add(start));
      scores[side] = subject.trainingScore();
    }
    double slope = (scores[0] - scores[1]) / 2e-6;
    assertEquals(
        slope, gradient.mul(direction).sumNumber().doubleValue(), 1e-5 * (1 + Math.abs(slope)));
  }
}
