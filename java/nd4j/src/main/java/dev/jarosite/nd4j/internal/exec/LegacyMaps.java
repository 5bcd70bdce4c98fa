package dev.jarosite.nd4j.internal.exec;

import dev.jarosite.internal.Call;
import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.internal.array.Axes;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.array.Runs;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BroadcastOp;
import org.nd4j.linalg.api.ops.RandomOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.bool.Not;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.factory.Nd4j;

/** Runs the legacy ops that give one result for each element. */
final class LegacyMaps {
  private static final int PAIRWISE_NOT = 10;

  private LegacyMaps() {}

  static INDArray scalar(ScalarOp op, LegacyOperands arrays) {
    LegacyFamily family = LegacyFamily.of(op.getOpType());
    INDArray x = arrays.x;
    if (arrays.z() == null) {
      arrays.setZ(
          family == LegacyFamily.SCALAR
              ? x.ulike()
              : Nd4j.createUninitialized(DataType.BOOL, x.shape()));
    }
    if (x.isEmpty()) {
      return arrays.z();
    }
    if (family == LegacyFamily.SCALAR && arrays.z().isR() && !x.isR()) {
      // The op has already cut its scalar down to x's type, so the result would mislead.
      throw new IllegalArgumentException(
          op.opName()
              + ": wanted an output of type "
              + x.dataType()
              + ", got "
              + arrays.z().dataType());
    }
    INDArray scalar = op.scalar();
    if (op.dimensions() != null && arrays.y != null) {
      // y holds a scalar for each sub-tensor along the axes.
      long[] spread = Axes.reduce(x.shape(), Axes.of(x.rank(), op.dimensions()), true);
      scalar = spreadOver(arrays.y, spread);
    } else {
      x = Operands.matched(x, arrays.z());
    }
    return arrays.finish(Operands.input(Operands.input(family.begin(op), x), scalar));
  }

  static INDArray transform(TransformOp op, LegacyOperands arrays) {
    if (arrays.z() == null) {
      DataType type = arrays.context == null ? op.resultType() : op.resultType(arrays.context);
      arrays.setZ(Nd4j.createUninitialized(type, arrays.x.shape()));
    }
    op.validateDataTypes(arrays.context, false);
    if (arrays.x.isEmpty()) {
      return arrays.z();
    }
    INDArray x = Operands.matched(arrays.x, arrays.z());
    LegacyFamily family = LegacyFamily.of(op.getOpType());
    int number = op.opNum();
    if (arrays.y != null && op instanceof Not) {
      // It compares x with y, yet reports the family of ops that have no y. So does Eps, which
      // thereby tests x for being finite; that stays, for DL4J's line search relies on it.
      family = LegacyFamily.PAIRWISE_BOOL;
      number = PAIRWISE_NOT;
    }
    if (arrays.y == null || family == LegacyFamily.TRANSFORM_BOOL) {
      if (isPlain(op, family) && Runs.map(family.op(number), x, (INDArray) null, arrays.z())) {
        return arrays.z();
      }
      return arrays.finish(Operands.input(family.begin(op), x));
    }
    if (family != LegacyFamily.PAIRWISE_BOOL) {
      family = LegacyFamily.PAIRWISE;
      if (x.dataType() != arrays.y.dataType() && !arrays.y.isB()) {
        throw new IllegalArgumentException(
            op.opName()
                + ": wanted y of x's type "
                + x.dataType()
                + ", got "
                + arrays.y.dataType());
      }
    }
    INDArray y = Operands.matched(arrays.y, x);
    return arrays.finish(Operands.input(Operands.input(family.begin(op, number), x), y));
  }

  /** Returns whether the engine has an op, and it comes without extra arguments. */
  private static boolean isPlain(TransformOp op, LegacyFamily family) {
    return (op.extraArgs() == null || op.extraArgs().length == 0) && family.op(op.opNum()).exists();
  }

  static INDArray broadcast(BroadcastOp op, LegacyOperands arrays) {
    LegacyFamily family = LegacyFamily.of(op.getOpType());
    INDArray x = arrays.x;
    if (arrays.y == null) {
      throw new IllegalArgumentException(op.opName() + ": wanted an array to broadcast, got null");
    }
    if (arrays.z() == null) {
      DataType type = family == LegacyFamily.BROADCAST ? x.dataType() : DataType.BOOL;
      arrays.setZ(JarositeArray.allocate(type, x.shape(), x.ordering()));
    }
    if (arrays.context == null) {
      op.validateDataTypes(false);
    }
    if (x.isEmpty()) {
      return arrays.z();
    }
    INDArray y = spreadOver(arrays.y, Axes.isolate(x.shape(), Axes.of(x.rank(), op.dimensions())));
    return arrays.finish(Operands.input(Operands.input(family.begin(op), x), y));
  }

  static INDArray random(RandomOp op, LegacyOperands arrays, Random random) {
    if (!(random instanceof JarositeRandom)) {
      throw new IllegalStateException(
          op.opName()
              + ": wanted a generator from Nd4j.getRandom() or Nd4j.getRandomFactory(), got "
              + random.getClass().getName());
    }
    INDArray z = arrays.z();
    if (!z.isR()) {
      throw new IllegalArgumentException(
          op.opName() + ": wanted a floating-point output, got " + z.dataType());
    }
    // Distributions with no array of parameters fill both x and y with z.
    boolean onlyZ = arrays.x == null || (arrays.x == z && arrays.y == z);
    Call call = LegacyFamily.RANDOM.begin(op).random(random.rootState(), random.nodeState());
    Operands.input(call, z);
    if (!onlyZ) {
      Operands.input(call, arrays.x);
      if (arrays.y != null) {
        Operands.input(call, arrays.y);
      }
    }
    arrays.finish(call);
    random.setStates(call.randomRoot(), call.randomNode());
    return z;
  }

  /** Gives an array a shape if it has that many elements; otherwise it must broadcast as it is. */
  static INDArray spreadOver(INDArray array, long[] shape) {
    return array.length() == Layouts.length(shape) && !Arrays.equals(array.shape(), shape)
        ? Operands.reshaped(array, shape)
        : array;
  }
}
