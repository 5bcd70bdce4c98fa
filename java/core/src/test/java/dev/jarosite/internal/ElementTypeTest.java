package dev.jarosite.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ElementTypeTest {
  @ParameterizedTest
  @EnumSource(names = {"HALF", "BFLOAT16"})
  void shortFloatsConvertAsTheEngineDoes(ElementType type) {
    float[] values = new float[1 << 20];
    for (int i = 0; i < values.length; i++) {
      // Every 4,096th bit pattern, which includes each tie of both types.
      float value = Float.intBitsToFloat(i << 12);
      values[i] = Float.isNaN(value) ? 0 : value;
    }
    try (Memory memory = Memory.allocate(2L * values.length, false)) {
      memory.upload(0, type, values, 0, values.length);
      float[] rounded = new float[values.length];
      memory.download(0, type, rounded, 0, values.length);
      for (int i = 0; i < values.length; i++) {
        long bits = memory.getBits(2L * i, 2);
        assertEquals(bits, type.fromDouble(values[i]));
        assertEquals(rounded[i], type.toDouble(bits));
      }
    }
    assertTrue(Double.isNaN(type.toDouble(type.fromDouble(Double.NaN))));
  }

  @Test
  void unsignedTypesReadAsPositive() {
    assertEquals(255, ElementType.UINT8.toLong(-1));
    assertEquals(4294967295L, ElementType.UINT32.toLong(-1));
    assertEquals(1e19, ElementType.UINT64.toDouble(ElementType.UINT64.fromDouble(1e19)));
  }
}
