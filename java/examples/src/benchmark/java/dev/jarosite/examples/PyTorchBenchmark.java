package dev.jarosite.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.jarosite.horn.HornJob;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;

/** Times Horn's recipe here and in PyTorch. {@code docs/training.md} has the method. */
public final class PyTorchBenchmark {
  private static final int[][] WORKERS_AND_BATCH = {{2, 10}, {1, 10}, {2, 100}};
  private static final int PEER_STEPS = 3000;

  private PyTorchBenchmark() {}

  /** Takes a folder of MNIST's files, and a Python that has PyTorch. */
  public static void main(String[] args) throws IOException, InterruptedException {
    if (args.length != 2) {
      throw new IllegalArgumentException("wanted --args=\"MNIST_FOLDER PYTHON\"");
    }
    Images training = Images.load(Path.of(args[0]), "train");
    Images test = Images.load(Path.of(args[0]), "t10k");
    for (int[] setting : WORKERS_AND_BATCH) {
      int batch = setting[0] * setting[1];
      int steps = HornRecipe.STEPS;
      HornJob job = new HornJob();
      HornRecipe.describe(job);
      job.setWorkerCount(setting[0]);
      job.setBatchSize(setting[1]);
      job.setTrainingSet(training.rows(), training.classes());
      long start = System.nanoTime();
      job.waitForCompletion(false);
      double seconds = (System.nanoTime() - start) / 1e9;
      double speed = steps * batch / seconds;
      double peer = pyTorchSpeed(args[1], args[0], batch, PEER_STEPS);
      System.out.printf(
          Locale.ROOT,
          "%d x %d examples a step: accuracy %.4f in %.1f s, %.0f examples/s; PyTorch %.0f;"
              + " ratio %.2f%n",
          setting[0],
          setting[1],
          HornRecipe.accuracy(job.getNeuralNetwork(), test),
          seconds,
          speed,
          peer,
          speed / peer);
    }
  }

  private static double pyTorchSpeed(String python, String folder, int batch, int steps)
      throws IOException, InterruptedException {
    String script = System.getProperty("jarosite.pytorch.script");
    Process process =
        new ProcessBuilder(python, script, folder, String.valueOf(batch), String.valueOf(steps))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException(script + " failed");
    }
    return Double.parseDouble(printed);
  }
}
