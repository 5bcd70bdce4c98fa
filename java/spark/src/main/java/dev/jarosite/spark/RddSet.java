package dev.jarosite.spark;

import dev.jarosite.horn.internal.ExampleFormat;
import dev.jarosite.horn.internal.Examples;
import dev.jarosite.horn.internal.Table;
import dev.jarosite.horn.internal.TrainingSet;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;

/** Examples in an RDD. */
final class RddSet implements TrainingSet {
  private final JavaRDD<float[]> rows;

  RddSet(JavaRDD<float[]> rows) {
    this.rows = rows;
  }

  JavaRDD<float[]> examples(ExampleFormat format) {
    return rows.mapPartitionsWithIndex(
        (index, part) ->
            new Examples(format, Table.of("the training set's partition " + index, part), null),
        false);
  }

  @Override
  public List<float[]> readAll(ExampleFormat format) {
    throw new UnsupportedOperationException("an RDD stays on the executors");
  }
}
