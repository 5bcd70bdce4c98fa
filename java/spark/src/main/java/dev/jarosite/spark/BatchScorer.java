package dev.jarosite.spark;

import dev.jarosite.Model;
import dev.jarosite.Tensor;
import dev.jarosite.spark.InputColumn.Cell;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/** Adds a model's outputs to a batch of rows. */
final class BatchScorer implements Serializable {
  private static final long serialVersionUID = 1;

  final StructType schema;
  private final InputColumn[] inputs;
  private final OutputColumn[] outputs;
  private final boolean batched;

  /** The number of rows that the model insists on, or -1. */
  private final int fixedBatch;

  BatchScorer(StructType given, InputColumn[] inputs, OutputColumn[] outputs, boolean batched) {
    this.inputs = inputs;
    this.outputs = outputs;
    this.batched = batched;
    long fixed = Arrays.stream(inputs).mapToLong(InputColumn::fixedBatch).max().orElse(-1);
    this.fixedBatch = batched ? Math.toIntExact(fixed) : 1;
    StructType all = given;
    for (OutputColumn output : outputs) {
      all = output.addTo(all);
    }
    this.schema = all;
  }

  /** Rows whose cells have the same shapes run together. Padding would change their results. */
  List<Row> score(Model model, List<Row> rows) {
    List<Example> examples = map(rows, Example::new);
    Map<Object, List<Example>> groups = new LinkedHashMap<>();
    for (Example example : examples) {
      if (!example.cells.contains(null)) {
        Object shapes = map(example.cells, cell -> cell.shape);
        groups.computeIfAbsent(shapes, key -> new ArrayList<>()).add(example);
      }
    }
    for (List<Example> group : groups.values()) {
      int size = fixedBatch > 0 ? fixedBatch : group.size();
      while (group.size() % size != 0) {
        group.add(group.get(0));
      }
      for (int start = 0; start < group.size(); start += size) {
        run(model, group.subList(start, start + size));
      }
    }
    return map(examples, example -> RowFactory.create(example.values));
  }

  private void run(Model model, List<Example> batch) {
    Map<String, Tensor<?>> feeds = new HashMap<>();
    for (InputColumn input : inputs) {
      int place = feeds.size();
      feeds.put(input.input, input.tensor(map(batch, own -> own.cells.get(place)), batched));
    }
    Map<String, Tensor<?>> results = model.run(feeds, map(List.of(outputs), own -> own.output));
    int column = schema.size() - outputs.length;
    for (OutputColumn output : outputs) {
      Object[] cells = output.cells(results.get(output.output), batch.size());
      for (int row = 0; row < cells.length; row++) {
        batch.get(row).values[column] = cells[row];
      }
      column++;
    }
    feeds.values().forEach(Tensor::close);
    results.values().forEach(Tensor::close);
  }

  private static <T, R> List<R> map(List<T> all, Function<T, R> function) {
    return all.stream().map(function).collect(Collectors.toList());
  }

  /** One row, whose outputs are null until it has been scored. */
  private final class Example {
    final Object[] values = new Object[schema.size()];
    final List<Cell> cells;

    Example(Row row) {
      Arrays.setAll(values, column -> column < row.size() ? row.get(column) : null);
      cells = map(List.of(inputs), input -> input.read(row));
    }
  }
}
