package dev.jarosite.spark;

import dev.jarosite.horn.LayeredNeuralNetwork;
import java.util.Arrays;
import java.util.List;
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
   *     arrays of them, or MLlib's vectors
   */
  public static Dataset<Row> score(
      LayeredNeuralNetwork network, Dataset<Row> rows, String output, String... features) {
    if (features.length == 0) {
      throw new IllegalArgumentException("score: wanted columns of features, got none");
    }
    if (Arrays.stream(rows.columns()).anyMatch(output::equalsIgnoreCase)) {
      throw new IllegalArgumentException("score: wanted a new column for outputs, got " + output);
    }
    Columns columns = Columns.named(rows.schema(), features);
    StructType schema =
        rows.schema().add(output, DataTypes.createArrayType(DataTypes.FloatType, false), false);
    Broadcast<LayeredNeuralNetwork> shared =
        JavaSparkContext.fromSparkContext(rows.sparkSession().sparkContext()).broadcast(network);
    MapPartitionsFunction<Row, Row> scoring =
        part -> new InBatches(part, BATCH, batch -> scored(shared.value(), columns, batch));
    return rows.mapPartitions(scoring, Encoders.row(schema));
  }

  private static List<Row> scored(LayeredNeuralNetwork network, Columns columns, List<Row> rows) {
    float[][] outputs =
        network.getOutput(rows.stream().map(columns::values).toArray(float[][]::new));
    for (int i = 0; i < outputs.length; i++) {
      Row row = rows.get(i);
      float[] added = outputs[i];
      Object[] values = new Object[row.size() + 1];
      Arrays.setAll(values, column -> column < row.size() ? row.get(column) : added);
      rows.set(i, RowFactory.create(values));
    }
    return rows;
  }
}
