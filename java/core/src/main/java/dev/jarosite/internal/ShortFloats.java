package dev.jarosite.internal;

/** Converts single values to and from the 16-bit floats, rounding to nearest, ties to even. */
final class ShortFloats {
  private static final int HALF_SIGN = 0x8000;
  private static final int HALF_INFINITY = 0x7C00;
  private static final int HALF_NAN = 0x7E00;
  private static final int HALF_FRACTION_BITS = 10;
  private static final int HALF_MIN_EXPONENT = -14;
  private static final int BFLOAT16_NAN = 0x7FC0;

  private ShortFloats() {}

  static float fromHalf(short bits) {
    int magnitude = bits & ~HALF_SIGN & 0xFFFF;
    float value;
    if (magnitude >= HALF_INFINITY) {
      value = magnitude == HALF_INFINITY ? Float.POSITIVE_INFINITY : Float.NaN;
    } else {
      // Placed in a float's fields, a half is too small by the difference of the exponent biases.
      value = Float.intBitsToFloat(magnitude << 13) * 0x1p112f;
    }
    return bits < 0 ? -value : value;
  }

  static short toHalf(float value) {
    if (Float.isNaN(value)) {
      return HALF_NAN;
    }
    int sign = (Float.floatToRawIntBits(value) >>> 16) & HALF_SIGN;
    int exponent = Math.max(Math.getExponent(value), HALF_MIN_EXPONENT);
    double steps = Math.rint(Math.scalb((double) Math.abs(value), HALF_FRACTION_BITS - exponent));
    // The leading one of a normal value, and any carry out of rounding, add to the exponent field.
    double magnitude = ((exponent - HALF_MIN_EXPONENT) << HALF_FRACTION_BITS) + steps;
    return (short) (sign | (int) Math.min(magnitude, HALF_INFINITY));
  }

  static float fromBfloat16(short bits) {
    return Float.intBitsToFloat(bits << 16);
  }

  static short toBfloat16(float value) {
    if (Float.isNaN(value)) {
      return BFLOAT16_NAN;
    }
    int bits = Float.floatToRawIntBits(value);
    return (short) ((bits + 0x7FFF + ((bits >>> 16) & 1)) >>> 16);
  }
}
