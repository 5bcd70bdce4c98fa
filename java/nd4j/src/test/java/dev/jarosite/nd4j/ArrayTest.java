package dev.jarosite.nd4j;

import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.nd4j.internal.array.Layouts;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.bytedeco.javacpp.FloatPointer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.exception.ND4JOpProfilerException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;
import org.nd4j.linalg.profiler.ProfilerConfig;

class ArrayTest {
  /** Returns 0, 1, 2, ... in c order. */
  static INDArray counting(long... shape) {
    double[] values = new double[(int) Layouts.length(shape)];
    Arrays.setAll(values, i -> i);
    return Nd4j.create(values, shape, DataType.FLOAT);
  }

  static void assertValues(INDArray array, double... expected) {
    assertArrayEquals(expected, array.dup('c').data().asDouble());
  }

  @AfterEach
  void stopProfiling() {
    Nd4j.getExecutioner().setProfilingConfig(ProfilerConfig.builder().build());
  }

  @Test
  void viewsReportStocksLayouts() {
    INDArray matrix = counting(3, 4);
    assertArrayEquals(new long[] {2, 4, 3, 1, 4, 8192, 1, 102}, matrix.transpose().shapeInfoJava());
    assertArrayEquals(new long[] {1, 3, 4, 8192, 4, 99}, matrix.getColumn(1).shapeInfoJava());
    assertEquals(9, matrix.getColumn(1).data().length());
    INDArray block = matrix.get(NDArrayIndex.all(), NDArrayIndex.interval(1, 3));
    assertArrayEquals(
        new long[] {2, 3, 2, 4, 1, 8192, 0, 99}, block.shapeInfoDataBuffer().asLong());
    assertEquals(matrix.data().address(), block.data().address());
    assertEquals(matrix.data().address() + 4, block.data().addressPointer().address());
    assertArrayEquals(new long[] {2, 0, 3, 0, 0, 8200, 0, 99}, Nd4j.create(0, 3).shapeInfoJava());
  }

  /** The profiler sends every call through ND4J's own methods and op objects. */
  @Test
  void directCallsAgreeWithOpObjects() {
    List<UnaryOperator<INDArray>> calls =
        List.of(
            a -> a.add(a),
            a -> a.rsub(a.getRow(1)),
            a -> a.rdiv(2),
            a -> a.mul(2L),
            a -> a.dup().assign(7),
            a -> a.subRowVector(a.getRow(0)),
            a -> a.rdivColumnVector(a.getColumn(1, true)),
            a -> a.dup('f').muliColumnVector(a.getColumn(2, true)),
            a -> a.mmul(a.transpose()),
            a -> a.castTo(DataType.INT16),
            a -> a.gte(5),
            a -> a.neq(a.dup()),
            a -> a.sum(0),
            a -> a.mean(true, -1),
            a -> a.norm2(),
            a -> Nd4j.scalar(a.maxNumber()));
    INDArray base = counting(4, 6).addi(1);
    for (INDArray array :
        List.of(
            base,
            base.dup('f'),
            base.get(NDArrayIndex.interval(1, 4), NDArrayIndex.interval(0, 2, 6)),
            base.castTo(DataType.DOUBLE))) {
      for (int i = 0; i < calls.size(); i++) {
        stopProfiling();
        INDArray direct = calls.get(i).apply(array);
        Nd4j.getExecutioner()
            .setProfilingConfig(ProfilerConfig.builder().checkElapsedTime(true).build());
        INDArray general = calls.get(i).apply(array);
        assertArrayEquals(general.shapeInfoJava(), direct.shapeInfoJava(), "call " + i);
        assertEquals(general, direct, "call " + i);
      }
    }
  }

  @Test
  void panicsOnNanWhenAsked() {
    Nd4j.getExecutioner().setProfilingConfig(ProfilerConfig.builder().checkForNAN(true).build());
    INDArray zeros = Nd4j.zeros(3);
    assertThrows(ND4JOpProfilerException.class, () -> zeros.div(zeros));
  }

  @Test
  void badInputThrowsAndTheNextCallWorks() {
    assertThrows(
        IllegalArgumentException.class,
        () -> Nd4j.ones(2).data().assign(new long[] {0}, new double[] {1}, true, 0));
    INDArray matrix = counting(2, 3);
    List<Executable> mistakes =
        List.of(
            () -> matrix.add(counting(4, 5)),
            () -> matrix.mmul(matrix),
            () -> matrix.sum(2),
            () -> matrix.getDouble(0, 3),
            () -> matrix.getRow(0).putScalar(3, 1),
            () -> matrix.getRow(-1),
            () -> matrix.get(NDArrayIndex.point(2)),
            () -> matrix.assign(counting(4)),
            () -> matrix.distance2(counting(3)),
            () -> Nd4j.pullRows(matrix, 1, new int[] {2}),
            () -> Nd4j.create(matrix.data(), 10, 10).sumNumber(),
            () -> matrix.data().getDouble(6),
            () -> Nd4j.create(DataType.FLOAT, 1L << 40, 1L << 40));
    for (int i = 0; i < mistakes.size(); i++) {
      assertRefused(RuntimeException.class, mistakes.get(i), "mistake " + i);
      assertEquals(15.0, matrix.sumNumber());
    }
  }

