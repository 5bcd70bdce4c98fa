package dev.jarosite.nd4j.internal.blas;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Op;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.array.Profiling;
import dev.jarosite.nd4j.internal.engine.ElementTypes;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import org.nd4j.linalg.api.blas.Level1;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.reduce.same.ASum;
import org.nd4j.linalg.api.ops.impl.reduce3.Dot;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.Axpy;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;

/** BLAS on vectors. An array of any shape counts as the vector of its elements in c order. */
public final class JarositeLevel1 implements Level1 {
  private static final Op DOT = LegacyFamily.REDUCE3.op(3);

  @Override
  public double dot(long n, double alpha, INDArray x, INDArray y) {
    checkPair("dot", x, y);
    INDArray left = first(n, x);
    INDArray right = shapedLike(left, first(n, y));
    if (left.isR() && left.dataType() == right.dataType() && !Profiling.isActive()) {
      ElementType type = ElementTypes.of(left.dataType());
      Operands.decompressed(left);
      Operands.decompressed(right);
      Call call = Operands.input(Operands.input(Call.begin(DOT), left), right);
      return type.toDouble(call.executeForScalar(type));
    }
    return Nd4j.getExecutioner().exec(new Dot(left, right)).getDouble(0);
  }

  @Override
  public double dot(
      long n, DataBuffer x, int offsetX, int stepX, DataBuffer y, int offsetY, int stepY) {
    return dot(n, 1, vector(n, x, offsetX, stepX), vector(n, y, offsetY, stepY));
  }

  @Override
  public double nrm2(INDArray x) {
    Matrices.profile(false, x);
    return x.norm2Number().doubleValue();
  }

  @Override
  public double asum(INDArray x) {
    Matrices.profile(false, x);
    return Nd4j.getExecutioner().exec(new ASum(x)).getDouble(0);
  }

  @Override
  public double asum(long n, DataBuffer x, int offset, int step) {
    return asum(vector(n, x, offset, step));
  }

  @Override
  public int iamax(INDArray x) {
    Matrices.profile(false, x);
    return magnitudes(x).argMax().getInt(0);
  }

  @Override
  public int iamax(long n, INDArray x, int step) {
    return iamax(n, x.data(), 0, step);
  }

  @Override
  public int iamax(long n, DataBuffer x, int offset, int step) {
    return iamax(vector(n, x, offset, step));
  }

  @Override
  public int iamin(INDArray x) {
    return Nd4j.argMin(magnitudes(x)).getInt(0);
  }

  @Override
  public void swap(INDArray x, INDArray y) {
    checkPair("swap", x, y);
    INDArray kept = x.dup();
    Matrices.store(x, y);
    Matrices.store(y, kept);
  }

  @Override
  public void copy(INDArray x, INDArray y) {
    checkPair("copy", x, y);
    Matrices.store(y, x);
  }

  @Override
  public void copy(
      long n, DataBuffer x, int offsetX, int stepX, DataBuffer y, int offsetY, int stepY) {
    copy(vector(n, x, offsetX, stepX), vector(n, y, offsetY, stepY));
  }

  @Override
  public void axpy(long n, double alpha, INDArray x, INDArray y) {
    checkPair("axpy", x, y);
    INDArray target = first(n, y);
    Nd4j.getExecutioner().exec(new Axpy(shapedLike(target, first(n, x)), target, target, alpha));
  }

  @Override
  public void axpy(
      long n,
      double alpha,
      DataBuffer x,
      int offsetX,
      int stepX,
      DataBuffer y,
      int offsetY,
      int stepY) {
    axpy(n, alpha, vector(n, x, offsetX, stepX), vector(n, y, offsetY, stepY));
  }

  @Override
  public void rot(long n, INDArray x, INDArray y, double cos, double sin) {
    checkPair("rot", x, y);
    INDArray left = first(n, x);
    INDArray right = first(n, y);
    INDArray kept = left.dup();
    axpy(n, sin, right, left.muli(cos));
    axpy(n, -sin, kept, right.muli(cos));
  }

  @Override
  public void scal(long n, double alpha, INDArray x) {
    Matrices.profile(false, x);
    first(n, x).muli(alpha);
  }

  @Override
  public void rotg(INDArray a, INDArray b, INDArray c, INDArray s) {
    throw new UnsupportedOperationException("rotg: no ND4J backend has it");
  }

  @Override
  public void rotmg(INDArray d1, INDArray d2, INDArray b1, double b2, INDArray p) {
    throw new UnsupportedOperationException("rotmg: no ND4J backend has it");
  }

  @Override
  public boolean supportsDataBufferL1Ops() {
    return true;
  }

  private static void checkPair(String routine, INDArray x, INDArray y) {
    Matrices.profile(false, x, y);
    if (x.dataType() != y.dataType()) {
      throw new ND4JIllegalStateException(
          routine + ": wanted one type, got " + x.dataType() + " and " + y.dataType());
    }
  }

  private static INDArray magnitudes(INDArray x) {
    return Transforms.abs(x.reshape('c', new long[] {x.length()}), true);
  }

  private static INDArray shapedLike(INDArray model, INDArray x) {
    return x.equalShapes(model) ? x : x.reshape('c', model.shape());
  }

  /** Returns a view of the first n elements. */
  private static INDArray first(long n, INDArray x) {
    if (n == x.length()) {
      return x;
    }
    if (n < 0 || n > x.length()) {
      throw new IllegalArgumentException("wanted a count up to " + x.length() + ", got " + n);
    }
    return x.reshape('c', true, x.length()).get(NDArrayIndex.interval(0, n));
  }

  private static INDArray vector(long n, DataBuffer buffer, int offset, int step) {
    return Nd4j.create(buffer, new long[] {n}, new long[] {step}, buffer.offset() + offset, 'c');
  }
}
