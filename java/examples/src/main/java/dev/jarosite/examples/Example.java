package dev.jarosite.examples;

import java.io.IOException;
import java.io.PrintStream;
import java.util.Locale;

/** A job that learns to classify images. */
interface Example {
  /** Prints progress, and ends with {@link #printResult}. */
  void trainAndTest(Images training, Images test, Options options, PrintStream out)
      throws IOException, InterruptedException;

  static void printResult(PrintStream out, double accuracy, double imagesPerSecond) {
    out.printf(Locale.ROOT, "test accuracy %.4f, %.0f images/s%n", accuracy, imagesPerSecond);
  }
}
