package dev.jarosite.nd4j.internal.samediff;

import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

class PlannedSessionTest {
  private final INDArray weights = Nd4j.createFromArray(new float[][] {{1, 2}, {3, 4}});
  private final Map<String, INDArray> feed =
      Map.of("x", Nd4j.createFromArray(new float[][] {{1, 1}}));
  private final SameDiff graph = SameDiff.create();
  private final SDVariable input = graph.placeHolder("x", DataType.FLOAT, -1, 2);
  private final SDVariable shift = graph.constant("shift", Nd4j.createFromArray(10f, 20f));
  private final SDVariable product = input.mmul("product", graph.var("w", weights));
  private final SDVariable result = graph.nn.relu("y", product.add("sum", shift), 0);

  private static boolean ranOnPlan(SameDiff graph) {
    return ((PlannedSession) graph.getSessions().get(Thread.currentThread().getId())).ranOnPlan();
  }

  private void assertPlanned(float... wanted) {
    assertArrayEquals(wanted, graph.outputSingle(feed, "y").ravel().toFloatVector());
    assertTrue(ranOnPlan(graph));
  }

  @Test
  void weightsAndConstantsAreSeenHoweverTheyChange() {
    assertPlanned(14, 26);
    graph.getArrForVarName("w").muli(2);
    assertPlanned(18, 32);
    graph.getArrForVarName("w").data().asNioFloat().put(0, 0);
    assertPlanned(16, 32);
    shift.getArr().putScalar(0, -100);
    assertPlanned(0, 32);
    graph.associateArrayWithVariable(Nd4j.zeros(DataType.FLOAT, 2, 2), "w");
    assertPlanned(0, 20);
  }

  @Test
  void weightsThatHaveRestedAreStillWatched() {
    INDArray stored = graph.getArrForVarName("w");
    for (int round = 0; round < 3; round++) {
      for (int call = 0; call < 8; call++) {
        assertPlanned(14 + 2 * round, 26);
      }
      stored.getColumn(0).addi(1);
    }
    stored.assign(Nd4j.createFromArray(new float[][] {{1, 2}, {3, 4}}));
    for (int call = 0; call < 8; call++) {
      assertPlanned(14, 26);
    }
    stored.permutei(1, 0);
    assertPlanned(13, 27);
  }

  @Test
  void changedGraphsAndShapesAreSeen() {
    assertPlanned(14, 26);
    graph.getVariableOutputOp("sum").replaceArg(1, input);
    assertPlanned(5, 7);
    INDArray batch = graph.outputSingle(Map.of("x", Nd4j.eye(2)), "y");
    assertArrayEquals(new float[] {2, 2, 3, 5}, batch.ravel().toFloatVector());
  }

  @Test
  void resultsBelongToTheCallerAndIntermediatesCanStillBeRead() {
    INDArray first = graph.outputSingle(feed, "y");
    assertArrayEquals(
        new float[] {4, 6}, graph.getArrForVarName("product").ravel().toFloatVector());
    graph.outputSingle(Map.of("x", Nd4j.zeros(DataType.FLOAT, 1, 2)), "y");
    assertArrayEquals(new float[] {14, 26}, first.ravel().toFloatVector());
  }

  @Test
  void anIntermediateIsNotMadeUpFromInputsThatHaveChanged() {
    graph.outputSingle(feed, "y");
    feed.get("x").addi(1);
    assertNull(graph.getArrForVarName("product"));
  }

  @Test
  void theSessionsOfDeadThreadsAreDropped() throws InterruptedException {
    for (int i = 0; i < 20; i++) {
      Thread thread = new Thread(() -> graph.outputSingle(feed, "y"));
      thread.start();
      thread.join();
    }
    assertTrue(graph.getSessions().size() <= 2, "those of this thread and of the last one");
  }

  @Test
  void gradientsRunOnPlans() {
    result.mul(3).sum().markAsLoss();
    INDArray gradient = graph.calculateGradients(feed, "w").get("w");
    assertArrayEquals(new float[] {3, 3, 3, 3}, gradient.ravel().toFloatVector());
    assertTrue(ranOnPlan(graph.getFunction("grad")));
  }

  @Test
  void shapesFromValuesAndRandomDrawsFallBackToTheInterpreter() {
    graph.where("found", result.gt(20));
    assertArrayEquals(new long[] {0, 1}, graph.outputSingle(feed, "found").ravel().toLongVector());
    assertFalse(ranOnPlan(graph));
    graph.random.exponential("drawn", 1, DataType.FLOAT, 3);
    assertEquals(3, graph.outputSingle(feed, "drawn").length());
    assertFalse(ranOnPlan(graph));
  }

  @Test
  void badCallsFailAndTheNextWorks() {
    assertThrows(IllegalArgumentException.class, () -> graph.outputSingle(Map.of(), "y"));
    assertRefused(
        RuntimeException.class, () -> graph.outputSingle(Map.of("x", Nd4j.ones(1, 3)), "y"));
    assertPlanned(14, 26);
  }
}
