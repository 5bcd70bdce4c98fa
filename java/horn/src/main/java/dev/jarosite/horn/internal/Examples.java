package dev.jarosite.horn.internal;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;

/** The examples in one table, or in a table of features and one of labels, which it owns. */
public final class Examples implements Iterator<float[]>, Closeable {
  private final ExampleFormat format;
  private final EvenRows rows;

  /** Null if the rows have the labels too. */
  private final EvenRows labels;

  private float[] ahead;
  private long count;

  /** {@code labels} may be null. */
  public Examples(ExampleFormat format, Table rows, Table labels) {
    this.format = format;
    this.rows = new EvenRows(rows);
    this.labels = labels == null ? null : new EvenRows(labels);
  }

  @Override
  public boolean hasNext() {
    try {
      if (ahead == null) {
        ahead = read();
      }
      return ahead != null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public float[] next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    float[] example = ahead;
    ahead = null;
    return example;
  }

  @Override
  public void close() throws IOException {
    try {
      rows.table.close();
    } finally {
      if (labels != null) {
        labels.table.close();
      }
    }
  }

  /** Returns all that are left, and closes this. */
  List<float[]> drain() throws IOException {
    try {
      List<float[]> all = new ArrayList<>();
      forEachRemaining(all::add);
      return all;
    } finally {
      close();
    }
  }

  private float[] read() throws IOException {
    float[] row = rows.next();
    if (labels == null || !format.hasLabels()) {
      return row == null ? null : format.example(rows.table, row);
    }
    float[] label = labels.next();
    if (row == null && label == null) {
      return null;
    }
    if (row == null || label == null) {
      Table shorter = (row == null ? rows : labels).table;
      Table longer = (row == null ? labels : rows).table;
      throw new IllegalArgumentException(
          shorter.name() + ": wanted as many rows as in " + longer.name() + ", got only " + count);
    }
    count++;
    return format.example(rows.table, row, labels.table, label);
  }

  /** A table whose rows must all be as wide as its first. */
  private static final class EvenRows {
    private static final int UNKNOWN = -1;

    private final Table table;
    private int width = UNKNOWN;

    EvenRows(Table table) {
      this.table = table;
    }

    float[] next() throws IOException {
      float[] row = table.next();
      if (row != null) {
        if (width != UNKNOWN && row.length != width) {
          throw table.error(
              Math.min(row.length, width),
              "wanted " + width + " columns, as in the first row, got " + row.length);
        }
        width = row.length;
      }
      return row;
    }
  }
}
