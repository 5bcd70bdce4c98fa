package dev.jarosite.examples;

import dev.jarosite.Model;
import dev.jarosite.NodeCost;
import dev.jarosite.Tensor;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Prints what a model takes and gives, how long it takes, and where that time goes. */
final class ModelReport {
  private static final long TIMING_NANOS = 500_000_000;
  private static final int NODES_SHOWN = 10;

  private ModelReport() {}

  /** Returns 2 for a bad choice of sizes, and 1 if the model does not load or run. */
  static int run(String path, List<String> choices, PrintStream out, PrintStream err) {
    long start = System.nanoTime();
    try (Model model = Model.load(Path.of(path))) {
      out.printf(Locale.ROOT, "loaded in %.1f ms%n", (System.nanoTime() - start) / 1e6);
      Map<String, Tensor<?>> feeds;
      try {
        feeds = new SampleFeeds(model, choices).make();
      } catch (IllegalArgumentException | ArithmeticException e) {
        err.println(e.getMessage());
        return 2;
      }
      describe(model, feeds, out);
      time(model, feeds, out);
      return 0;
    } catch (NoSuchFileException e) {
      err.println("there is no file " + e.getFile());
    } catch (IOException e) {
      err.println(e.getMessage());
    } catch (IllegalArgumentException e) {
      err.println(e.getMessage());
      err.println("The inputs are made up. Choose their shapes as INPUT=1x3x224x224 or SIZE=8.");
    }
    return 1;
  }

  private static void describe(Model model, Map<String, Tensor<?>> feeds, PrintStream out) {
    out.println("inputs");
    feeds.forEach(
        (name, feed) ->
            out.printf(
                "  %s: %s, fed as %s%n",
                name, model.inputs().get(name), Arrays.toString(feed.shape())));
    out.println("outputs");
    model.outputs().forEach((name, spec) -> out.println("  " + name + ": " + spec));
  }

  private static void time(Model model, Map<String, Tensor<?>> feeds, PrintStream out) {
    double first = millisOfOneRun(model, feeds);
    List<Double> later = new ArrayList<>();
    for (long end = System.nanoTime() + TIMING_NANOS;
        later.isEmpty() || System.nanoTime() < end; ) {
      later.add(millisOfOneRun(model, feeds));
    }
    Collections.sort(later);
    out.printf(
        Locale.ROOT,
        "first run %.1f ms, then %.3f ms (the median of %d)%ncostliest nodes%n",
        first,
        later.get(later.size() / 2),
        later.size());
    List<NodeCost> costs = model.profile(feeds);
    costs.stream().limit(NODES_SHOWN).forEach(cost -> out.println("  " + cost));
  }

  private static double millisOfOneRun(Model model, Map<String, Tensor<?>> feeds) {
    long start = System.nanoTime();
    model.run(feeds).values().forEach(Tensor::close);
    return (System.nanoTime() - start) / 1e6;
  }
}
