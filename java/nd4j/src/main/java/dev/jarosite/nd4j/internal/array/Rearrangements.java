package dev.jarosite.nd4j.internal.array;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.JarositeBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.scatter.ScatterUpdate;
import org.nd4j.linalg.exception.ND4JIllegalStateException;

/** The factory's and executioner's ways of moving sub-tensors about, in terms of engine ops. */
public final class Rearrangements {
  private static final Op SCATTER_ADD = OpTable.named("scatter_add");
  private static final Op SORT = OpTable.named("sort");
  private static final Op GATHER = OpTable.named("gather");

  private Rearrangements() {}

  /** Sorts each sub-tensor along the axes in place, in the order that linear indices follow. */
  public static INDArray sort(INDArray x, boolean descending, int[] dimensions) {
    if (Operands.decompressed(x).length() > 1) {
      int[] axes = Axes.of(x.rank(), dimensions);
      INDArray view = x;
      if (x.ordering() == 'f' && x.rank() > 1 && axes.length != 1 && !x.isS()) {
        view = x.transpose();
        axes = Arrays.stream(axes).map(axis -> x.rank() - 1 - axis).sorted().toArray();
      }
      Call call = Operands.integers(Operands.input(Call.begin(SORT), view), axes).bool(descending);
      Operands.storeText(Operands.output(call, view).execute(), List.of(view));
    }
    return x;
  }

  /** Returns the shape of the rows (along axis 1) or columns (axis 0) that some indices select. */
  public static long[] pulledShape(INDArray matrix, int axis, long[] indices) {
    if (indices == null || indices.length == 0) {
      throw new IllegalStateException("pullRows: wanted at least one index, got none");
    }
    if (matrix.rank() != 2 || axis < 0 || axis > 1) {
      throw new IllegalArgumentException(
          "pullRows: wanted a matrix and axis 0 or 1, got shape "
              + Arrays.toString(matrix.shape())
              + " and axis "
              + axis);
    }
    long[] shape = matrix.shape().clone();
    shape[1 - axis] = indices.length;
    return shape;
  }

  public static INDArray gather(INDArray source, int axis, long[] indices, INDArray target) {
    Operands.decompressed(source);
    JarositeBuffer positions = JarositeBuffer.copyOf(indices, DataType.INT64, null);
    Call call =
        Operands.input(Call.begin(GATHER), source)
            .input(
                ElementType.INT64,
                positions.memory(),
                0,
                new long[] {indices.length},
                new long[] {1})
            .integer(axis);
    Operands.storeText(Operands.output(call, target).execute(), List.of(target));
    return target;
  }

  /** Returns a copy of each sub-tensor. */
  public static INDArray[] tear(INDArray array, int[] dimensions) {
    SubTensors parts =
        new SubTensors(Operands.decompressed(array), Axes.of(array.rank(), dimensions));
    INDArray[] copies = new INDArray[Math.toIntExact(parts.count())];
    Arrays.setAll(copies, i -> parts.get(i).dup());
    return copies;
  }

  /** Reorders the sub-tensors of several arrays alike. A vector's elements are its sub-tensors. */
  public static void shuffle(
      List<INDArray> arrays, java.util.Random random, List<int[]> dimensions) {
    if (arrays.isEmpty() || (dimensions.size() != 1 && dimensions.size() != arrays.size())) {
      throw new IllegalStateException(
          "shuffle: wanted arrays, and axes for all or for each, got "
              + arrays.size()
              + " arrays and "
              + dimensions.size()
              + " lists of axes");
    }
    List<INDArray> views = new ArrayList<>();
    long count = -1;
    List<int[]> viewAxes = new ArrayList<>();
    for (int i = 0; i < arrays.size(); i++) {
      INDArray array = Operands.decompressed(arrays.get(i));
      boolean vector = array.rank() == 1;
      INDArray view = vector ? Operands.reshaped(array, new long[] {array.length(), 1}) : array;
      int[] axes =
          vector
              ? new int[] {1}
              : Axes.of(array.rank(), dimensions.get(dimensions.size() == 1 ? 0 : i));
      long own = new SubTensors(view, axes).count();
      if (i > 0 && own != count) {
        throw new ND4JIllegalStateException(
            "shuffle: wanted "
                + count
                + " sub-tensors in every array, got "
                + own
                + " in array "
                + i);
      }
      count = own;
      views.add(view);
      viewAxes.add(axes);
    }
    if (count > 1) {
      long[] sources = permutation(random, Math.toIntExact(count));
      for (int i = 0; i < views.size(); i++) {
        reorder(views.get(i), viewAxes.get(i), sources);
      }
    }
  }

  /** Combines each sub-tensor of the updates with the one of the array that its index names. */
  public static void scatter(
      ScatterUpdate.UpdateOp op,
      INDArray array,
      INDArray indices,
      INDArray updates,
      int[] dimensions) {
    SubTensors targets =
        new SubTensors(Operands.decompressed(array), Axes.of(array.rank(), dimensions));
    SubTensors sources =
        new SubTensors(Operands.decompressed(updates), Axes.of(updates.rank(), dimensions));
    if (sources.count() != indices.length()) {
      throw new IllegalStateException(
          "scatterUpdate: wanted an update for each of "
              + indices.length()
              + " indices, got "
              + sources.count());
    }
    boolean isByRows =
        array.rank() == 2 && updates.rank() == 2 && Arrays.equals(dimensions, new int[] {1});
    if (op == ScatterUpdate.UpdateOp.ADD
        && isByRows
        && array.columns() == updates.columns()
        && Operands.isNumeric(updates)
        && Operands.isNumeric(array)) {
      // The gradient of an embedding: one call, where the loop below would make one for each word.
      Call call = Operands.input(Operands.input(Call.begin(SCATTER_ADD), array), indices);
      Operands.output(Operands.input(call, updates), array).execute();
      return;
    }
    for (long i = 0; i < sources.count(); i++) {
      INDArray target = targets.get(indices.getLong(i));
      if (op == ScatterUpdate.UpdateOp.ASSIGN) {
        Copies.assign(sources.get(i), target);
      } else {
        Arithmetic.valueOf(op.name()).apply(target, sources.get(i), target);
      }
    }
  }

  /** Draws stock's swaps, so that a seed gives the same order, and applies them to 0, 1, 2, ... */
  private static long[] permutation(java.util.Random random, int count) {
    int[] partners = ArrayUtil.buildInterleavedVector(random, count);
    long[] sources = ArrayUtil.range(0L, count);
    for (int i = 0; i < count; i++) {
      if (partners[i] >= 0) {
        long source = sources[i];
        sources[i] = sources[partners[i]];
        sources[partners[i]] = source;
      }
    }
    return sources;
  }

  private static void reorder(INDArray array, int[] axes, long[] sources) {
    if (array.isEmpty()) {
      return;
    }
    INDArray rows = new SubTensors(array, axes).asRows();
    try (INDArray shuffled =
        JarositeArray.allocate(array.dataType(), rows.shape(), 'c', false, null)) {
      Copies.assign(
          gather(rows, 0, sources, shuffled), array.permute(Axes.movedLast(array.rank(), axes)));
    }
  }
}
