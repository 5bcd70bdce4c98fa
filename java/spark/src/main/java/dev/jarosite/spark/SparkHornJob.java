package dev.jarosite.spark;

import dev.jarosite.horn.HornJob;
import dev.jarosite.horn.LayeredNeuralNetwork;
import dev.jarosite.horn.internal.ExampleFormat;
import dev.jarosite.horn.internal.FileSet;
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
 * <p>Executors read the training set's path through Hadoop, so it may be on any of its file
 * systems, and may hold Horn's SequenceFiles. The model's path is a file of the driver.
 */
public final class SparkHornJob extends HornJob {
  private final JavaSparkContext spark;

  /** Starts the job of a plain network. */
  public SparkHornJob(SparkContext spark) {
    this(spark, LayeredNeuralNetwork.class);
  }

  /** Starts the job of a plain or a recurrent network. */
  public SparkHornJob(SparkContext spark, Class<? extends LayeredNeuralNetwork> network) {
    super(network);
    this.spark = JavaSparkContext.fromSparkContext(Objects.requireNonNull(spark, "spark"));
  }

  /** Trains on rows like those of a file: the features, and then targets or a class. */
  public void setTrainingSet(JavaRDD<float[]> rows) {
    useTrainingSet(new RddSet(Objects.requireNonNull(rows, "rows")));
  }

  /**
   * Trains on all columns of a DataFrame, end to end, as in {@code data.select("features",
   * "label")}. A column holds numbers, booleans, arrays of them, or MLlib's vectors.
   */
  public void setTrainingSet(Dataset<Row> rows) {
    Columns columns = Columns.all(rows.schema());
    setTrainingSet(rows.javaRDD().map(columns::values));
  }

  @Override
  protected Team startTeam(
      TrainingSet data, ExampleFormat format, OptionalInt size, Worker.Factory factory)
      throws IOException {
    JavaRDD<float[]> examples;
    if (data instanceof RddSet) {
      examples = ((RddSet) data).examples(format);
    } else if (data instanceof FileSet) {
      examples = new HadoopStorage(spark.hadoopConfiguration()).read(spark, (FileSet) data, format);
    } else {
      examples = spark.parallelize(data.readAll(format));
    }
    return SparkTeam.start(examples, size.orElse(spark.defaultParallelism()), factory);
  }
}
