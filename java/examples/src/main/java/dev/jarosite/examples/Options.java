package dev.jarosite.examples;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/** A parsed command line. */
final class Options {
  static final String USAGE =
      String.join(
          System.lineSeparator(),
          "usage: addn",
          "       model PATH [INPUT=1x3x224x224 | SIZE=N]...",
          "       embed FOLDER SENTENCE...",
          "       lenet [--data DIR] [--epochs N] [--seed N] [--trainer]",
          "       horn  [--data DIR] [--epochs N] [--seed N]",
          "       spark [--data DIR] [--epochs N] [--seed N] [--master URL]",
          "  --data DIR   a folder with the four IDX files of Fashion-MNIST or MNIST, gzipped or"
              + " not",
          "               (default: an embedded sample of 4,000 + 1,000 images)",
          "  --epochs N   passes over the training images (default: 3 for lenet, and otherwise",
          "               Horn's 12,000 batches for each worker)",
          "  --seed N     fixes the first weights and the order of the images (default: 123)",
          "  --trainer    trains as usual and then through Jarosite's Trainer, to compare the two",
          "  --master URL Spark's master, whose executors must see DIR (default: local[2])");

  final String job;

  /** Null for the embedded sample. */
  final Path data;

  final OptionalInt epochs;
  final long seed;
  final String master;
  final boolean usesTrainer;

  /** Throws an {@link IllegalArgumentException} that names the word it cannot take. */
  Options(List<String> words, Set<String> jobs) {
    List<String> args = new ArrayList<>(words);
    boolean namesJob = !args.isEmpty() && !args.get(0).startsWith("-");
    job = namesJob ? args.get(0) : "lenet";
    if (!jobs.contains(job)) {
      throw new IllegalArgumentException(
          "wanted lenet, horn, spark, model with a path, or addn alone, got " + job);
    }
    usesTrainer = job.equals("lenet") && args.remove("--trainer");
    Map<String, String> values = new HashMap<>();
    for (int i = namesJob ? 1 : 0; i < args.size(); i += 2) {
      String option = args.get(i);
      boolean isMaster = job.equals("spark") && option.equals("--master");
      if (!isMaster && !List.of("--data", "--epochs", "--seed").contains(option)) {
        throw new IllegalArgumentException("wanted an option of " + job + ", got " + option);
      }
      if (i + 1 == args.size()) {
        throw new IllegalArgumentException(option + " wants a value");
      }
      values.put(option, args.get(i + 1));
    }
    data = values.containsKey("--data") ? Path.of(values.get("--data")) : null;
    epochs =
        values.containsKey("--epochs")
            ? OptionalInt.of(positive("--epochs", values.get("--epochs")))
            : OptionalInt.empty();
    master = values.getOrDefault("--master", "local[2]");
    // ND4J takes a seed of 0 to mean the clock.
    seed = positive("--seed", values.getOrDefault("--seed", "123"));
  }

  private static int positive(String option, String text) {
    if (!text.matches("[1-9]\\d{0,8}")) {
      throw new IllegalArgumentException(
          option + " wants a number from 1 to 999999999, got " + text);
    }
    return Integer.parseInt(text);
  }
}
