package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.listeners.impl.ScoreListener;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.scalar.RectifiedLinearDerivative;
import org.nd4j.linalg.api.ops.impl.shape.Transpose;
import org.nd4j.linalg.api.ops.impl.transforms.gradient.Relu6Derivative;
import org.nd4j.linalg.api.ops.random.custom.RandomShuffle;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;

/** Calls whose arguments ND4J's classes lose. The right values are by definition. */
class RepairedArgumentsTest {
  private final INDArray matrix = Nd4j.createFromArray(new double[][] {{1, 5, 3}, {1, 4, 6}});

  @Test
  void topKTakesKAndWhetherToSort() throws Exception {
    assertEquals(rows(2, 5, 3, 6, 4), Nd4j.nn().topK(matrix, 2, true)[0]);
    assertEquals(rows(2, 5, 3, 4, 6), Nd4j.nn().topK(matrix, 2, false)[0]);
    assertGraphGives(rows(2, 5, 3, 6, 4), matrix, (sd, x) -> sd.nn().topK(x, 2, true)[0]);
  }

  @Test
  void logSoftmaxTakesItsAxis() {
    assertEquals(Math.log(0.5), Nd4j.nn().logSoftmax(matrix, 0).getDouble(0, 0), 1e-12);
  }

  @Test
  void svdAndRepeatWorkOnArrays() {
    assertEquals(
        Nd4j.createFromArray(4.0, 3.0), Nd4j.linalg().svd(rows(2, 3, 0, 0, 4), true, false));
    INDArray counts = Nd4j.createFromArray(0, 2, 1);
    INDArray repeated = rows(2, 5, 5, 3, 4, 4, 6);
    assertEquals(repeated, new NDBase().repeat(matrix, counts, 1));
  }

  @Test
  void upsamplingTakesItsFormat() throws Exception {
    INDArray volume = Nd4j.ones(DataType.DOUBLE, 1, 1, 1, 1, 3);
    INDArray channelsLast = Nd4j.ones(DataType.DOUBLE, 1, 2, 2, 2, 3);
    assertEquals(channelsLast, Nd4j.cnn().upsampling3d(volume, false, 2, 2, 2));
    assertArrayEquals(
        new long[] {1, 1, 2, 2, 6}, Nd4j.cnn().upsampling3d(volume, true, 2, 2, 2).shape());
    assertGraphGives(channelsLast, volume, (sd, x) -> sd.cnn().upsampling3d(x, false, 2, 2, 2));
  }

  @Test
  void tensorProductsTakeSeveralAxesAndRefuseToTranspose() {
    int[] both = {0, 1};
    SDVariable x = SameDiff.create().constant(matrix);
    assertEquals(Nd4j.scalar(88.0), x.getSameDiff().tensorMmul(x, x, both, both).eval());
    assertThrows(
        RuntimeException.class,
        () -> new NDBase().tensorMmul(matrix, matrix, both, both, true, false, false));
  }

  @Test
  void layoutsTakeOrRefuseAllTheirSizes() throws Exception {
    SameDiff graph = SameDiff.create();
    SDVariable cube = graph.constant(matrix.reshape(1, 2, 3));
    SDVariable turned = new Transpose(graph, cube, new int[] {1, 0, 2}).outputVariable();
    assertThrows(IllegalArgumentException.class, turned::eval);
    int[] none = {0, 0};
    assertGraphGives(
        matrix.reshape(2, 1, 3, 1),
        matrix.reshape(1, 2, 3, 1),
        (sd, x) -> sd.cnn().spaceToBatch(x, new int[] {2, 1}, none, none));
  }

  @Test
  void fillsKeepThePrecisionOfTheirType() {
    SameDiff sd = SameDiff.create();
    SDVariable one = sd.constant(Nd4j.createFromArray(1));
    assertEquals(0.1, sd.fill(one, DataType.DOUBLE, 0.1).eval().getDouble(0));
    assertEquals(0.1, sd.oneHot(one, 2, -1, 0.1, 0, DataType.DOUBLE).eval().getDouble(0, 1));
  }

  @Test
  void derivativesTakeTheirThresholds() {
    INDArray ones = Nd4j.onesLike(matrix);
    assertEquals(
        rows(2, 0, 1, 0, 0, 1, 1),
        Nd4j.exec(new RectifiedLinearDerivative(matrix, ones, null, 3.5))[0]);
    assertEquals(
        rows(1, 0, 1, 0), Nd4j.exec(new Relu6Derivative(matrix, ones, null, 3.5))[0].getRows(0));
  }

  @Test
  void bothSeedsCount() {
    INDArray deck = Nd4j.arange(50);
    INDArray shuffled = Nd4j.exec(new RandomShuffle(deck, 0, 5))[0];
    assertEquals(shuffled, Nd4j.exec(new RandomShuffle(deck, 0, 5))[0]);
    assertNotEquals(shuffled, Nd4j.exec(new RandomShuffle(deck, 0, 6))[0]);
  }

  @Test
  void aMaskOrAVectorPicksSlices() {
    assertEquals(Nd4j.createFromArray(5.0, 6.0), matrix.get(matrix.gt(4)));
    assertEquals(rows(1, 1, 4, 6), matrix.get(Nd4j.createFromArray(-1)));
    assertEquals(rows(2, 1, 0, 3, 1, 4, 0), matrix.put(matrix.gt(4), Nd4j.scalar(0)));
  }

  private static INDArray rows(int count, double... values) {
    return Nd4j.createFromArray(values).reshape(count, values.length / count);
  }

  /** Runs a graph compiled, in the interpreter, and after saving it. */
  private static void assertGraphGives(
      INDArray wanted, INDArray input, BiFunction<SameDiff, SDVariable, SDVariable> function)
      throws Exception {
    SameDiff sd = SameDiff.create();
    String name = function.apply(sd, sd.placeHolder("x", input.dataType(), input.shape())).name();
    Map<String, INDArray> feeds = Map.of("x", input);
    assertEquals(wanted, sd.outputSingle(feeds, name));
    ByteBuffer saved = sd.asFlatBuffers(true);
    assertEquals(wanted, SameDiff.fromFlatBuffers(saved).outputSingle(feeds, name));
    assertEquals(wanted, sd.output(feeds, List.of(new ScoreListener()), name).get(name));
  }
}
