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
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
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
            .config("spark.hadoop.fs.remote.impl", RemoteFileSystem.class.getName())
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
    List<String> lines = csvLines();
    Files.write(folder.resolve("b.csv"), lines.subList(101, 300));
    Files.write(folder.resolve("a.csv"), lines.subList(0, 101));
    assertTrainsAsThreads(job -> job.setTrainingSetPath(folder.toString()));
  }

  @Test
  void readsPartitionedFoldersAndGlobs() throws Exception {
    List<String> lines = csvLines();
    for (int part = 0; part < 3; part++) {
      Path day = Files.createDirectories(folder.resolve("set/_year=1/day=" + part));
      Files.write(day.resolve("part.csv"), lines.subList(100 * part, 100 * part + 100));
      Files.write(day.resolve("late.csv._COPYING_"), lines);
      Files.write(day.resolve("_SUCCESS"), lines);
    }
    Files.write(Files.createDirectory(folder.resolve("set/_temporary")).resolve("a.csv"), lines);
    Files.write(folder.resolve("rows[1].csv"), lines);
    for (String path :
        List.of("set", "set/*", "set/*=1/day=[0-2]/*", "*/_y*/*/*.csv", "rows[1].csv")) {
      assertTrainsAsThreads(job -> job.setTrainingSetPath(remote(path)));
    }
    HornJob threads = classifier(new HornJob(), 4, 2);
    threads.setTrainingSetPath(folder.resolve("set").toString());
    assertSameWeights(onThreads(2), train(threads));

    SparkHornJob job = classifier(new SparkHornJob(spark.sc()), 4, 2);
    job.setTrainingSetPath(remote("*.tsv"));
    assertFails(IOException.class, "*.tsv: there is no such file", job);
    job.setTrainingSetPath(remote("set"), remote("set"));
    assertFails(IOException.class, "wanted one file, got 3", job);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bz2", "deflate", "gz", "lz4", "snappy"})
  void readsWhatACodecPackedUnlessItIsCut(String suffix) throws Exception {
    Path file = folder.resolve("rows.csv." + suffix);
    CompressionCodec codec =
        new CompressionCodecFactory(spark.hadoopConfiguration())
            .getCodec(new org.apache.hadoop.fs.Path(file.toUri()));
    try (OutputStream out = codec.createOutputStream(Files.newOutputStream(file))) {
      out.write(String.join("\n", csvLines()).getBytes(StandardCharsets.UTF_8));
    }
    assertTrainsAsThreads(job -> job.setTrainingSetPath(file.toString()));

    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) / 2));
    SparkHornJob job = classifier(new SparkHornJob(spark.sc()), 4, 2);
    job.setTrainingSetPath(file.toString());
    assertFails(IOException.class, file + ": c", job);
  }

  @Test
  void savesAndResumesThroughHadoop() throws Exception {
    Class<RecurrentLayeredNeuralNetwork> kind = RecurrentLayeredNeuralNetwork.class;
    HornJob job = recurrent(new SparkHornJob(spark.sc(), kind), "unused", 1);
    job.setModelPath(remote("new/model"));
    train(job);
    Path model = folder.resolve("new/model");
    Files.setPosixFilePermissions(model, PosixFilePermissions.fromString("rw-r-----"));
    // As an object store is left by a kill between its delete and its rename.
    Files.move(model, folder.resolve("new/model.complete.tmp"));
    job.setMaxIteration(2);
    train(job);

    LayeredNeuralNetwork unbroken = train(recurrent(new HornJob(kind), "unbroken", 2));
    assertSameWeights(unbroken, SparkHornJob.load(spark.sc(), remote("new/model")));
    assertSameWeights(unbroken, LayeredNeuralNetwork.load(model));
    assertEquals("rw-r-----", PosixFilePermissions.toString(Files.getPosixFilePermissions(model)));
    assertArrayEquals(new String[] {"model"}, model.getParent().toFile().list());
    job.setModelPath(remote("new"));
    assertFails(IOException.class, "got a folder", job);
    job.setModelPath("unheard://host/model");
    assertFails(IOException.class, "unheard", job);
  }

  @Test
  void namesANullRowOrSkipsIt() throws Exception {
    List<float[]> rows = new ArrayList<>(Arrays.asList(ROWS));
    rows.add(6, null);
    SparkHornJob job = classifier(new SparkHornJob(spark.sc()), 4, 2);
    job.setTrainingSet(spark.parallelize(rows, 2));
    assertFails(IllegalArgumentException.class, "partition 0, row 7: wanted a row, got null", job);
    job.setSkipNullRows(true);
    assertSameWeights(onThreads(2), train(job));

    Dataset<Row> frame =
        session
            .range(0, 10, 1, 2)
            .selectExpr("array(1, 2, if(id = 7, null, id), 4) as x", "id % 3 as label");
    String place = "partition 1, row 3: wanted a number in column x, got null";
    job.setTrainingSet(frame);
    LayeredNeuralNetwork network = train(job);
    job.setSkipNullRows(false);
    assertFails(IllegalArgumentException.class, place, job);
    job.setTrainingSet(frame.where("x[2] is not null"));
    assertSameWeights(network, train(job));

    Dataset<Row> failing = SparkScoring.score(network, frame, "p", "x");
    String message = assertThrows(Exception.class, failing::collectAsList).getMessage();
    assertTrue(message.contains(place), message);
    List<Row> scored = SparkScoring.scoreOrNull(network, frame, "p", "x").collectAsList();
    assertTrue(scored.get(7).isNullAt(2));
    float wanted = network.getOutput(new float[] {1, 2, 8, 4})[0];
    assertEquals(wanted, scored.get(8).<Float>getList(2).get(0), 1e-6f);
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

  private String remote(String name) {
    return "remote://" + folder + "/" + name;
  }

  private static void assertFails(Class<? extends Exception> kind, String words, HornJob job) {
    String message = assertThrows(kind, () -> train(job)).getMessage();
    assertTrue(message.contains(words), message);
  }

  private static List<String> csvLines() {
    List<String> lines = new ArrayList<>();
    for (float[] row : ROWS) {
      lines.add(Arrays.toString(row).replaceAll("[\\[\\]]", "").replace(", ", ";"));
    }
    return lines;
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
