package dev.jarosite.python;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/**
 * Imports a Keras file in a JVM of its own. HDF5's library trusts the offsets in a file, so a
 * damaged one can end the process that reads it.
 */
final class KerasRehearsal {
  /** Tells a crash on the file from a JVM that did not start. */
  private static final String BEGUN = "the import has begun";

  private KerasRehearsal() {}

  /** Throws if importing a file ends the process. */
  static void check(String file) throws IOException, InterruptedException {
    ProcessBuilder command =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:+SuppressFatalErrorMessage",
            "-XX:-CreateCoredumpOnCrash",
            "-XX:TieredStopAtLevel=1",
            KerasRehearsal.class.getName(),
            file);
    // The class path can be too long for a command line.
    command.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    Process child = command.redirectErrorStream(true).start();
    try (InputStream output = child.getInputStream()) {
      boolean begun = new String(output.readAllBytes(), ISO_8859_1).contains(BEGUN);
      if (begun && child.waitFor() != 0) {
        throw new IOException("it is damaged: HDF5's library crashes on it");
      }
    } finally {
      child.destroyForcibly();
    }
  }

  /** Exits with 0 whatever Java throws, since the real import will throw the same. */
  public static void main(String[] args) throws Exception {
    System.out.println(BEGUN);
    try {
      KerasFile.importNetwork(args[0]);
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }
}
