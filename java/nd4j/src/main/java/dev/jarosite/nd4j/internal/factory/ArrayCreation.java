package dev.jarosite.nd4j.internal.factory;

import static dev.jarosite.nd4j.internal.array.Layouts.longs;

import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.memory.TextBuffers;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.factory.BaseNDArrayFactory;
import org.nd4j.linalg.factory.Nd4j;

/** The many overloads by which {@link JarositeArrayFactory} makes an array, in a few real forms. */
abstract class ArrayCreation extends BaseNDArrayFactory {
  ArrayCreation(DataType type, char order) {
    super(type, order);
  }

  @Override
  public INDArray empty(DataType type) {
    return JarositeArray.shapeless(type);
  }

  @Override
  public INDArray createUninitialized(
      DataType type, long[] shape, char order, MemoryWorkspace workspace) {
    return JarositeArray.allocate(type, shape, order, false, workspace);
  }

  @Override
  public INDArray createUninitialized(long[] shape, char order) {
    return JarositeArray.allocate(Nd4j.dataType(), shape, order);
  }

  @Override
  public INDArray createUninitialized(int[] shape, char order) {
    return createUninitialized(longs(shape), order);
  }

  @Override
  public INDArray createUninitializedDetached(DataType type, char order, long... shape) {
    return JarositeArray.allocate(type, shape, order, false, null);
  }

  @Override
  public INDArray create(DataType type, long[] shape, char order, MemoryWorkspace workspace) {
    return JarositeArray.allocate(type, shape, order, true, workspace);
  }

  @Override
  public INDArray create(
      DataType type, long[] shape, long[] strides, char order, MemoryWorkspace workspace) {
    JarositeBuffer buffer = JarositeBuffer.allocate(type, Layouts.length(shape), true, workspace);
    return JarositeArray.owning(buffer, shape, strides, order);
  }

  @Override
  public INDArray create(
      DataType type,
      long[] shape,
      long[] padding,
      long[] paddingOffsets,
      char order,
      MemoryWorkspace workspace) {
    return PaddedArrays.allocate(type, shape, padding, paddingOffsets, order, workspace);
  }

  @Override
  public INDArray create(long[] shape, char order) {
    return create(Nd4j.dataType(), shape, order, currentWorkspace());
  }

  @Override
  public INDArray create(int[] shape, char order) {
    return create(longs(shape), order);
  }

  @Override
  public INDArray create(long rows, long columns, long[] strides, long offset) {
    return create(new long[] {rows, columns}, strides, offset);
  }

  @Override
  public INDArray create(DataBuffer buffer, long[] shape, long[] strides, long offset, char order) {
    return JarositeArray.over(buffer, shape, strides, offset, order);
  }

  @Override
  public INDArray create(
      DataBuffer buffer,
      long[] shape,
      long[] strides,
      long offset,
      long elementWiseStride,
      char order) {
    Shape.assertValidOrder(order);
    long extras = Layouts.extras(buffer.dataType(), false);
    return JarositeArray.over(
        buffer, offset, Layouts.info(shape, strides, elementWiseStride, order, extras));
  }

  @Override
  public INDArray create(
      DataBuffer buffer, long[] shape, long[] strides, long offset, char order, DataType type) {
    if (buffer == null && shape.length == 0) {
      return empty(type);
    }
    return JarositeArray.over(buffer, offset, JarositeArray.info(type, shape, strides, order));
  }

  @Override
  public INDArray create(DataBuffer buffer, long[] shape, long[] strides, long offset) {
    return create(buffer, shape, strides, offset, order);
  }

  @Override
  public INDArray create(DataBuffer buffer, long[] shape) {
    return create(buffer, shape, Layouts.denseStrides(shape, order), 0L);
  }

  @Override
  public INDArray create(DataBuffer buffer) {
    return create(buffer, new long[] {1, buffer.length()});
  }

  @Override
  public INDArray create(DataBuffer buffer, int[] shape) {
    return create(buffer, longs(shape));
  }

  @Override
  public INDArray create(int[] shape, DataBuffer buffer) {
    return create(buffer, longs(shape));
  }

