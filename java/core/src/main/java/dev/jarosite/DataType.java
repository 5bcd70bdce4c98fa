package dev.jarosite;

import dev.jarosite.internal.ElementType;
import dev.jarosite.types.UInt8;

/** The element types of a {@link Tensor}. A graph may use others inside. */
public enum DataType {
  FLOAT(1, ElementType.FLOAT, Float.class, float.class),
  DOUBLE(2, ElementType.DOUBLE, Double.class, double.class),
  INT32(3, ElementType.INT32, Integer.class, int.class),
  UINT8(4, ElementType.UINT8, UInt8.class, byte.class),
  /** Each element is a sequence of bytes, in no particular encoding. */
  STRING(7, ElementType.UTF8, String.class, byte.class),
  INT64(9, ElementType.INT64, Long.class, long.class),
  BOOL(10, ElementType.BOOL, Boolean.class, boolean.class);

  private static final DataType[] ALL = values();

  /** The type's number in a GraphDef. */
  final int wireNumber;

  final ElementType element;

  /** What the innermost Java arrays of such a tensor hold. */
  final Class<?> primitive;

  private final Class<?> javaClass;

  DataType(int wireNumber, ElementType element, Class<?> javaClass, Class<?> primitive) {
    this.wireNumber = wireNumber;
    this.element = element;
    this.javaClass = javaClass;
    this.primitive = primitive;
  }

  /** Returns the bytes in one element, or -1 for strings. */
  public int byteSize() {
    return this == STRING ? -1 : element.width();
  }

  /** Returns the type that a class such as {@code Float.class} or {@code UInt8.class} names. */
  public static DataType fromClass(Class<?> elementClass) {
    for (DataType type : ALL) {
      if (type.javaClass == elementClass) {
        return type;
      }
    }
    throw new IllegalArgumentException(
        "wanted Float, Double, Integer, Long, Boolean, UInt8 or String, got " + elementClass);
  }

  static DataType ofWireNumber(long number) {
    for (DataType type : ALL) {
      if (type.wireNumber == number) {
        return type;
      }
    }
    throw new IllegalArgumentException("TensorFlow's type " + number + " has no DataType");
  }

  static DataType of(ElementType element) {
    for (DataType type : ALL) {
      if (type.element == element) {
        return type;
      }
    }
    throw new IllegalArgumentException("wanted a type that a Tensor can have, got " + element);
  }
}
