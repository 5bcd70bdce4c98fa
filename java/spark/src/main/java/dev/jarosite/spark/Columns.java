package dev.jarosite.spark;

import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.collection.Iterator;
import scala.collection.Seq;

/** Lays some columns of a DataFrame's rows end to end, as floats. */
final class Columns implements Serializable {
  private static final long serialVersionUID = 1;

  private final String[] names;
  private final int[] indices;

  private Columns(StructType schema, IntStream indices) {
    this.indices = indices.toArray();
    this.names = new String[this.indices.length];
    for (int i = 0; i < names.length; i++) {
      StructField field = schema.apply(this.indices[i]);
      names[i] = field.name();
      if (!holdsNumbers(field.dataType())) {
        throw new IllegalArgumentException(
            String.format(
                "column %s: wanted numbers, arrays or vectors, got %s",
                field.name(), field.dataType().simpleString()));
      }
    }
  }

  static Columns all(StructType schema) {
    return new Columns(schema, IntStream.range(0, schema.size()));
  }

  static Columns named(StructType schema, String... names) {
    return new Columns(schema, Arrays.stream(names).mapToInt(schema::fieldIndex));
  }

  /** Throws {@link NullValueException} if a cell is null or holds a null. */
  float[] values(Row row) {
    DoubleStream.Builder all = DoubleStream.builder();
    for (int i = 0; i < indices.length; i++) {
      add(row.get(indices[i]), names[i], all);
    }
    double[] wide = all.build().toArray();
    float[] values = new float[wide.length];
    for (int i = 0; i < wide.length; i++) {
      values[i] = (float) wide[i];
    }
    return values;
  }

  /** MLlib's classes come last, so that a program without vectors does not need them. */
  private static boolean holdsNumbers(DataType type) {
    if (type instanceof ArrayType) {
      return holdsNumbers(((ArrayType) type).elementType());
    }
    return type instanceof NumericType
        || type instanceof BooleanType
        || (type.typeName().equals("vector") && type.equals(SQLDataTypes.VectorType()));
  }

  private static void add(Object value, String column, DoubleStream.Builder all) {
    if (value == null) {
      throw new NullValueException("wanted a number in column " + column + ", got null");
    } else if (value instanceof Number) {
      all.add(((Number) value).doubleValue());
    } else if (value instanceof Boolean) {
      all.add((Boolean) value ? 1 : 0);
    } else if (value instanceof Seq) {
      for (Iterator<?> elements = ((Seq<?>) value).iterator(); elements.hasNext(); ) {
        add(elements.next(), column, all);
      }
    } else {
      Arrays.stream(((Vector) value).toArray()).forEach(all);
    }
  }
}
