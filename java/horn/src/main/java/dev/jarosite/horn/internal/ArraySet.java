package dev.jarosite.horn.internal;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** Examples in arrays. */
public final class ArraySet implements TrainingSet {
  private final float[][] rows;
  private final float[][] labels;

  /** {@code labels} is null if the rows have them. */
  public ArraySet(float[][] rows, float[][] labels) {
    this.rows = rows;
    this.labels = labels;
  }

  @Override
  public List<float[]> readAll(ExampleFormat format) throws IOException {
    Examples examples =
        labels == null
            ? new Examples(format, table("the training set", rows), null)
            : new Examples(format, table("the features", rows), table("the labels", labels));
    return examples.drain();
  }

  private static Table table(String name, float[][] rows) {
    return Table.of(name, Arrays.asList(rows).iterator());
  }
}
