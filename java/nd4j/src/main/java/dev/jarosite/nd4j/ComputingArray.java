package dev.jarosite.nd4j;

import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.internal.array.Arithmetic;
import dev.jarosite.nd4j.internal.array.Comparison;
import dev.jarosite.nd4j.internal.array.Copies;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.array.Profiling;
import dev.jarosite.nd4j.internal.array.Reduction;
import dev.jarosite.nd4j.internal.array.Runs;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * The part of {@link JarositeArray} that computes. The usual case of each hot method is one call of
 * the engine, with no op object. Everything else, errors included, goes to the superclass, as does
 * every call while ND4J's profiler is on.
 *
 * <p>The superclass allocates results and then calls the forms that take one, so {@code add},
 * {@code dup}, {@code castTo} and {@code mmul} are direct too, with stock's shapes, orders and
 * types.
 */
@SuppressWarnings("unchecked") // The superclass implements the raw Iterable.
abstract class ComputingArray extends StridedArray {
  private static final Op NEARLY_EQUAL = LegacyFamily.PAIRWISE_BOOL.op(3);
  private static final long serialVersionUID = 1L;
  private static final Op MATMUL = OpTable.named("matmul");
  private static final int ALONG_COLUMN = 0;
  private static final int ALONG_ROW = 1;

  ComputingArray(DataBuffer buffer, long[] info) {
    super(buffer, info);
  }

  @Override
  public INDArray assign(INDArray source) {
    if (!Operands.isStored(this) || !Operands.isStored(source) || Profiling.isActive()) {
      return super.assign(source);
    }
    Copies.assign(source, this);
    return this;
  }

  @Override
  public INDArray assign(Number value) {
    if (!isDirect()) {
      return super.assign(value);
    }
    Copies.fill(this, value);
    return this;
  }

  @Override
  public INDArray mmuli(INDArray other, INDArray result) {
    boolean matrices =
        rank() == 2
            && other.rank() == 2
            && result.rank() == 2
            && shape()[1] == other.shape()[0]
            && result.shape()[0] == shape()[0]
            && result.shape()[1] == other.shape()[1];
    if (!matrices || !isDirectWith(other, result) || other.dataType() != dataType()) {
      return super.mmuli(other, result);
    }
    return Runs.multiply(this, other, result) ? result : Operands.run(MATMUL, this, other, result);
  }

  @Override
  public INDArray addi(INDArray other, INDArray result) {
    return isDirectWith(other, result)
        ? Arithmetic.ADD.apply(this, other, result)
        : super.addi(other, result);
  }

  @Override
  public INDArray addi(Number value, INDArray result) {
    return isDirectWith(value, result)
        ? Arithmetic.ADD.apply(this, value, result)
        : super.addi(value, result);
  }

  @Override
  public INDArray subi(INDArray other, INDArray result) {
    return isDirectWith(other, result)
        ? Arithmetic.SUBTRACT.apply(this, other, result)
        : super.subi(other, result);
  }

  @Override
  public INDArray subi(Number value, INDArray result) {
    return isDirectWith(value, result)
        ? Arithmetic.SUBTRACT.apply(this, value, result)
        : super.subi(value, result);
  }

  @Override
  public INDArray muli(INDArray other, INDArray result) {
    return isDirectWith(other, result)
        ? Arithmetic.MULTIPLY.apply(this, other, result)
        : super.muli(other, result);
  }

  @Override
  public INDArray muli(Number value, INDArray result) {
    return isDirectWith(value, result)
        ? Arithmetic.MULTIPLY.apply(this, value, result)
        : super.muli(value, result);
  }

  @Override
  public INDArray divi(INDArray other, INDArray result) {
    return isDirectWith(other, result)
        ? Arithmetic.DIVIDE.apply(this, other, result)
        : super.divi(other, result);
  }

  @Override
  public INDArray divi(Number value, INDArray result) {
    return isDirectWith(value, result)
        ? Arithmetic.DIVIDE.apply(this, value, result)
        : super.divi(value, result);
  }

  @Override
  public INDArray rsubi(INDArray other, INDArray result) {
    return isDirectWith(other, result)
        ? Arithmetic.REVERSE_SUBTRACT.apply(this, other, result)
        : super.rsubi(other, result);
  }

  @Override
  public INDArray rsubi(Number value, INDArray result) {
    return isDirectWith(value, result)
        ? Arithmetic.REVERSE_SUBTRACT.apply(this, value, result)
        : super.rsubi(value, result);
  }

  @Override
  public INDArray rdivi(INDArray other, INDArray result) {
    return isDirectWith(other, result)
        ? Arithmetic.REVERSE_DIVIDE.apply(this, other, result)
        : super.rdivi(other, result);
  }

  @Override
  public INDArray rdivi(Number value, INDArray result) {
    return isDirectWith(value, result)
        ? Arithmetic.REVERSE_DIVIDE.apply(this, value, result)
        : super.rdivi(value, result);
  }

  @Override
  protected INDArray doRowWise(INDArray vector, char letter) {
    Arithmetic operation = Arithmetic.ofLetter(letter);
    return operation != null && isDirectAlong(ALONG_ROW, vector)
        ? operation.applyAlong(ALONG_ROW, this, vector, this)
        : super.doRowWise(vector, letter);
  }

