package dev.jarosite.nd4j.internal.blas;

import org.nd4j.linalg.api.blas.params.MMulTranspose;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.executioner.OpExecutioner;
import org.nd4j.linalg.api.ops.impl.reduce.Mmul;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.profiler.OpProfiler;

/**
 * The matrix steps that BLAS and LAPACK routines are composed from. Flags are BLAS's letters, in
 * either case. Arrays carry their own layout, so no routine reads its {@code order} flag.
 */
final class Matrices {
  private Matrices() {}

  static boolean is(char flag, char letter) {
    return Character.toUpperCase(flag) == letter;
  }

  /** Reports a BLAS call to ND4J's profiler, if that is on. */
  static void profile(boolean isGemm, INDArray... operands) {
    if (Nd4j.getExecutioner().getProfilingMode() == OpExecutioner.ProfilingMode.ALL) {
      OpProfiler.getInstance().processBlasCall(isGemm, operands);
    }
  }

  /** Runs an op by name, and returns the outputs that it allocated. */
  static INDArray[] run(String name, INDArray input, long... integers) {
    DynamicCustomOp op = new DynamicCustomOp(name, new INDArray[] {input}, null);
    op.addIArgument(integers);
    return Nd4j.exec(op);
  }

  /** Sets c to alpha a b + beta c. */
  static void multiply(double alpha, INDArray a, INDArray b, double beta, INDArray c) {
    Nd4j.exec(new Mmul(a, b, c, alpha, beta, MMulTranspose.allFalse()));
  }

  static INDArray column(INDArray vector) {
    return vector.reshape(vector.length(), 1);
  }

  /** Copies values, in c order, into an array of the same length. */
  static void store(INDArray target, INDArray values) {
    target.assign(values.reshape('c', target.shape()));
  }

  static INDArray transposedUnless(char trans, INDArray a) {
    return is(trans, 'N') ? a : a.transpose();
  }

  /**
   * Returns a copy of one triangle, from {@code gap} places off the diagonal, and zeros elsewhere.
   */
  static INDArray triangle(char uplo, INDArray a, int gap) {
    return is(uplo, 'U')
        ? run("triu", a.dup('c'), gap)[0]
        : triangle('U', a.transpose(), gap).transpose();
  }

  /** Returns one triangle, with ones on the diagonal if {@code diag} says it is a unit one. */
  static INDArray triangular(char uplo, char diag, INDArray a) {
    if (!is(diag, 'U')) {
      return triangle(uplo, a, 0);
    }
    INDArray ones = Nd4j.ones(a.dataType(), a.shape());
    return triangle(uplo, a, 1).addi(triangle('L', triangle('U', ones, 0), 0));
  }

  /** Returns the symmetric matrix of which only one triangle is stored. */
  static INDArray symmetric(char uplo, INDArray a) {
    return triangle(uplo, a, 0).addi(triangle(uplo, a, 1).transpose());
  }

  /** Sets one triangle of c to that of update + beta c, and leaves the other alone. */
  static void updateTriangle(char uplo, INDArray update, double beta, INDArray c) {
    INDArray sum = beta == 0 ? update : c.mul(beta).addi(update);
    c.assign(triangle(uplo, sum, 0).addi(triangle(is(uplo, 'U') ? 'L' : 'U', c, 1)));
  }

  /** Returns x such that t x = b, where t is the triangle of a that the flags describe. */
  static INDArray solve(char uplo, char trans, char diag, INDArray a, INDArray b) {
    INDArray t = transposedUnless(trans, triangular(uplo, diag, a));
    DynamicCustomOp op =
        new DynamicCustomOp("triangular_solve", new INDArray[] {t.dup('c'), b.dup('c')}, null);
    boolean lower = is(uplo, 'L') == is(trans, 'N');
    op.addBArgument(lower, false);
    return Nd4j.exec(op)[0];
  }
}
