package dev.jarosite.spark;

import static dev.jarosite.horn.Jobs.assertSameWeights;
import static dev.jarosite.horn.Jobs.train;
import static dev.jarosite.spark.SparkJobs.classifier;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.horn.HornJob;
import dev.jarosite.horn.LayeredNeuralNetwork;
import dev.jarosite.testing.OnnxFiles;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real master with two executor processes, which have Jarosite only as jars that Spark ships. */
@Timeout(300)
class ClusterTest {
  private static final int WIDE = 500;
  private static final AtomicLong RESULT_BYTES = new AtomicLong();
  private static SparkSession session;
  private static JavaSparkContext spark;

  @TempDir Path folder;

  @BeforeAll
  static void start() {
    SparkConf configuration =
        SparkJobs.configuration("local-cluster[2,1,640]")
            .set("spark.executor.memory", "640m")
            .set("spark.executor.extraClassPath", System.getProperty("jarosite.spark.classpath"))
            .set("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1")
            .set("spark.jars", System.getProperty("jarosite.spark.jars"))
            .set("spark.scheduler.minRegisteredResourcesRatio", "1")
            .set("spark.shuffle.io.maxRetries", "0");
    session = SparkSession.builder().config(configuration).getOrCreate();
    spark = JavaSparkContext.fromSparkContext(session.sparkContext());
    spark.sc().addSparkListener(new ResultCounter());
  }

  @AfterAll
  static void stop() {
    session.stop();
  }

  @Test
  void losingAnExecutorChangesNoWeight() throws Exception {
    HornJob threads = longJob(new HornJob());
    HornJob job = longJob(new SparkHornJob(spark.sc()));
    Future<LayeredNeuralNetwork> training = startAndAwaitCheckpoint(job);
    List<ProcessHandle> executors =
        ProcessHandle.current()
            .children()
            .filter(child -> child.info().command().orElse("").contains("java"))
            .collect(Collectors.toList());
    assertEquals(2, executors.size());
    executors.get(0).destroyForcibly();
    executors.get(0).onExit().get();
    assertFalse(training.isDone());
    assertSameWeights(train(threads), training.get());
  }

  @Test
  void tenTimesTheRowsNeedNoMoreOfTheDriver() throws Exception {
    long[] few = driverBytes(4_000);
    long[] many = driverBytes(40_000);
    long moreData = 36_000L * WIDE * Float.BYTES;
    String figures = "heap " + few[0] + ", " + many[0] + "; received " + few[1] + ", " + many[1];
    System.out.println(figures);
    assertTrue(many[0] - few[0] < moreData / 4, figures);
    assertTrue(few[1] > 0 && many[1] < few[1] * 1.1, figures);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void executorsScoreWithAnOnnxModel(boolean broadcast) throws Exception {
    Files.write(folder.resolve("weights"), OnnxFiles.WEIGHTS);
    Path model = Files.write(folder.resolve("m.onnx"), OnnxFiles.denseWithWeightsIn("weights"));
    ModelTransformer stage =
        new ModelTransformer().setModelPath(model.toUri().toString()).setBroadcast(broadcast);
    Dataset<Row> rows =
        session.range(0, 1000, 1, 4).selectExpr("id", "if(id = 7, null, array(0, id, 0)) as x");
    Dataset<Row> scored = stage.transform(rows);
    assertEquals(999, scored.where("y[0] = 3 * id and y[1] = 4 * id").count());
  }

  /** Returns the live heap during training, and all that tasks sent back. */
  private long[] driverBytes(int rows) throws Exception {
    SparkHornJob job = classifier(new SparkHornJob(spark.sc()), WIDE, 2);
    job.setMaxIteration(10);
    String features = "array_repeat(cast(sin(id) as float), " + WIDE + ")";
    job.setTrainingSet(session.range(0, rows, 1, 2).selectExpr(features, "id % 3"));
    spark.sc().listenerBus().waitUntilEmpty();
    RESULT_BYTES.set(0);
    Future<LayeredNeuralNetwork> training = startAndAwaitCheckpoint(job);
    System.gc();
    long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    training.get();
    spark.sc().listenerBus().waitUntilEmpty();
    return new long[] {heap, RESULT_BYTES.get()};
  }

  private static HornJob longJob(HornJob job) {
    classifier(job, 4, 4).setMaxIteration(20);
    job.setTrainingSet(SparkJobs.rows(200, 4));
    return job;
  }

  private Future<LayeredNeuralNetwork> startAndAwaitCheckpoint(HornJob job) throws Exception {
    Path model = Files.createTempDirectory(folder, "job").resolve("model");
    job.setModelPath(model.toString());
    job.setCheckpointInterval(2);
    FutureTask<LayeredNeuralNetwork> training = new FutureTask<>(() -> train(job));
    new Thread(training).start();
    while (!Files.exists(model)) {
      if (training.isDone()) {
        training.get();
      }
      Thread.sleep(5);
    }
    return training;
  }

  private static final class ResultCounter extends SparkListener {
    @Override
    public void onTaskEnd(SparkListenerTaskEnd task) {
      if (task.taskMetrics() != null) {
        RESULT_BYTES.addAndGet(task.taskMetrics().resultSize());
      }
    }
  }
}
