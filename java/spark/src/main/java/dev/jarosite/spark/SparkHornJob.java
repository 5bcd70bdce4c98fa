package dev.jarosite.spark;

import dev.jarosite.horn.HornJob;
import dev.jarosite.horn.LayeredNeuralNetwork;
import dev.jarosite.horn.internal.ExampleFormat;
import dev.jarosite.horn.internal.FileSet;
import dev.jarosite.horn.internal.ModelStore;
import dev.jarosite.horn.internal.Team;
import dev.jarosite.horn.internal.TrainingSet;
import dev.jarosite.horn.internal.Worker;
import java.io.IOException;
import java.util.Objects;
import java.util.OptionalInt;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A {@link HornJob} whose workers are Spark tasks. With the same examples in the same order, seed
 * and worker count, it gives the same weights as on threads.
 *
 * <p>Paths go through Hadoop, so they may be on any of its file systems, and one without a scheme
 * is on its default one. The training set's may be a glob, and may hold files that Hadoop's codecs
 * packed, or Horn's SequenceFiles.
 */
public final class SparkHornJob extends HornJob {
  private final JavaSparkContext spark;
  private boolean skipNullRows;

  /** Starts the job of a plain network. */
  public SparkHornJob(SparkContext spark) {
    this(spark, LayeredNeuralNetwork.class);
  }

  /** Starts the job of a plain or a recurrent network. */
  public SparkHornJob(SparkContext spark, Class<? extends LayeredNeuralNetwork> network) {
    super(network);
    this.spark = JavaSparkContext.fromSparkContext(Objects.requireNonNull(spark, "spark"));
  }

  /**
   * Reads a model from a path that Hadoop reaches, as {@link LayeredNeuralNetwork#load} does from a
   * local one.
   */
  public static LayeredNeuralNetwork load(SparkContext spark, String path) throws IOException {
    return networkIn(HadoopFile.at(path, spark.hadoopConfiguration()));
  }

  static void save(SparkContext spark, LayeredNeuralNetwork network, String path)
      throws IOException {
    putNetwork(network, HadoopFile.at(path, spark.hadoopConfiguration()));
  }

  /** Trains on rows like those of a file: the features, and then targets or a class. */
  public void setTrainingSet(JavaRDD<float[]> rows) {
    useTrainingSet(new RddSet<>(Objects.requireNonNull(rows, "rows"), row -> row));
  }

  /**
   * Trains on all columns of a DataFrame, end to end, as in {@code data.select("features",
   * "label")}. A column holds numbers, booleans, arrays of them, or MLlib's vectors.
   */
  public void setTrainingSet(Dataset<Row> rows) {
    Columns columns = Columns.all(rows.schema());
    useTrainingSet(new RddSet<>(rows.javaRDD(), columns::values));
  }

  /**
   * Leaves out the rows of an RDD or a DataFrame that are null or hold a null. By default the first
   * is an error that names its place.
   */
  public void setSkipNullRows(boolean skip) {
    skipNullRows = skip;
  }

  @Override
  protected ModelStore storeAt(String path) throws IOException {
    return HadoopFile.at(path, spark.hadoopConfiguration());
  }

  @Override
  protected Team startTeam(
      TrainingSet data, ExampleFormat format, OptionalInt size, Worker.Factory factory)
      throws IOException {
    JavaRDD<float[]> examples;
    if (data instanceof RddSet) {
      examples = ((RddSet<?>) data).examples(format, skipNullRows);
    } else if (data instanceof FileSet) {
      examples = new HadoopStorage(spark.hadoopConfiguration()).read(spark, (FileSet) data, format);
    } else {
      examples = spark.parallelize(data.readAll(format));
    }
    return SparkTeam.start(examples, size.orElse(spark.defaultParallelism()), factory);
  }
}
