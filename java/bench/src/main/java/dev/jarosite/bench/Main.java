package dev.jarosite.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs the benchmark and prints its tables. Ends with status 1 if a case loses to stock, a first
 * call is slow, or a result differs.
 */
public final class Main {
  private static final String USAGE =
      "usage: ./gradlew bench --args=\"[--torch PYTHON] [--chart FILE] [PREFIX...]\"\n"
          + "  --torch  a Python that has PyTorch; by default python3, if it does\n"
          + "  --chart  where to draw the chart, in SVG\n"
          + "  PREFIX   times only the cases whose names start so, and not threads or start-up\n"
          + "  --models [FILE [INPUT=1x3x224x224]...]...  alone, races only ONNX Runtime\n"
          + "  --first-calls  alone, times only a transformer's first calls";

  private static final List<String> THREADED =
      List.of("arithmetic.chain", "functions.tanh", "products.square", "inference.dense");
  private static final int START_UPS = 3;

  private Main() {}

  /** Takes the options that {@code --help} lists. */
  public static void main(String[] args) throws IOException {
    if (List.of(args).equals(List.of("--first-calls"))) {
      System.exit(Processes.printFirstCalls() ? 0 : 1);
    }
    if (args.length > 0 && args[0].equals("--models")) {
      System.exit(Processes.printModels(List.of(args).subList(1, args.length)) ? 0 : 1);
    }
    String python = null;
    Path chart = null;
    List<String> prefixes = new ArrayList<>();
    for (int i = 0; i < args.length; i++) {
      if (args[i].equals("--torch") && i + 1 < args.length) {
        python = args[++i];
      } else if (args[i].equals("--chart") && i + 1 < args.length) {
        chart = Path.of(args[++i]);
      } else {
        prefixes.add(args[i]);
      }
    }
    List<Case> cases = prefixes.isEmpty() ? Case.all() : named(prefixes);
    if (cases.isEmpty()) {
      System.out.println(USAGE);
      System.exit(prefixes.contains("--help") ? 0 : 2);
    }
    if (python == null && Processes.hasTorch("python3")) {
      python = "python3";
    }

    double[] limits = limits();
    Sweep small = Sweep.run(Size.SMALL, cases, python);
    Sweep large = Sweep.run(Size.LARGE, cases, python);
    printCases(small, large, limits);
    printFamilies(small, large);
    if (chart != null) {
      Files.writeString(chart, Chart.of(large));
    }
    printGrowth(large);
    if (prefixes.isEmpty()) {
      printThreads();
      printStartUp();
    }
    boolean modelsAgree = !prefixes.isEmpty() || Processes.printModels(List.of());
    boolean startsFast = !prefixes.isEmpty() || Processes.printFirstCalls();
    List<String> faults = new ArrayList<>(small.faults());
    faults.addAll(large.faults());
    System.out.println("\nCases that lose to stock or differ from it: " + faults.size());
    faults.forEach(System.out::println);
    System.exit(faults.isEmpty() && startsFast && modelsAgree ? 0 : 1);
  }

  private static List<Case> named(List<String> prefixes) {
    return Case.all().stream()
        .filter(each -> prefixes.stream().anyMatch(each.name::startsWith))
        .collect(Collectors.toList());
  }

  /** Returns the float operations and the bytes that the machine can do in a microsecond. */
  private static double[] limits() throws IOException {
    List<String> command = List.of("cargo", "bench", "--quiet", "--bench", "limits");
    List<String> lines = Processes.output(command);
    System.out.println("Limits of this machine: " + String.join(", ", lines));
    return lines.stream()
        .mapToDouble(line -> 1000 * Double.parseDouble(line.replaceFirst(" .*", "")))
        .toArray();
  }

  private static void printCases(Sweep small, Sweep large, double[] limits) {
    Table.begin(
        "Cases: microseconds, and times as fast as each peer",
        "Case",
        "Small",
        "Stock",
        "PyTorch",
        "Large",
        "Stock",
        "PyTorch",
        "Share of the limit");
    for (Case each : large.cases) {
      Timing timing = large.jarosite.get(each.name);
      boolean isTraffic = each.work == Case.Work.TRAFFIC;
      double share = timing.work / timing.micros / limits[isTraffic ? 1 : 0];
      Table.row(
          each.name,
          small.jarosite.get(each.name).micros,
          small.ratio(small.stock, each),
          small.ratio(small.torch, each),
          timing.micros,
          large.ratio(large.stock, each),
          large.ratio(large.torch, each),
          Double.isNaN(share) ? "" : Math.round(100 * share) + (isTraffic ? "% memory" : "% FMA"));
    }
  }

  private static void printFamilies(Sweep small, Sweep large) {
    Table.begin(
        "Families: geometric means of the ratios",
        "Family",
        "Small, stock",
        "Large, stock",
        "Small, PyTorch",
        "Large, PyTorch");
    for (String family : large.families()) {
      Table.row(
          family,
          small.ratio(small.stock, family),
          large.ratio(large.stock, family),
          small.ratio(small.torch, family),
          large.ratio(large.torch, family));
    }
  }

  private static void printGrowth(Sweep large) throws IOException {
    Set<String> seen = new HashSet<>();
    List<Case> firsts =
        large.cases.stream()
            .filter(each -> !NetworkCases.has(each) && seen.add(each.family))
            .collect(Collectors.toList());
    Sweep tenfold = Sweep.run(Size.TENFOLD, firsts, null);
    Table.begin("Ten times the work", "Case", "Times the cost", "Times as fast as stock");
    for (Case each : firsts) {
      Table.row(
          each.name,
          tenfold.jarosite.get(each.name).micros / large.jarosite.get(each.name).micros,
          tenfold.ratio(tenfold.stock, each));
    }
  }

  private static void printThreads() throws IOException {
    List<Case> cases = named(THREADED);
    cases.removeIf(each -> !THREADED.contains(each.name));
    Table.begin(
        "Throughput, over that of one caller on one thread",
        "Case",
        "Threads",
        "One caller",
        "A caller for each thread");
    Map<String, Timing> alone = Processes.time("jarosite", Size.LARGE, 1, 1, cases);
    int cores = Runtime.getRuntime().availableProcessors();
    for (int most = 2; most < 2 * cores; most *= 2) {
      int threads = Math.min(most, cores);
      Map<String, Timing> one = Processes.time("jarosite", Size.LARGE, 1, threads, cases);
      Map<String, Timing> many = Processes.time("jarosite", Size.LARGE, threads, threads, cases);
      for (String name : THREADED) {
        double micros = alone.get(name).micros;
        Table.row(name, threads, micros / one.get(name).micros, micros / many.get(name).micros);
      }
    }
  }

  private static void printStartUp() throws IOException {
    Table.begin(
        "Milliseconds from launch to the first op, at best of " + START_UPS,
        "Backend",
        "First run ever",
        "Later runs");
    for (String backend : List.of("jarosite", "stock")) {
      double first = Double.POSITIVE_INFINITY;
      double later = Double.POSITIVE_INFINITY;
      for (int i = 0; i < START_UPS; i++) {
        Path cache = Files.createTempDirectory("bench");
        first = Math.min(first, Processes.startUp(backend, cache));
        later = Math.min(later, Processes.startUp(backend, cache));
        try (Stream<Path> files = Files.walk(cache)) {
          for (Path file : files.sorted(Comparator.reverseOrder()).toArray(Path[]::new)) {
            Files.delete(file);
          }
        }
      }
      Table.row(backend, first, later);
    }
  }
}
