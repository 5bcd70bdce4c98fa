package dev.jarosite.differential;

import static dev.jarosite.differential.Inputs.ALL;
import static dev.jarosite.differential.Inputs.FLOATS;
import static dev.jarosite.differential.Inputs.NUMBERS;
import static dev.jarosite.differential.MethodTable.COMMON;
import static dev.jarosite.differential.MethodTable.WIDE;
import static org.nd4j.linalg.indexing.NDArrayIndex.indices;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static org.nd4j.linalg.indexing.NDArrayIndex.newAxis;
import static org.nd4j.linalg.indexing.NDArrayIndex.point;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.indexing.conditions.Conditions;

/** The methods of {@link INDArray}, many of which Jarosite runs without an op object. */
final class ArrayCases {
  private static final String[][] BROADCASTS = {
    {"[3,4]", "[3,4]"},
    {"[3,4]", "[4]"},
    {"[3,1]", "[1,4]"},
    {"[2,3,4]", "[3,1]"},
    {"[3,4]", "[]"},
    {"[]", "[3]"},
    {"[]", "[]"},
  };

  private final MethodTable table = new MethodTable();

  private ArrayCases() {}

  static List<Case> all() {
    ArrayCases methods = new ArrayCases();
    methods.arithmetic();
    methods.comparisons();
    methods.reductions();
    methods.products();
    methods.views();
    methods.writes();
    methods.exports();
    return methods.table.cases;
  }

  private void arithmetic() {
    for (String[] pair : BROADCASTS) {
      table.add(
          "add sub mul div",
          COMMON,
          pair[0],
          pair[1],
          (x, y) -> List.of(x.add(y), x.sub(y), x.mul(y), x.div(y)));
      table.add("rsub rdiv", WIDE, pair[0], pair[1], (x, y) -> List.of(x.rsub(y), x.rdiv(y)));
    }
    for (String other : List.of("[3,4]", "[4]", "[3,1]", "[]")) {
      table.add(
          "addi muli subi divi",
          COMMON,
          "[3,4]",
          other,
          (x, y) -> List.of(x.addi(y).muli(y).subi(y).divi(y), x, y));
    }
    table.add(
        "add mul div", NUMBERS, "[5,7]", "[5,7]", (x, y) -> List.of(x.add(y), x.mul(y), x.div(y)));
    table.add("add on threads", WIDE, "[300,301]", "[301]", INDArray::add);
    table.add("add of nothing", WIDE, "[0,4]", "[1,4]", (x, y) -> Nd4j.math().add(x, y));
    table.add("addi to itself", COMMON, "[3,4]", x -> x.addi(x));
    for (String shape : List.of("[5,7]", "[]")) {
      table.add(
          "with a number",
          COMMON,
          shape,
          x -> List.of(x.add(2), x.sub(2), x.mul(2), x.div(2), x.rsub(2), x.rdiv(2), x.neg()));
      table.add(
          "with a number, in place",
          COMMON,
          shape,
          x -> x.addi(7).muli(3).subi(1).divi(2).rsubi(4).negi());
    }
    table.add(
        "fmod remainder",
        List.of("f32"),
        "[3,4]~-9..9",
        "[3,4]~1..3",
        (x, y) -> List.of(x.fmod(y), x.remainder(y), x.fmod(2), x.remainder(2)));
    table.add(
        "row vectors",
        COMMON,
        "[3,4]",
        "[4]",
        (x, y) ->
            List.of(
                x.addRowVector(y),
                x.subRowVector(y),
                x.mulRowVector(y),
                x.divRowVector(y),
                x.rsubRowVector(y),
                x.rdivRowVector(y)));
    table.add(
        "column vectors",
        COMMON,
        "[3,4]",
        "[3,1]",
        (x, y) ->
            List.of(
                x.addColumnVector(y),
                x.subColumnVector(y),
                x.mulColumnVector(y),
                x.divColumnVector(y),
                x.rsubColumnVector(y),
                x.rdivColumnVector(y)));
    for (String other : List.of("f64", "f16", "i32")) {
      table.add("f32 plus " + other, in -> in.of("f32[3,4]").add(in.of(other + "[3,4]")));
    }
  }

