package dev.jarosite.nd4j;

import java.nio.LongBuffer;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.BaseNDArray;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.IntervalIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndexAll;
import org.nd4j.linalg.indexing.PointIndex;

/**
 * The part of {@link JarositeArray} that concerns layout: shape information, views and elements.
 *
 * <p>Each array has its own shape and strides, since callers can edit what {@code shape()} returns.
 * The native shape buffer is made only when somebody asks for it.
 */
@SuppressWarnings("unchecked") // The superclass implements the raw Iterable.
abstract class StridedArray extends BaseNDArray {
  private static final long serialVersionUID = 1L;

  StridedArray(DataBuffer buffer, long[] info) {
    jvmShapeInfo = new JvmShapeInfo(info);
    data = buffer;
  }

  @Override
  public DataBuffer shapeInfoDataBuffer() {
    if (shapeInformation == null) {
      shapeInformation = JarositeShapeInfoProvider.bufferOf(shapeInfoJava());
    }
    return shapeInformation;
  }

  @Override
  public LongBuffer shapeInfo() {
    return LongBuffer.wrap(shapeInfoJava().clone());
  }

  @Override
  public LongShapeDescriptor shapeDescriptor() {
    return LongShapeDescriptor.fromShape(
        shape(), stride(), jvmShapeInfo.getEws(), ordering(), dataType(), isEmpty());
  }

  @Override
  public int elementWiseStride() {
    return (int) jvmShapeInfo.getEws();
  }

  @Override
  public boolean isEmpty() {
    return jvmShapeInfo.getLength() == 0;
  }

  @Override
  public long length() {
    return jvmShapeInfo.getLength();
  }

  @Override
  public boolean isAttached() {
    return !isEmpty() && data.isAttached();
  }

  @Override
  public void setData(DataBuffer buffer) {
    if (buffer instanceof JarositeBuffer) {
      ((JarositeBuffer) buffer).markShared();
    }
    super.setData(buffer);
  }

  @Override
  public INDArray tensorAlongDimension(long index, int... dimensions) {
    // The superclass has the errors, and the cases in which a vector keeps its rank.
    boolean usual =
        Operands.isStored(this)
            && !Shape.wholeArrayDimension(dimensions)
            && dimensions.length < rank()
            && !isVector();
    return usual
        ? new SubTensors(this, Axes.of(rank(), dimensions)).get(index)
        : super.tensorAlongDimension(index, dimensions);
  }

  /** Takes points and intervals within range directly, and leaves the rest to the superclass. */
  @Override
  public INDArray get(INDArrayIndex... indices) {
    long[] sizes = shape();
    if (!Operands.isStored(this) || indices.length > sizes.length) {
      return super.get(indices);
    }
    int rank = sizes.length;
    for (INDArrayIndex index : indices) {
      rank -= index instanceof PointIndex ? 1 : 0;
    }
    long[] shape = new long[rank];
    long[] strides = new long[rank];
    long offset = offset();
    int kept = 0;
    for (int axis = 0; axis < sizes.length; axis++) {
      INDArrayIndex index = axis < indices.length ? indices[axis] : null;
      long stride = stride()[axis];
      if (axis >= indices.length || index instanceof NDArrayIndexAll) {
        shape[kept] = sizes[axis];
        strides[kept++] = stride;
      } else if (index instanceof PointIndex
          && index.offset() >= -sizes[axis]
          && index.offset() < sizes[axis]) {
        offset += Math.floorMod(index.offset(), sizes[axis]) * stride;
      } else if (index instanceof PointIndex) {
        throw new IllegalArgumentException(outOfRange(axis, index.offset()));
      } else if (isForwardInterval(index, sizes[axis])) {
        offset += index.offset() * stride;
        shape[kept] = (lastOf((IntervalIndex) index) - index.offset()) / index.stride() + 1;
        strides[kept++] = stride * index.stride();
      } else {
        return super.get(indices);
      }
    }
    return JarositeArray.over(data, shape, strides, offset, Shape.getOrder(shape, strides, -1));
  }

  @Override
  public double getDouble(long index) {
    if (rank() == 1 && isWithin(0, index) && !compressed) {
      return data.getDouble(index * stride()[0]);
    }
    return super.getDouble(index);
  }

  @Override
  public double getDouble(long row, long column) {
    if (rank() == 2 && isWithin(0, row) && isWithin(1, column) && !compressed) {
      return data.getDouble(row * stride()[0] + column * stride()[1]);
    }
    return super.getDouble(row, column);
  }

