package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;

import dev.jarosite.testing.Refusals;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;
import org.nd4j.serde.binary.BinarySerde;

/** The kinds of fault that users reported of nd4j-native, across ops, types and layouts. */
class KnownPitfallsTest {
  private static final double NAN = Double.NaN;
  private static final NDBase BASE = new NDBase();

  enum Layout {
    C(matrix -> matrix),
    F(matrix -> matrix.dup('f')),
    TRANSPOSED(matrix -> matrix.transpose().dup('c').transpose()),
    INNER(
        matrix ->
            Nd4j.ones(matrix.dataType(), 2 * matrix.rows() + 1, matrix.columns() + 2)
                .get(interval(1, 2, 2 * matrix.rows() + 1), interval(1, matrix.columns() + 1))
                .assign(matrix));

    private final UnaryOperator<INDArray> arrange;

    Layout(UnaryOperator<INDArray> arrange) {
      this.arrange = arrange;
    }

    INDArray of(DataType type, int rows, double... values) {
      return arrange.apply(Nd4j.createFromArray(values).reshape(rows, -1).castTo(type));
    }
  }

  static List<Arguments> numbers() {
    List<Arguments> cases = new ArrayList<>();
    for (DataType type : DataType.values()) {
      for (Layout layout : type.isNumerical() ? Layout.values() : new Layout[0]) {
        cases.add(Arguments.of(type, layout));
      }
    }
    return cases;
  }

  static List<Arguments> floats() {
    List<Arguments> cases = numbers();
    cases.removeIf(each -> !((DataType) each.get()[0]).isFPType());
    return cases;
  }

  @ParameterizedTest
  @MethodSource("numbers")
  void operandsThatOverlapAreReadBeforeTheyAreWritten(DataType type, Layout layout) {
    Function<Function<INDArray, INDArray>, INDArray> after =
        change -> {
          INDArray x = layout.of(type, 3, 1, 2, 3, 4, 5, 6, 7, 8, 9);
          change.apply(x);
          return x;
        };
    assertValues(
        after.apply(x -> columns(x, 1, 3).assign(columns(x, 0, 2))), 1, 1, 2, 4, 4, 5, 7, 7, 8);
    assertValues(
        after.apply(x -> columns(x, 1, 3).addi(columns(x, 0, 2))), 1, 3, 5, 4, 9, 11, 7, 15, 17);
    assertValues(after.apply(x -> x.assign(x.transpose())), 1, 4, 7, 2, 5, 8, 3, 6, 9);
    assertValues(after.apply(x -> x.addi(x.transpose())), 2, 6, 10, 6, 10, 14, 10, 14, 18);
    assertValues(after.apply(x -> x.subiRowVector(x.getRow(0))), 0, 0, 0, 3, 3, 3, 6, 6, 6);
    assertValues(
        after.apply(x -> x.muliColumnVector(x.getColumn(0, true))),
        1,
        2,
        3,
        16,
        20,
        24,
        49,
        56,
        63);
    assertValues(after.apply(x -> x.putRow(2, x.getColumn(0))), 1, 2, 3, 4, 5, 6, 1, 4, 7);
    assertValues(after.apply(x -> x.sum(x.getRow(1), 1)), 1, 2, 3, 6, 15, 24, 7, 8, 9);
    assertValues(after.apply(x -> into(x, "reverse", x, 0)), 7, 8, 9, 4, 5, 6, 1, 2, 3);
    assertValues(after.apply(x -> into(x, "cumsum", x, 1, 0, 0)), 0, 0, 0, 1, 2, 3, 5, 7, 9);
    assertValues(after.apply(x -> into(x, "roll", x, 1)), 9, 1, 2, 3, 4, 5, 6, 7, 8);
  }

