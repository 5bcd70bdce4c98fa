package dev.jarosite.spark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Row;

/** Changes rows a batch at a time, and holds only that batch. */
final class InBatches implements Iterator<Row> {
  private final Iterator<Row> source;
  private final int size;
  private final UnaryOperator<List<Row>> change;
  private Iterator<Row> batch = Collections.emptyIterator();

  InBatches(Iterator<Row> source, int size, UnaryOperator<List<Row>> change) {
    this.source = source;
    this.size = size;
    this.change = change;
  }

  @Override
  public boolean hasNext() {
    return batch.hasNext() || source.hasNext();
  }

  @Override
  public Row next() {
    if (!batch.hasNext()) {
      List<Row> rows = new ArrayList<>();
      do {
        rows.add(source.next());
      } while (rows.size() < size && source.hasNext());
      batch = change.apply(rows).iterator();
    }
    return batch.next();
  }
}
