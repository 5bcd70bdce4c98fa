package dev.jarosite;

import static dev.jarosite.testing.Refusals.assertRefused;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.op.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class SessionThreadsTest {
  private static final int THREADS = 4;

  private final ExecutorService pool = Executors.newCachedThreadPool();
  private final Graph graph = new Graph();
  private final Ops ops = Ops.create(graph);

  @AfterEach
  void stopThreads() {
    pool.shutdownNow();
  }

  @Test
  void threadsBuildAndRunAtOnce() throws Exception {
    Session session = new Session(graph);
    Output<Integer> x = ops.placeholder(Integer.class, Shape.scalar());
    inParallel(
        thread -> {
          for (int i = 0; i < 100; i++) {
            Session.Runner runner = session.runner().feed(x, Tensors.create(thread));
            assertEquals(
                thread + i, runner.fetch(ops.add(x, ops.constant(i))).run().get(0).intValue());
          }
        });
  }

  @Test
  void noUpdateOfAVariableIsLost() throws Exception {
    Session session = new Session(graph);
    Output<Integer> count = ops.variable(Integer.class, Shape.scalar());
    Output<Integer> increment = ops.apply("AssignAdd", count, ops.constant(1));
    session.runner().addTarget(ops.assign(count, ops.constant(0))).run();
    inParallel(
        thread -> {
          for (int i = 0; i < 200; i++) {
            session.runner().addTarget(increment).run();
          }
        });
    assertEquals(THREADS * 200, session.runner().fetch(count).run().get(0).intValue());
  }

  @Test
  void aRunThatRacesWithCloseIsRightOrRefused() throws Exception {
    Output<Integer> x = ops.placeholder(Integer.class, Shape.make(-1));
    Output<Integer> sum = ops.sum(x, 0);
    int[] ones = new int[50_000];
    Arrays.fill(ones, 1);
    for (int round = 0; round < 40; round++) {
      Session session = new Session(graph);
      Tensor<Integer> fed = Tensors.create(ones);
      CountDownLatch running = new CountDownLatch(THREADS);
      AutoCloseable victim = round % 2 == 0 ? session : fed;
      Future<?> closing =
          pool.submit(
              () -> {
                running.await();
                victim.close();
                return null;
              });
      inParallel(
          thread ->
              assertRefused(
                  IllegalStateException.class,
                  () -> {
                    Session.Runner runner = session.runner().feed(x, fed).fetch(sum);
                    while (!Thread.interrupted()) {
                      assertEquals(ones.length, runner.run().get(0).intValue());
                      running.countDown();
                    }
                  }));
      closing.get();
    }
  }

  @Test
  void closingAGraphWaitsForItsSessions() throws Exception {
    Output<Integer> one = ops.constant(1);
    Session session = new Session(graph);
    Future<?> closing = pool.submit(graph::close);
    assertThrows(TimeoutException.class, () -> closing.get(400, MILLISECONDS));
    assertEquals(1, session.runner().fetch("Const").run().get(0).intValue());
    session.close();
    closing.get();
    assertRefused(IllegalStateException.class, one::shape);
  }

  @Test
  void aDroppedSessionDoesNotKeepAGraphOpen() throws Exception {
    new Session(graph).runner().fetch(ops.constant(1)).run();
    pool.submit(graph::close).get();
    assertRefused(IllegalStateException.class, graph::toGraphDef);
  }

  @Test
  void anInterruptEndsTheWait() {
    Session session = new Session(graph);
    Thread.currentThread().interrupt();
    graph.close();
    assertTrue(Thread.interrupted());
    session.close();
  }

  private void inParallel(IntConsumer work) throws Exception {
    List<Future<?>> futures = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      int thread = i;
      futures.add(pool.submit(() -> work.accept(thread)));
    }
    for (Future<?> future : futures) {
      future.get();
    }
  }
}
