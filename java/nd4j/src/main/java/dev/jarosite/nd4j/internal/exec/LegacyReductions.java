package dev.jarosite.nd4j.internal.exec;

import dev.jarosite.internal.Call;
import dev.jarosite.nd4j.internal.array.Axes;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.array.SubTensors;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceBoolOp;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.IndexAccumulation;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;

/** Runs the legacy ops that reduce axes. */
final class LegacyReductions {
  private LegacyReductions() {}

  static INDArray reduce(ReduceOp op, LegacyOperands arrays) {
    op.validateDataTypes(arrays.context);
    INDArray x = arrays.x;
    if (op instanceof BaseReduceOp && ((BaseReduceOp) op).isEmptyReduce()) {
      return overNoAxes(op, arrays);
    }
    int[] axes = Axes.of(x.rank(), op.dimensions());
    boolean pairwise = op.getOpType() == org.nd4j.linalg.api.ops.Op.Type.REDUCE3;
    if (pairwise && arrays.y == null) {
      throw new IllegalArgumentException(op.opName() + ": wanted two arrays, got one");
    }
    if (pairwise && op.isComplexAccumulation()) {
      return overAllPairs(op, arrays, axes);
    }
    prepareOutput(op, arrays, Axes.reduce(x.shape(), axes, op.isKeepDims()));
    if (op instanceof BaseReduceBoolOp && x.isEmpty()) {
      return arrays.z().isEmpty()
          ? arrays.z()
          : arrays.z().assign(((BaseReduceBoolOp) op).emptyValue());
    }
    INDArray y = pairwise ? partner(op, x, arrays.y, axes) : null;
    LegacyFamily family =
        op instanceof Variance ? LegacyFamily.SUMMARYSTATS : LegacyFamily.of(op.getOpType());
    Call call = Operands.input(family.begin(op), x);
    if (y != null) {
      Operands.input(call, y);
    }
    Operands.integers(call, axes).bool(op.isKeepDims());
    if (op instanceof Variance) {
      call.bool(((Variance) op).isBiasCorrected());
    }
    return arrays.finish(call);
  }

  static INDArray index(IndexAccumulation op, LegacyOperands arrays) {
    INDArray x = arrays.x;
    int[] axes = Axes.of(x.rank(), op.dimensions());
    long[] shape = Axes.reduce(x.shape(), axes, op.isKeepDims());
    if (arrays.z() == null || arrays.z() == x) {
      arrays.setZ(Nd4j.createUninitialized(DataType.INT64, shape));
    } else if (!Arrays.equals(shape, arrays.z().shape())) {
      throw new IllegalStateException(wrongOutput(op, shape, arrays.z()));
    }
    Call call = Operands.input(LegacyFamily.INDEXREDUCE.begin(op), x);
    return arrays.finish(Operands.integers(call, axes).bool(op.isKeepDims()));
  }

  /** An empty list of axes, as TensorFlow means it, reduces nothing. */
  private static INDArray overNoAxes(ReduceOp op, LegacyOperands arrays) {
    if (arrays.z() == null) {
      arrays.setZ(arrays.x.dup());
      return arrays.z();
    }
    if (arrays.z().length() != arrays.x.length()) {
      throw new IllegalStateException(wrongOutput(op, arrays.x.shape(), arrays.z()));
    }
    return arrays.z().assign(arrays.x);
  }

  /** Compares each sub-tensor of x with each of y, by broadcasting [m, 1, k] against [1, n, k]. */
  private static INDArray overAllPairs(ReduceOp op, LegacyOperands arrays, int[] axes) {
    INDArray left = new SubTensors(arrays.x, axes).asRows();
    INDArray right = new SubTensors(arrays.y, Axes.of(arrays.y.rank(), axes)).asRows();
    long[] leftShape = left.shape();
    long[] rightShape = right.shape();
    if (leftShape[1] != rightShape[1]) {
      throw new ND4JIllegalStateException(
          op.opName()
              + ": wanted sub-tensors of one length, got "
              + leftShape[1]
              + " and "
              + rightShape[1]);
    }
    prepareOutput(op, arrays, new long[] {leftShape[0], rightShape[0]});
    left = Operands.reshaped(left, new long[] {leftShape[0], 1, leftShape[1]});
    right = Operands.reshaped(right, new long[] {1, rightShape[0], rightShape[1]});
    Call call = Operands.input(Operands.input(LegacyFamily.REDUCE3.begin(op), left), right);
    return arrays.finish(call.integer(2).bool(false));
  }

  /** Lines y up with x: it is either as long as x, or one sub-tensor to compare with each of x. */
  private static INDArray partner(ReduceOp op, INDArray x, INDArray y, int[] axes) {
    if (y.length() == x.length()) {
      return Operands.matched(y, x);
    }
    long[] subTensor = Axes.isolate(x.shape(), axes);
    if (y.length() != Layouts.length(subTensor)) {
      throw new ND4JIllegalStateException(
          String.format(
              "%s: wanted y as long as x %s or as its sub-tensor %s, got %s",
              op.opName(),
              Arrays.toString(x.shape()),
              Arrays.toString(subTensor),
              Arrays.toString(y.shape())));
    }
    return Operands.reshaped(y, subTensor);
  }

  private static void prepareOutput(ReduceOp op, LegacyOperands arrays, long[] shape) {
    if (arrays.z() == null || arrays.z() == arrays.x) {
      DataType type = arrays.context == null ? op.resultType() : op.resultType(arrays.context);
      arrays.setZ(Nd4j.createUninitialized(type, shape));
    } else if (arrays.z().length() != Layouts.length(shape)) {
      throw new ND4JIllegalStateException(wrongOutput(op, shape, arrays.z()));
    }
  }

  private static String wrongOutput(org.nd4j.linalg.api.ops.Op op, long[] shape, INDArray z) {
    return String.format(
        "%s: wanted an output of shape %s, got %s",
        op.opName(), Arrays.toString(shape), Arrays.toString(z.shape()));
  }
}
