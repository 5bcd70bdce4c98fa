package dev.jarosite.nd4j.internal.engine;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import java.util.HashMap;
import java.util.Map;

/** The families of ND4J's numbered ops, named as in the engine's op table. */
public enum LegacyFamily {
  SCALAR,
  SCALAR_BOOL,
  BROADCAST,
  BROADCAST_BOOL,
  PAIRWISE,
  PAIRWISE_BOOL,
  TRANSFORM_ANY,
  TRANSFORM_SAME,
  TRANSFORM_FLOAT,
  TRANSFORM_BOOL,
  TRANSFORM_STRICT,
  REDUCE_SAME,
  REDUCE_FLOAT,
  REDUCE_BOOL,
  REDUCE_LONG,
  REDUCE3,
  SUMMARYSTATS,
  INDEXREDUCE,
  RANDOM;

  /** Every family's numbers are below this. */
  private static final int NUMBERS = 64;

  /** Filled on demand. An {@link Op} is immutable, so a race only looks it up twice. */
  private static final Op[] OPS = new Op[values().length * NUMBERS];

  private static final Map<String, LegacyFamily> BY_NAME = new HashMap<>();

  static {
    for (LegacyFamily family : values()) {
      BY_NAME.put(family.name(), family);
    }
  }

  /** Returns the family that has the name of one of ND4J's op types. */
  public static LegacyFamily of(org.nd4j.linalg.api.ops.Op.Type type) {
    LegacyFamily family = BY_NAME.get(type.name());
    if (family == null) {
      throw new UnsupportedOperationException("Jarosite has no legacy ops of type " + type);
    }
    return family;
  }

  /** Returns the op that copies, converts and fills. */
  public static Op assign() {
    return TRANSFORM_ANY.op(0);
  }

  @SuppressWarnings("EnumOrdinal") // The ordinal only places a family in this class's own table.
  public Op op(int number) {
    if (number < 0 || number >= NUMBERS) {
      return OpTable.named(name() + "/" + number);
    }
    int slot = ordinal() * NUMBERS + number;
    Op op = OPS[slot];
    if (op == null) {
      op = OpTable.named(name() + "/" + number);
      OPS[slot] = op;
    }
    return op;
  }

  /** Starts the call of an op object, with its extra arguments. */
  public Call begin(org.nd4j.linalg.api.ops.Op legacy) {
    return begin(legacy, legacy.opNum());
  }

  /** Starts a call as {@link #begin(org.nd4j.linalg.api.ops.Op)} does, under another number. */
  public Call begin(org.nd4j.linalg.api.ops.Op legacy, int number) {
    Op op = op(number);
    if (!op.exists()) {
      throw new UnsupportedOperationException(
          "Jarosite has no op " + op + ", which " + legacy.getClass().getName() + " asks for");
    }
    double[] extras = extras(legacy);
    Call call = Call.begin(op);
    for (double extra : extras) {
      call.floating(extra);
    }
    return call;
  }

  /** Returns an op's extra arguments, with 0 for any that is not a number. */
  public static double[] extras(org.nd4j.linalg.api.ops.Op legacy) {
    Object[] given = legacy.extraArgs();
    double[] extras = new double[given == null ? 0 : given.length];
    for (int i = 0; i < extras.length; i++) {
      extras[i] = given[i] instanceof Number ? ((Number) given[i]).doubleValue() : 0;
    }
    return extras;
  }
}