  private void comparisons() {
    table.add(
        "eq neq gt lt",
        COMMON,
        "[3,4]~0..3",
        "[3,4]~0..3",
        (x, y) -> List.of(x.eq(y), x.neq(y), x.gt(y), x.lt(y)));
    table.add(
        "against a number",
        NUMBERS,
        "[4]=1,2,3,2",
        x -> List.of(x.eq(2), x.neq(2), x.gt(2), x.gte(2), x.lt(2), x.lte(2)));
    table.add(
        "equals",
        ALL,
        "[3,4]",
        "[3,4]",
        (x, y) -> List.of(x.equals(y), x.equals(x.dup('f')), x.equalShapes(y)));
    table.add(
        "isNaN isInfinite", FLOATS, "[4]=1,nan,inf,-inf", x -> List.of(x.isNaN(), x.isInfinite()));
    table.add("all any none", List.of("bool"), "[3,4]", x -> List.of(x.all(), x.any(), x.none()));
    table.add("match", WIDE, "[3,4]", x -> x.match(0, Conditions.greaterThan(0)));
    table.add("getWhere", WIDE, "[12]", x -> x.getWhere(0, Conditions.greaterThan(0)));
  }

  private void reductions() {
    for (int[] axes : new int[][] {{}, {0}, {2}, {-2}, {0, 2}, {0, 1, 2}}) {
      String along = " along " + Arrays.toString(axes);
      table.add(
          "sum max min" + along,
          COMMON,
          "[2,3,4]",
          x ->
              List.of(
                  x.sum(axes),
                  x.max(axes),
                  x.min(axes),
                  x.sum(true, axes),
                  x.amax(axes),
                  x.amin(axes)));
      table.add(
          "mean norms" + along,
          WIDE,
          "[2,3,4]",
          x ->
              List.of(
                  x.mean(axes),
                  x.amean(axes),
                  x.norm1(axes),
                  x.norm2(axes),
                  x.normmax(axes),
                  x.prod(axes)));
      table.add(
          "var std" + along,
          WIDE,
          "[2,3,4]",
          x -> List.of(x.var(axes), x.std(axes), x.var(false, axes), x.std(false, axes)));
      table.add(
          "argMax argMin" + along,
          WIDE,
          "[2,3,4]",
          x -> List.of(x.argMax(axes), Nd4j.argMin(x, axes)));
    }
    for (String shape : List.of("[5,7]", "[1]", "[]")) {
      table.add(
          "to a number",
          WIDE,
          shape,
          x ->
              List.of(
                  x.sumNumber(),
                  x.meanNumber(),
                  x.maxNumber(),
                  x.minNumber(),
                  x.prodNumber(),
                  x.norm1Number(),
                  x.norm2Number(),
                  x.normmaxNumber(),
                  x.amaxNumber(),
                  x.aminNumber()));
    }
    table.add(
        "statistics",
        WIDE,
        "[5,7]~0.1..1",
        x ->
            List.of(
                x.varNumber(),
                x.stdNumber(),
                x.entropyNumber(),
                x.medianNumber(),
                x.percentileNumber(30)));
    table.add("percentile median", WIDE, "[5,7]", x -> List.of(x.percentile(30, 1), x.median(0)));
    table.add("cumsum", COMMON, "[3,4]", x -> List.of(x.cumsum(0), x.cumsum(1)));
    table.add(
        "distances",
        WIDE,
        "[3,4]",
        "[3,4]",
        (x, y) -> List.of(x.distance1(y), x.distance2(y), x.squaredDistance(y)));
    table.add("sum of nothing", WIDE, "[0,3]", x -> x.sum(1));
  }

  private void products() {
    String[][] shapes = {
      {"[3,4]", "[4,5]"},
      {"[1,4]", "[4,1]"},
      {"[3,1]", "[1,5]"},
      {"[3,4]", "[4,1]"},
      {"[3,4]", "[4]"},
      {"[1,4]", "[4,5]"},
      {"[67,130]", "[130,53]"}
    };
    for (String[] pair : shapes) {
      table.add("mmul", WIDE, pair[0], pair[1], INDArray::mmul);
    }
    table.add("mmul", List.of("f16", "bf16"), "[3,4]", "[4,5]", INDArray::mmul);
    table.add(
        "mmul of transposes", WIDE, "[4,3]", "[5,4]", (x, y) -> x.transpose().mmul(y.transpose()));
  }

