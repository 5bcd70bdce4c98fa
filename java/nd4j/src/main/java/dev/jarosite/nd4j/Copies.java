package dev.jarosite.nd4j;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Op;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Copying, converting and filling, which are all one op of the engine. */
final class Copies {
  static final Op ASSIGN = LegacyFamily.TRANSFORM_ANY.op(0);

  private Copies() {}

  /** Copies an array of the same length, or one that broadcasts. */
  static void assign(INDArray source, INDArray target) {
    if (!Runs.copy(source, target)) {
      Operands.run(ASSIGN, Operands.matched(source, target), target);
    }
  }

  static void fill(INDArray target, Number value) {
    Operands.output(Operands.scalar(Call.begin(ASSIGN), target, value), target).execute();
  }
}
