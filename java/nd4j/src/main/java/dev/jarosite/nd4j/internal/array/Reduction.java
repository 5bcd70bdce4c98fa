package dev.jarosite.nd4j.internal.array;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.RunCall.Fold;
import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.internal.engine.ElementTypes;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The reductions of a floating-point {@link INDArray}, as direct calls. They keep its type. */
public enum Reduction {
  SUM(LegacyFamily.REDUCE_SAME, 0, Fold.SUM),
  MAX(LegacyFamily.REDUCE_SAME, 1, Fold.MAX),
  MIN(LegacyFamily.REDUCE_SAME, 2, Fold.MIN),
  PRODUCT(LegacyFamily.REDUCE_SAME, 3, Fold.PRODUCT),
  MEAN(LegacyFamily.REDUCE_FLOAT, 0),
  NORM1(LegacyFamily.REDUCE_FLOAT, 2),
  NORM2(LegacyFamily.REDUCE_FLOAT, 3),
  NORM_MAX(LegacyFamily.REDUCE_FLOAT, 4),
  /** Without correction of the bias. */
  STANDARD_DEVIATION(LegacyFamily.SUMMARYSTATS, 1);

  private final Op op;

  /** Null if the reduction is more than a fold. */
  private final Fold fold;

  Reduction(LegacyFamily family, int number) {
    this(family, number, null);
  }

  Reduction(LegacyFamily family, int number, Fold fold) {
    this.op = family.op(number);
    this.fold = fold;
  }

  public INDArray apply(INDArray x, boolean keep, int[] dimensions) {
    int[] axes = Axes.of(x.rank(), dimensions);
    INDArray z =
        JarositeArray.allocate(x.dataType(), Axes.reduce(x.shape(), axes, keep), Nd4j.order());
    Operands.output(begin(x, axes, keep), z).execute();
    return z;
  }

  public double toNumber(INDArray x) {
    if (fold != null && Runs.folds(x)) {
      return Runs.fold(fold, x);
    }
    ElementType type = ElementTypes.of(x.dataType());
    return type.toDouble(begin(x, Axes.ALL, false).executeForScalar(type));
  }

  private Call begin(INDArray x, int[] axes, boolean keep) {
    Call call = Operands.integers(Operands.input(Call.begin(op), x), axes).bool(keep);
    return this == STANDARD_DEVIATION ? call.bool(false) : call;
  }
}
