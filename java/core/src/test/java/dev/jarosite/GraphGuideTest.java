package dev.jarosite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the Java blocks of {@code docs/graphs.md} as one program, which must print its text. */
class GraphGuideTest {
  private static final String PROGRAM =
      "import dev.jarosite.*; import dev.jarosite.op.*; import java.io.*; import java.nio.*;"
          + " import java.nio.file.*; import java.util.*;"
          + " public class Guide { public static void run(Path folder, PrintStream out)"
          + " throws Exception { %s } }";

  @Test
  void examplesPrintWhatThePageShows(@TempDir Path folder) throws Exception {
    String page = Files.readString(Path.of(System.getProperty("jarosite.docs"), "graphs.md"));
    String code = blocks(page, "java").replace("System.out", "out");
    assertTrue(code.contains("addGradients"), code);
    Path source = Files.writeString(folder.resolve("Guide.java"), String.format(PROGRAM, code));
    Path api = Path.of(Graph.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    String[] arguments = {"-proc:none", "-cp", api.toString(), source.toString()};
    assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments));

    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    URL[] path = {folder.toUri().toURL()};
    try (URLClassLoader loader = new URLClassLoader(path, Graph.class.getClassLoader())) {
      loader
          .loadClass("Guide")
          .getMethod("run", Path.class, PrintStream.class)
          .invoke(null, folder, new PrintStream(printed, true, UTF_8));
    }
    assertEquals(
        blocks(page, "text").lines().collect(Collectors.toList()),
        printed.toString(UTF_8).lines().collect(Collectors.toList()));
  }

  private static String blocks(String page, String language) {
    return Pattern.compile("```" + language + "\\R(.*?)```", Pattern.DOTALL)
        .matcher(page)
        .results()
        .map(block -> block.group(1))
        .collect(Collectors.joining());
  }
}
