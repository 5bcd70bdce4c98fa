package dev.jarosite.nd4j.internal.array;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** The comparisons of {@link INDArray}, as direct calls. Results take the order of x. */
public enum Comparison {
  EQUAL("equals", 0),
  GREATER("greater", 1),
  LESS("less", 2),
  GREATER_OR_EQUAL("greater_equal", 4),
  NOT_EQUAL("not_equals", 6),
  LESS_OR_EQUAL("less_equal", 11);

  private final Op withArray;
  private final Op withNumber;

  Comparison(String name, int scalarNumber) {
    this.withArray = OpTable.named(name);
    this.withNumber = LegacyFamily.SCALAR_BOOL.op(scalarNumber);
  }

  /** Compares arrays of one shape. */
  public INDArray apply(INDArray x, INDArray y) {
    return Operands.run(
        withArray, x, y, JarositeArray.allocate(DataType.BOOL, x.shape(), x.ordering()));
  }

  public INDArray apply(INDArray x, Number y) {
    INDArray z = JarositeArray.allocate(DataType.BOOL, x.shape(), x.ordering());
    Call call = Operands.scalar(Operands.input(Call.begin(withNumber), x), x, y);
    Operands.output(call, z).execute();
    return z;
  }
}
