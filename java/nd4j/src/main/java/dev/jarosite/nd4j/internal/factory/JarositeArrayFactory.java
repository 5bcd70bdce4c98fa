package dev.jarosite.nd4j.internal.factory;

import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.internal.array.Axes;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.array.Rearrangements;
import dev.jarosite.nd4j.internal.blas.JarositeBlas;
import dev.jarosite.nd4j.internal.blas.JarositeLapack;
import dev.jarosite.nd4j.internal.blas.JarositeLevel1;
import dev.jarosite.nd4j.internal.blas.JarositeLevel2;
import dev.jarosite.nd4j.internal.blas.JarositeLevel3;
import dev.jarosite.nd4j.internal.io.Conversions;
import dev.jarosite.nd4j.internal.io.NumpyArrays;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.DataTypeEx;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.custom.Flatten;
import org.nd4j.linalg.api.ops.impl.shape.Concat;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;

/** ND4J's array factory: the work on whole arrays that is not an op object, and the BLAS levels. */
public final class JarositeArrayFactory extends ArrayCreation {
  /** Called by ND4J. */
  public JarositeArrayFactory(DataType type, char order) {
    super(type, order);
  }

  @Override
  public void createBlas() {
    blas = new JarositeBlas();
  }

  @Override
  public void createLevel1() {
    level1 = new JarositeLevel1();
  }

  @Override
  public void createLevel2() {
    level2 = new JarositeLevel2();
  }

  @Override
  public void createLevel3() {
    level3 = new JarositeLevel3();
  }

  @Override
  public void createLapack() {
    lapack = new JarositeLapack();
  }

  @Override
  public INDArray concat(int axis, INDArray... arrays) {
    if (arrays == null || arrays.length == 0) {
      throw new ND4JIllegalStateException("concat: wanted at least one array, got none");
    }
    return arrays.length == 1 ? arrays[0] : Nd4j.exec(new Concat(axis, arrays))[0];
  }

  @Override
  public INDArray specialConcat(int axis, INDArray... arrays) {
    return concat(axis, arrays);
  }

  @Override
  public INDArray toFlattened(char order, Collection<INDArray> arrays) {
    if (arrays.isEmpty()) {
      throw new IllegalArgumentException("toFlattened: wanted at least one array, got none");
    }
    return Nd4j.exec(new Flatten(order, arrays.toArray(new INDArray[0])))[0];
  }

  @Override
  public INDArray[] tear(INDArray array, int... axes) {
    return Rearrangements.tear(array, axes);
  }

  @Override
  public INDArray pullRows(INDArray source, int axis, long[] indices) {
    return pull(source, axis, indices, order);
  }

  @Override
  public INDArray pullRows(INDArray source, int axis, int[] indices, char order) {
    return pull(source, axis, Layouts.longs(indices), order);
  }

  @Override
  public INDArray pullRows(INDArray source, INDArray target, int axis, int[] indices) {
    long[] positions = Layouts.longs(indices);
    if (target == null) {
      return pull(source, axis, positions, order);
    }
    long[] shape = Rearrangements.pulledShape(source, axis, positions);
    if (!Arrays.equals(shape, target.shape())) {
      throw new IllegalStateException(
          "pullRows: wanted a destination of shape "
              + Arrays.toString(shape)
              + ", got "
              + Arrays.toString(target.shape()));
    }
    return Rearrangements.gather(source, 1 - axis, positions, target);
  }

  @Override
  public void shuffle(INDArray array, java.util.Random random, int... axes) {
    shuffle(List.of(array), random, axes);
  }

  @Override
  public void shuffle(Collection<INDArray> arrays, java.util.Random random, int... axes) {
    shuffle(new ArrayList<>(arrays), random, Collections.singletonList(axes));
  }

  @Override
  public void shuffle(List<INDArray> arrays, java.util.Random random, List<int[]> axes) {
    Rearrangements.shuffle(arrays, random, axes);
  }

  @Override
  public INDArray sort(INDArray array, boolean descending) {
    return Rearrangements.sort(array, descending, Axes.ALL);
  }

  @Override
  public INDArray sort(INDArray array, boolean descending, int... axes) {
    return Rearrangements.sort(array, descending, axes);
  }

  @Override
  public INDArray sortCooIndices(INDArray array) {
    throw new UnsupportedOperationException("wanted a sparse array, which ND4J no longer has");
  }

  @Override
  public INDArray accumulate(INDArray target, INDArray... arrays) {
    return Merges.accumulate(target, arrays);
  }

  @Override
  public INDArray average(INDArray target, INDArray[] arrays) {
    return Merges.average(target, arrays);
  }

  @Override
  public INDArray average(INDArray target, Collection<INDArray> arrays) {
    return average(target, arrays.toArray(new INDArray[0]));
  }

  @Override
  public INDArray average(INDArray[] arrays) {
    return average(Merges.first("average", arrays).ulike(), arrays);
  }

  @Override
  public INDArray average(Collection<INDArray> arrays) {
    return average(arrays.toArray(new INDArray[0]));
  }

  @Override
  public INDArray convertDataEx(DataTypeEx from, INDArray source, DataTypeEx to) {
    return Conversions.convertDataEx(from, source, to);
  }

  @Override
  public DataBuffer convertDataEx(DataTypeEx from, DataBuffer source, DataTypeEx to) {
    return Conversions.convertDataEx(from, source, to);
  }

  @Override
  public void convertDataEx(DataTypeEx from, DataBuffer source, DataTypeEx to, DataBuffer target) {
    Conversions.convertDataEx(from, source, to, target);
  }

  @Override
  public void convertDataEx(DataTypeEx from, Pointer source, DataTypeEx to, DataBuffer target) {
    Conversions.convertDataEx(from, source, to, target);
  }

  @Override
  public void convertDataEx(
      DataTypeEx from, Pointer source, DataTypeEx to, Pointer target, long length) {
    Conversions.convertDataEx(from, source, to, target, length);
  }

  @Override
  public Pointer convertToNumpy(INDArray array) {
    return NumpyArrays.convertToNumpy(array);
  }

  @Override
  public INDArray createFromNpyPointer(Pointer pointer) {
    return NumpyArrays.createFromNpyPointer(pointer);
  }

  @Override
  public INDArray createFromNpyHeaderPointer(Pointer pointer) {
    return NumpyArrays.createFromNpyHeaderPointer(pointer);
  }

  @Override
  public INDArray createFromNpyFile(File file) {
    return NumpyArrays.createFromNpyFile(file);
  }

  @Override
  public Map<String, INDArray> createFromNpzFile(File file) throws Exception {
    return NumpyArrays.createFromNpzFile(file);
  }

  private static INDArray pull(INDArray source, int axis, long[] indices, char order) {
    long[] shape = Rearrangements.pulledShape(Operands.decompressed(source), axis, indices);
    return Rearrangements.gather(
        source, 1 - axis, indices, JarositeArray.allocate(source.dataType(), shape, order));
  }
}
