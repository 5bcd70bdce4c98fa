package dev.jarosite.spark;

import static dev.jarosite.horn.Jobs.assertSameWeights;
import static dev.jarosite.horn.Jobs.train;
import static dev.jarosite.spark.SparkJobs.classifier;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.horn.HornJob;
import dev.jarosite.horn.LayeredNeuralNetwork;
import dev.jarosite.horn.RecurrentLayeredNeuralNetwork;
import dev.jarosite.horn.Sigmoid;
import dev.jarosite.horn.SquaredError;
import dev.jarosite.horn.StandardNeuron;
import dev.jarosite.horn.Tanh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.compress.DefaultCodec;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs under Kryo, as {@link ClusterTest} has Java's serializer. */
class SparkHornJobTest {
  private static final float[][] ROWS = SparkJobs.rows(300, 4);
  private static SparkSession session;
  private static JavaSparkContext spark;

  @TempDir Path folder;

  static class OwnNeuron extends StandardNeuron {}

  @BeforeAll
  static void start() {
    session =
        SparkSession.builder()
            .config(SparkJobs.configuration("local[2]"))
            .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
            .getOrCreate();
    spark = JavaSparkContext.fromSparkContext(session.sparkContext());
  }

  @AfterAll
  static void stop() {
    session.stop();
  }

  /** The larger counts make trees of two and of three levels. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 11, 67})
  void givesTheWeightsOfThreads(int workers) throws Exception {
    SparkHornJob job = classifier(new SparkHornJob(spark.sc()), 4, workers);
    job.setTrainingSet(spark.parallelize(Arrays.asList(ROWS), 5));
    assertSameWeights(onThreads(workers), train(job));
    assertEquals(0, spark.getPersistentRDDs().size());
  }

  @Test
  void resumesARecurrentJobOfOwnNeuronsThatThreadsBegan() throws Exception {
    Class<RecurrentLayeredNeuralNetwork> kind = RecurrentLayeredNeuralNetwork.class;
    train(recurrent(new HornJob(kind), "model", 2));
    assertSameWeights(
        train(recurrent(new HornJob(kind), "unbroken", 4)),
        train(recurrent(new SparkHornJob(spark.sc(), kind), "model", 4)));
  }

  @Test
  void readsAFolderOfCsv() throws Exception {
    List<String> lines = new ArrayList<>();
    for (float[] row : ROWS) {
      lines.add(Arrays.toString(row).replaceAll("[\\[\\]]", "").replace(", ", ";"));
    }
    Files.write(folder.resolve("b.csv"), lines.subList(101, 300));
    Files.write(folder.resolve("a.csv"), lines.subList(0, 101));
    assertTrainsAsThreads(job -> job.setTrainingSetPath(folder.toString()));
  }

  @ParameterizedTest
  @EnumSource(CompressionType.class)
  void readsHornsSequenceFiles(CompressionType compression) throws Exception {
    Path file = folder.resolve("vectors.seq");
    HamaVectors.write(file, compression, DefaultCodec.class, ROWS);
    assertTrainsAsThreads(job -> job.setTrainingSetPath(file.toString()));
  }

  @Test
  void trainsOnADataFrameAndScoresIt() throws Exception {
    Dataset<Row> frame = frame();
    assertTrainsAsThreads(job -> job.setTrainingSet(frame.drop("name")));

    LayeredNeuralNetwork network = onThreads(2);
    List<Row> scored =
        SparkScoring.score(network, frame.coalesce(1), "p", "vector", "array", "single")
            .collectAsList();
    assertEquals(ROWS.length, scored.size());
    for (int i = 0; i < ROWS.length; i++) {
      List<Float> got = scored.get(i).getList(scored.get(i).fieldIndex("p"));
      assertEquals("row " + i, scored.get(i).getAs("name"));
      assertArrayEquals(
          network.getOutput(Arrays.copyOf(ROWS[i], 4)),
          new float[] {got.get(0), got.get(1), got.get(2)},
          1e-6f);
    }
    assertThrows(
        IllegalArgumentException.class, () -> SparkScoring.score(network, frame, "p", "name"));
  }

  @Test
  void namesBadDataAsThreadsDo() throws Exception {
    Path file = Files.writeString(folder.resolve("bad.csv"), "1,2,3,4,0\n\n1,2,x,4,0\n");
    SparkHornJob job = classifier(new SparkHornJob(spark.sc()), 4, 2);
    job.setTrainingSetPath(file.toString());
    String message = assertThrows(IllegalArgumentException.class, () -> train(job)).getMessage();
    assertTrue(message.startsWith(file + ", line 3, column 3"), message);
    job.setTrainingSetPath(file.toString(), folder.resolve("missing").toString());
    assertThrows(IOException.class, () -> train(job));
    job.setTrainingSet(spark.emptyRDD());
    assertThrows(IllegalArgumentException.class, () -> train(job));
    assertEquals(0, spark.getPersistentRDDs().size());
  }

  private static Dataset<Row> frame() {
    List<Row> rows = new ArrayList<>();
    for (float[] row : ROWS) {
      rows.add(
          RowFactory.create(
              Vectors.dense(row[0], row[1]).toSparse(),
              List.of((double) row[2]),
              row[3],
              (int) row[4],
              "row " + rows.size()));
    }
    StructType schema =
        new StructType()
            .add("vector", SQLDataTypes.VectorType())
            .add("array", "array<double>")
            .add("single", "float")
            .add("label", "int")
            .add("name", "string");
    return session.createDataFrame(rows, schema);
  }

  private HornJob recurrent(HornJob job, String model, int supersteps) {
    job.setRecurrentStepSize(2);
    job.inputLayer(2, 0.8f);
    job.addLayer(3, Tanh.class, OwnNeuron.class);
    job.outputLayer(3, Sigmoid.class, StandardNeuron.class, 1);
    job.setCostFunction(SquaredError.class);
    job.setWorkerCount(3);
    job.setMaxIteration(supersteps);
    job.setTrainingSet(ROWS);
    job.setModelPath(folder.resolve(model).toString());
    job.setResume(true);
    return job;
  }

  private static void assertTrainsAsThreads(Consumer<SparkHornJob> setData) throws Exception {
    SparkHornJob job = classifier(new SparkHornJob(spark.sc()), 4, 2);
    setData.accept(job);
    assertSameWeights(onThreads(2), train(job));
  }

  private static LayeredNeuralNetwork onThreads(int workers) throws Exception {
    HornJob job = classifier(new HornJob(), 4, workers);
    job.setTrainingSet(ROWS);
    return train(job);
  }
}
