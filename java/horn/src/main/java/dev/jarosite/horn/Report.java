package dev.jarosite.horn;

import dev.jarosite.horn.internal.Team;
import java.io.PrintStream;
import java.util.Locale;

/** Prints a verbose job's progress: a line about once a second, and one at the end. */
final class Report {
  private static final long NANOS_A_LINE = 1_000_000_000;

  private final PrintStream out;
  private final String goal;
  private final long examplesEach;

  /** These three are of the time since the last line. */
  private long started = System.nanoTime();

  private long supersteps;
  private double loss;

  Report(PrintStream out, Descent descent, Team team, long done) {
    Settings settings = descent.settings;
    this.out = out;
    this.goal = settings.supersteps == Settings.UNLIMITED ? "" : "/" + settings.supersteps;
    this.examplesEach = (long) team.size() * settings.localSteps * settings.batchSize;
    out.printf(
        Locale.ROOT,
        "%d weights, %d examples, %d %s%s%n",
        descent.topology.weightCount(),
        team.examples(),
        team.size(),
        team.size() == 1 ? "worker" : "workers",
        done == 0 ? "" : ", resuming after superstep " + done);
  }

  void add(long done, float superstepLoss, boolean isLast) {
    supersteps++;
    loss += superstepLoss;
    long nanos = System.nanoTime() - started;
    if (nanos >= NANOS_A_LINE || isLast) {
      out.printf(
          Locale.ROOT,
          "superstep %d%s, loss %.4g, %.0f examples/s%n",
          done,
          goal,
          loss / supersteps,
          1e9 * supersteps * examplesEach / nanos);
      started += nanos;
      supersteps = 0;
      loss = 0;
    }
  }
}