  @Override
  public INDArray create(DataBuffer buffer, int[] shape, long offset) {
    return create(buffer, shape, Nd4j.getStrides(shape), offset);
  }

  @Override
  public INDArray create(DataBuffer buffer, int[] shape, int[] strides, long offset) {
    return create(buffer, longs(shape), longs(strides), offset);
  }

  @Override
  public INDArray create(DataBuffer buffer, int[] shape, int[] strides, long offset, char order) {
    return create(buffer, longs(shape), longs(strides), offset, order);
  }

  @Override
  public INDArray create(DataBuffer buffer, long rows, long columns, int[] strides, long offset) {
    return create(buffer, new long[] {rows, columns}, longs(strides), offset);
  }

  @Override
  public INDArray create(
      double[] values,
      long[] shape,
      long[] strides,
      char order,
      DataType type,
      MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      double[] values, long[] shape, long[] strides, DataType type, MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      float[] values,
      long[] shape,
      long[] strides,
      char order,
      DataType type,
      MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      float[] values, long[] shape, long[] strides, DataType type, MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      long[] values,
      long[] shape,
      long[] strides,
      char order,
      DataType type,
      MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      long[] values, long[] shape, long[] strides, DataType type, MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      int[] values,
      long[] shape,
      long[] strides,
      char order,
      DataType type,
      MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      int[] values, long[] shape, long[] strides, DataType type, MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      short[] values,
      long[] shape,
      long[] strides,
      char order,
      DataType type,
      MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      short[] values, long[] shape, long[] strides, DataType type, MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      byte[] values,
      long[] shape,
      long[] strides,
      char order,
      DataType type,
      MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      byte[] values, long[] shape, long[] strides, DataType type, MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      boolean[] values,
      long[] shape,
      long[] strides,
      char order,
      DataType type,
      MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(
      boolean[] values, long[] shape, long[] strides, DataType type, MemoryWorkspace workspace) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(double[] values, long[] shape, long[] strides, long offset, char order) {
    return fromValues(values, DataType.DOUBLE, shape, strides, offset, order);
  }

  @Override
  public INDArray create(double[] values, long[] shape, long[] strides, long offset) {
    return create(values, shape, strides, offset, order);
  }

  @Override
  public INDArray create(double[] values, int[] shape, int[] strides, long offset, char order) {
    return create(values, longs(shape), longs(strides), offset, order);
  }

  @Override
  public INDArray create(double[] values, int[] shape, int[] strides, long offset) {
    return create(values, longs(shape), longs(strides), offset, order);
  }

  @Override
  public INDArray create(double[] values, long[] shape, long offset, Character order) {
    return fromValues(
        values, DataType.DOUBLE, shape, Layouts.denseStrides(shape, order), offset, order);
  }

  @Override
  public INDArray create(double[] values, long[] shape, char order) {
    return fromValues(values, DataType.DOUBLE, shape, Layouts.denseStrides(shape, order), 0, order);
  }

  @Override
  public INDArray create(double[] values, int[] shape, long offset) {
    return create(values, shape, Nd4j.getStrides(shape), offset);
  }

  @Override
  public INDArray create(double[][] rows, char order) {
    long[] shape = shapeOfRows(rows);
    return create(order == 'f' ? ArrayUtil.flattenF(rows) : ArrayUtil.flatten(rows), shape, order);
  }

  @Override
  public INDArray create(double[][] rows) {
    return create(rows, order);
  }

  @Override
  public INDArray create(float[] values, long[] shape, long[] strides, long offset, char order) {
    return fromValues(values, DataType.FLOAT, shape, strides, offset, order);
  }

  @Override
  public INDArray create(float[] values, long[] shape, long[] strides, long offset) {
    return create(values, shape, strides, offset, order);
  }

  @Override
  public INDArray create(float[] values, int[] shape, int[] strides, long offset, char order) {
    return create(values, longs(shape), longs(strides), offset, order);
  }

  @Override
  public INDArray create(float[] values, int[] shape, int[] strides, long offset) {
    return create(values, longs(shape), longs(strides), offset, order);
  }

  @Override
  public INDArray create(float[] values, long[] shape, long offset, Character order) {
    return fromValues(
        values, DataType.FLOAT, shape, Layouts.denseStrides(shape, order), offset, order);
  }

  @Override
  public INDArray create(float[] values, long[] shape, char order) {
    return fromValues(values, DataType.FLOAT, shape, Layouts.denseStrides(shape, order), 0, order);
  }

  @Override
  public INDArray create(float[] values, int[] shape, long offset) {
    return create(values, shape, Nd4j.getStrides(shape), offset);
  }

  @Override
  public INDArray create(float[][] rows, char order) {
    long[] shape = shapeOfRows(rows);
    return create(order == 'f' ? ArrayUtil.flattenF(rows) : ArrayUtil.flatten(rows), shape, order);
  }

  @Override
  public INDArray create(float[][] rows) {
    return create(rows, order);
  }

  @Override
  public INDArray create(double[] values, int[] shape, char order) {
    return create(values, longs(shape), order);
  }

  @Override
  public INDArray create(float[] values, int[] shape, long offset, Character order) {
    return create(values, longs(shape), offset, order);
  }

  @Override
  public INDArray create(
      float[] values, long rows, long columns, int[] strides, long offset, char order) {
    return create(values, new long[] {rows, columns}, longs(strides), offset, order);
  }

  @Override
  public INDArray create(float[] values, long[] shape, long[] strides, char order, long offset) {
    return create(values, shape, strides, offset, order);
  }

  @Override
  public INDArray create(float[] values, long[] shape, long[] strides, char order, DataType type) {
    return fromValues(values, type, shape, strides, 0, order);
  }

  @Override
  public INDArray create(List<INDArray> slices, long[] shape, char order) {
    INDArray array = create(slices.get(0).dataType(), shape, order, currentWorkspace());
    if (slices.get(0).isScalar()) {
      for (int i = 0; i < array.length(); i++) {
        array.put(i, slices.get(i));
      }
    } else {
      for (int i = 0; i < array.slices(); i++) {
        array.putSlice(i, slices.get(i));
      }
    }
    return array;
  }

  @Override
  public INDArray create(List<INDArray> slices, long[] shape) {
    return create(slices, shape, order);
  }

  @Override
  public INDArray create(List<INDArray> slices, int[] shape, char order) {
    return create(slices, longs(shape), order);
  }

  @Override
  public INDArray create(List<INDArray> slices, int[] shape) {
    return create(slices, longs(shape), order);
  }

  @Override
  public INDArray create(Collection<String> strings, long[] shape, char order) {
    if (strings.size() != Layouts.length(shape)) {
      throw new IllegalArgumentException(
          "wanted strings to fill shape " + Arrays.toString(shape) + ", got " + strings.size());
    }
    JarositeBuffer buffer = JarositeBuffer.ofText(TextBuffers.encode(strings));
    return JarositeArray.owning(buffer, shape, Layouts.denseStrides(shape, order), order);
  }

  /** As on stock, values go to the current workspace, whichever one the caller names. */
  private static INDArray fromValues(
      Object values, DataType type, long[] shape, long[] strides, long offset, char order) {
    JarositeBuffer buffer = JarositeBuffer.copyOf(values, type, currentWorkspace());
    if (buffer.length() == 0 && shape.length == 0) {
      return JarositeArray.shapeless(type);
    }
    return offset == 0
        ? JarositeArray.owning(buffer, shape, strides, order)
        : JarositeArray.over(buffer, shape, strides, offset, order);
  }

  private static long[] shapeOfRows(Object[] rows) {
    int columns = rows.length == 0 ? 0 : Array.getLength(rows[0]);
    for (int i = 0; i < rows.length; i++) {
      if (Array.getLength(rows[i]) != columns) {
        throw new IllegalStateException(
            "wanted "
                + columns
                + " values in every row, got "
                + Array.getLength(rows[i])
                + " in row "
                + i);
      }
    }
    return new long[] {rows.length, columns};
  }

  private static MemoryWorkspace currentWorkspace() {
    return Nd4j.getMemoryManager().getCurrentWorkspace();
  }
}
