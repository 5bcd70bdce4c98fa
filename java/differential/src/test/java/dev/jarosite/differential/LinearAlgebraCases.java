package dev.jarosite.differential;

import static dev.jarosite.differential.MethodTable.WIDE;

import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import org.nd4j.linalg.api.blas.Lapack;
import org.nd4j.linalg.api.blas.Level1;
import org.nd4j.linalg.api.blas.Level2;
import org.nd4j.linalg.api.blas.Level3;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.eigen.Eigen;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.inverse.InvertMatrix;
import org.nd4j.linalg.ops.transforms.Transforms;

/** BLAS and LAPACK. Factors whose signs are free are compared by magnitude. */
final class LinearAlgebraCases {
  private static final String SQUARE = "f64[3,3]=4,1,2,-1,5,3,7,2,6";
  private static final String LOWER = "f64[3,3]=4,0,0,-1,5,0,7,2,6";
  private static final String UNIT_UPPER = "f64[3,3]=1,1,2,0,1,3,0,0,1";
  private static final String SYMMETRIC = "f64[3,3]=4,1,2,1,5,3,2,3,6";

  private final MethodTable table = new MethodTable();

  private LinearAlgebraCases() {}

  static List<Case> all() {
    LinearAlgebraCases routines = new LinearAlgebraCases();
    routines.vectors();
    routines.products();
    routines.structuredProducts();
    routines.factorisations();
    return routines.table.cases;
  }

  private void vectors() {
    table.add(
        "dot nrm2 asum iamax",
        WIDE,
        "[9]",
        "[9]",
        (x, y) ->
            List.of(
                level1().dot(9, 1, x, y), level1().nrm2(x), level1().asum(x), level1().iamax(x)));
    table.add(
        "axpy scal swap",
        WIDE,
        "[9]",
        "[9]",
        (x, y) -> {
          level1().axpy(9, 0.5, x, y);
          level1().scal(9, 3, x);
          level1().swap(x, y);
          return List.of(x, y);
        });
    table.add("copy", WIDE, "[9]", "[9]", (x, y) -> Nd4j.getBlasWrapper().copy(x, y));
    table.add(
        "rot",
        WIDE,
        "[9]",
        "[9]",
        (x, y) -> {
          level1().rot(9, x, y, 0.6, 0.8);
          return List.of(x, y);
        });
  }

  private void products() {
    table.add("gemm", WIDE, "[4,3]", "[5,4]", (a, b) -> Nd4j.gemm(a, b, true, true));
    table.add(
        "gemm onto c",
        WIDE,
        "[3,4]",
        "[4,5]",
        (a, b) -> Nd4j.gemm(a, b, Nd4j.ones(a.dataType(), 3, 5).dup('f'), false, false, 2, 0.5));
    table.add(
        "gemv",
        in ->
            Nd4j.getBlasWrapper()
                .gemv(2.0, in.of("f64[3,4]"), in.of("f64[4,1]"), 0.5, in.of("f64[3,1]")));
  }

  /** Stock passes these routines wrong sizes, so plain products give the answers. */
  private void structuredProducts() {
    onto("ger", "[3]", (x, c) -> level2().ger('c', 2, x, x, c), (x, c) -> c.add(outer(x).mul(2)));
    onto(
        "syr",
        "[3]",
        (x, c) -> level2().syr('c', 'U', 3, 2, x, c),
        (x, c) -> c.add(upper(outer(x)).mul(2)));
    onto(
        "syr2",
        "[3]",
        (x, c) -> level2().syr2('c', 'U', 1, x, x, c),
        (x, c) -> c.add(upper(outer(x)).mul(2)));
    onto(
        "syrk",
        "[3,2]",
        (a, c) -> level3().syrk('c', 'U', 'N', 1, a, 1, c),
        (a, c) -> c.add(upper(a.mmul(a.transpose()))));
    onto(
        "syr2k",
        "[2,3]",
        (a, c) -> level3().syr2k('c', 'U', 'T', 1, a, a, 1, c),
        (a, c) -> c.add(upper(a.transpose().mmul(a)).mul(2)));
    by(
        "symv",
        "[3,1]",
        (a, x) -> level2().symv('c', 'U', 1, a, x.dup(), 0, x),
        SYMMETRIC,
        INDArray::mmul);
    by(
        "trmv",
        "[3,1]",
        (a, x) -> level2().trmv('c', 'U', 'N', 'U', a, x),
        UNIT_UPPER,
        INDArray::mmul);
    by(
        "trsv",
        "[3,1]",
        (a, x) -> level2().trsv('c', 'L', 'T', 'N', a, x),
        LOWER,
        (a, x) -> inverse(a).transpose().mmul(x));
    by(
        "symm",
        "[2,3]",
        (a, b) -> level3().symm('c', 'R', 'U', 1, a, b.dup(), 0, b),
        SYMMETRIC,
        (a, b) -> b.mmul(a));
    by(
        "trmm",
        "[3,2]",
        (a, b) -> level3().trmm('c', 'L', 'L', 'N', 'N', 2, a, b, b),
        LOWER,
        (a, b) -> a.mmul(b).mul(2));
    by(
        "trsm",
        "[2,3]",
        (a, b) -> level3().trsm('c', 'R', 'L', 'N', 'N', 2, a, b),
        LOWER,
        (a, b) -> b.mmul(inverse(a)).mul(2));
  }

