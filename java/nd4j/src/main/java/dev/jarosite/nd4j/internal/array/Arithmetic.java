package dev.jarosite.nd4j.internal.array;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;

/** The arithmetic of {@link INDArray}, as direct calls of the ops that stock uses for it. */
public enum Arithmetic {
  ADD('a', "add", 0),
  SUBTRACT('s', "subtract", 1),
  MULTIPLY('m', "multiply", 2),
  DIVIDE('d', "divide", 3),
  REVERSE_DIVIDE('t', "reversedivide", 4),
  REVERSE_SUBTRACT('h', "reversesubtract", 5);

  private static final Arithmetic[] ALL = values();

  private final char letter;
  private final Op withArray;
  private final Op withNumber;

  Arithmetic(char letter, String name, int scalarNumber) {
    this.letter = letter;
    this.withArray = OpTable.named(name);
    this.withNumber = LegacyFamily.SCALAR.op(scalarNumber);
  }

  /** Returns the operation that ND4J's row and column methods mean by a letter, or null. */
  public static Arithmetic ofLetter(char letter) {
    for (Arithmetic operation : ALL) {
      if (operation.letter == letter) {
        return operation;
      }
    }
    return null;
  }

  public INDArray apply(INDArray x, INDArray y, INDArray z) {
    if (Runs.map(withArray, x, y, z)) {
      return z;
    }
    if (!Arrays.equals(x.shape(), y.shape()) || !Arrays.equals(x.shape(), z.shape())) {
      Shape.assertBroadcastable(withArray.name(), x, y, z);
    }
    return Operands.run(withArray, x, y, z);
  }

  /** The number takes x's type, unless that would drop a fraction that the result can hold. */
  public INDArray apply(INDArray x, Number y, INDArray z) {
    if (Runs.map(withNumber, x, y, z)) {
      return z;
    }
    boolean widens = z.isR() && !x.isR();
    if (widens) {
      Copies.assign(x, z);
    }
    INDArray source = widens ? z : x;
    Call call = Operands.scalar(Operands.input(Call.begin(withNumber), source), source, y);
    Operands.output(call, z).execute();
    return z;
  }

  /** Combines a matrix with a vector that runs along one of its axes. */
  public INDArray applyAlong(int axis, INDArray matrix, INDArray vector, INDArray z) {
    long[] shape = {1, 1};
    long[] strides = {0, 0};
    shape[axis] = vector.length();
    strides[axis] = vector.stride()[vector.rank() == 1 ? 0 : axis];
    Call call =
        Operands.input(Operands.input(Call.begin(withArray), matrix), vector, shape, strides);
    Operands.output(call, z).execute();
    return z;
  }
}