  @ParameterizedTest
  @MethodSource("floats")
  void aProductMayLandOnItsOperands(DataType type, Layout layout) {
    INDArray x = layout.of(type, 2, 1, 2, 3, 4);
    assertValues(x.mmuli(x), 7, 10, 15, 22);
    INDArray y = layout.of(type, 2, 1, 2, 3, 4);
    assertValues(layout.of(type, 2, 0, 1, 1, 0).mmul(y, y), 3, 4, 1, 2);
  }

  @ParameterizedTest
  @MethodSource("floats")
  void nanSortsLastAndExtremesSkipIt(DataType type, Layout layout) {
    INDArray x = layout.of(type, 2, NAN, 4, -2, 3, NAN, -7);
    assertValues(x.max(1), 4, 3);
    assertValues(x.min(0), 3, 4, -7);
    assertValues(x.argMax(1), 1, 0);
    assertValues(Nd4j.argMin(x, 0), 1, 0, 1);
    assertValues(Nd4j.sortWithIndices(x.dup(), 1, true)[0], 2, 1, 0, 2, 0, 1);
    assertValues(Nd4j.sort(x, 1, true), -2, 4, NAN, -7, 3, NAN);
    assertValues(Nd4j.sort(x.dup('c'), true), -7, -2, 3, 4, NAN, NAN);
  }

  @ParameterizedTest
  @MethodSource("floats")
  void functionsSaturate(DataType type, Layout layout) {
    INDArray x = layout.of(type, 2, -50_000, 50_000, 1024, 1024);
    assertValues(Transforms.sigmoid(x, true), 0, 1, 1, 1);
    assertValues(Transforms.tanh(x, true), -1, 1, 1, 1);
    assertValues(Transforms.softmax(x, true), 0, 1, 0.5, 0.5);
    assertValues(Transforms.softPlus(x, true), 0, x.getDouble(0, 1), 1024, 1024);
  }

