package dev.jarosite.nd4j;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.internal.array.Arithmetic;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.array.Picks;
import java.util.Arrays;
import java.util.function.Supplier;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;

/**
 * The part of {@link JarositeArray} that replaces the superclass's loops over doubles. Those round
 * integers of 64 bits, and overwrite what they have yet to read where arrays overlap.
 */
@SuppressWarnings("unchecked") // The superclass implements the raw Iterable.
abstract class ExactArray extends ComputingArray {
  private static final long serialVersionUID = 1L;
  private static final Op CUMSUM = OpTable.named("cumsum");

  ExactArray(DataBuffer buffer, long[] info) {
    super(buffer, info);
  }

  /** As on stock, a vector is summed along its length whatever the axis. */
  @Override
  public INDArray cumsumi(int axis) {
    if (!Operands.isNumeric(this) || isScalar()) {
      return super.cumsumi(axis);
    }
    if (axis == Integer.MAX_VALUE && !isVector()) {
      return ravel().cumsumi(0);
    }
    int along = !isVector() ? axis : size(0) == 1 ? rank() - 1 : 0;
    // It is neither exclusive nor reversed.
    Call call = Operands.input(Call.begin(CUMSUM), this).integer(0).integer(0).integer(along);
    Operands.output(call, this).execute();
    return this;
  }

  @Override
  public INDArray putSlice(int slice, INDArray values) {
    boolean fillsVector = isVector() && values.isVector() && values.length() == length();
    return fillsVector && Operands.isStored(this) && Operands.isStored(values)
        ? assign(Operands.matched(values, this))
        : super.putSlice(slice, values);
  }

  @Override
  public INDArray put(int index, INDArray element) {
    if (!isWide() || !element.isScalar() || index < 0 || index >= length()) {
      return super.put(index, element);
    }
    long[] place =
        ordering() == 'c' ? Shape.ind2subC(shape(), index) : Shape.ind2sub(shape(), index);
    return putAt(place, element.getNumber(0));
  }

  @Override
  public INDArray put(int row, int column, Number element) {
    return isWide() && rank() == 2
        ? putAt(new long[] {row, column}, element)
        : super.put(row, column, element);
  }

  /** The superclass also lets an index run into the next row, and misjudges the size of a view. */
  @Override
  public INDArray put(int[] indices, INDArray element) {
    return Operands.isStored(this) && element.isScalar() && indices.length <= rank() && !isScalar()
        ? putAt(Arrays.copyOf(Layouts.longs(indices), rank()), element.getNumber(0))
        : super.put(indices, element);
  }

  @Override
  public INDArray put(INDArray indices, INDArray elements) {
    if (arePicks(indices)) {
      new Picks(this, indices).write(elements);
      return this;
    }
    if (!isWide() || !areCoordinates(indices)) {
      return super.put(indices, elements);
    }
    INDArray values = elements.dup('c');
    for (int i = 0; i < indices.columns(); i++) {
      putAt(indices.getColumn(i).toLongVector(), values.getNumber(i));
    }
    return this;
  }

  @Override
  public INDArray get(INDArray indices) {
    if (arePicks(indices)) {
      return new Picks(this, indices).read();
    }
    INDArray picked = super.get(indices);
    if (isWide() && (rank() == 1 || areCoordinates(indices))) {
      for (int i = 0; i < picked.length(); i++) {
        long[] place =
            rank() == 1 ? new long[] {indices.getLong(i)} : indices.getColumn(i).toLongVector();
        picked.data().put(i, cell(place).getLong(0));
      }
    }
    return picked;
  }

  @Override
  public INDArray broadcast(INDArray result) {
    INDArray spread = super.broadcast(result);
    return isWide() && isScalar() ? spread.assign(getNumber(0)) : spread;
  }

  @Override
  protected INDArray doRowWise(INDArray vector, char letter) {
    return isWide() && vector.isScalar()
        ? withNumber(vector.getNumber(0), letter)
        : super.doRowWise(vector, letter);
  }

  @Override
  protected INDArray doColumnWise(INDArray vector, char letter) {
    return isWide() && vector.isScalar()
        ? withNumber(vector.getNumber(0), letter)
        : super.doColumnWise(vector, letter);
  }

  @Override
  public Object element() {
    return exactly((Number) super.element(), () -> this);
  }

  @Override
  public Number sumNumber() {
    return exactly(super.sumNumber(), this::sum);
  }

  @Override
  public Number prodNumber() {
    return exactly(super.prodNumber(), this::prod);
  }

  @Override
  public Number maxNumber() {
    return exactly(super.maxNumber(), this::max);
  }

  @Override
  public Number minNumber() {
    return exactly(super.minNumber(), this::min);
  }

  @Override
  public Number amaxNumber() {
    return exactly(super.amaxNumber(), this::amax);
  }

  @Override
  public Number aminNumber() {
    return exactly(super.aminNumber(), this::amin);
  }

  /** Keeps stock's {@link Double}, unless only a {@link Long} holds the result. */
  private Number exactly(Number rounded, Supplier<INDArray> result) {
    if (Math.abs(rounded.doubleValue()) < 0x1p53 || !isWide()) {
      return rounded;
    }
    Number exact = result.get().getLong(0);
    // The upper half of UINT64 is no long.
    return exact.doubleValue() == rounded.doubleValue() ? exact : rounded;
  }

  private INDArray withNumber(Number value, char letter) {
    Arithmetic operation = Arithmetic.ofLetter(letter);
    return operation == null ? assign(value) : operation.apply(this, value, this);
  }

  private boolean isWide() {
    return Operands.isStored(this)
        && (dataType() == DataType.INT64 || dataType() == DataType.UINT64);
  }

  /**
   * The superclass takes a mask for the positions 0 and 1. Given a vector of slices, it misplaces
   * negative ones and writes none.
   */
  private boolean arePicks(INDArray indices) {
    return indices.isB() || (indices.isZ() && indices.rank() == 1 && rank() > 1);
  }

  /** Returns whether each column is the place of one element. */
  private boolean areCoordinates(INDArray indices) {
    return indices.rank() == 2 && indices.rows() == rank();
  }

  private INDArray putAt(long[] place, Number value) {
    cell(place).assign(value);
    return this;
  }

  /** Returns a view of one element. As on stock, an axis of size 1 ignores its index. */
  private INDArray cell(long[] place) {
    INDArrayIndex[] points = new INDArrayIndex[place.length];
    Arrays.setAll(points, axis -> NDArrayIndex.point(size(axis) == 1 ? 0 : place[axis]));
    return isScalar() ? this : get(points);
  }
}
