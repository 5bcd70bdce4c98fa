package dev.jarosite.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.horn.CrossEntropy;
import dev.jarosite.horn.HornJob;
import dev.jarosite.horn.Jobs;
import dev.jarosite.horn.ReLU;
import dev.jarosite.horn.SoftMax;
import dev.jarosite.horn.StandardNeuron;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.evaluation.BinaryClassificationEvaluator;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.evaluation.RegressionEvaluator;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.ParamGridBuilder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The job among MLlib's stages, and with a state that is cut into pieces. */
class HornEstimatorTest {
  private static SparkSession session;

  /** The label tells whether the first of two features is the larger. */
  private static Dataset<Row> points;

  @BeforeAll
  static void start() {
    session =
        SparkSession.builder()
            .config(SparkJobs.configuration("local[2]"))
            .config("spark.driver.maxResultSize", "12m")
            .config("spark.sql.shuffle.partitions", "2")
            .getOrCreate();
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < 120; i++) {
      double x = Math.sin(i * 7);
      double y = Math.cos(i * 3);
      rows.add(RowFactory.create(Vectors.dense(x, y), x > y ? 1.0 : 0.0, x - y));
    }
    StructType schema =
        new StructType()
            .add("features", SQLDataTypes.VectorType())
            .add("label", "double")
            .add("gap", "double");
    points = session.createDataFrame(rows, schema);
  }

  @AfterAll
  static void stop() {
    session.stop();
  }

  private static HornEstimator estimator(int... layers) {
    return new HornEstimator()
        .setLayers(layers)
        .with("localSteps", 300)
        .with("maxIteration", 1)
        .with("learningRate", 0.1);
  }

  @Test
  void crossValidationFindsTheRateThatLearns() {
    HornEstimator stage = estimator(2, 6, 2);
    CrossValidatorModel best =
        new CrossValidator()
            .setEstimator(stage)
            .setEstimatorParamMaps(
                new ParamGridBuilder()
                    .addGrid(stage.learningRate(), new double[] {1e-9, 0.1})
                    .build())
            .setEvaluator(new MulticlassClassificationEvaluator().setMetricName("logLoss"))
            .setNumFolds(2)
            .fit(points);
    assertTrue(best.avgMetrics()[1] < best.avgMetrics()[0] / 2);
    assertTrue(
        new MulticlassClassificationEvaluator()
                .setMetricName("accuracy")
                .evaluate(best.transform(points))
            > 0.9);
  }

  @Test
  void aSavedPipelineWithOneOutputScoresTheSame(@TempDir Path folder) throws IOException {
    new Pipeline()
        .setStages(new PipelineStage[] {estimator(2, 1).with("outputActivation", "Sigmoid")})
        .save(folder + "/plan");
    PipelineModel fitted = Pipeline.load(folder + "/plan").fit(points);
    fitted.save(folder + "/fitted");
    Dataset<Row> scored = PipelineModel.load(folder + "/fitted").transform(points);
    assertEquals(fitted.transform(points).collectAsList(), scored.collectAsList());
    assertArrayEquals(fitted.transformSchema(points.schema()).fieldNames(), scored.columns());
    assertTrue(new BinaryClassificationEvaluator().evaluate(scored) > 0.95);
  }

  @Test
  void squaredErrorMeansRegression() {
    HornEstimator stage =
        estimator(2, 1)
            .with("outputActivation", "IdentityFunction")
            .with("costFunction", "SquaredError")
            .with("labelCol", "gap");
    assertEquals(
        0,
        new RegressionEvaluator().setLabelCol("gap").evaluate(stage.fit(points).transform(points)),
        1e-3);
    assertThrows(IllegalArgumentException.class, () -> stage.with("activation", "Gelu"));
    assertThrows(
        IllegalArgumentException.class, () -> stage.with("predictionCol", "label").fit(points));
  }

  /** The states of the three workers are together more than the driver may receive. */
  @Test
  void aLargeStateIsAveragedInPiecesAsOnThreads() throws Exception {
    HornJob[] jobs = {new HornJob(), new SparkHornJob(session.sparkContext())};
    for (HornJob job : jobs) {
      job.inputLayer(1000);
      job.addLayer(1100, ReLU.class, StandardNeuron.class);
      job.outputLayer(3, SoftMax.class, StandardNeuron.class);
      job.setCostFunction(CrossEntropy.class);
      job.setLearningRate(0.01);
      job.setMaxIteration(2);
      job.setWorkerCount(3);
      job.setTrainingSet(SparkJobs.rows(9, 1000));
    }
    Jobs.assertSameWeights(Jobs.train(jobs[0]), Jobs.train(jobs[1]));
  }
}
