package dev.jarosite.nd4j.internal.samediff;

import static dev.jarosite.nd4j.internal.samediff.Sessions.assertAsInterpreted;
import static dev.jarosite.nd4j.internal.samediff.Sessions.compiled;
import static dev.jarosite.nd4j.internal.samediff.Sessions.ranInEngine;
import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.autodiff.listeners.BaseListener;
import org.nd4j.autodiff.listeners.Operation;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArray;
import org.nd4j.linalg.factory.Nd4j;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ControlFlowTest {
  private final SameDiff graph = SameDiff.create();
  private final SDVariable count = graph.placeHolder("n", DataType.INT32);
  private final SDVariable zero = graph.constant(0);
  private final SDVariable rows = graph.var(Nd4j.createFromArray(new float[][] {{1, 2}, {3, 4}}));

  private static Map<String, INDArray> feed(int n) {
    return Map.of("n", Nd4j.scalar(n));
  }

  private static SDVariable[] all(SDVariable... variables) {
    return variables;
  }

  private int number(int n, SDVariable output) {
    return compiled(graph, feed(n), output.name()).getInt(0);
  }

  @Test
  void nestedConditionsTakeEachBranch() {
    SDVariable out =
        graph.ifCond(
            sd -> count.gt(0),
            sd -> sd.ifCond(inner -> count.gt(5), inner -> count.mul(10), inner -> count),
            sd -> count.neg());
    for (int n : new int[] {-3, 7, 2, -1, 9}) {
      assertEquals(n > 5 ? 10 * n : Math.abs(n), number(n, out));
    }
  }

  @Test
  void aBranchThatIsNotTakenNeitherRunsNorGivesOutputs() {
    SDVariable[] sides = graph.switchOp(count, count.lt(2));
    SDVariable row = graph.gather("row", rows, sides[1], 0);
    SDVariable other = sides[0].add("other", 1);
    assertEquals(Set.of("other"), graph.output(feed(9), row.name(), other.name()).keySet());
    assertTrue(ranInEngine(graph));
    assertEquals(Nd4j.createFromArray(3f, 4f), compiled(graph, feed(1), "row"));
  }

  @Test
  void loopsRunAnyNumberOfRounds() {
    SDVariable[] end =
        graph.whileLoop(
            all(zero, zero),
            (sd, v) -> v[0].lt(count),
            (sd, v) -> all(v[0].add(1), v[1].add(v[0])));
    for (int n : new int[] {4, 0, 1, 1000}) {
      assertEquals(n * (n - 1) / 2, number(n, end[1]));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anInterruptEndsAnEndlessLoopAndTheGraphGoesOn(boolean isInterpreted) {
    // Every number but 0 doubles until it passes 100.
    String end =
        graph.whileLoop(all(count), (sd, v) -> v[0].lt(100), (sd, v) -> all(v[0].mul(2)))[0].name();
    if (isInterpreted) {
      graph.addListeners(
          new BaseListener() {
            @Override
            public boolean isActive(Operation operation) {
              return true;
            }
          });
    }
    Thread.currentThread().interrupt();
    assertThrows(CancellationException.class, () -> graph.outputSingle(feed(0), end));
    assertTrue(Thread.interrupted());
    assertEquals(192, graph.outputSingle(feed(3), end).getInt(0));
    assertEquals(!isInterpreted, ranInEngine(graph));
  }

  @Test
  void loopsAndConditionsNest() {
    SDVariable[] end =
        graph.whileLoop(
            all(count, zero),
            (sd, v) -> v[0].gt(0),
            (sd, v) -> {
              SDVariable[] inner =
                  sd.whileLoop(
                      all(v[0], v[1]),
                      (unused, w) -> w[0].gt(0),
                      (unused, w) -> all(w[0].sub(1), w[1].add(1)));
              SDVariable sum = inner[1];
              return all(v[0].sub(1), sd.ifCond(s -> v[0].eq(2), s -> sum.add(100), s -> sum));
            });
    for (int n : new int[] {3, 1, 0, 10}) {
      assertEquals(n * (n + 1) / 2 + (n >= 2 ? 100 : 0), number(n, end[1]));
    }
  }

  @Test
  void aLoopEndsEvenIfItsBodyIgnoresItsVariables() {
    SDVariable[] end =
        graph.whileLoop(all(count), (sd, v) -> v[0].gt(0), (sd, v) -> all(zero.sub(7)));
    assertEquals(-7, number(3, end[0]));
    assertEquals(-1, number(-1, end[0]));
  }

  @Test
  void aVariableMayGrowInEachRound() {
    SDVariable[] end =
        graph.whileLoop(
            all(zero, rows),
            (sd, v) -> sd.math.and(v[0].lt(count), v[0].lt(4)),
            (sd, v) -> all(v[0].add(1), sd.concat(0, v[1], v[1].mul(2))));
    assertAsInterpreted(graph, feed(2), end[1].name());
    assertEquals(32, compiled(graph, feed(9), end[1].name()).size(0));
  }

  @Test
  void aValueInALoopIsNotReadBackAndAsAnOutputIsTheInterpreters() {
    SDVariable[] end =
        graph.whileLoop(
            all(count), (sd, v) -> v[0].gt(0), (sd, v) -> all(v[0].sub("less", 1)));
    assertEquals(0, number(3, end[0]));
    assertNull(graph.getArrForVarName("while/body/less"));
    assertEquals(2, graph.outputSingle(feed(3), "while/body/less").getInt(0));
    assertFalse(ranInEngine(graph));
  }

  @Test
  void controlDependenciesRunAndGuard() {
    SDVariable taken = graph.identity(graph.switchOp(count, count.gt(0))[1]);
    SDVariable doubled = rows.mul("doubled", 2);
    doubled.addControlDependency(taken);
    assertEquals(rows.getArr().mul(2), compiled(graph, feed(1), "doubled"));
    assertEquals(Map.of(), graph.output(feed(0), "doubled"));

    SDVariable seven = graph.constant("seven", 7);
    seven.addControlDependency(taken);
    assertEquals(8, number(1, seven.add("eight", 1)));
    assertEquals(Map.of(), graph.output(feed(0), "eight"));
  }

  @Test
  void tensorArraysAreWrittenAndReadInOrder() {
    TensorArray list = graph.tensorArray(DataType.FLOAT);
    SDVariable filled = list.unstack(rows, rows);
    SDVariable replaced = list.write(filled, 0, graph.constant(Nd4j.createFromArray(7f, 8f)));
    SDVariable appended = list.write(replaced, -1, graph.constant(Nd4j.createFromArray(5f, 6f)));
    SDVariable stack = list.stack(appended);
    assertEquals(
        Nd4j.createFromArray(new float[][] {{7, 8}, {3, 4}, {5, 6}}),
        compiled(graph, feed(0), stack.name()));
    SDVariable joined = list.concat(appended);
    joined.addControlDependency(appended);
    for (SDVariable read :
        all(stack, joined, list.read(appended, count.add(1)), list.size(appended))) {
      assertAsInterpreted(graph, feed(1), read.name());
    }
    SDVariable beyond = list.read(appended, count.add(1));
    assertRefused(IllegalStateException.class, () -> graph.outputSingle(feed(5), beyond.name()));
  }

  @Test
  void aLoopFillsATensorArray() {
    TensorArray list = graph.tensorArray(DataType.INT32);
    SDVariable[] end =
        graph.whileLoop(
            all(zero, graph.constant(0f)),
            (sd, v) -> v[0].lt(count),
            (sd, v) -> all(v[0].add(1), list.write(v[1], v[0], v[0].mul(v[0]))));
    String squares = list.stack(end[1]).name();
    assertEquals(Nd4j.createFromArray(0, 1, 4, 9), compiled(graph, feed(4), squares));
    assertEquals(Nd4j.createFromArray(0, 1), compiled(graph, feed(2), squares));
    assertEquals(20_000, compiled(graph, feed(20_000), squares).length());
  }

  @Test
  void aReadThatMayRaceAWriteIsTheInterpreters() {
    TensorArray list = graph.tensorArray(DataType.FLOAT);
    SDVariable first = list.write(rows, 0, rows);
    SDVariable early = list.read(first, zero);
    SDVariable late = list.stack(list.write(first, 1, rows));
    assertEquals(rows.getArr(), graph.output(feed(0), early.name(), late.name()).get(early.name()));
    assertFalse(ranInEngine(graph));
  }
}