  private void factorisations() {
    for (String shape : List.of("[4,4]", "[5,3]", "[3,5]")) {
      table.add("getrf", WIDE, shape, a -> List.of(lapack().getrf(a).data().asInt(), a));
      table.add(
          "gesvd",
          WIDE,
          shape,
          a -> {
            int rank = Math.min(a.rows(), a.columns());
            INDArray s = Nd4j.create(a.dataType(), rank);
            INDArray u = Nd4j.create(a.dataType(), a.rows(), a.rows());
            INDArray vt = Nd4j.create(a.dataType(), a.columns(), a.columns());
            lapack().gesvd(a, s, u, vt);
            INDArrayIndex kept = NDArrayIndex.interval(0, rank);
            return List.of(
                s,
                u.get(NDArrayIndex.all(), kept)
                    .mulRowVector(s)
                    .mmul(vt.get(kept, NDArrayIndex.all())));
          });
    }
    table.add(
        "P, L and U",
        List.of("f32"),
        "[4,4]",
        a ->
            List.of(
                lapack().getPFactor(4, lapack().getrf(a)),
                lapack().getLFactor(a),
                lapack().getUFactor(a)));
    table.add(
        "geqrf",
        WIDE,
        "[5,3]",
        a -> {
          INDArray r = Nd4j.create(a.dataType(), 3, 3);
          lapack().geqrf(a, r);
          return List.of(Transforms.abs(a), a.mmul(r));
        });
    for (boolean lower : new boolean[] {true, false}) {
      table.add(
          "potrf, lower " + lower,
          WIDE,
          "[3,3]=9,1,2,-1,8,3,0,2,7",
          a -> {
            lapack().potrf(a, lower);
            return a;
          });
    }
    table.add(
        "syev",
        in -> {
          INDArray a = in.of(SQUARE);
          INDArray values = Nd4j.create(a.dataType(), 3);
          lapack().syev('V', 'L', a, values);
          return List.of(values, Transforms.abs(a));
        });
    table.add("eigenvalues", List.of("f32"), "[3,3]", Eigen::symmetricGeneralizedEigenvalues);
    table.cases.add(
        Case.equivalent(
            "getri",
            in -> {
              INDArray a = in.of(SQUARE);
              lapack().getri(3, a, 3, lapack().getrf(a).toIntVector(), null, 0, 0);
              return a;
            },
            in -> inverse(in.of(SQUARE))));
  }

  /** Adds a routine that updates a square from an operand. */
  private void onto(
      String name,
      String shape,
      BiConsumer<INDArray, INDArray> routine,
      BinaryOperator<INDArray> answer) {
    table.cases.add(
        Case.equivalent(
            name,
            in -> {
              INDArray square = in.of(SQUARE);
              routine.accept(in.of("f64" + shape), square);
              return square;
            },
            in -> {
              INDArray square = in.of(SQUARE);
              return answer.apply(in.of("f64" + shape), square);
            }));
  }

  /** Adds a routine that overwrites an operand, and must read the square as {@code meaning}. */
  private void by(
      String name,
      String shape,
      BiConsumer<INDArray, INDArray> routine,
      String meaning,
      BinaryOperator<INDArray> answer) {
    table.cases.add(
        Case.equivalent(
            name,
            in -> {
              INDArray operand = in.of("f64" + shape);
              routine.accept(in.of(SQUARE), operand);
              return operand;
            },
            in -> {
              INDArray operand = in.of("f64" + shape);
              return answer.apply(in.of(meaning), operand);
            }));
  }

  private static INDArray upper(INDArray a) {
    return a.mul(new ArraySpec("f64[3,3]=1,1,1,0,1,1,0,0,1").create(0));
  }

  private static INDArray outer(INDArray x) {
    return x.reshape(3, 1).mul(x.reshape(1, 3));
  }

  private static INDArray inverse(INDArray a) {
    return InvertMatrix.invert(a, false).castTo(a.dataType());
  }

  private static Level1 level1() {
    return Nd4j.getBlasWrapper().level1();
  }

  private static Level2 level2() {
    return Nd4j.getBlasWrapper().level2();
  }

  private static Level3 level3() {
    return Nd4j.getBlasWrapper().level3();
  }

  private static Lapack lapack() {
    return Nd4j.getBlasWrapper().lapack();
  }
}
