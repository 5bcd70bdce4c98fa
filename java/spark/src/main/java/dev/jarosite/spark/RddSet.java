package dev.jarosite.spark;

import dev.jarosite.horn.internal.ExampleFormat;
import dev.jarosite.horn.internal.Examples;
import dev.jarosite.horn.internal.Table;
import dev.jarosite.horn.internal.TrainingSet;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;

/** Examples in an RDD. */
final class RddSet<T> implements TrainingSet {
  private final JavaRDD<T> rows;
  private final Values<T> values;

  /** Gives a row's numbers, or throws {@link NullValueException}. */
  interface Values<T> extends Serializable {
    float[] of(T row);
  }

  RddSet(JavaRDD<T> rows, Values<T> values) {
    this.rows = rows;
    this.values = values;
  }

  JavaRDD<float[]> examples(ExampleFormat format, boolean skipNulls) {
    Values<T> shipped = values;
    return rows.mapPartitionsWithIndex(
        (index, part) ->
            new Examples(format, new Partition<>(index, part, shipped, skipNulls), null),
        false);
  }

  @Override
  public List<float[]> readAll(ExampleFormat format) {
    throw new UnsupportedOperationException("an RDD stays on the executors");
  }

  private static final class Partition<T> extends Table {
    private final Iterator<T> rows;
    private final Values<T> values;
    private final boolean skipNulls;

    /** Skipped rows count too, so that a message names the row that the user can find. */
    private long taken;

    Partition(int index, Iterator<T> rows, Values<T> values, boolean skipNulls) {
      super("the training set's partition " + index);
      this.rows = rows;
      this.values = values;
      this.skipNulls = skipNulls;
    }

    @Override
    protected float[] read() {
      while (rows.hasNext()) {
        T row = rows.next();
        taken++;
        try {
          if (row == null) {
            throw new NullValueException("wanted a row, got null");
          }
          return values.of(row);
        } catch (NullValueException e) {
          if (!skipNulls) {
            throw e.at(name(), taken, "setSkipNullRows(true) leaves such rows out");
          }
        }
      }
      return null;
    }

    @Override
    protected String place() {
      return "row " + taken;
    }
  }
}