  @ParameterizedTest
  @MethodSource("numbers")
  void viewsAreSavedAsTheirValues(DataType type, Layout layout) throws IOException {
    INDArray x = layout.of(type, 2, 1, 2, 3, 4, 5, 6);
    for (INDArray view : List.of(x, x.getColumn(1), x.getRow(1), columns(x, 1, 3))) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      Nd4j.write(view, new DataOutputStream(bytes));
      assertEquals(
          view, Nd4j.read(new DataInputStream(new ByteArrayInputStream(bytes.toByteArray()))));
      assertEquals(view, BinarySerde.toArray(BinarySerde.toByteBuffer(view)));
      if (type != DataType.BFLOAT16) {
        assertEquals(view, Nd4j.createNpyFromByteArray(Nd4j.toNpyByteArray(view)));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("numbers")
  void indicesAndLabelsOutOfRangeAreRefused(DataType type, Layout layout) {
    INDArray x = layout.of(type, 2, 1, 2, 3, 4);
    for (long wrong : new long[] {2, -9, 1L << 32, Long.MIN_VALUE}) {
      INDArray indices = Nd4j.createFromArray(0, wrong);
      assertRefused(() -> BASE.gather(x, indices, 1));
      assertRefused(() -> BASE.gatherNd(x, indices));
      assertRefused(() -> BASE.scatterAdd(x, indices, x));
      assertRefused(() -> BASE.scatterUpdate(x, indices, x));
      assertRefused(() -> BASE.invertPermutation(indices));
      assertRefused(() -> Nd4j.loss().sparseSoftmaxCrossEntropy(x.castTo(DataType.FLOAT), indices));
      assertValues(x, 1, 2, 3, 4);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"BYTE", "SHORT", "INT", "LONG"})
  void integerDivisionIsAsInNumPy(DataType type) {
    long least = -1L << (8 * type.width() - 1);
    INDArray x = Nd4j.createFromArray(least, 7).castTo(type);
    INDArray y = Nd4j.createFromArray(-1L, 0).castTo(type);
    for (String op : List.of("divide", "floordiv", "truncatediv")) {
      assertArrayEquals(new long[] {least, 0}, binary(op, x, y).toLongVector(), op);
    }
    for (String op : List.of("floormod", "mod")) {
      assertArrayEquals(new long[] {0, 0}, binary(op, x, y).toLongVector(), op);
    }
    assertArrayEquals(new long[] {0, 0}, x.fmod(y).toLongVector());
    assertArrayEquals(new long[] {0, 0}, x.div(0).toLongVector());
  }

  @ParameterizedTest
  @EnumSource(names = {"LONG", "UINT64"})
  void wideIntegersStayExact(DataType type) {
    long big = (1L << 60) + 1;
    INDArray x = Nd4j.createFromArray(big + 1, big, 2).castTo(type);
    assertEquals(big + 1, x.max().getLong(0));
    assertEquals(0, x.argMax().getLong(0));
    assertEquals(2 * big + 3, x.sum().getLong(0));
    assertEquals(2 * big + 3, x.cumsum(0).getLong(2));
    assertEquals(big + 3, x.add(3L).getLong(1));
    assertEquals(3 * big, x.mul(3L).getLong(1));
    assertEquals(big, x.dup().assign(big).getLong(2));
    assertEquals(2 * big + 3, x.sumNumber().longValue());
    assertEquals(big + 1, x.maxNumber().longValue());
    assertEquals(2.0, x.minNumber());
    assertEquals(big, x.getScalar(1).element());
    assertEquals(big + 2, x.reshape(3, 1).addRowVector(x.getScalar(1)).getLong(2, 0));
    assertEquals(big, x.reshape(1, 3).dup().putiColumnVector(x.getScalar(1)).getLong(0, 2));
    assertValues(x.eq(big), 0, 1, 0);
    assertValues(x.gt(big), 1, 0, 0);
    assertArrayEquals(new long[] {2, big, big + 1}, Nd4j.sort(x.dup(), true).toLongVector());
    assertNotEquals(x, x.add(Nd4j.createFromArray(1L, 0, 0).castTo(type)));
  }

  @ParameterizedTest
  @EnumSource(Layout.class)
  void wideIntegersAreMovedExactly(Layout layout) {
    long big = (1L << 60) + 1;
    INDArray one = Nd4j.scalar(big);
    INDArray corner = Nd4j.createFromArray(new int[][] {{1}, {1}});
    for (UnaryOperator<INDArray> put :
        List.<UnaryOperator<INDArray>>of(
            x -> x.put(3, one),
            x -> x.put(1, 1, big),
            x -> x.put(1, 1, one),
            x -> x.put(new int[] {1, 1}, one),
            x -> x.put(new INDArrayIndex[] {interval(1, 2), interval(1, 2)}, big),
            x -> x.put(corner, one.reshape(1)),
            x -> x.putRow(1, Nd4j.createFromArray(3, big)),
            x -> x.putColumn(1, Nd4j.createFromArray(2, big)))) {
      INDArray x = layout.of(DataType.INT64, 2, 1, 2, 3, 4);
      put.apply(x);
      assertArrayEquals(new long[][] {{1, 2}, {3, big}}, x.toLongMatrix());
      assertEquals(big, x.get(corner).getLong(0));
      assertEquals(big, x.getRow(1).get(Nd4j.createFromArray(0, 1)).getLong(1));
      assertEquals(big + 2, x.cumsum(0).getLong(1, 1));
      assertEquals(big, x.repeat(0, 2).getLong(3, 1));
      assertEquals(big, x.getRows(1, 1).getLong(1, 1));
      assertEquals(2 * big, x.addRowVector(x.getRow(1)).getLong(1, 1));
    }
    assertEquals(big, one.broadcast(2, 2).getLong(1, 1));
  }

  @ParameterizedTest
  @MethodSource("numbers")
  void aPutStaysWithinItsView(DataType type, Layout layout) {
    INDArray x = layout.of(type, 2, 1, 2, 3, 4, 5, 6);
    x.getRow(0).get(interval(1, 3)).putSlice(0, x.getRow(0).get(interval(0, 2)));
    columns(x, 0, 2).put(new int[] {1, 1}, Nd4j.scalar(9));
    assertRefused(() -> columns(x, 0, 2).put(new int[] {0, 2}, Nd4j.scalar(9)));
    assertValues(x, 1, 1, 2, 4, 9, 6);
    columns(x, 1, 3).put(new int[] {1}, Nd4j.scalar(7));
    assertValues(x, 1, 1, 2, 4, 7, 6);
  }

  @ParameterizedTest
  @MethodSource("numbers")
  void anElementIsFoundOrRefused(DataType type, Layout layout) {
    INDArray x = layout.of(type, 2, 1, 2, 3, 4, 5, 6);
    assertEquals(6, x.getDouble(-1, -1));
    assertEquals(3, x.getLong(0, -1));
    assertEquals(6, x.getDouble(-1));
    assertEquals(4, x.reshape(2, 3, 1).getInt(1));
    INDArray row = x.getRow(1);
    assertEquals(5, row.getInt(-2));
    assertEquals(6, row.getDouble(0, 2));
    row.putScalar(0, 1, 8);
    row.putScalar(-1, 9);
    assertValues(x, 1, 2, 3, 4, 8, 9);
    assertRefused(() -> x.getDouble(1, -4));
    assertRefused(() -> x.getDouble(0, 3, 0));
    assertRefused(() -> x.getRow(0, true).getDouble(new long[] {3}));
    assertRefused(() -> row.putScalar(-4, 0));
  }

  @ParameterizedTest
  @MethodSource("numbers")
  void aVectorOfRankOneServesAsAColumn(DataType type, Layout layout) {
    INDArray column = Nd4j.createFromArray(5, 7).castTo(type);
    assertValues(layout.of(type, 2, 1, 2, 3, 4).putiColumnVector(column), 5, 5, 7, 7);
    assertValues(layout.of(type, 2, 1, 2, 3, 4).addiColumnVector(column), 6, 7, 10, 11);
  }

  @Test
  void longReductionsDoNotStall() {
    int count = 20_000_000;
    try (INDArray ones = Nd4j.ones(DataType.FLOAT, count, 2)) {
      assertValues(ones.sum(0), count, count);
      assertValues(ones.mean(0), 1, 1);
      assertValues(ones.norm1(0), count, count);
      assertEquals(count, ones.getColumn(1).sumNumber().doubleValue());
      assertEquals(count, Nd4j.getBlasWrapper().dot(ones.getColumn(0), ones.getColumn(1)));
    }
    for (DataType type : List.of(DataType.FLOAT16, DataType.BFLOAT16)) {
      INDArray ones = Nd4j.ones(type, 8192, 2);
      assertValues(ones.sum(0), 8192, 8192);
      assertValues(ones.mean(0), 1, 1);
      assertValues(ones.cumsum(0).getRow(8191), 8192, 8192);
      assertValues(ones.transpose().mmul(ones), 8192, 8192, 8192, 8192);
    }
    assertValues(Nd4j.createFromArray(1e7f, 1e7f + 1, 1e7f + 2).var(0), 1);
  }

  private static INDArray columns(INDArray x, int from, int to) {
    return x.get(all(), interval(from, to));
  }

  private static INDArray binary(String op, INDArray x, INDArray y) {
    return Nd4j.exec(new DynamicCustomOp(op, new INDArray[] {x, y}, null))[0];
  }

  private static INDArray into(INDArray result, String op, INDArray x, int... integers) {
    return Nd4j.exec(
        DynamicCustomOp.builder(op)
            .addInputs(x)
            .addOutputs(result)
            .addIntegerArguments(integers)
            .build())[0];
  }

  private static void assertRefused(Executable call) {
    Refusals.assertRefused(RuntimeException.class, call);
  }

  private static void assertValues(INDArray got, double... wanted) {
    assertArrayEquals(wanted, got.castTo(DataType.DOUBLE).dup('c').data().asDouble());
  }
}