  @Override
  public INDArray addRowVector(INDArray vector) {
    return isDirectAlong(ALONG_ROW, vector)
        ? Arithmetic.ADD.applyAlong(ALONG_ROW, this, vector, newResult())
        : super.addRowVector(vector);
  }

  @Override
  public INDArray subRowVector(INDArray vector) {
    return isDirectAlong(ALONG_ROW, vector)
        ? Arithmetic.SUBTRACT.applyAlong(ALONG_ROW, this, vector, newResult())
        : super.subRowVector(vector);
  }

  @Override
  public INDArray mulRowVector(INDArray vector) {
    return isDirectAlong(ALONG_ROW, vector)
        ? Arithmetic.MULTIPLY.applyAlong(ALONG_ROW, this, vector, newResult())
        : super.mulRowVector(vector);
  }

  @Override
  public INDArray divRowVector(INDArray vector) {
    return isDirectAlong(ALONG_ROW, vector)
        ? Arithmetic.DIVIDE.applyAlong(ALONG_ROW, this, vector, newResult())
        : super.divRowVector(vector);
  }

  @Override
  public INDArray rsubRowVector(INDArray vector) {
    return isDirectAlong(ALONG_ROW, vector)
        ? Arithmetic.REVERSE_SUBTRACT.applyAlong(ALONG_ROW, this, vector, newResult())
        : super.rsubRowVector(vector);
  }

  @Override
  public INDArray rdivRowVector(INDArray vector) {
    return isDirectAlong(ALONG_ROW, vector)
        ? Arithmetic.REVERSE_DIVIDE.applyAlong(ALONG_ROW, this, vector, newResult())
        : super.rdivRowVector(vector);
  }

  @Override
  protected INDArray doColumnWise(INDArray vector, char letter) {
    Arithmetic operation = Arithmetic.ofLetter(letter);
    if (operation != null && isDirectAlong(ALONG_COLUMN, vector)) {
      return operation.applyAlong(ALONG_COLUMN, this, vector, this);
    }
    // Unless this is dense in c order, the superclass takes a vector of rank 1 for a row.
    boolean needsAxis = rank() == 2 && vector.rank() == 1 && Operands.isStored(vector);
    return super.doColumnWise(
        needsAxis ? Operands.reshaped(vector, new long[] {vector.length(), 1}) : vector, letter);
  }

  @Override
  public INDArray addColumnVector(INDArray vector) {
    return isDirectAlong(ALONG_COLUMN, vector)
        ? Arithmetic.ADD.applyAlong(ALONG_COLUMN, this, vector, newResult())
        : super.addColumnVector(vector);
  }

  @Override
  public INDArray subColumnVector(INDArray vector) {
    return isDirectAlong(ALONG_COLUMN, vector)
        ? Arithmetic.SUBTRACT.applyAlong(ALONG_COLUMN, this, vector, newResult())
        : super.subColumnVector(vector);
  }

  @Override
  public INDArray mulColumnVector(INDArray vector) {
    return isDirectAlong(ALONG_COLUMN, vector)
        ? Arithmetic.MULTIPLY.applyAlong(ALONG_COLUMN, this, vector, newResult())
        : super.mulColumnVector(vector);
  }

  @Override
  public INDArray divColumnVector(INDArray vector) {
    return isDirectAlong(ALONG_COLUMN, vector)
        ? Arithmetic.DIVIDE.applyAlong(ALONG_COLUMN, this, vector, newResult())
        : super.divColumnVector(vector);
  }

  @Override
  public INDArray rsubColumnVector(INDArray vector) {
    return isDirectAlong(ALONG_COLUMN, vector)
        ? Arithmetic.REVERSE_SUBTRACT.applyAlong(ALONG_COLUMN, this, vector, newResult())
        : super.rsubColumnVector(vector);
  }

  @Override
  public INDArray rdivColumnVector(INDArray vector) {
    return isDirectAlong(ALONG_COLUMN, vector)
        ? Arithmetic.REVERSE_DIVIDE.applyAlong(ALONG_COLUMN, this, vector, newResult())
        : super.rdivColumnVector(vector);
  }

  @Override
  public INDArray eq(Number value) {
    return isDirect() ? Comparison.EQUAL.apply(this, value) : super.eq(value);
  }

  @Override
  public INDArray eq(INDArray other) {
    return isDirectlyComparable(other) ? Comparison.EQUAL.apply(this, other) : super.eq(other);
  }

  /** ND4J's own method runs the op {@code Eps}, which never looks at the other array. */
  @Override
  public INDArray eps(INDArray other) {
    if (!Operands.isNumeric(Operands.decompressed(this))) {
      return super.eps(other);
    }
    INDArray y = Operands.matched(Operands.decompressed(other), this);
    return Operands.run(
        NEARLY_EQUAL, this, y, JarositeArray.allocate(DataType.BOOL, shape(), ordering()));
  }

  @Override
  public INDArray neq(Number value) {
    return isDirect() ? Comparison.NOT_EQUAL.apply(this, value) : super.neq(value);
  }

