package dev.jarosite.nd4j.internal.samediff;

import static dev.jarosite.nd4j.internal.samediff.Sessions.ranInEngine;
import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.nd4j.SameDiffInspector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.impl.reduce.same.Sum;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.factory.Nd4j;

class CompiledSessionTest {
  private final INDArray weights = Nd4j.createFromArray(new float[][] {{1, 2}, {3, 4}});
  private final Map<String, INDArray> feed =
      Map.of("x", Nd4j.createFromArray(new float[][] {{1, 1}}));
  private final SameDiff graph = SameDiff.create();
  private final SDVariable input = graph.placeHolder("x", DataType.FLOAT, -1, 2);
  private final SDVariable shift = graph.constant("shift", Nd4j.createFromArray(10f, 20f));
  private final SDVariable product = input.mmul("product", graph.var("w", weights));
  private final SDVariable result = graph.nn.relu("y", product.add("sum", shift), 0);

  private void assertComputed(float... wanted) {
    assertArrayEquals(wanted, graph.outputSingle(feed, "y").ravel().toFloatVector());
    assertTrue(ranInEngine(graph));
  }

  @Test
  void weightsAndConstantsAreSeenHoweverTheyChange() {
    assertComputed(14, 26);
    graph.getArrForVarName("w").muli(2);
    assertComputed(18, 32);
    graph.getArrForVarName("w").data().asNioFloat().put(0, 0);
    assertComputed(16, 32);
    shift.getArr().putScalar(0, -100);
    assertComputed(0, 32);
    graph.associateArrayWithVariable(Nd4j.zeros(DataType.FLOAT, 2, 2), "w");
    assertComputed(0, 20);
  }

  @Test
  void weightsThatHaveRestedAreStillWatched() {
    INDArray stored = graph.getArrForVarName("w");
    for (int round = 0; round < 3; round++) {
      for (int call = 0; call < 8; call++) {
        assertComputed(14 + 2 * round, 26);
      }
      stored.getColumn(0).addi(1);
    }
    stored.assign(Nd4j.createFromArray(new float[][] {{1, 2}, {3, 4}}));
    for (int call = 0; call < 8; call++) {
      assertComputed(14, 26);
    }
    stored.permutei(1, 0);
    assertComputed(13, 27);
  }

  @Test
  void changedGraphsAndShapesAreSeen() {
    assertComputed(14, 26);
    graph.getVariableOutputOp("sum").replaceArg(1, input);
    assertComputed(5, 7);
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
  void gradientsRunInTheEngine() {
    result.mul(3).sum().markAsLoss();
    INDArray gradient = graph.calculateGradients(feed, "w").get("w");
    assertArrayEquals(new float[] {3, 3, 3, 3}, gradient.ravel().toFloatVector());
    assertTrue(ranInEngine(graph.getFunction("grad")));
  }

  @Test
  void whatOnlyTheInterpreterCanMeanGoesThereAndSaysWhy() {
    graph.assign("assigned", product, result);
    assertArrayEquals(
        new float[] {14, 26}, graph.outputSingle(feed, "assigned").ravel().toFloatVector());
    assertFalse(ranInEngine(graph));
    Exception refusal =
        assertThrows(
            UnsupportedOperationException.class,
            () -> SameDiffInspector.listing(graph, feed, "assigned"));
    assertTrue(refusal.getMessage().contains("Assign"), refusal.getMessage());
  }

  /** Shows the engine an axis that is out of range, until the interpreter asks for its shape. */
  private static final class TwoFaced extends Sum {
    TwoFaced(SameDiff graph, SDVariable x) {
      super(graph, x, new int[] {5});
    }

    @Override
    public List<LongShapeDescriptor> calculateOutputShape(OpContext context) {
      setDimensions(1);
      return super.calculateOutputShape(context);
    }
  }

  @Test
  void aRefusalThatTheInterpreterDoesNotShareIsAFault() {
    String total = new TwoFaced(graph, result).outputVariable().name();
    Exception fault = assertThrows(IllegalStateException.class, () -> graph.output(feed, total));
    assertTrue(fault.getMessage().startsWith("a fault in Jarosite's engine"), fault.getMessage());
    assertInstanceOf(IllegalArgumentException.class, fault.getCause());
  }

  @Test
  void theListingShowsFusedOpsAndSizesThatVary() {
    List<String> lines = List.of(SameDiffInspector.listing(graph, feed, "y").split("\n", 0));
    assertEquals(3, lines.size(), "an input, one node and an output: " + lines);
    assertFalse(lines.get(0).contains("[1, 2]"), lines.get(0));
    assertTrue(graph.getOps().containsKey(lines.get(1).replaceFirst(".*# ", "")), lines.get(1));
  }

  @Test
  void theProfileNamesOpsSlowestFirst() {
    graph.nn.softmax("shares", result, 1);
    Map<String, Duration> profile = SameDiffInspector.profile(graph, feed, "shares");
    assertEquals(2, profile.size(), profile.toString());
    assertTrue(profile.containsKey(graph.getVariableOutputOp("shares").getOwnName()));
    List<Duration> times = new ArrayList<>(profile.values());
    times.sort(Comparator.reverseOrder());
    assertEquals(times, new ArrayList<>(profile.values()));
  }

  @Test
  void badCallsFailAndTheNextWorks() {
    assertThrows(IllegalArgumentException.class, () -> graph.outputSingle(Map.of(), "y"));
    assertRefused(
        RuntimeException.class, () -> graph.outputSingle(Map.of("x", Nd4j.ones(1, 3)), "y"));
    assertComputed(14, 26);
  }
}
