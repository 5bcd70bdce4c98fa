package dev.jarosite.oracle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** Reads the files of cases. */
final class Cases {
  private static final Pattern CHOICE = Pattern.compile("[\\w.]+(\\|[\\w.]+)+");

  private Cases() {}

  /** Returns the lines of some files, once for each combination of their choices. */
  static Stream<String> in(String... files) {
    return Arrays.stream(files)
        .flatMap(Cases::lines)
        .filter(line -> !line.isEmpty() && !line.startsWith("#"))
        .flatMap(Cases::expand);
  }

  static Stream<DynamicTest> test(Consumer<String> check, String... files) {
    return in(files).map(line -> DynamicTest.dynamicTest(line, () -> check.accept(line)));
  }

  private static Stream<String> lines(String file) {
    try (InputStream in = Cases.class.getResourceAsStream(file + ".txt")) {
      return new String(in.readAllBytes(), UTF_8).replaceAll("\\R +", " ").lines();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Stream<String> expand(String line) {
    Matcher choice = CHOICE.matcher(line);
    if (!choice.find()) {
      return Stream.of(line);
    }
    return Arrays.stream(choice.group().split("\\|"))
        .flatMap(word -> expand(line.replace(choice.group(), word)));
  }
}
