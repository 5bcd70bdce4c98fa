package dev.jarosite.nd4j.internal.array;

import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;

/** Lists of axes, in the engine's form: sorted, distinct, not negative, and none for all. */
public final class Axes {
  public static final int[] ALL = {};

  private Axes() {}

  /** Normalizes ND4J's axes, among which {@link Integer#MAX_VALUE} means all. */
  public static int[] of(int rank, int[] axes) {
    if (Shape.wholeArrayDimension(axes)) {
      return ALL;
    }
    if (axes.length == 1 && axes[0] >= 0 && axes[0] < rank) {
      return axes;
    }
    int[] sorted = Shape.normalizeAxis(rank, axes);
    return sorted[sorted.length - 1] == Integer.MAX_VALUE ? ALL : sorted;
  }

  /** Normalizes the axis array of a legacy op, which may be null. */
  public static int[] of(int rank, INDArray axes) {
    int[] values = new int[axes == null ? 0 : (int) axes.length()];
    for (int i = 0; i < values.length; i++) {
      values[i] = (int) axes.getLong(i);
    }
    return of(rank, values);
  }

  static boolean contains(int[] axes, int axis) {
    return axes.length == 0 || Arrays.binarySearch(axes, axis) >= 0;
  }

  /** Returns a shape with the given axes dropped, or kept with size 1. */
  public static long[] reduce(long[] shape, int[] axes, boolean keep) {
    int dropped = axes.length == 0 ? shape.length : axes.length;
    long[] reduced = new long[keep ? shape.length : shape.length - dropped];
    int rank = 0;
    for (int axis = 0; axis < shape.length; axis++) {
      if (!contains(axes, axis)) {
        reduced[rank++] = shape[axis];
      } else if (keep) {
        reduced[rank++] = 1;
      }
    }
    return reduced;
  }

  /** Returns a shape with size 1 on every axis but the given ones. */
  public static long[] isolate(long[] shape, int[] axes) {
    long[] isolated = new long[shape.length];
    for (int axis = 0; axis < shape.length; axis++) {
      isolated[axis] = contains(axes, axis) ? shape[axis] : 1;
    }
    return isolated;
  }

  /** Returns the permutation that moves the given axes behind the others. */
  static int[] movedLast(int rank, int[] axes) {
    int[] permutation = new int[rank];
    int front = 0;
    int back = axes.length == 0 ? 0 : rank - axes.length;
    for (int axis = 0; axis < rank; axis++) {
      permutation[contains(axes, axis) ? back++ : front++] = axis;
    }
    return permutation;
  }
}
