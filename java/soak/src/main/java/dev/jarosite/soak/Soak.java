package dev.jarosite.soak;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps 200 threads at {@link Chores} beside a large live heap, and fails on a wrong result or a
 * growing resident size.
 */
public final class Soak {
  private static final int THREADS = 200;
  private static final int PERIODS = 10;
  private static final int SAMPLE_MILLIS = 100;

  /** How far the median of the last third may lie above that of the middle third. */
  private static final double MOST_GROWTH = 1.05;

  private static final AtomicLong DONE = new AtomicLong();
  private static volatile boolean stopping;

  private Soak() {}

  /** Takes the seconds to run, by default 600. It needs Linux, for the resident size. */
  public static void main(String[] args)
      throws IOException, InterruptedException, ExecutionException {
    long seconds = args.length == 0 ? 600 : Long.parseLong(args[0]);
    if (seconds < 1) {
      throw new IllegalArgumentException("wanted 1 second or more, got " + seconds);
    }
    LiveHeap heap = new LiveHeap();
    Models models = new Models();
    ExecutorService pool = Executors.newFixedThreadPool(THREADS);
    List<Future<?>> threads = new ArrayList<>();
    List<Long> sizes = new ArrayList<>();
    CountDownLatch start = new CountDownLatch(1);
    try {
      for (int seed = 0; seed < THREADS; seed++) {
        Chores chores = new Chores(models, seed);
        threads.add(pool.submit(() -> work(chores, start)));
      }
      start.countDown();
      for (int period = 1; period <= PERIODS; period++) {
        List<Long> recent = watch(seconds * 1000 / PERIODS, threads);
        sizes.addAll(recent);
        System.out.printf(
            "%d s: %d chores; resident MB: median %d, peak %d%n",
            seconds * period / PERIODS, DONE.get(), median(recent), Collections.max(recent));
      }
    } finally {
      stopping = true;
      start.countDown();
      pool.shutdown();
    }
    for (Future<?> thread : threads) {
      thread.get();
    }
    System.out.println(heap.describePauses());
    judge(sizes);
  }

  /** Threads that began at once would leave little time to the one that starts the rest. */
  private static Void work(Chores chores, CountDownLatch start) throws InterruptedException {
    start.await();
    while (!stopping) {
      chores.doOne();
      DONE.incrementAndGet();
    }
    return null;
  }

  /** Returns samples of the resident size, or throws what a thread threw. */
  private static List<Long> watch(long millis, List<Future<?>> threads)
      throws IOException, InterruptedException, ExecutionException {
    List<Long> sizes = new ArrayList<>();
    long start = System.nanoTime();
    do {
      Thread.sleep(SAMPLE_MILLIS);
      sizes.add(residentMegabytes());
      for (Future<?> thread : threads) {
        if (thread.isDone()) {
          thread.get();
        }
      }
    } while ((System.nanoTime() - start) / 1_000_000 < millis);
    return sizes;
  }

  /** The first third is left out, as the JIT and the caches are still filling. */
  private static void judge(List<Long> sizes) {
    int third = sizes.size() / 3;
    long middle = median(sizes.subList(third, 2 * third));
    long last = median(sizes.subList(2 * third, sizes.size()));
    String verdict =
        String.format(
            Locale.ROOT,
            "%d chores were right; the median resident size went from %d MB to %d MB",
            DONE.get(),
            middle,
            last);
    if (last > middle * MOST_GROWTH) {
      throw new AssertionError(verdict + ", which is not flat");
    }
    System.out.println(verdict);
  }

  private static long median(List<Long> sizes) {
    return sizes.stream().sorted().skip(sizes.size() / 2).findFirst().orElseThrow();
  }

  private static long residentMegabytes() throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
      if (line.startsWith("VmRSS:")) {
        return Long.parseLong(line.replaceAll("\\D", "")) / 1024;
      }
    }
    throw new IOException("/proc/self/status has no VmRSS");
  }
}
