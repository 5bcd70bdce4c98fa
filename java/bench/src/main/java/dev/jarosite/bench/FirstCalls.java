package dev.jarosite.bench;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Times the first call of a {@link Transformer} at a new length, and from a new thread. */
final class FirstCalls {
  /** A first call must cost less than so many repeated ones. */
  private static final double LIMIT = 2;

  private static final int LENGTH = 64;
  private static final long WARM_NANOS = 5_000_000_000L;
  private static final int TRIALS = 31;
  private static final int REPEATS = 5;

  private final Transformer model = new Transformer();

  private FirstCalls() {}

  /** Prints a table, and ends with status 1 if a ratio is over the limit. */
  public static void main(String[] args) {
    FirstCalls calls = new FirstCalls();
    Map<String, INDArray> feeds = Transformer.feeds(LENGTH);
    long start = System.nanoTime();
    while (System.nanoTime() - start < WARM_NANOS) {
      calls.millis(feeds);
    }
    Table.begin(
        "A SameDiff transformer: medians of " + TRIALS + " trials",
        "First call",
        "Milliseconds",
        "A repeated call",
        "Ratio",
        "Worst ratio");
    double length =
        row("At a new length", trial -> calls.trial(Transformer.feeds(LENGTH + 1 + trial)));
    double thread =
        row(
            "From a new thread",
            trial ->
                CompletableFuture.supplyAsync(
                        () -> calls.trial(feeds), task -> new Thread(task).start())
                    .join());
    System.exit(length < LIMIT && thread < LIMIT ? 0 : 1);
  }

  /** Returns the median ratio. */
  private static double row(String name, IntFunction<double[]> trial) {
    double[] firsts = new double[TRIALS];
    double[] repeats = new double[TRIALS];
    double[] ratios = new double[TRIALS];
    for (int i = 0; i < TRIALS; i++) {
      double[] times = trial.apply(i);
      firsts[i] = times[0];
      repeats[i] = times[1];
      ratios[i] = times[0] / times[1];
    }
    double worst = Arrays.stream(ratios).max().orElseThrow();
    Table.row(name, median(firsts), median(repeats), median(ratios), worst);
    return median(ratios);
  }

  /** Returns the time of one call, and the median of the next few. */
  private double[] trial(Map<String, INDArray> feeds) {
    double first = millis(feeds);
    double[] repeats = new double[REPEATS];
    Arrays.setAll(repeats, i -> millis(feeds));
    return new double[] {first, median(repeats)};
  }

  private double millis(Map<String, INDArray> feeds) {
    long start = System.nanoTime();
    model.output(feeds);
    return (double) (System.nanoTime() - start) / 1e6;
  }

  private static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }
}
