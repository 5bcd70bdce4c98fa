package dev.jarosite.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Starts the processes that are timed, one at a time. A backend is "jarosite" or "stock". */
final class Processes {
  /** Lets each library choose its own number of threads. */
  static final int ALL_THREADS = 0;

  private static final int NETWORK_WARM_MILLIS = 900;

  private Processes() {}

  static Map<String, Timing> time(
      String backend, Size size, int callers, int threads, List<Case> cases) throws IOException {
    Map<String, Timing> timings = new LinkedHashMap<>();
    // Networks take much longer than single ops to be compiled.
    Map<Boolean, List<Case>> kinds =
        cases.stream().collect(Collectors.partitioningBy(NetworkCases::has));
    for (Map.Entry<Boolean, List<Case>> kind : kinds.entrySet()) {
      List<String> left = kind.getValue().stream().map(each -> each.name).collect(toList());
      // Stock now and then kills its JVM. A case that it dies on twice running goes untimed.
      for (int deaths = 0; !left.isEmpty(); ) {
        List<String> command = java(backend);
        if (kind.getKey()) {
          command.add("-Dbench.warm=" + NETWORK_WARM_MILLIS);
        }
        command.addAll(List.of(Worker.class.getName(), size.name(), Integer.toString(callers)));
        command.addAll(left);
        timings.putAll(timings(lines(start(command, threads))));
        deaths = left.removeIf(timings::containsKey) ? 1 : deaths + 1;
        if (!left.isEmpty() && backend.equals("jarosite")) {
          throw new IOException("Jarosite failed on " + left.get(0));
        }
        if (deaths == 2) {
          System.out.println("Stock died twice on " + left.remove(0) + ", " + size);
          deaths = 0;
        }
      }
    }
    return timings;
  }

  static Map<String, Timing> timeTorch(String python, Size size, List<Case> cases)
      throws IOException {
    List<String> command = new ArrayList<>(List.of(python, System.getProperty("bench.torch")));
    for (Case each : cases) {
      if (!each.torch.isEmpty()) {
        command.addAll(
            List.of(each.name, size.substitute(each.operands), size.substitute(each.torch)));
      }
    }
    return timings(output(command));
  }

  static boolean hasTorch(String python) {
    try {
      output(List.of(python, System.getProperty("bench.torch"), "--check"));
      return true;
    } catch (IOException missing) {
      return false;
    }
  }

  /**
   * Returns the milliseconds from launch to a first result, with libraries unpacked to a folder.
   */
  static double startUp(String backend, Path cache) throws IOException {
    List<String> command = java(backend);
    command.add("-Djarosite.cache=" + cache.resolve("jarosite"));
    command.add("-Dorg.bytedeco.javacpp.cachedir=" + cache.resolve("javacpp"));
    command.add(FirstOp.class.getName());
    long start = System.nanoTime();
    Process process = start(command, ALL_THREADS);
    boolean hasPrinted = process.getInputStream().read() >= 0;
    long end = System.nanoTime();
    process.onExit().join();
    if (!hasPrinted) {
      throw new IOException(backend + " did not start");
    }
    return (double) (end - start) / 1e6;
  }

  /** Prints the table of {@link FirstCalls}, and returns whether it is within its limit. */
  static boolean printFirstCalls() throws IOException {
    List<String> command = java("jarosite");
    command.add(FirstCalls.class.getName());
    return succeeds(command);
  }

  /** Prints the race with ONNX Runtime, and returns whether the results agreed. */
  static boolean printModels(List<String> given) throws IOException {
    List<String> command = java("models");
    command.add("dev.jarosite.bench.ModelRace");
    command.addAll(given);
    return succeeds(command);
  }

  private static boolean succeeds(List<String> command) throws IOException {
    Process process = start(command, ALL_THREADS);
    lines(process).forEach(System.out::println);
    return process.exitValue() == 0;
  }

  /** Returns what a command prints, or throws if it fails. */
  static List<String> output(List<String> command) throws IOException {
    Process process = start(command, ALL_THREADS);
    List<String> lines = lines(process);
    if (process.exitValue() != 0) {
      throw new IOException(command.get(0) + " ended with status " + process.exitValue());
    }
    return lines;
  }

  private static List<String> lines(Process process) throws IOException {
    try (BufferedReader reader =
        new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8))) {
      List<String> lines = reader.lines().collect(toList());
      process.onExit().join();
      return lines;
    }
  }

  private static Map<String, Timing> timings(List<String> lines) {
    return lines.stream()
        .filter(Timing::isLine)
        .map(Timing::parse)
        .collect(Collectors.toMap(timing -> timing.name, timing -> timing));
  }

  private static List<String> java(String backend) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String crashes = "-XX:ErrorFile=" + Path.of(System.getProperty("java.io.tmpdir"), "hs_err_%p");
    String path = System.getProperty("bench." + backend);
    return new ArrayList<>(List.of(java, "-Xmx4g", crashes, "-cp", path));
  }

  private static Process start(List<String> command, int threads) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().keySet().removeIf(name -> name.matches("(OMP|MKL|OPENBLAS)_.*"));
    if (threads != ALL_THREADS) {
      builder.environment().put("OMP_NUM_THREADS", Integer.toString(threads));
    }
    return builder.start();
  }
}
