package dev.jarosite.differential;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Runs a suite on stock, in a JVM of its own, with the class path in the system property {@code
 * jarosite.stock.classpath}. A call that crashes or hangs that JVM costs only its own answer.
 */
final class Stock {
  private static final long PATIENCE_SECONDS = 90;

  private Stock() {}

  /** The other JVM's entry. Takes a suite, the first case to run, and the file for the outcomes. */
  public static void main(String[] args) throws IOException {
    List<Case> cases = Suites.named(args[0]);
    try (ObjectOutputStream out =
        new ObjectOutputStream(new BufferedOutputStream(Files.newOutputStream(Path.of(args[2]))))) {
      Nd4j.getRandom();
      out.flush();
      for (Case call : cases.subList(Integer.parseInt(args[1]), cases.size())) {
        out.writeObject(
            call.onStock == null
                ? Outcome.failed("not asked")
                : Outcome.of(call.onStock, Layout.C));
        out.flush();
      }
    }
    Runtime.getRuntime().halt(0);
  }

  /** Returns an outcome for each of a suite's {@code count} cases. */
  static List<Outcome> run(String suite, int count) throws IOException, InterruptedException {
    List<Outcome> outcomes = new ArrayList<>();
    Path results = Files.createTempFile("stock", ".bin");
    Path log = Files.createTempFile("stock", ".log");
    try {
      while (outcomes.size() < count) {
        Files.write(results, new byte[0]);
        String ending = await(start(suite, outcomes.size(), results, log), results);
        if (Files.size(results) == 0) {
          throw new IOException("stock did not start:\n" + Files.readString(log));
        }
        // An earlier call may have damaged the heap, so only a fresh JVM's first call is blamed.
        if (!outcomes.addAll(read(results))) {
          outcomes.add(Outcome.failed(ending));
        }
      }
      return outcomes;
    } finally {
      Files.delete(results);
      Files.delete(log);
    }
  }

  private static Process start(String suite, int first, Path results, Path log) throws IOException {
    String classPath =
        Objects.requireNonNull(
            System.getProperty("jarosite.stock.classpath"), "jarosite.stock.classpath is not set");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(List.of("-XX:+SuppressFatalErrorMessage", "-XX:-CreateCoredumpOnCrash"));
    command.addAll(List.of("-cp", classPath, Stock.class.getName()));
    command.addAll(List.of(suite, Integer.toString(first), results.toString()));
    ProcessBuilder builder = new ProcessBuilder(command);
    // Some of stock's kernels race on several threads.
    builder.environment().put("OMP_NUM_THREADS", "1");
    return builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  /** Waits while results keep coming, and says how the process ended. */
  private static String await(Process process, Path results)
      throws IOException, InterruptedException {
    try {
      long size = 0;
      while (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
        if (Files.size(results) == size) {
          return "it hung";
        }
        size = Files.size(results);
      }
      return "it crashed with status " + process.exitValue();
    } finally {
      process.destroyForcibly().waitFor();
    }
  }

  private static List<Outcome> read(Path results) throws IOException {
    List<Outcome> outcomes = new ArrayList<>();
    try (ObjectInputStream in =
        new ObjectInputStream(new BufferedInputStream(Files.newInputStream(results)))) {
      while (true) {
        outcomes.add((Outcome) in.readObject());
      }
    } catch (EOFException e) {
      return outcomes;
    } catch (ClassNotFoundException e) {
      throw new IOException(e);
    }
  }
}
