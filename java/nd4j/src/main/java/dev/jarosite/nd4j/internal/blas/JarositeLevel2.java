package dev.jarosite.nd4j.internal.blas;

import static dev.jarosite.nd4j.internal.blas.Matrices.column;

import org.nd4j.linalg.api.blas.Level2;
import org.nd4j.linalg.api.ndarray.INDArray;

/** BLAS on a matrix and vectors. Banded and packed storage are not supported. */
public final class JarositeLevel2 implements Level2 {
  /** Ignores {@code trans}, as stock does: ND4J passes a vector's order there. */
  @Override
  public void gemv(
      char order, char trans, double alpha, INDArray a, INDArray x, double beta, INDArray y) {
    Matrices.profile(false, a, x, y);
    Matrices.multiply(alpha, a, column(x), beta, column(y));
  }

  @Override
  public void ger(char order, double alpha, INDArray x, INDArray y, INDArray a) {
    Matrices.profile(false, a, x, y);
    Matrices.multiply(alpha, column(x), column(y).transpose(), 1, a);
  }

  @Override
  public void symv(
      char order, char uplo, double alpha, INDArray a, INDArray x, double beta, INDArray y) {
    gemv(order, 'N', alpha, Matrices.symmetric(uplo, a), x, beta, y);
  }

  @Override
  public void syr(char order, char uplo, int n, double alpha, INDArray x, INDArray a) {
    Matrices.updateTriangle(uplo, outer(x, x).muli(alpha), 1, a);
  }

  @Override
  public void syr2(char order, char uplo, double alpha, INDArray x, INDArray y, INDArray a) {
    Matrices.updateTriangle(uplo, outer(x, y).addi(outer(y, x)).muli(alpha), 1, a);
  }

  @Override
  public void trmv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
    INDArray factor = Matrices.transposedUnless(trans, Matrices.triangular(uplo, diag, a));
    Matrices.store(x, factor.mmul(column(x)));
  }

  @Override
  public void trsv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
    Matrices.store(x, Matrices.solve(uplo, trans, diag, a, column(x)));
  }

  @Override
  public void gbmv(
      char order,
      char trans,
      int below,
      int above,
      double alpha,
      INDArray a,
      INDArray x,
      double beta,
      INDArray y) {
    throw denseOnly("gbmv", "gemv");
  }

  @Override
  public void sbmv(
      char order, char uplo, double alpha, INDArray a, INDArray x, double beta, INDArray y) {
    throw denseOnly("sbmv", "symv");
  }

  @Override
  public void spmv(
      char order, char uplo, double alpha, INDArray a, INDArray x, double beta, INDArray y) {
    throw denseOnly("spmv", "symv");
  }

  @Override
  public void spr(char order, char uplo, double alpha, INDArray x, INDArray a) {
    throw denseOnly("spr", "syr");
  }

  @Override
  public void spr2(char order, char uplo, double alpha, INDArray x, INDArray y, INDArray a) {
    throw denseOnly("spr2", "syr2");
  }

  @Override
  public void tbmv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
    throw denseOnly("tbmv", "trmv");
  }

  @Override
  public void tbsv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
    throw denseOnly("tbsv", "trsv");
  }

  @Override
  public void tpmv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
    throw denseOnly("tpmv", "trmv");
  }

  @Override
  public void tpsv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
    throw denseOnly("tpsv", "trsv");
  }

  private static INDArray outer(INDArray x, INDArray y) {
    return column(x).mmul(column(y).transpose());
  }

  private static UnsupportedOperationException denseOnly(String routine, String dense) {
    return new UnsupportedOperationException(
        routine + ": banded and packed matrices are not supported; use " + dense);
  }
}
