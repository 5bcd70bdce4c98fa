package dev.jarosite.nd4j.internal.engine;

import dev.jarosite.internal.ElementType;
import java.util.EnumMap;
import java.util.Map;
import org.nd4j.linalg.api.buffer.DataType;

/** Maps ND4J's data types to the engine's. */
public final class ElementTypes {
  private static final Map<DataType, ElementType> BY_DATA_TYPE = new EnumMap<>(DataType.class);

  static {
    for (ElementType type : ElementType.values()) {
      BY_DATA_TYPE.put(dataType(type.code()), type);
    }
  }

  private ElementTypes() {}

  /** Returns the type that has a code. ND4J's own look-up lacks text. */
  public static DataType dataType(int code) {
    return code == ElementType.UTF8.code() ? DataType.UTF8 : DataType.fromInt(code);
  }

  public static ElementType of(DataType type) {
    ElementType element = BY_DATA_TYPE.get(type);
    if (element == null) {
      throw new IllegalArgumentException("wanted a numeric, boolean or text type, got " + type);
    }
    return element;
  }
}
