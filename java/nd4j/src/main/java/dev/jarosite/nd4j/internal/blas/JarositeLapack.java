package dev.jarosite.nd4j.internal.blas;

import static org.nd4j.linalg.indexing.NDArrayIndex.interval;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.blas.BlasException;
import org.nd4j.linalg.api.blas.Lapack;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** LAPACK's routines, which overwrite their arguments, on the engine's factorisations. */
public final class JarositeLapack implements Lapack {
  /** The size from which libnd4j changes its SVD algorithm. The op demands it. */
  private static final int SVD_SWITCH = 16;

  @Override
  public INDArray getrf(INDArray a) {
    // `lu` takes squares. Zeros are never chosen as pivots, so padding leaves the factors alone.
    int size = Math.max(a.rows(), a.columns());
    INDArray square = Nd4j.zeros(a.dataType(), size, size);
    corner(square, a.rows(), a.columns()).assign(a);
    INDArray[] factors = Matrices.run("lu", square);
    a.assign(corner(factors[0], a.rows(), a.columns()));
    int[] swaps = swapsOf(factors[1].toIntVector(), Math.min(a.rows(), a.columns()));
    return Nd4j.createFromArray(swaps).reshape(1, swaps.length);
  }

  /** Replaces the factors that {@link #getrf} left in {@code a} by the inverse of their product. */
  @Override
  public void getri(
      int n, INDArray a, int lda, int[] swaps, INDArray work, int workSize, int info) {
    INDArray rows = getPFactor(n, Nd4j.createFromArray(swaps)).castTo(a.dataType());
    a.assign(Matrices.run("matrix_inverse", rows.mmul(getLFactor(a)).mmul(getUFactor(a)))[0]);
  }

  /** Leaves Q in {@code a}. */
  @Override
  public void geqrf(INDArray a, INDArray r) {
    if (a.rows() < a.columns()) {
      throw new BlasException("geqrf: wanted no more columns than rows, got " + shapeOf(a));
    }
    if (r != null && (r.rows() != a.columns() || r.columns() != a.columns())) {
      throw new BlasException(
          "geqrf: wanted a square R of size " + a.columns() + ", got " + shapeOf(r));
    }
    INDArray[] factors = Matrices.run("qr", a);
    a.assign(factors[0]);
    if (r != null) {
      r.assign(factors[1]);
    }
  }

  @Override
  public void potrf(INDArray a, boolean lower) {
    checkSquare("potrf", a);
    INDArray whole = Matrices.symmetric(lower ? 'L' : 'U', a);
    INDArray factor;
    try {
      factor = Matrices.run("cholesky", whole)[0];
    } catch (RuntimeException e) {
      // Callers written for stock catch this class.
      BlasException failure = new BlasException("potrf: " + e.getMessage());
      failure.initCause(e);
      throw failure;
    }
    a.assign(lower ? factor : factor.transpose());
  }

  /**
   * Leaves the eigenvalues, ascending, in {@code values}, and with job V the vectors in {@code a}.
   */
  @Override
  public int syev(char job, char uplo, INDArray a, INDArray values) {
    checkSquare("syev", a);
    if (values.length() != a.rows()) {
      throw new BlasException(
          "syev: wanted room for " + a.rows() + " values, got " + shapeOf(values));
    }
    INDArray[] results = Matrices.run("symmetric_eig", Matrices.symmetric(uplo, a));
    Matrices.store(values, results[0]);
    if (Matrices.is(job, 'V')) {
      a.assign(results[1]);
    }
    return 0;
  }

  /** Either of {@code u} and {@code vt} may be null. */
  @Override
  public void gesvd(INDArray a, INDArray s, INDArray u, INDArray vt) {
    boolean wantsVectors = u != null || vt != null;
    // The full form of the longer side is large, and PCA has no use for it.
    boolean full = a.rows() > a.columns() ? u != null : vt != null;
    INDArray[] results = Matrices.run("svd", a, full ? 1 : 0, wantsVectors ? 1 : 0, SVD_SWITCH);
    Matrices.store(s, results[0]);
    if (u != null) {
      u.assign(results[1]);
    }
    if (vt != null) {
      vt.assign(results[2].transpose());
    }
  }

  @Override
  public INDArray getPFactor(int size, INDArray swaps) {
    int[] order = IntStream.range(0, size).toArray();
    for (int row = 0; row < swaps.length(); row++) {
      swap(order, row, swaps.getInt(row) - 1);
    }
    return Nd4j.eye(size).getColumns(order);
  }

  @Override
  public INDArray getLFactor(INDArray a) {
    return Matrices.triangular('L', 'U', a);
  }

  /** Returns a square as wide as {@code a}, so that it multiplies {@link #getLFactor}. */
  @Override
  public INDArray getUFactor(INDArray a) {
    int rows = Math.min(a.rows(), a.columns());
    INDArray square = Nd4j.zeros(a.dataType(), a.columns(), a.columns());
    corner(square, rows, a.columns()).assign(corner(a, rows, a.columns()));
    return Matrices.triangle('U', square, 0);
  }

  /** Turns an order of rows into LAPACK's list of swaps, which counts from 1. */
  private static int[] swapsOf(int[] wanted, int count) {
    int[] order = IntStream.range(0, wanted.length).toArray();
    int[] swaps = new int[count];
    for (int row = 0; row < count; row++) {
      int place = row;
      while (order[place] != wanted[row]) {
        place++;
      }
      swap(order, row, place);
      swaps[row] = place + 1;
    }
    return swaps;
  }

  private static void swap(int[] order, int first, int second) {
    int kept = order[first];
    order[first] = order[second];
    order[second] = kept;
  }

  private static INDArray corner(INDArray a, int rows, int columns) {
    return a.get(interval(0, rows), interval(0, columns));
  }

  private static void checkSquare(String routine, INDArray a) {
    if (a.rows() != a.columns()) {
      throw new BlasException(routine + ": wanted a square, got " + shapeOf(a));
    }
  }

  private static String shapeOf(INDArray a) {
    return Arrays.toString(a.shape());
  }
}