  @Override
  public double getDouble(long... indices) {
    checkIndices(indices);
    return super.getDouble(indices);
  }

  @Override
  public double getDouble(int... indices) {
    for (int axis = 0; indices.length == rank() && axis < indices.length; axis++) {
      checkIndex(axis, indices[axis]);
    }
    return super.getDouble(indices);
  }

  @Override
  public long getLong(long... indices) {
    checkIndices(indices);
    return super.getLong(indices);
  }

  /** The superclass forgets a view's own offset. */
  @Override
  public INDArray getScalar(long... indices) {
    if (!Operands.isStored(this) || indices.length != rank()) {
      return super.getScalar(indices);
    }
    return get(Arrays.stream(indices).mapToObj(NDArrayIndex::point).toArray(INDArrayIndex[]::new));
  }

  @Override
  @SuppressWarnings("Overrides") // INDArray and BaseNDArray disagree on varargs here.
  public INDArray getScalar(int... indices) {
    return getScalar(Arrays.stream(indices).asLongStream().toArray());
  }

  @Override
  public INDArray putScalar(long index, double value) {
    if (index >= length()) {
      throw new IllegalArgumentException(
          "wanted an index below the length " + length() + ", got " + index);
    }
    Operands.decompressed(this);
    return super.putScalar(index, value);
  }

  @Override
  public INDArray putScalar(long row, long column, double value) {
    checkIndices(row, column);
    return super.putScalar(row, column, value);
  }

  @Override
  public INDArray putScalar(long first, long second, long third, double value) {
    checkIndices(first, second, third);
    return super.putScalar(first, second, third, value);
  }

  @Override
  public INDArray putScalar(long first, long second, long third, long fourth, double value) {
    checkIndices(first, second, third, fourth);
    return super.putScalar(first, second, third, fourth, value);
  }

  @Override
  public INDArray putScalar(long[] indices, double value) {
    checkIndices(indices);
    return super.putScalar(indices, value);
  }

  /** Counts strings in this array's order, as {@link #getDouble(long)} counts numbers. */
  @Override
  public String getString(long index) {
    if (!isS()) {
      throw new UnsupportedOperationException("wanted an array of type UTF8, got " + dataType());
    }
    if (index < 0 || index >= length()) {
      throw new IllegalArgumentException(
          "wanted an index below the length " + length() + ", got " + index);
    }
    long position = 0;
    long rest = index;
    for (int i = 0; i < rank(); i++) {
      int axis = ordering() == 'f' ? i : rank() - 1 - i;
      position += rest % shape()[axis] * stride()[axis];
      rest /= shape()[axis];
    }
    return JarositeBuffer.from(data).getString(position);
  }

  /** Takes over strings in c order. They cannot be written in place, as their sizes differ. */
  void replaceText(byte[] encoded) {
    if (!isEmpty()) {
      long[] strides = Layouts.denseStrides(shape(), 'c');
      jvmShapeInfo =
          new JvmShapeInfo(Layouts.info(shape(), strides, 1, 'c', jvmShapeInfo.getExtras()));
      shapeInformation = null;
      data = JarositeBuffer.ofText(encoded);
    }
  }

  private static boolean isForwardInterval(INDArrayIndex index, long size) {
    if (!(index instanceof IntervalIndex) || !index.initialized() || index.stride() <= 0) {
      return false;
    }
    long last = lastOf((IntervalIndex) index);
    return index.offset() <= last && last < size;
  }

  private static long lastOf(IntervalIndex interval) {
    return interval.isInclusive() ? interval.end() : interval.end() - 1;
  }

  private boolean isWithin(int axis, long index) {
    return index >= 0 && index < shape()[axis];
  }

  private void checkIndices(long... indices) {
    for (int axis = 0; indices.length == rank() && axis < indices.length; axis++) {
      checkIndex(axis, indices[axis]);
    }
  }

  /** The superclass lets an index run into the next row. On an axis of size 1 it is ignored. */
  private void checkIndex(int axis, long index) {
    if (index >= shape()[axis] && shape()[axis] > 1) {
      throw new IllegalArgumentException(outOfRange(axis, index));
    }
  }

  private String outOfRange(int axis, long index) {
    return String.format(
        "wanted an index within axis %d of shape %s, got %d",
        axis, Arrays.toString(shape()), index);
  }
}