  @Test
  void viewsOfAClosedArrayThrow() {
    for (long columns : new long[] {2, 2000}) {
      INDArray matrix = counting(2, columns);
      INDArray row = matrix.getRow(1);
      matrix.close();
      assertTrue(row.wasClosed());
      assertRefused(IllegalStateException.class, () -> row.getDouble(0));
      assertRefused(IllegalStateException.class, () -> row.addi(1));
      assertRefused(IllegalStateException.class, () -> row.data().pointer());
    }
  }

  @Test
  void onlyUnsharedBuffersMayBeRecycled() {
    INDArray matrix = counting(2, 2);
    assertEquals(1, Nd4j.getExecutioner().useCount(matrix.data()));
    matrix.transpose();
    assertEquals(2, Nd4j.getExecutioner().useCount(matrix.data()));
  }

  @Test
  void distributionsSampleOnTheEngine() {
    Nd4j.getRandom().setSeed(12345);
    assertEquals(
        0.67935026f,
        Nd4j.getDistributions().createUniform(0, 1).sample(new long[] {3}).getFloat(0));
  }

  @Test
  void aPaddedArrayLiesInsideALargerOne() {
    long[] shape = {2, 3};
    long[] padding = {1, 2};
    INDArray inC = Nd4j.factory().create(DataType.FLOAT, shape, padding, padding, 'c', null);
    assertArrayEquals(new long[] {5, 1}, inC.stride());
    assertEquals(7, inC.offset());
    assertValues(inC.assign(2).sum(1), 6, 6);
    INDArray inF = Nd4j.factory().create(DataType.FLOAT, shape, padding, null, 'f', null);
    assertArrayEquals(new long[] {1, 3}, inF.stride());
    assertEquals(15, inF.data().length());
    assertThrows(
        IllegalArgumentException.class,
        () -> Nd4j.factory().create(DataType.FLOAT, shape, padding, shape, 'c', null));
  }

  @Test
  void scalarsAreGatheredExactly() {
    List<INDArray> scalars = List.of(Nd4j.scalar(Long.MAX_VALUE - 1), Nd4j.scalar(-3L));
    assertArrayEquals(
        new long[] {Long.MAX_VALUE - 1, -3}, Nd4j.create(scalars, new long[] {2}).toLongVector());
  }

  @Test
  void aliasesAPointer() {
    FloatPointer pointer = new FloatPointer(1, 2, 3);
    Nd4j.create(Nd4j.createBuffer(pointer, 3, DataType.FLOAT), 3).muli(2);
    assertEquals(6, pointer.get(2));
  }

  @Test
  void keepsTextAsUtf8() {
    INDArray text = Nd4j.create(List.of("año", "", "水", "d"), 2, 2);
    assertEquals("水", text.getString(2));
    assertEquals("水", text.get(NDArrayIndex.point(1)).getString(0));
    assertEquals(text, text.dup());
  }

  @Test
  void rearrangesSubTensors() {
    assertValues(Nd4j.pullRows(counting(3, 2), 1, new int[] {2, 0}), 4, 5, 0, 1);
    assertValues(Nd4j.sort(counting(2, 3), 1, false), 2, 1, 0, 5, 4, 3);
    assertValues(Nd4j.tear(counting(2, 2), 0)[1], 1, 3);
    assertValues(
        Transforms.allManhattanDistances(counting(2, 2), counting(3, 2), 1), 0, 4, 8, 4, 0, 4);

    INDArray features = counting(9, 1, 1).repeat(2, 2);
    INDArray labels = counting(9);
    Nd4j.shuffle(
        List.of(features, labels),
        new java.util.Random(1),
        List.of(new int[] {1, 2}, new int[] {0}));
    assertNotEquals(counting(9), labels);
    assertEquals(labels, features.mean(1, 2));
  }

  @Test
  void averagesIntoEveryInput() {
    INDArray first = counting(3);
    assertValues(Nd4j.averageAndPropagate(new INDArray[] {first, first.mul(3)}), 0, 2, 4);
    assertValues(Nd4j.accumulate(Nd4j.ones(3), new INDArray[] {first, first}), 1, 5, 9);
  }
}
