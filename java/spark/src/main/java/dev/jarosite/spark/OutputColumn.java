package dev.jarosite.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.jarosite.DataType;
import dev.jarosite.Tensor;
import dev.jarosite.TensorSpec;
import dev.jarosite.internal.TextTensors;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Turns the tensors of one output of a model into the cells of one column. */
final class OutputColumn implements Serializable {
  private static final long serialVersionUID = 1;
  private static final Map<DataType, org.apache.spark.sql.types.DataType> ELEMENTS =
      Map.of(
          DataType.FLOAT, DataTypes.FloatType,
          DataType.DOUBLE, DataTypes.DoubleType,
          DataType.INT32, DataTypes.IntegerType,
          DataType.INT64, DataTypes.LongType,
          DataType.UINT8, DataTypes.IntegerType,
          DataType.BOOL, DataTypes.BooleanType,
          DataType.STRING, DataTypes.StringType);

  final String output;
  private final String column;
  private final DataType type;
  private final boolean batched;

  /** Negative where the model does not say, and cells are flat arrays. */
  private final int rank;

  OutputColumn(String column, String output, TensorSpec spec, boolean batched) {
    this.column = column;
    this.output = output;
    this.type = spec.dataType();
    this.rank = spec.shape().numDimensions();
    this.batched = batched;
  }

  StructType addTo(StructType schema) {
    if (Arrays.stream(schema.fieldNames()).anyMatch(column::equalsIgnoreCase)) {
      throw new IllegalArgumentException(
          "wanted a new column for the output `" + output + "`, got " + column);
    }
    org.apache.spark.sql.types.DataType cells = ELEMENTS.get(type);
    for (int depth = rank < 0 ? 1 : rank - (batched ? 1 : 0); depth > 0; depth--) {
      cells = DataTypes.createArrayType(cells, false);
    }
    return schema.add(column, cells, true);
  }

  /** Returns a cell for each of so many rows. */
  Object[] cells(Tensor<?> tensor, int rows) {
    long[] shape = tensor.shape();
    if (batched && (shape.length == 0 || shape[0] != rows)) {
      throw new IllegalArgumentException(
          String.format(
              "wanted the output `%s` with %d rows, got %s. If its first axis is not the batch,"
                  + " call setBatched(false)",
              output, rows, tensor));
    } else if (rank >= 0 && shape.length != rank) {
      throw new IllegalArgumentException(
          String.format("wanted the output `%s` of rank %d, got %s", output, rank, tensor));
    }
    long[] each =
        rank < 0
            ? new long[] {tensor.numElements() / rows}
            : Arrays.copyOfRange(shape, batched ? 1 : 0, rank);
    Supplier<Object> elements = elementsOf(tensor);
    Object[] cells = new Object[rows];
    Arrays.setAll(cells, row -> nested(each, 0, elements));
    return cells;
  }

  private static Object nested(long[] shape, int axis, Supplier<Object> elements) {
    if (axis == shape.length) {
      return elements.get();
    }
    Object[] parts = new Object[(int) shape[axis]];
    Arrays.setAll(parts, part -> nested(shape, axis + 1, elements));
    return parts;
  }

  private Supplier<Object> elementsOf(Tensor<?> tensor) {
    if (type == DataType.STRING) {
      Iterator<byte[]> strings = Arrays.asList(TextTensors.strings(tensor)).iterator();
      return () -> new String(strings.next(), UTF_8);
    }
    ByteBuffer bytes = ByteBuffer.allocate(tensor.numBytes()).order(ByteOrder.nativeOrder());
    tensor.writeTo(bytes);
    bytes.flip();
    switch (type) {
      case FLOAT:
        return bytes::getFloat;
      case DOUBLE:
        return bytes::getDouble;
      case INT32:
        return bytes::getInt;
      case INT64:
        return bytes::getLong;
      case BOOL:
        return () -> bytes.get() != 0;
      default:
        return () -> Byte.toUnsignedInt(bytes.get());
    }
  }
}
