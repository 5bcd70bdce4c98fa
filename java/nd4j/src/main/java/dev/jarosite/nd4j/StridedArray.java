package dev.jarosite.nd4j;

import dev.jarosite.nd4j.internal.array.Axes;
import dev.jarosite.nd4j.internal.array.JarositeShapeInfoProvider;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.array.Selection;
import dev.jarosite.nd4j.internal.array.SubTensors;
import dev.jarosite.nd4j.internal.dl4j.Callers;
import java.nio.LongBuffer;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.BaseNDArray;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;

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

  @Override
  public INDArray get(INDArrayIndex... indices) {
    Selection selection = Selection.of(this, indices);
    return selection == null ? super.get(indices) : selection.get();
  }

  /** The superclass misplaces the values if an interval stands beside a list of positions. */
  @Override
  public INDArray put(INDArrayIndex[] indices, INDArray values) {
    if (isIdentityOf1dKernel(values)) {
      long channel = indices[0].offset();
      reshape('c', size(2), size(1), size(0)).putScalar(size(2) / 2, channel, channel, 1);
      return this;
    }
    Selection selection = Selection.hasList(indices) ? Selection.of(this, indices) : null;
    if (selection == null || !selection.scatters(values)) {
      return super.put(indices, values);
    }
    selection.put(values);
    return this;
  }

  /**
   * DL4J gives a 1-D kernel the shape [out, in, width, 1], and then reads its memory as [width, in,
   * out]. Only its identity initializer goes by the shape.
   */
  private boolean isIdentityOf1dKernel(INDArray values) {
    return rank() == 4
        && size(3) == 1
        && size(0) == size(1)
        && values.length() == 1
        && Callers.includeIdentityOf1dKernel();
  }

  /** Given a list of positions, the superclass fills a copy. */
  @Override
  public INDArray put(INDArrayIndex[] indices, Number value) {
    Selection selection = Selection.of(this, indices);
    if (selection == null) {
      return super.put(indices, value);
    }
    selection.fill(value);
    return this;
  }

  @Override
  public double getDouble(long index) {
    if (rank() == 1 && isWithin(0, index) && !compressed) {
      return data.getDouble(index * stride()[0]);
    }
    return super.getDouble(linear(index));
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
    return super.getDouble(place(indices));
  }

  /** Unlike the form for longs, this takes a lone index for an array of any rank. */
  @Override
  public double getDouble(int... indices) {
    return super.getDouble(Arrays.copyOf(place(Layouts.longs(indices)), rank()));
  }

  @Override
  public long getLong(long index) {
    return super.getLong(linear(index));
  }

  @Override
  public long getLong(long... indices) {
    return super.getLong(place(indices));
  }

  /** The superclass forgets a view's own offset. As there, missing indices are 0. */
  @Override
  public INDArray getScalar(long... indices) {
    if (!Operands.isStored(this) || indices.length > rank()) {
      return super.getScalar(indices);
    }
    long[] place = Arrays.copyOf(indices, rank());
    return get(Arrays.stream(place).mapToObj(NDArrayIndex::point).toArray(INDArrayIndex[]::new));
  }

  @Override
  @SuppressWarnings("Overrides") // INDArray and BaseNDArray disagree on varargs here.
  public INDArray getScalar(int... indices) {
    return getScalar(Layouts.longs(indices));
  }

  @Override
  public INDArray putScalar(long index, double value) {
    Operands.decompressed(this);
    return super.putScalar(linear(index), value);
  }

  @Override
  public INDArray putScalar(long row, long column, double value) {
    long[] place = place(row, column);
    return rank() < 2 ? putScalar(place[0], value) : super.putScalar(place[0], place[1], value);
  }

  @Override
  public INDArray putScalar(long first, long second, long third, double value) {
    long[] place = place(first, second, third);
    return super.putScalar(place[0], place[1], place[2], value);
  }

  @Override
  public INDArray putScalar(long first, long second, long third, long fourth, double value) {
    long[] place = place(first, second, third, fourth);
    return super.putScalar(place[0], place[1], place[2], place[3], value);
  }

  @Override
  public INDArray putScalar(long[] indices, double value) {
    return super.putScalar(indices.length == 1 ? indices : place(indices), value);
  }

  /** Counts strings in this array's order, as {@link #getDouble(long)} counts numbers. */
  @Override
  public String getString(long index) {
    if (!isS()) {
      throw new UnsupportedOperationException("wanted an array of type UTF8, got " + dataType());
    }
    long position = 0;
    long rest = linear(index);
    for (int i = 0; i < rank(); i++) {
      int axis = ordering() == 'f' ? i : rank() - 1 - i;
      position += rest % shape()[axis] * stride()[axis];
      rest /= shape()[axis];
    }
    return JarositeBuffer.from(data).getString(position);
  }

  /** Takes over strings in c order. They cannot be written in place, as their sizes differ. */
  public void replaceText(byte[] encoded) {
    if (!isEmpty()) {
      long[] strides = Layouts.denseStrides(shape(), 'c');
      jvmShapeInfo =
          new JvmShapeInfo(Layouts.info(shape(), strides, 1, 'c', jvmShapeInfo.getExtras()));
      shapeInformation = null;
      data = JarositeBuffer.ofText(encoded);
    }
  }

  private boolean isWithin(int axis, long index) {
    return index >= 0 && index < shape()[axis];
  }

  /** Counts a negative index from the end, where the superclass would add the rank. */
  private long linear(long index) {
    if (isEmpty()) {
      throw new IllegalStateException("wanted an array with elements, got an empty one");
    }
    if (index < -length() || index >= length()) {
      throw new IllegalArgumentException(
          "wanted an index within the length " + length() + ", got " + index);
    }
    return index < 0 ? index + length() : index;
  }

  /**
   * Returns indices that are within their axes, as the superclass would let one run into the next
   * row. As there, an axis of size 1 ignores its index, and so do axes that the array lacks.
   */
  private long[] place(long... indices) {
    if (isEmpty()) {
      return indices;
    }
    if (indices.length == 1 && rank() == 2 && shape()[0] == 1) {
      return new long[] {0, linear(indices[0])};
    }
    if (indices.length == 2 && rank() == 1 && indices[0] == 0) {
      return new long[] {linear(indices[1]), 0};
    }
    long[] place = indices.clone();
    for (int axis = 0; axis < Math.min(place.length, rank()); axis++) {
      place[axis] = shape()[axis] == 1 ? 0 : Selection.position(shape(), axis, place[axis]);
    }
    return place;
  }
}
