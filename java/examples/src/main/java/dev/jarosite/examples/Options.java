package dev.jarosite.examples;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A parsed command line. */
final class Options {
  static final String USAGE =
      String.join(
          System.lineSeparator(),
          "usage: addn",
          "       lenet [--data DIR] [--epochs N] [--seed N]",
          "  --data DIR   a folder with the four IDX files of Fashion-MNIST or MNIST, gzipped or"
              + " not",
          "               (default: an embedded sample of 4,000 + 1,000 images)",
          "  --epochs N   passes over the training images (default: 3)",
          "  --seed N     fixes the first weights and the order of the images (default: 123)");

  /** Null for the embedded sample. */
  final Path data;

  final int epochs;
  final long seed;

  /** Throws an {@link IllegalArgumentException} that names the word it cannot take. */
  Options(List<String> args) {
    boolean namesJob = !args.isEmpty() && !args.get(0).startsWith("-");
    if (namesJob && !args.get(0).equals("lenet")) {
      throw new IllegalArgumentException("wanted the job lenet, or addn alone, got " + args.get(0));
    }
    Map<String, String> values = new HashMap<>();
    for (int i = namesJob ? 1 : 0; i < args.size(); i += 2) {
      String option = args.get(i);
      if (!List.of("--data", "--epochs", "--seed").contains(option)) {
        throw new IllegalArgumentException("wanted --data, --epochs or --seed, got " + option);
      }
      if (i + 1 == args.size()) {
        throw new IllegalArgumentException(option + " wants a value");
      }
      values.put(option, args.get(i + 1));
    }
    data = values.containsKey("--data") ? Path.of(values.get("--data")) : null;
    epochs = positive("--epochs", values.getOrDefault("--epochs", "3"));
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
