package dev.jarosite.nd4j.internal.samediff;

import static dev.jarosite.nd4j.internal.samediff.Sessions.compiled;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.internal.NativeOps;
import dev.jarosite.internal.Program;
import dev.jarosite.nd4j.SameDiffInspector;
import java.nio.LongBuffer;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

class SharedWeightsTest {
  private static final int SIZE = 2048;
  private static final long WEIGHT_BYTES = (long) SIZE * SIZE * Float.BYTES;
  private static final int THREADS = 8;

  private final INDArray weight = Nd4j.ones(DataType.FLOAT, 100);
  private final WeightWatch watch = new WeightWatch();

  private static SameDiff layer(INDArray weights) {
    SameDiff graph = SameDiff.create();
    SDVariable x = graph.placeHolder("x", DataType.FLOAT, -1, weights.size(0));
    x.mmul("y", graph.constant("w", weights)).add("z", 1);
    return graph;
  }

  /** Collected arrays are freed once a second. */
  private static long settledBytes() throws InterruptedException {
    System.gc();
    Thread.sleep(1300);
    return NativeOps.liveBytes();
  }

  /** Returns the bytes that calls add to a graph. */
  private static long serve() throws Exception {
    SameDiff graph = layer(Nd4j.ones(DataType.FLOAT, SIZE, SIZE));
    long before = settledBytes();
    CyclicBarrier start = new CyclicBarrier(THREADS);
    Callable<Float> caller =
        () -> {
          int batch = 1 + start.await();
          Map<String, INDArray> feed = Map.of("x", Nd4j.ones(DataType.FLOAT, batch, SIZE));
          return compiled(graph, feed, "y").getFloat(0) + compiled(graph, feed, "z").getFloat(0);
        };
    ExecutorService pool = Executors.newFixedThreadPool(THREADS);
    try {
      for (Future<Float> sum : pool.invokeAll(Collections.nCopies(THREADS, caller))) {
        assertEquals(2 * SIZE + 1, sum.get());
      }
      long bytes = settledBytes() - before;
      assertEquals(THREADS, graph.getSessions().size());
      return bytes;
    } finally {
      pool.shutdown();
    }
  }

  @Test
  void allThreadsShapesAndOutputsShareOneCopyThatGoesWithTheGraph() throws Exception {
    long before = settledBytes();
    assertEquals(1, (double) serve() / WEIGHT_BYTES, 0.5);
    long deadline = System.nanoTime() + 10_000_000_000L;
    while (settledBytes() - before > WEIGHT_BYTES / 2) {
      assertTrue(System.nanoTime() < deadline, "the graph's memory is freed");
    }
  }

  @Test
  void aWeightThatChangesLeavesTheOthersPacked() {
    SameDiff graph = layer(Nd4j.ones(DataType.FLOAT, 16, 16));
    SDVariable second = graph.var("second", Nd4j.ones(DataType.FLOAT, 16, 8));
    graph.getVariable("y").mmul("out", second);
    Map<String, INDArray> feed = Map.of("x", Nd4j.ones(DataType.FLOAT, 1, 16));
    for (int step = 1; step < 4; step++) {
      assertEquals(256 * step, compiled(graph, feed, "out").getFloat(0));
      second.getArr().addi(1);
    }
    String listing = SameDiffInspector.listing(graph, feed, "out");
    assertEquals(2, listing.lines().filter(line -> line.startsWith("input")).count(), listing);
  }

  @Test
  void aStampStandsForOneVersionAtRest() {
    long first = watch.stamp(weight, false);
    assertNotEquals(Program.FED, first);
    for (int call = 0; call < 100; call++) {
      assertEquals(first, watch.stamp(weight, false));
    }
    weight.addi(1);
    for (int call = 0; call < WeightWatch.LEAST_REST; call++) {
      assertEquals(Program.FED, watch.stamp(weight, false));
    }
    assertTrue(watch.stamp(weight, false) > first);
    weight.data().asNio();
    for (int call = 0; call < 100; call++) {
      assertEquals(Program.FED, watch.stamp(weight, false));
    }
  }

  @Test
  void aTrainingLoopSoonStopsPackingHoweverManyCallsAStepHas() {
    for (int calls : new int[] {1, 3, 10, 50}) {
      WeightWatch own = new WeightWatch();
      Set<Long> late = new HashSet<>();
      for (int step = 0; step < 20; step++) {
        for (int call = 0; call < calls; call++) {
          long stamp = own.stamp(weight, false);
          late.add(step < 5 ? Program.FED : stamp);
        }
        weight.addi(1);
      }
      assertEquals(Set.of(Program.FED), late);
    }
  }

  @Test
  void aSmallConstantWhoseAddressIsOutIsKnownByItsValues() {
    SameDiff graph = SameDiff.create();
    SDVariable shape = graph.constant(Nd4j.createFromArray(4L, 25L));
    graph.reshape("y", graph.placeHolder("x", DataType.FLOAT, 100), shape);
    LongBuffer sizes = shape.getArr().data().asNioLong();
    Map<String, INDArray> feed = Map.of("x", weight);
    assertArrayEquals(new long[] {4, 25}, compiled(graph, feed, "y").shape());
    String listing = SameDiffInspector.listing(graph, feed, "y");
    assertEquals(1, listing.lines().filter(line -> line.startsWith("input")).count(), listing);
    sizes.put(0, 50).put(1, 2);
    for (int call = 0; call < 20; call++) {
      assertArrayEquals(new long[] {50, 2}, compiled(graph, feed, "y").shape());
    }
  }
}