  private void views() {
    table.add(
        "get",
        ALL,
        "[4,5,6]",
        x ->
            List.of(
                x.get(point(1)),
                x.get(NDArrayIndex.all(), interval(1, 4), point(2)),
                x.get(interval(0, 2, 4), newAxis(), point(3), interval(1, 3, 6))));
    table.add(
        "get of listed indices", COMMON, "[4,5]", x -> x.get(indices(3, 0, 3), NDArrayIndex.all()));
    table.add(
        "rows and columns",
        ALL,
        "[4,5]",
        x ->
            List.of(
                x.getRow(2),
                x.getColumn(3),
                x.getRow(1, true),
                x.getColumn(0, true),
                x.getRows(3, 1),
                x.getColumns(4, 0)));
    table.add(
        "slices",
        COMMON,
        "[2,3,4]",
        x ->
            List.of(
                x.slice(1),
                x.slice(2, 1),
                x.tensorAlongDimension(1, 0, 2),
                x.tensorAlongDimension(5, 2),
                x.vectorAlongDimension(2, 1)));
    table.add(
        "permute",
        ALL,
        "[2,3,4]",
        x -> List.of(x.permute(2, 0, 1), x.swapAxes(0, 1), x.transpose()));
    table.add(
        "reshape",
        ALL,
        "[2,3,4]",
        x ->
            List.of(
                x.reshape('c', 6, 4),
                x.reshape('f', 4, 6),
                x.reshape('c', -1, 2),
                x.dup('c').ravel()));
    table.add(
        "reshape of nothing",
        WIDE,
        "[0,6]",
        x -> List.of(x.reshape(2, 0, 3), x.dup(), x.length(), x.isEmpty()));
    table.add(
        "broadcast repeat",
        COMMON,
        "[1,4]",
        x -> List.of(x.broadcast(3, 4), x.repeat(1, 2), x.repmat(2, 2)));
    table.add(
        "dup",
        ALL,
        "[3,4]",
        x ->
            List.of(
                x.dup(),
                x.dup('c').stride(),
                x.dup('f').stride(),
                x.dup('f').ordering(),
                x.like()));
    table.add(
        "shape information",
        ALL,
        "[3,4]",
        x -> {
          INDArray dense = x.dup('c');
          return Stream.of(
                  dense,
                  dense.transpose(),
                  dense.getRow(1),
                  dense.getColumn(1),
                  dense.get(NDArrayIndex.all(), interval(1, 3)))
              .map(view -> List.of(view.shapeInfoJava(), view.offset(), view.isView()))
              .toArray();
        });
  }

  private void writes() {
    table.add("assign", ALL, "[3,4]", "[3,4]", (x, y) -> x.assign(y));
    table.add("assign a number", NUMBERS, "[3,4]", x -> x.assign(5));
    table.add(
        "write through views",
        COMMON,
        "[4,5]",
        x -> {
          x.getRow(1).addi(10);
          x.getColumn(2).assign(0);
          x.get(interval(2, 4), interval(0, 2, 5)).muli(2);
          return x;
        });
    table.add(
        "putScalar", NUMBERS, "[3,4]", x -> x.putScalar(1, 2, 7).putScalar(new long[] {2, 0}, 9));
    table.add("putRow", COMMON, "[3,4]", "[4]", (x, y) -> x.putRow(1, y));
    table.add("putColumn", COMMON, "[3,4]", "[3]", (x, y) -> x.putColumn(2, y));
    table.add(
        "put",
        COMMON,
        "[4,5]",
        "[2,3]",
        (x, y) -> x.put(new INDArrayIndex[] {interval(1, 3), interval(2, 5)}, y));
    table.add(
        "replaceWhere",
        WIDE,
        "[3,4]",
        "[3,4]",
        (x, y) -> x.replaceWhere(y, Conditions.lessThan(0)));
  }

  private void exports() {
    table.add(
        "elements",
        NUMBERS,
        "[3,4]",
        x ->
            List.of(
                x.getDouble(1, 2),
                x.getFloat(2, 3),
                x.getInt(0, 1),
                x.getLong(2, 2),
                x.getScalar(1, 1)));
    table.add(
        "to Java arrays",
        COMMON,
        "[3,4]",
        x ->
            List.of(
                x.toDoubleMatrix(),
                x.toFloatMatrix(),
                x.toIntMatrix(),
                x.getRow(1).toDoubleVector(),
                x.getColumn(1).toLongVector()));
    table.add("toString", ALL, "[2,3]", INDArray::toString);
    table.add(
        "large integers",
        List.of("i64"),
        "[2]=9007199254740993,-9223372036854775807",
        x -> List.of(x.dup(), x.add(x.sub(x)), x.toLongVector()));
    table.add("strings", in -> Nd4j.create("alpha", "", "two words"));
  }
}
