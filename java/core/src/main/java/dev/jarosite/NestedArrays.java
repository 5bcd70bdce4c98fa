package dev.jarosite;

import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.ElementType;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** Copies between a tensor's elements and Java's boxed scalars and nested primitive arrays. */
final class NestedArrays {
  private static final Map<Class<?>, Class<?>> PRIMITIVES =
      Map.of(
          Float.class, float.class,
          Double.class, double.class,
          Integer.class, int.class,
          Long.class, long.class,
          Boolean.class, boolean.class,
          Byte.class, byte.class);

  private NestedArrays() {}

  /** Returns the type that a value has unless told otherwise. Bytes are strings. */
  static DataType typeOf(Object value) {
    Class<?> primitive = primitiveOf(value);
    for (DataType type : DataType.values()) {
      if (type.primitive == primitive && type != DataType.UINT8) {
        return type;
      }
    }
    throw new IllegalArgumentException(
        "wanted a boxed scalar or an array of primitives, got " + value.getClass().getSimpleName());
  }

  static DenseArray read(Object value, DataType type) {
    long[] shape = shapeOf(value, type);
    if (type == DataType.STRING) {
      List<byte[]> strings = new ArrayList<>();
      for (Object string : parts(value, shape, shape.length)) {
        strings.add((byte[]) string);
      }
      return StringElements.store(shape, strings);
    }
    List<Object> rows = shape.length == 0 ? List.of(rowOf(value, type)) : rows(value, shape);
    DenseArray array = DenseArray.allocate(type.element, shape);
    long offset = 0;
    for (Object row : rows) {
      int length = Array.getLength(row);
      array.memory().upload(offset, ElementType.ofArray(row), row, 0, length);
      offset += (long) length * type.byteSize();
    }
    return array;
  }

  /** Fills arrays of the same type and shape, or throws before it has written anything. */
  static void write(DenseArray array, DataType type, Object destination) {
    long[] shape = array.shape();
    if (shape.length == 0 || rankOf(destination, type) != shape.length) {
      throw new IllegalArgumentException(
          String.format(
              "cannot copy a tensor of shape %s into a %s",
              Arrays.toString(shape), destination.getClass().getSimpleName()));
    }
    List<Object> rows = rows(destination, shape);
    if (type == DataType.STRING) {
      Iterator<byte[]> strings = StringElements.load(array).iterator();
      rows.forEach(row -> Arrays.setAll((byte[][]) row, i -> strings.next()));
      return;
    }
    long offset = array.offset();
    for (Object row : rows) {
      int length = Array.getLength(row);
      array.memory().download(offset, ElementType.ofArray(row), row, 0, length);
      offset += (long) length * type.byteSize();
    }
  }

  private static Class<?> primitiveOf(Object value) {
    Class<?> inner = value.getClass();
    if (!inner.isArray()) {
      return PRIMITIVES.get(inner);
    }
    while (inner.isArray()) {
      inner = inner.getComponentType();
    }
    return inner;
  }

  private static int rankOf(Object value, DataType type) {
    int rank = type == DataType.STRING ? -1 : 0;
    for (Class<?> level = value.getClass(); level.isArray(); level = level.getComponentType()) {
      rank++;
    }
    if (rank < 0 || primitiveOf(value) != type.primitive) {
      throw new IllegalArgumentException(
          String.format(
              "wanted %s values for the type %s, got %s",
              type == DataType.STRING ? "byte[]" : type.primitive,
              type,
              value.getClass().getSimpleName()));
    }
    return rank;
  }

  /** Follows the first element at each level. An empty array would hide the sizes below it. */
  private static long[] shapeOf(Object value, DataType type) {
    long[] shape = new long[rankOf(value, type)];
    Object level = value;
    for (int axis = 0; axis < shape.length; axis++) {
      if (level == null || Array.getLength(level) == 0) {
        throw new IllegalArgumentException(
            "wanted arrays with elements, got none at axis " + axis + "; use a shape and a buffer");
      }
      shape[axis] = Array.getLength(level);
      level = Array.get(level, 0);
    }
    return shape;
  }

  private static Object rowOf(Object scalar, DataType type) {
    Object row = Array.newInstance(type.primitive, 1);
    Array.set(row, 0, scalar);
    return row;
  }

  /** Returns the arrays along the last axis, in c order. */
  private static List<Object> rows(Object value, long[] shape) {
    List<Object> rows = parts(value, shape, shape.length - 1);
    rows.forEach(row -> checkLength(row, shape, shape.length - 1));
    return rows;
  }

  /** Returns the arrays that lie {@code depth} levels down, in c order. */
  private static List<Object> parts(Object value, long[] shape, int depth) {
    List<Object> parts = List.of(value);
    for (int axis = 0; axis < depth; axis++) {
      List<Object> inner = new ArrayList<>();
      for (Object part : parts) {
        checkLength(part, shape, axis);
        inner.addAll(Arrays.asList((Object[]) part));
      }
      if (inner.contains(null)) {
        throw new IllegalArgumentException("wanted arrays along axis " + axis + ", got a null");
      }
      parts = inner;
    }
    return parts;
  }

  private static void checkLength(Object part, long[] shape, int axis) {
    int length = Array.getLength(part);
    if (length != shape[axis]) {
      throw new IllegalArgumentException(
          String.format(
              "wanted arrays of shape %s, got one of length %d along axis %d",
              Arrays.toString(shape), length, axis));
    }
  }
}
