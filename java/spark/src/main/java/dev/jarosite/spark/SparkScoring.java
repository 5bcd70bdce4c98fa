package dev.jarosite.spark;

import dev.jarosite.horn.LayeredNeuralNetwork;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Applies a trained network to a DataFrame, in batches on the executors. */
public final class SparkScoring {
  private static final int BATCH = 256;

  private SparkScoring() {}

  /**
   * Returns the rows with one more column, which holds the network's outputs as an array of floats.
   *
   * @param features the columns that, end to end, are the features; each holds numbers, booleans,
   *     arrays of them, or MLlib's vectors. A null among them fails the task, with its place.
   */
  public static Dataset<Row> score(
      LayeredNeuralNetwork network, Dataset<Row> rows, String output, String... features) {
    return withOutputs(network, rows, output, features, false);
  }

  /** As {@link #score}, but a row with a null among its features gets null for its outputs. */
  public static Dataset<Row> scoreOrNull(
      LayeredNeuralNetwork network, Dataset<Row> rows, String output, String... features) {
    return withOutputs(network, rows, output, features, true);
  }

  private static Dataset<Row> withOutputs(
      LayeredNeuralNetwork network,
      Dataset<Row> rows,
      String output,
      String[] features,
      boolean nullable) {
    if (features.length == 0) {
      throw new IllegalArgumentException("score: wanted columns of features, got none");
    }
    if (Arrays.stream(rows.columns()).anyMatch(output::equalsIgnoreCase)) {
      throw new IllegalArgumentException("score: wanted a new column for outputs, got " + output);
    }
    Columns columns = Columns.named(rows.schema(), features);
    StructType schema =
        rows.schema().add(output, DataTypes.createArrayType(DataTypes.FloatType, false), nullable);
    Broadcast<LayeredNeuralNetwork> shared =
        JavaSparkContext.fromSparkContext(rows.sparkSession().sparkContext()).broadcast(network);
    MapPartitionsFunction<Row, Row> scoring =
        part -> new InBatches(part, BATCH, new Scorer(shared.value(), columns, nullable));
    return rows.mapPartitions(scoring, Encoders.row(schema));
  }

  /** Scores the batches of one partition, in order. */
  private static final class Scorer implements UnaryOperator<List<Row>> {
    private final LayeredNeuralNetwork network;
    private final Columns columns;
    private final boolean nullable;
    private long taken;

    Scorer(LayeredNeuralNetwork network, Columns columns, boolean nullable) {
      this.network = network;
      this.columns = columns;
      this.nullable = nullable;
    }

    @Override
    public List<Row> apply(List<Row> rows) {
      float[][] features = rows.stream().map(this::featuresOf).toArray(float[][]::new);
      float[][] outputs =
          network.getOutput(
              Arrays.stream(features).filter(Objects::nonNull).toArray(float[][]::new));
      int next = 0;
      for (int i = 0; i < features.length; i++) {
        Row row = rows.get(i);
        float[] added = features[i] == null ? null : outputs[next++];
        Object[] values = new Object[row.size() + 1];
        Arrays.setAll(values, column -> column < row.size() ? row.get(column) : added);
        rows.set(i, RowFactory.create(values));
      }
      return rows;
    }

    private float[] featuresOf(Row row) {
      taken++;
      try {
        return columns.values(row);
      } catch (NullValueException e) {
        if (nullable) {
          return null;
        }
        String partition = "score: partition " + TaskContext.getPartitionId();
        throw e.at(partition, taken, "scoreOrNull gives such rows null");
      }
    }
  }
}
