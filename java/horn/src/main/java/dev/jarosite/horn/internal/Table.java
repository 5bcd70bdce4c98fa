package dev.jarosite.horn.internal;

import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;

/** Rows of numbers, read once and in order. Errors start with the table's name. */
public abstract class Table implements Closeable {
  private final String name;
  private long rowsRead;

  protected Table(String name) {
    this.name = name;
  }

  /** Returns a table over rows in memory. */
  public static Table of(String name, Iterator<float[]> rows) {
    return new Table(name) {
      @Override
      protected float[] read() {
        if (!rows.hasNext()) {
          return null;
        }
        float[] row = rows.next();
        if (row == null) {
          throw error(0, "wanted a row, got null");
        }
        return row;
      }
    };
  }

  /** Returns the next row, or null after the last. */
  final float[] next() throws IOException {
    rowsRead++;
    return read();
  }

  /** Does the work of {@link #next}. */
  protected abstract float[] read() throws IOException;

  protected final String name() {
    return name;
  }

  /** Names the current row, counting from 1. */
  protected String place() {
    return "row " + rowsRead;
  }

  /** Returns the error for a column of the current row, given its index. */
  protected final IllegalArgumentException error(int column, String problem) {
    return new IllegalArgumentException(
        name + ", " + place() + ", column " + (column + 1) + ": " + problem);
  }

  @Override
  public void close() throws IOException {}
}
