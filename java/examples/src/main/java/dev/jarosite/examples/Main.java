package dev.jarosite.examples;

import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;

/** The command line of the examples. LeNet is plain DL4J, and runs on any backend. */
public final class Main {
  private Main() {}

  /** Exits with 2 for a bad command line, and with 1 for bad data. */
  public static void main(String[] args) throws InterruptedException {
    System.exit(run(List.of(args), System.out, System.err));
  }

  static int run(List<String> args, PrintStream out, PrintStream err) throws InterruptedException {
    return run(Map.of("lenet", LeNet::trainAndTest, "horn", HornRecipe::onThreads), args, out, err);
  }

  static int run(Map<String, Example> examples, List<String> args, PrintStream out, PrintStream err)
      throws InterruptedException {
    if (args.contains("--help")) {
      out.println(Options.USAGE);
      return 0;
    }
    if (args.equals(List.of("addn"))) {
      AddN.run(out);
      return 0;
    }
    if (args.size() > 1 && args.get(0).equals("model")) {
      return ModelReport.run(args.get(1), args.subList(2, args.size()), out, err);
    }
    Options options;
    try {
      options = new Options(args, examples.keySet());
    } catch (IllegalArgumentException e) {
      err.println(e.getMessage());
      err.println(Options.USAGE);
      return 2;
    }
    try {
      Images training = Images.load(options.data, "train");
      Images test = Images.load(options.data, "t10k");
      examples.get(options.job).trainAndTest(training, test, options, out);
      return 0;
    } catch (IOException | IllegalArgumentException e) {
      err.println(e.getMessage());
      return 1;
    }
  }
}
