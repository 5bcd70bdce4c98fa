package dev.jarosite.examples;

import static org.apache.spark.sql.functions.col;

import dev.jarosite.spark.SparkHornJob;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.classification.MultilayerPerceptronClassificationModel;
import org.apache.spark.ml.classification.MultilayerPerceptronClassifier;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Times the way to 95% on MNIST here and in MLlib. {@code docs/training.md} has the method. */
public final class MllibBenchmark {
  private static final double GOAL = 0.95;
  private static final int MOST_ITERATIONS = 100;

  private MllibBenchmark() {}

  /** Trains afresh, and returns what measures the accuracy. */
  private interface Trainer {
    DoubleSupplier train(int iterations) throws IOException, InterruptedException;
  }

  /** Takes a folder of MNIST's files, and optionally the fewest iterations to try in MLlib. */
  public static void main(String[] args) throws IOException, InterruptedException {
    if (args.length == 0) {
      throw new IllegalArgumentException("wanted --args=\"MNIST_FOLDER [ITERATIONS]\"");
    }
    Images test = Images.load(Path.of(args[0]), "t10k");
    try (JavaSparkContext spark = SparkExample.start("local[2]")) {
      Dataset<Row> training = frame(spark, Images.load(Path.of(args[0]), "train"));
      Dataset<Row> testFrame = frame(spark, test);
      int first = args.length > 1 ? Integer.parseInt(args[1]) : 40;
      double own = secondsToGoal("Jarosite", 6, 2, count -> trainHorn(training, count, test));
      double peer =
          secondsToGoal("MLlib", first, 5, count -> trainMllib(training, count, testFrame));
      System.out.printf(Locale.ROOT, "Jarosite takes %.3f of MLlib's time%n", own / peer);
    }
  }

  private static double secondsToGoal(String name, int first, int step, Trainer trainer)
      throws IOException, InterruptedException {
    for (int iterations = first; iterations <= MOST_ITERATIONS; iterations += step) {
      long start = System.nanoTime();
      DoubleSupplier measure = trainer.train(iterations);
      double seconds = (System.nanoTime() - start) / 1e9;
      double accuracy = measure.getAsDouble();
      System.out.printf(
          Locale.ROOT,
          "%s, %d iterations: accuracy %.4f in %.1f s%n",
          name,
          iterations,
          accuracy,
          seconds);
      if (accuracy >= GOAL) {
        return seconds;
      }
    }
    throw new IllegalStateException(name + " did not reach " + GOAL);
  }

  private static DoubleSupplier trainHorn(Dataset<Row> training, int supersteps, Images test)
      throws IOException, InterruptedException {
    SparkHornJob job = new SparkHornJob(training.sparkSession().sparkContext());
    HornRecipe.describe(job);
    job.setLocalSteps(SparkExample.LOCAL_STEPS);
    job.setMaxIteration(supersteps);
    job.setTrainingSet(training);
    job.waitForCompletion(false);
    return () -> HornRecipe.accuracy(job.getNeuralNetwork(), test);
  }

  private static DoubleSupplier trainMllib(
      Dataset<Row> training, int iterations, Dataset<Row> test) {
    MultilayerPerceptronClassificationModel model =
        new MultilayerPerceptronClassifier()
            .setLayers(new int[] {Images.PIXELS, HornRecipe.HIDDEN_UNITS, Images.CLASSES})
            .setMaxIter(iterations)
            .setSeed(1)
            .fit(training);
    return () ->
        (double) model.transform(test).filter(col("prediction").equalTo(col("label"))).count()
            / test.count();
  }

  /** Returns the images in Spark's memory, with no tie to the driver's copy. */
  private static Dataset<Row> frame(JavaSparkContext spark, Images images) {
    List<Row> rows = new ArrayList<>();
    int[] classes = images.classes();
    for (float[] pixels : images.rows()) {
      double[] wide = IntStream.range(0, pixels.length).mapToDouble(i -> pixels[i]).toArray();
      rows.add(RowFactory.create(Vectors.dense(wide).compressed(), (double) classes[rows.size()]));
    }
    StructType schema =
        new StructType().add("features", SQLDataTypes.VectorType()).add("label", "double");
    return SparkSession.builder()
        .getOrCreate()
        .createDataFrame(spark.parallelize(rows, HornRecipe.WORKERS), schema)
        .repartition(HornRecipe.WORKERS)
        .localCheckpoint();
  }
}