  @Override
  public INDArray neq(INDArray other) {
    return isDirectlyComparable(other) ? Comparison.NOT_EQUAL.apply(this, other) : super.neq(other);
  }

  @Override
  public INDArray gt(Number value) {
    return isDirect() ? Comparison.GREATER.apply(this, value) : super.gt(value);
  }

  @Override
  public INDArray gt(INDArray other) {
    return isDirectlyComparable(other) ? Comparison.GREATER.apply(this, other) : super.gt(other);
  }

  @Override
  public INDArray lt(Number value) {
    return isDirect() ? Comparison.LESS.apply(this, value) : super.lt(value);
  }

  @Override
  public INDArray lt(INDArray other) {
    return isDirectlyComparable(other) ? Comparison.LESS.apply(this, other) : super.lt(other);
  }

  @Override
  public INDArray gte(Number value) {
    return isDirect() ? Comparison.GREATER_OR_EQUAL.apply(this, value) : super.gte(value);
  }

  @Override
  public INDArray lte(Number value) {
    return isDirect() ? Comparison.LESS_OR_EQUAL.apply(this, value) : super.lte(value);
  }

  @Override
  public INDArray sum(int... axes) {
    return sum(false, axes);
  }

  @Override
  public INDArray sum(boolean keep, int... axes) {
    return isDirectFloating() ? Reduction.SUM.apply(this, keep, axes) : super.sum(keep, axes);
  }

  @Override
  public Number sumNumber() {
    if (isDirectFloating()) {
      return Reduction.SUM.toNumber(this);
    }
    return super.sumNumber();
  }

  @Override
  public INDArray mean(boolean keep, int... axes) {
    return isDirectFloating() ? Reduction.MEAN.apply(this, keep, axes) : super.mean(keep, axes);
  }

  @Override
  public Number meanNumber() {
    if (isDirectFloating()) {
      return Reduction.MEAN.toNumber(this);
    }
    return super.meanNumber();
  }

  @Override
  public INDArray max(boolean keep, int... axes) {
    return isDirectFloating() ? Reduction.MAX.apply(this, keep, axes) : super.max(keep, axes);
  }

  @Override
  public Number maxNumber() {
    if (isDirectFloating()) {
      return Reduction.MAX.toNumber(this);
    }
    return super.maxNumber();
  }

  @Override
  public INDArray min(boolean keep, int... axes) {
    return isDirectFloating() ? Reduction.MIN.apply(this, keep, axes) : super.min(keep, axes);
  }

  @Override
  public Number minNumber() {
    if (isDirectFloating()) {
      return Reduction.MIN.toNumber(this);
    }
    return super.minNumber();
  }

  @Override
  public INDArray prod(boolean keep, int... axes) {
    return isDirectFloating() ? Reduction.PRODUCT.apply(this, keep, axes) : super.prod(keep, axes);
  }

  @Override
  public INDArray norm1(boolean keep, int... axes) {
    return isDirectFloating() ? Reduction.NORM1.apply(this, keep, axes) : super.norm1(keep, axes);
  }

  @Override
  public INDArray norm2(boolean keep, int... axes) {
    return isDirectFloating() ? Reduction.NORM2.apply(this, keep, axes) : super.norm2(keep, axes);
  }

  @Override
  public Number norm2Number() {
    if (isDirectFloating()) {
      return Reduction.NORM2.toNumber(this);
    }
    return super.norm2Number();
  }

  @Override
  public INDArray normmax(boolean keep, int... axes) {
    return isDirectFloating()
        ? Reduction.NORM_MAX.apply(this, keep, axes)
        : super.normmax(keep, axes);
  }

  private boolean isDirect() {
    return Operands.isNumeric(this) && !Profiling.isActive();
  }

  private boolean isDirectFloating() {
    return isDirect() && isR();
  }

  private boolean isDirectWith(INDArray other, INDArray result) {
    return isDirect() && Operands.isNumeric(other) && Operands.isNumeric(result);
  }

  /** ND4J replaces a NaN operand with a small number, which is left to it. */
  private boolean isDirectWith(Number value, INDArray result) {
    return isDirect()
        && Operands.isNumeric(result)
        && Arrays.equals(shape(), result.shape())
        && !Double.isNaN(value.doubleValue());
  }

  private boolean isDirectlyComparable(INDArray other) {
    return isDirect() && Operands.isNumeric(other) && Arrays.equals(shape(), other.shape());
  }

  /** Returns whether this is a matrix, and the vector fits along one of its axes. */
  private boolean isDirectAlong(int axis, INDArray vector) {
    if (rank() != 2
        || !isDirect()
        || !Operands.isNumeric(vector)
        || vector.dataType() != dataType()) {
      return false;
    }
    boolean lies = vector.rank() == 1 || (vector.rank() == 2 && vector.shape()[1 - axis] == 1);
    return lies && vector.length() == shape()[axis] && vector.length() > 1;
  }

  /** Allocates what {@link #dup()} would, without the copy. */
  private INDArray newResult() {
    return JarositeArray.allocate(dataType(), shape(), Nd4j.order());
  }
}
