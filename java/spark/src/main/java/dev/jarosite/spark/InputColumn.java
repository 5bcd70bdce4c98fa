package dev.jarosite.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.jarosite.DataType;
import dev.jarosite.Shape;
import dev.jarosite.Tensor;
import dev.jarosite.TensorSpec;
import dev.jarosite.internal.TextTensors;
import dev.jarosite.types.UInt8;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;
import scala.collection.Iterator;
import scala.collection.Seq;

/** Turns the cells of one column into tensors for one input of a model. */
final class InputColumn implements Serializable {
  private static final long serialVersionUID = 1;
  private static final Map<DataType, Class<?>> CLASSES =
      Map.of(
          DataType.FLOAT, Float.class,
          DataType.DOUBLE, Double.class,
          DataType.INT32, Integer.class,
          DataType.INT64, Long.class,
          DataType.UINT8, UInt8.class,
          DataType.BOOL, Boolean.class);

  final String input;
  private final String column;
  private final int index;
  private final DataType type;

  /** With -1 for a free size. Null if the rank is free. */
  private final long[] declared;

  /** A cell's elements in c order, and its shape. */
  static final class Cell {
    final List<Long> shape = new ArrayList<>();
    private final List<Object> elements = new ArrayList<>();
  }

  InputColumn(StructType schema, String column, String input, TensorSpec spec) {
    this.input = input;
    this.column = column;
    this.index = Arrays.asList(schema.fieldNames()).indexOf(column);
    this.type = spec.dataType();
    Shape shape = spec.shape();
    this.declared = shape.numDimensions() < 0 ? null : new long[shape.numDimensions()];
    if (declared != null) {
      Arrays.setAll(declared, shape::size);
    }
    if (index < 0) {
      throw refusal("a column among " + Arrays.toString(schema.fieldNames()), "none of that name");
    } else if (!takes(schema.apply(index).dataType())) {
      throw refusal(spec, schema.apply(index).dataType().simpleString());
    }
  }

  private boolean takes(org.apache.spark.sql.types.DataType given) {
    if (given instanceof ArrayType) {
      return takes(((ArrayType) given).elementType());
    } else if (given.equals(DataTypes.BinaryType)) {
      return type == DataType.STRING || type == DataType.UINT8;
    } else if (type == DataType.STRING) {
      return given.equals(DataTypes.StringType);
    }
    return given instanceof NumericType
        || given.equals(DataTypes.BooleanType)
        || given.equals(SQLDataTypes.VectorType());
  }

  /** Returns the size of the first axis if the model fixes it, and otherwise -1. */
  long fixedBatch() {
    return declared == null || declared.length == 0 ? -1 : declared[0];
  }

  /** Returns null if the cell is null, or holds a null. */
  Cell read(Row row) {
    Cell cell = new Cell();
    return add(row.get(index), 0, cell) ? cell : null;
  }

  private boolean add(Object value, int axis, Cell cell) {
    if (value instanceof Seq) {
      enter(((Seq<?>) value).size(), axis, cell);
      for (Iterator<?> parts = ((Seq<?>) value).iterator(); parts.hasNext(); ) {
        if (!add(parts.next(), axis + 1, cell)) {
          return false;
        }
      }
    } else if (value instanceof Vector) {
      enter(((Vector) value).size(), axis, cell);
      Arrays.stream(((Vector) value).toArray()).forEach(cell.elements::add);
    } else if (value instanceof byte[] && type == DataType.UINT8) {
      enter(((byte[]) value).length, axis, cell);
      for (byte element : (byte[]) value) {
        cell.elements.add(Byte.toUnsignedInt(element));
      }
    } else {
      cell.elements.add(value);
    }
    return value != null;
  }

  private void enter(long size, int axis, Cell cell) {
    if (axis == cell.shape.size()) {
      cell.shape.add(size);
    } else if (cell.shape.get(axis) != size) {
      throw refusal("inner arrays of one length", cell.shape.get(axis) + " and " + size);
    }
  }

  /** Stacks cells of one shape along a new first axis, or else takes the one cell as it is. */
  Tensor<?> tensor(List<Cell> cells, boolean batched) {
    Cell first = cells.get(0);
    long[] shape = shapeOf(first, batched ? 1 : 0);
    if (batched) {
      shape[0] = cells.size();
    }
    if (type == DataType.STRING) {
      return TextTensors.of(
          shape,
          cells.stream()
              .flatMap(cell -> cell.elements.stream())
              .map(text -> text instanceof String ? ((String) text).getBytes(UTF_8) : text)
              .toArray(byte[][]::new));
    }
    int length = Math.toIntExact((long) cells.size() * first.elements.size() * type.byteSize());
    ByteBuffer bytes = ByteBuffer.allocate(length).order(ByteOrder.nativeOrder());
    cells.forEach(cell -> cell.elements.forEach(element -> put(element, bytes)));
    return Tensor.create(CLASSES.get(type), shape, bytes.flip());
  }

  /** A number or a flat cell takes the declared shape, if that has one free size at most. */
  private long[] shapeOf(Cell cell, int from) {
    long[] shape = new long[from + cell.shape.size()];
    Arrays.setAll(shape, axis -> axis < from ? 0 : cell.shape.get(axis - from));
    if (declared == null || declared.length == shape.length) {
      return shape;
    } else if (declared.length < from) {
      throw refusal("a scalar, so call setBatched(false)", "a batch");
    }
    long[] fitted = declared.clone();
    long fixed = Arrays.stream(declared).skip(from).reduce(1, (all, own) -> all * Math.abs(own));
    long freeSize = cell.elements.size() / Math.max(fixed, 1);
    Arrays.setAll(fitted, axis -> declared[axis] < 0 ? freeSize : declared[axis]);
    long count = Arrays.stream(fitted).skip(from).reduce(1, (all, own) -> all * own);
    if (cell.shape.size() > 1 || count != cell.elements.size()) {
      long[] each = Arrays.copyOfRange(declared, from, declared.length);
      throw refusal("cells of shape " + Arrays.toString(each), cell.shape);
    }
    return fitted;
  }

  private void put(Object element, ByteBuffer bytes) {
    Number number = element instanceof Boolean ? (Boolean) element ? 1 : 0 : (Number) element;
    switch (type) {
      case FLOAT:
        bytes.putFloat(number.floatValue());
        break;
      case DOUBLE:
        bytes.putDouble(number.doubleValue());
        break;
      case INT64:
        bytes.putLong(whole(number, Long.MIN_VALUE, Long.MAX_VALUE));
        break;
      case INT32:
        bytes.putInt((int) whole(number, Integer.MIN_VALUE, Integer.MAX_VALUE));
        break;
      default:
        bytes.put((byte) whole(number, 0, type == DataType.BOOL ? 1 : 255));
    }
  }

  private long whole(Number number, long least, long most) {
    long value = number.longValue();
    if ((double) value != number.doubleValue() || value < least || value > most) {
      throw refusal("values of the type " + type, number);
    }
    return value;
  }

  private IllegalArgumentException refusal(Object wanted, Object got) {
    return new IllegalArgumentException(
        String.format(
            "column %s, for the input `%s`: wanted %s, got %s", column, input, wanted, got));
  }
}
