package dev.jarosite.horn;

import dev.jarosite.horn.internal.Averaging;
import dev.jarosite.horn.internal.FloatVector;
import dev.jarosite.horn.internal.Team;
import dev.jarosite.horn.internal.Worker;
import dev.jarosite.internal.NativeOps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/** Workers in this JVM, on no more threads than the engine may use. The caller works too. */
final class ThreadTeam implements Team {
  private final List<Worker> workers = new ArrayList<>();
  private final List<FloatVector> results = new ArrayList<>();
  private final long examples;
  private final int helpers;
  private final ExecutorService pool;

  ThreadTeam(Worker.Factory factory, int size, List<float[]> examples) {
    Team.checkShares(examples.size(), size);
    for (int index = 0; index < size; index++) {
      int first = index;
      float[][] share = new float[(examples.size() - first - 1) / size + 1][];
      Arrays.setAll(share, i -> examples.get(first + i * size));
      workers.add(factory.create(index, share));
    }
    this.examples = examples.size();
    this.helpers = Math.min(size, NativeOps.threads()) - 1;
    this.pool = Executors.newFixedThreadPool(Math.max(helpers, 1), ThreadTeam::newThread);
  }

  @Override
  public int size() {
    return workers.size();
  }

  @Override
  public long examples() {
    return examples;
  }

  @Override
  public void train(long superstep, FloatVector state) throws InterruptedException {
    if (size() == 1) {
      workers.get(0).train(superstep, state, state);
      return;
    }
    while (results.size() < size()) {
      results.add(FloatVector.allocate(state.length()));
    }
    AtomicInteger next = new AtomicInteger();
    Runnable work =
        () -> {
          for (int i = next.getAndIncrement(); i < size(); i = next.getAndIncrement()) {
            workers.get(i).train(superstep, state, results.get(i));
          }
        };
    List<Future<?>> helping = new ArrayList<>();
    for (int i = 0; i < helpers; i++) {
      helping.add(pool.submit(work));
    }
    work.run();
    for (Future<?> helper : helping) {
      await(helper);
    }
    Averaging.average(results, size(), state);
  }

  /** After a failure a helper may still be working. It then meets closed memory, and ends. */
  @Override
  public void close() {
    pool.shutdownNow();
    workers.forEach(Worker::close);
    results.forEach(FloatVector::close);
  }

  /** Throws what a helper threw, so that it does not matter which thread ran a worker. */
  private static void await(Future<?> helper) throws InterruptedException {
    try {
      helper.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error) {
        throw (Error) e.getCause();
      }
      if (e.getCause() instanceof RuntimeException) {
        throw (RuntimeException) e.getCause();
      }
      throw new IllegalStateException("a worker failed: " + e.getCause(), e);
    }
  }

  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(work, "horn-worker");
    thread.setDaemon(true);
    return thread;
  }
}
