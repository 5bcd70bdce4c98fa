package dev.jarosite.nd4j.internal.array;

import dev.jarosite.nd4j.JarositeArray;
import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.IntervalIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndexAll;
import org.nd4j.linalg.indexing.NewAxis;
import org.nd4j.linalg.indexing.PointIndex;
import org.nd4j.linalg.indexing.SpecifiedIndex;

/**
 * What ND4J's indices select of an array: a view, and the positions that are listed along some of
 * its axes. ND4J's own code compares a view's offset with its length, and so finds nothing in many.
 */
public final class Selection {
  private final INDArray view;

  /** For each axis of the view its listed positions or null, or null if no axis has any. */
  private final long[][] lists;

  private Selection(INDArray view, long[][] lists) {
    this.view = view;
    this.lists = lists;
  }

  /** Returns null for an empty or ill-formed selection, for which ND4J has results and errors. */
  public static Selection of(INDArray array, INDArrayIndex[] indices) {
    long[] sizes = array.shape();
    int added = 0;
    int dropped = 0;
    for (INDArrayIndex index : indices) {
      added += index instanceof NewAxis ? 1 : 0;
      dropped += index instanceof PointIndex ? 1 : 0;
    }
    if (!Operands.isStored(array) || indices.length - added > sizes.length) {
      return null;
    }
    long[] shape = new long[sizes.length + added - dropped];
    long[] strides = new long[shape.length];
    long[][] lists = null;
    long offset = array.offset();
    int axis = 0;
    int kept = 0;
    for (int i = 0; i < sizes.length + added; i++) {
      INDArrayIndex index = i < indices.length ? indices[i] : null;
      if (index instanceof NewAxis) {
        shape[kept] = 1;
        strides[kept] = kept == 0 ? 1 : strides[kept - 1];
        kept++;
        continue;
      }
      long stride = array.stride()[axis];
      if (i >= indices.length || index instanceof NDArrayIndexAll) {
        shape[kept] = sizes[axis];
        strides[kept++] = stride;
      } else if (index instanceof PointIndex) {
        offset += position(sizes, axis, index.offset()) * stride;
      } else if (isForwardInterval(index, sizes[axis])) {
        offset += index.offset() * stride;
        shape[kept] = (lastOf(index, sizes[axis]) - index.offset()) / index.stride() + 1;
        strides[kept++] = stride * index.stride();
      } else if (index instanceof SpecifiedIndex && index.length() > 0) {
        lists = lists == null ? new long[shape.length][] : lists;
        lists[kept] = positions(sizes, axis, ((SpecifiedIndex) index).getIndexes());
        shape[kept] = sizes[axis];
        strides[kept++] = stride;
      } else {
        return null;
      }
      axis++;
    }
    char order = Shape.getOrder(shape, strides, -1);
    return new Selection(JarositeArray.over(array.data(), shape, strides, offset, order), lists);
  }

  public static boolean hasList(INDArrayIndex[] indices) {
    return Arrays.stream(indices).anyMatch(SpecifiedIndex.class::isInstance);
  }

  /** Returns a view or, if positions are listed, a copy. */
  public INDArray get() {
    INDArray picked = view;
    for (int axis = 0; lists != null && axis < lists.length; axis++) {
      if (lists[axis] != null) {
        long[] shape = picked.shape().clone();
        shape[axis] = lists[axis].length;
        INDArray target = JarositeArray.allocate(view.dataType(), shape, Nd4j.order());
        picked = Rearrangements.gather(picked, axis, lists[axis], target);
      }
    }
    return picked;
  }

  public void fill(Number value) {
    if (lists == null) {
      view.assign(value);
    } else {
      put(JarositeArray.allocate(view.dataType(), shape(), 'c').assign(value));
    }
  }

  /** Returns whether values have the shape of a selection with a list, but for axes of 1. */
  public boolean scatters(INDArray values) {
    return Operands.isStored(values)
        && Arrays.equals(withoutOnes(values.shape()), withoutOnes(shape()));
  }

  /** Writes values that this {@link #scatters}. Of a position listed twice, the last stays. */
  public void put(INDArray values) {
    boolean overlaps = values.data().sameUnderlyingData(view.data());
    put(view, Operands.reshaped(overlaps ? values.dup() : values, shape()), lists.length - 1);
  }

  /** Goes from the last axis to the first, so that dropping one renumbers none that is to come. */
  private void put(INDArray target, INDArray values, int axis) {
    if (axis < 0) {
      Copies.assign(values, target);
    } else if (lists[axis] == null) {
      put(target, values, axis - 1);
    } else {
      for (int i = 0; i < lists[axis].length; i++) {
        put(at(target, axis, lists[axis][i]), at(values, axis, i), axis - 1);
      }
    }
  }

  private static INDArray at(INDArray array, int axis, long position) {
    INDArrayIndex[] indices = new INDArrayIndex[axis + 1];
    Arrays.fill(indices, NDArrayIndex.all());
    indices[axis] = NDArrayIndex.point(position);
    return array.get(indices);
  }

  private long[] shape() {
    long[] shape = new long[lists.length];
    Arrays.setAll(shape, axis -> lists[axis] == null ? view.size(axis) : lists[axis].length);
    return shape;
  }

  private static long[] withoutOnes(long[] shape) {
    return Arrays.stream(shape).filter(size -> size != 1).toArray();
  }

  private static long[] positions(long[] shape, int axis, long[] indices) {
    return Arrays.stream(indices).map(index -> position(shape, axis, index)).toArray();
  }

  /** Counts a negative index from the end. */
  public static long position(long[] shape, int axis, long index) {
    if (index < -shape[axis] || index >= shape[axis]) {
      throw new IllegalArgumentException(
          String.format(
              "wanted an index within axis %d of shape %s, got %d",
              axis, Arrays.toString(shape), index));
    }
    return index < 0 ? index + shape[axis] : index;
  }

  private static boolean isForwardInterval(INDArrayIndex index, long size) {
    if (!(index instanceof IntervalIndex) || index.stride() <= 0 || index.offset() < 0) {
      return false;
    }
    long last = lastOf(index, size);
    return index.offset() <= last && last < size;
  }

  /** As on stock, an interval with a negative end runs to the end of the axis. */
  private static long lastOf(INDArrayIndex interval, long size) {
    long end = interval.initialized() ? interval.end() : size;
    return ((IntervalIndex) interval).isInclusive() ? end : end - 1;
  }
}
