package dev.jarosite.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Times cases on whichever backend is on the class path. */
final class Worker {
  private static final long WARM_NANOS = Long.getLong("bench.warm", 100) * 1_000_000;
  private static final long SLICE_NANOS = WARM_NANOS / 3;
  private static final int SLICES = 3;
  private static final long SETTLING_NANOS = Long.getLong("bench.settle", 2000) * 1_000_000;

  /** Keeps results from being optimised away. */
  static volatile Object sink;

  private Worker() {}

  /** Takes a size, a number of calling threads, and the names of cases. */
  public static void main(String[] args) throws InterruptedException, ExecutionException {
    Size size = Size.valueOf(args[0]);
    int callers = Integer.parseInt(args[1]);
    List<String> names = Arrays.asList(args).subList(2, args.length);
    ExecutorService threads = Executors.newFixedThreadPool(callers);
    try {
      List<Case> cases = Case.all();
      cases.removeIf(each -> !names.contains(each.name));
      // The compiler, and a backend's pool of memory, take a while to settle.
      for (long start = System.nanoTime(); System.nanoTime() - start < SETTLING_NANOS; ) {
        measure(cases.get(0), size, callers, threads);
      }
      for (Case each : cases) {
        System.out.println(measure(each, size, callers, threads).line());
      }
    } finally {
      threads.shutdown();
    }
  }

  /** Each caller has operands of its own. The time is that between calls of any of them. */
  private static Timing measure(Case each, Size size, int callers, ExecutorService threads)
      throws InterruptedException, ExecutionException {
    Callable<Timing> caller =
        () -> {
          INDArray[] arrays = each.arrays(size);
          Supplier<Object> call = each.prepare(size, arrays);
          Object first = call.get();
          double digest = each.work == Case.Work.RANDOM ? Double.NaN : digest(first);
          return new Timing(each.name, microsPerCall(call), digest, work(each, arrays, first));
        };
    List<Timing> timings = new ArrayList<>();
    for (Future<Timing> timing : threads.invokeAll(Collections.nCopies(callers, caller))) {
      timings.add(timing.get());
    }
    double rate = timings.stream().mapToDouble(timing -> 1 / timing.micros).sum();
    return new Timing(each.name, 1 / rate, timings.get(0).digest, timings.get(0).work);
  }

  /** The median of a few means, so that allocation and collection are paid for. */
  private static double microsPerCall(Supplier<Object> call) {
    double warm = meanNanos(call, WARM_NANOS);
    if (warm > SLICES * SLICE_NANOS) {
      return warm / 1000;
    }
    double[] means = new double[SLICES];
    Arrays.setAll(means, slice -> meanNanos(call, SLICE_NANOS));
    Arrays.sort(means);
    return means[SLICES / 2] / 1000;
  }

  private static double meanNanos(Supplier<Object> call, long span) {
    long start = System.nanoTime();
    long calls = 0;
    long elapsed;
    do {
      sink = call.get();
      calls++;
      elapsed = System.nanoTime() - start;
    } while (elapsed < span);
    return (double) elapsed / (double) calls;
  }

  static double digest(Object result) {
    return result instanceof Number
        ? ((Number) result).doubleValue()
        : ((INDArray) result).castTo(DataType.DOUBLE).norm2Number().doubleValue();
  }

  private static double work(Case each, INDArray[] operands, Object result) {
    long results = result instanceof INDArray ? ((INDArray) result).length() : 0;
    double weight = operands[0].dataType() == DataType.DOUBLE ? 2 : 1;
    switch (each.work) {
      case TRAFFIC:
        long written = results == 0 ? 0 : bytes((INDArray) result);
        return (double) (written + Arrays.stream(operands).mapToLong(Worker::bytes).sum());
      case PRODUCT:
        return weight * (double) (2 * results * operands[0].size(-1));
      case CONVOLUTION:
        long patch = operands[1].length() / operands[1].size(-1);
        return weight * (double) (2 * results * patch);
      default:
        return Double.NaN;
    }
  }

  private static long bytes(INDArray array) {
    return array.length() * array.data().getElementSize();
  }
}
