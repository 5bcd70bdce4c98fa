package dev.jarosite.nd4j.internal.array;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Op;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Copying, converting and filling, which are all one op of the engine. */
public final class Copies {
  private static final Op ASSIGN = LegacyFamily.assign();

  private Copies() {}

  /** Copies an array of the same length, or one that broadcasts. */
  public static void assign(INDArray source, INDArray target) {
    if (!Runs.copy(source, target)) {
      Operands.run(ASSIGN, Operands.matched(source, target), target);
    }
  }

  public static void fill(INDArray target, Number value) {
    Operands.output(Operands.scalar(Call.begin(ASSIGN), target, value), target).execute();
  }
}
