package dev.jarosite.nd4j.internal.exec;

import dev.jarosite.internal.Op;
import java.util.Set;

/**
 * The named ops of two operands that stock treats as one class. None may be built to run in place,
 * and a shapeless empty operand makes the result shapeless, whatever the other's shape.
 */
final class BroadcastingOps {
  private static final String NAMES =
      "Pow add assign bitwise_and bitwise_or bitwise_xor boolean_and boolean_or "
          + "boolean_xor cyclic_rshift_bits cyclic_shift_bits divide divide_no_nan equals "
          + "floordiv floormod greater greater_equal igamma igammac less less_equal maximum "
          + "minimum mod multiply not_equals realdiv reversedivide reversemod reversesubtract "
          + "rshift_bits shift_bits squaredsubtract subtract tf_atan2 truncatediv";
  private static final Set<String> ALL = Set.of(NAMES.split(" ", -1));

  private BroadcastingOps() {}

  static boolean has(Op op) {
    return ALL.contains(op.canonicalName());
  }
}
