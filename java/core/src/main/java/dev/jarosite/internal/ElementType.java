package dev.jarosite.internal;

/** The engine's element types, and how a single value is stored in each. */
public enum ElementType {
  BOOL(1, 1),
  HALF(3, 2),
  FLOAT(5, 4),
  DOUBLE(6, 8),
  INT8(7, 1),
  INT16(8, 2),
  INT32(9, 4),
  INT64(10, 8),
  UINT8(11, 1),
  UINT16(12, 2),
  UINT32(13, 4),
  UINT64(14, 8),
  BFLOAT16(17, 2),
  /** Text. Its buffers are measured in bytes, and read as bytes. */
  UTF8(50, 1);

  private static final ElementType[] ALL = values();
  private static final double TWO_POW_63 = 0x1p63;

  private final int code;
  private final int width;

  ElementType(int code, int width) {
    this.code = code;
    this.width = width;
  }

  /** Returns the number by which the engine and ND4J know this type. */
  public int code() {
    return code;
  }

  /** Returns the bytes in one element. */
  public int width() {
    return width;
  }

  /** Returns the type that has a code. */
  public static ElementType ofCode(int code) {
    for (ElementType type : ALL) {
      if (type.code == code) {
        return type;
      }
    }
    throw new IllegalArgumentException("wanted the code of an element type, got " + code);
  }

  /** Returns the signed or floating type of a primitive array's elements. */
  public static ElementType ofArray(Object array) {
    if (array instanceof float[]) {
      return FLOAT;
    } else if (array instanceof double[]) {
      return DOUBLE;
    } else if (array instanceof int[]) {
      return INT32;
    } else if (array instanceof long[]) {
      return INT64;
    } else if (array instanceof byte[]) {
      return INT8;
    } else if (array instanceof short[]) {
      return INT16;
    } else if (array instanceof boolean[]) {
      return BOOL;
    }
    String got = array == null ? "null" : array.getClass().getSimpleName();
    throw new IllegalArgumentException("wanted an array of numbers or booleans, got " + got);
  }

  /** Returns whether this is one of the four floating-point types. */
  public boolean isFloating() {
    return this == FLOAT || this == DOUBLE || this == HALF || this == BFLOAT16;
  }

  /** Returns the value of an element, given its sign-extended bits. */
  public double toDouble(long bits) {
    switch (this) {
      case FLOAT:
        return Float.intBitsToFloat((int) bits);
      case DOUBLE:
        return Double.longBitsToDouble(bits);
      case HALF:
        return ShortFloats.fromHalf((short) bits);
      case BFLOAT16:
        return ShortFloats.fromBfloat16((short) bits);
      case UINT64:
        return bits >= 0 ? (double) bits : 2.0 * (double) ((bits >>> 1) | (bits & 1));
      default:
        return (double) toLong(bits);
    }
  }

  /** Returns the value of an element, given its sign-extended bits. UINT64 keeps its bits. */
  public long toLong(long bits) {
    switch (this) {
      case FLOAT:
      case DOUBLE:
      case HALF:
      case BFLOAT16:
        return (long) toDouble(bits);
      case BOOL:
        return bits == 0 ? 0 : 1;
      case UINT8:
        return bits & 0xFFL;
      case UINT16:
        return bits & 0xFFFFL;
      case UINT32:
        return bits & 0xFFFFFFFFL;
      default:
        return bits;
    }
  }

  /** Returns the bits that store a value. Integer types drop the fraction. */
  public long fromDouble(double value) {
    switch (this) {
      case FLOAT:
        return Float.floatToRawIntBits((float) value);
      case DOUBLE:
        return Double.doubleToRawLongBits(value);
      case HALF:
        return ShortFloats.toHalf((float) value);
      case BFLOAT16:
        return ShortFloats.toBfloat16((float) value);
      case BOOL:
        return value == 0 ? 0 : 1;
      case INT32:
        return (int) value;
      case UINT64:
        return value < TWO_POW_63 ? (long) value : (long) (value - TWO_POW_63) | Long.MIN_VALUE;
      default:
        return (long) value;
    }
  }

  /** Returns the bits that store a value. Narrower integer types keep the low bits. */
  public long fromLong(long value) {
    return isFloating() || this == BOOL ? fromDouble((double) value) : value;
  }

  /** Returns the bits that store a number, with no loss for a 64-bit integer. */
  public long fromNumber(Number value) {
    return isFloating() || value instanceof Double || value instanceof Float
        ? fromDouble(value.doubleValue())
        : fromLong(value.longValue());
  }
}
