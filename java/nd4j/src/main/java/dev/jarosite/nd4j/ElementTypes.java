package dev.jarosite.nd4j;

import dev.jarosite.internal.ElementType;
import java.util.EnumMap;
import java.util.Map;
import org.nd4j.linalg.api.buffer.DataType;

/** Maps ND4J's data types to the engine's. */
final class ElementTypes {
  private static final Map<DataType, ElementType> BY_DATA_TYPE = new EnumMap<>(DataType.class);

  static {
    for (ElementType type : ElementType.values()) {
      BY_DATA_TYPE.put(DataType.fromInt(type.code()), type);
    }
  }

  private ElementTypes() {}

  static ElementType of(DataType type) {
    ElementType element = BY_DATA_TYPE.get(type);
    if (element == null) {
      throw new IllegalArgumentException("wanted a numeric, boolean or text type, got " + type);
    }
    return element;
  }
}
