package dev.jarosite;

import dev.jarosite.internal.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** The type and the shape that a {@link Model} declares for an input or an output. */
public final class TensorSpec {
  private final DataType dataType;
  private final Shape shape;
  private final List<String> sizeNames = new ArrayList<>();
  private final List<String> labels = new ArrayList<>();

  private TensorSpec(Iterator<String> fields) {
    dataType = DataType.of(ElementType.ofCode(Integer.parseInt(fields.next())));
    int rank = Integer.parseInt(fields.next());
    int labelCount = Integer.parseInt(fields.next());
    long[] sizes = rank < 0 ? null : new long[rank];
    for (int axis = 0; axis < rank; axis++) {
      sizes[axis] = Long.parseLong(fields.next());
      sizeNames.add(fields.next());
    }
    shape = new Shape(sizes);
    while (labels.size() < labelCount) {
      labels.add(fields.next());
    }
  }

  /** Reads what the engine says of a model's inputs or outputs, in order, with their names. */
  static List<Map.Entry<String, TensorSpec>> readAll(String[] fields) {
    List<Map.Entry<String, TensorSpec>> all = new ArrayList<>();
    for (Iterator<String> rest = List.of(fields).iterator(); rest.hasNext(); ) {
      all.add(Map.entry(rest.next(), new TensorSpec(rest)));
    }
    return all;
  }

  static Map<String, TensorSpec> byName(List<Map.Entry<String, TensorSpec>> all) {
    Map<String, TensorSpec> specs = new LinkedHashMap<>();
    all.forEach(entry -> specs.putIfAbsent(entry.getKey(), entry.getValue()));
    return Collections.unmodifiableMap(specs);
  }

  /**
   * Returns the type. Halves are exchanged as {@code FLOAT}, and small integers as {@code INT32}.
   */
  public DataType dataType() {
    return dataType;
  }

  /** Returns the shape, in which a size that is free is -1. */
  public Shape shape() {
    return shape;
  }

  /** Returns what the model calls a free size, such as {@code "batch"}, or else an empty string. */
  public String sizeName(int axis) {
    return sizeNames.get(axis);
  }

  /** Returns the class of each column, for the scores of a classifier that names them. */
  public List<String> labels() {
    return Collections.unmodifiableList(labels);
  }

  @Override
  public String toString() {
    if (shape.numDimensions() < 0) {
      return dataType + " of any shape";
    }
    StringJoiner text = new StringJoiner(", ", dataType + "[", "]");
    for (int axis = 0; axis < shape.numDimensions(); axis++) {
      String free = sizeName(axis).isEmpty() ? "?" : sizeName(axis);
      text.add(shape.size(axis) < 0 ? free : Long.toString(shape.size(axis)));
    }
    return text.toString();
  }
}
