package dev.jarosite.nd4j.internal.samediff;

import static dev.jarosite.nd4j.internal.samediff.Sessions.assertAsInterpreted;
import static dev.jarosite.nd4j.internal.samediff.Sessions.compiled;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.shape.Concat;
import org.nd4j.linalg.factory.Nd4j;

/** Random ops, strings, empty arrays and integers run in the engine, as the interpreter has it. */
class OpKindsTest {
  private final SameDiff graph = SameDiff.create();
  private final SDVariable input = graph.placeHolder("x", DataType.FLOAT, -1, 3);
  private final Map<String, INDArray> feed =
      Map.of("x", Nd4j.createFromArray(new float[][] {{1, -2, 3}, {4, 5, -6}}));

  private void assertAll(Map<String, INDArray> feeds, SDVariable... outputs) {
    for (SDVariable output : outputs) {
      assertAsInterpreted(graph, feeds, output.name());
    }
  }

  @Test
  void aSeedGivesTheInterpretersDrawsAloneAndTogether() {
    SDVariable[] draws = {
      graph.random.uniform(-1, 1, DataType.FLOAT, 2, 3),
      graph.nn.dropout(input.add(1).permute(1, 0), 0.5).permute(1, 0),
      graph.random.normal(0, 2, DataType.FLOAT, 2, 3),
      graph.random.bernoulli(0.5, DataType.FLOAT, 2, 3),
      graph.nn.dropout(input, 0.7),
      graph.random.exponential(2, DataType.FLOAT, 2, 3),
      graph.random.binomial(5, 0.5, DataType.FLOAT, 2, 3).castTo(DataType.FLOAT),
      graph.random.logNormal(0, 1, DataType.FLOAT, 2, 3).castTo(DataType.FLOAT),
      graph.random.normalTruncated(0, 1, DataType.FLOAT, 2, 3).castTo(DataType.FLOAT),
      graph.random.uniform(-1, 1, DataType.FLOAT, 2, 3)
    };
    assertAll(feed, draws);
    assertAll(feed, graph.stack(0, draws), graph.random.normal(0, 1, DataType.DOUBLE, 4));
    assertAll(feed, graph.zerosLike(draws[0]).add(draws[2]));
  }

  @Test
  void eachCallDrawsAnewAndItsDrawsCanBeReadBack() {
    SDVariable first = graph.random.uniform("first", 0, 1, DataType.FLOAT, 3);
    SDVariable second = graph.random.uniform("second", 0, 1, DataType.FLOAT, 3);
    first.sub("gap", second);
    INDArray earlier = compiled(graph, feed, "gap");
    INDArray gap = compiled(graph, feed, "gap");
    assertNotEquals(earlier, gap);
    assertEquals(gap, first.getArr().sub(second.getArr()));
  }

  @Test
  void stringsAreReadAfreshInEachCall() {
    SDVariable words = graph.placeHolder("words", DataType.UTF8, -1);
    new Concat(graph, 0, graph.constant(Nd4j.create("ä", "")), words)
        .outputVariable()
        .rename("joined");
    for (String word : List.of("one", "another", "ä")) {
      INDArray joined = compiled(graph, Map.of("words", Nd4j.create(word, "z")), "joined");
      assertEquals(4, joined.length());
      assertEquals(
          List.of("ä", "", word, "z"),
          List.of(
              joined.getString(0), joined.getString(1), joined.getString(2), joined.getString(3)));
    }
  }

  @Test
  void sizesMayDependOnValuesOrBeZero() {
    SDVariable found = graph.where(input.gt(3.5));
    SDVariable[] outputs = {
      found, graph.shape(found), graph.gatherNd(input, found).mul(2), input.sum(0), input.add(input)
    };
    assertAll(feed, outputs);
    assertAll(Map.of("x", Nd4j.ones(DataType.FLOAT, 4, 3).mul(9)), outputs);
    assertAll(Map.of("x", Nd4j.zeros(DataType.FLOAT, 2, 3)), found, outputs[1]);
    assertAll(Map.of("x", Nd4j.zeros(DataType.FLOAT, 0, 3)), outputs[3], outputs[4]);
  }

  @Test
  void legacyOpsOnIntegersHaveTheInterpretersTypes() {
    for (DataType type : List.of(DataType.INT8, DataType.INT32, DataType.INT64, DataType.UINT8)) {
      SDVariable x = graph.math.abs(input).castTo(type);
      assertAll(feed, x.add(3), x.mul(50), x.div(2), x.rsub(9), x.gt(2), graph.math.square(x));
      assertAll(feed, x.sum(1), x.max(), x.prod(0), x.mean(1), x.norm2(), graph.math.sqrt(x));
      assertAll(feed, graph.math.countNonZero(x, 0), graph.any(x.gt(5), 1), graph.math.sign(x));
    }
  }

  @Test
  void legacyLogicPairsElementsUp() {
    SDVariable flags = input.gt(0);
    SDVariable column = input.lt(4).reshape(6, 1);
    assertAll(feed, graph.math.xor(flags, input.lt(4)), graph.math.and(flags, column));
  }
}
