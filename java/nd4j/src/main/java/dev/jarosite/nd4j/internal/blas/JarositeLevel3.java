package dev.jarosite.nd4j.internal.blas;

import org.nd4j.linalg.api.blas.Level3;
import org.nd4j.linalg.api.blas.params.MMulTranspose;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.reduce.Mmul;
import org.nd4j.linalg.factory.Nd4j;

/** BLAS on matrices. */
public final class JarositeLevel3 implements Level3 {
  /** Ignores both flags, as stock does: ND4J passes the operands' orders there. */
  @Override
  public void gemm(
      char order,
      char transA,
      char transB,
      double alpha,
      INDArray a,
      INDArray b,
      double beta,
      INDArray c) {
    gemm(a, b, c, false, false, alpha, beta);
  }

  @Override
  public void gemm(
      INDArray a,
      INDArray b,
      INDArray c,
      boolean transposeA,
      boolean transposeB,
      double alpha,
      double beta) {
    Matrices.profile(true, a, b, c);
    MMulTranspose flags =
        MMulTranspose.builder().transposeA(transposeA).transposeB(transposeB).build();
    Nd4j.exec(new Mmul(a, b, c, alpha, beta, flags));
  }

  @Override
  public void symm(
      char order,
      char side,
      char uplo,
      double alpha,
      INDArray a,
      INDArray b,
      double beta,
      INDArray c) {
    multiplyFrom(side, alpha, Matrices.symmetric(uplo, a), b, beta, c);
  }

  @Override
  public void syrk(
      char order, char uplo, char trans, double alpha, INDArray a, double beta, INDArray c) {
    INDArray factor = Matrices.transposedUnless(trans, a);
    Matrices.updateTriangle(uplo, factor.mmul(factor.transpose()).muli(alpha), beta, c);
  }

  @Override
  public void syr2k(
      char order,
      char uplo,
      char trans,
      double alpha,
      INDArray a,
      INDArray b,
      double beta,
      INDArray c) {
    INDArray right = Matrices.transposedUnless(trans, b).transpose();
    INDArray half = Matrices.transposedUnless(trans, a).mmul(right).muli(alpha);
    Matrices.updateTriangle(uplo, half.add(half.transpose()), beta, c);
  }

  /** Writes the product to b, as BLAS does, and leaves c alone. */
  @Override
  public void trmm(
      char order,
      char side,
      char uplo,
      char trans,
      char diag,
      double alpha,
      INDArray a,
      INDArray b,
      INDArray c) {
    INDArray factor = Matrices.transposedUnless(trans, Matrices.triangular(uplo, diag, a));
    multiplyFrom(side, alpha, factor, b.dup(), 0, b);
  }

  @Override
  public void trsm(
      char order,
      char side,
      char uplo,
      char trans,
      char diag,
      double alpha,
      INDArray a,
      INDArray b) {
    if (Matrices.is(side, 'L')) {
      b.assign(Matrices.solve(uplo, trans, diag, a, b).muli(alpha));
    } else {
      trsm(order, 'L', uplo, Matrices.is(trans, 'N') ? 'T' : 'N', diag, alpha, a, b.transpose());
    }
  }

  private static void multiplyFrom(
      char side, double alpha, INDArray a, INDArray b, double beta, INDArray c) {
    if (Matrices.is(side, 'L')) {
      Matrices.multiply(alpha, a, b, beta, c);
    } else {
      Matrices.multiply(alpha, b, a, beta, c);
    }
  }
}
