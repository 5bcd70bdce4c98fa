package dev.jarosite.nd4j.internal.helpers;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Op;
import dev.jarosite.nd4j.internal.array.Operands;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** What the helpers have in common. */
final class HelperCalls {
  private HelperCalls() {}

  /** The arguments are those that DL4J makes a helper with: the network's type. */
  static boolean serves(Object[] arguments) {
    return Nd4j.getEnvironment().helpersAllowed()
        && (arguments[0] == DataType.FLOAT || arguments[0] == DataType.DOUBLE);
  }

  /** Views must be made before this, as for {@link Call#begin}. */
  static Call begin(Op op, INDArray... inputs) {
    Call call = Call.begin(op);
    for (INDArray input : inputs) {
      Operands.input(call, input);
    }
    return call;
  }

  static void finish(Call call, INDArray... outputs) {
    for (INDArray output : outputs) {
      Operands.output(call, output);
    }
    call.execute();
  }

  /** Returns an array outside any workspace: the old one, if that has this type and shape. */
  static INDArray reused(INDArray old, DataType type, long... shape) {
    boolean fits = old != null && old.dataType() == type && Arrays.equals(old.shape(), shape);
    return fits ? old : Nd4j.createUninitializedDetached(type, 'c', shape);
  }
}
