package dev.jarosite.nd4j.internal.array;

import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.internal.memory.JarositeConstants;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.TadPack;

/** The sub-tensors that span some axes of an array, which ND4J calls TADs. They share a layout. */
public final class SubTensors {
  private final INDArray array;
  private final int[] axes;
  private final long[] shape;
  private final long[] strides;
  private final long count;

  /** Takes axes as {@link Axes} gives them. */
  public SubTensors(INDArray array, int[] axes) {
    this.array = array;
    this.axes = axes;
    long[] wholeShape = array.shape();
    shape = new long[axes.length == 0 ? wholeShape.length : axes.length];
    strides = new long[shape.length];
    int rank = 0;
    long others = 1;
    for (int axis = 0; axis < wholeShape.length; axis++) {
      if (Axes.contains(axes, axis)) {
        shape[rank] = wholeShape[axis];
        strides[rank++] = array.stride()[axis];
      } else {
        others *= wholeShape[axis];
      }
    }
    count = others;
  }

  long count() {
    return count;
  }

  /** Returns a view. Sub-tensors are numbered in c order of the other axes. */
  public INDArray get(long index) {
    if (index < 0 || index >= count) {
      throw new IllegalArgumentException(
          "wanted the index of one of " + count + " sub-tensors, got " + index);
    }
    return JarositeArray.over(array.data(), array.offset() + offset(index), info());
  }

  /** Returns a matrix with a row for each sub-tensor: a view if the strides allow, or a copy. */
  public INDArray asRows() {
    INDArray moved = array.permute(Axes.movedLast(array.rank(), axes));
    return Operands.reshaped(moved, new long[] {count, Layouts.length(shape)});
  }

  /** Returns the shared shape information, and each sub-tensor's offset. */
  public TadPack toPack() {
    long[] offsets = new long[Math.toIntExact(count)];
    Arrays.setAll(offsets, this::offset);
    return new TadPack(
        JarositeConstants.of(info(), DataType.INT64),
        JarositeConstants.of(offsets, DataType.INT64));
  }

  private long offset(long index) {
    long[] wholeShape = array.shape();
    long offset = 0;
    long rest = index;
    for (int axis = wholeShape.length - 1; rest > 0; axis--) {
      if (!Axes.contains(axes, axis)) {
        offset += rest % wholeShape[axis] * array.stride()[axis];
        rest /= wholeShape[axis];
      }
    }
    return offset;
  }

  /** An evenly spaced tensor has an order of its own. Others, and vectors, take the array's. */
  private long[] info() {
    int longAxes = 0;
    long step = 1;
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] != 1) {
        longAxes++;
        step = strides[axis];
      }
    }
    char order = array.ordering();
    if (longAxes > 1) {
      long inC = Layouts.elementWiseStride(shape, strides, 'c');
      step = inC > 0 ? inC : Layouts.elementWiseStride(shape, strides, 'f');
      if (step > 0) {
        order = inC > 0 ? 'c' : 'f';
      }
    }
    return Layouts.info(shape, strides, step, order, Layouts.extras(array.dataType(), false));
  }
}
