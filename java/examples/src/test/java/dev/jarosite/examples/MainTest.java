package dev.jarosite.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.testing.OnnxFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MainTest {
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

  @ParameterizedTest
  @CsvSource({"lenet --epochs 1 --trainer, 2", "horn --epochs 5, 1"})
  void learnsTheEmbeddedSample(String line, int trainings) {
    assertEquals(0, run(line.split(" ")));
    String text = printed.toString(UTF_8);
    Matcher result = Pattern.compile("test accuracy (0\\.\\d+), \\d+ images/s\\R").matcher(text);
    for (int i = 0; i < trainings; i++) {
      assertTrue(result.find(), text);
      assertTrue(Double.parseDouble(result.group(1)) > 0.7, text);
    }
  }

  @Test
  void addsThreeConstants() {
    assertEquals(0, run("addn"));
    assertEquals(String.format("17%n17%n"), printed.toString(UTF_8));
  }

  @Test
  void reportsOnAModel(@TempDir Path folder) throws IOException {
    String path = Files.write(folder.resolve("dense.onnx"), OnnxFiles.dense()).toString();
    assertEquals(0, run("model", path, "batch=5"));
    String text = printed.toString(UTF_8);
    for (String part : List.of("x: FLOAT[batch, 3], fed as [5, 3]", "y: FLOAT[batch, 2]", " ms")) {
      assertTrue(text.contains(part), text);
    }
    assertFails(1, "wanted FLOAT[batch, 3]", "model", path, "x=2x4");
    assertFails(2, "got rows=2", "model", path, "rows=2");
    assertFails(1, "absent.onnx", "model", folder.resolve("absent.onnx").toString());
  }

  @Test
  void explainsABadCommandLine() {
    assertFails(2, "got alexnet", "alexnet");
    assertFails(2, "got --fast", "--fast");
    assertFails(2, "--data wants a value", "lenet", "--data");
    assertFails(2, "got 0", "lenet", "--epochs", "0");
  }

  @Test
  void namesMissingData(@TempDir Path folder) {
    assertFails(
        1, folder.resolve("train-images-idx3-ubyte").toString(), "--data", folder.toString());
  }

  private void assertFails(int status, String message, String... args) {
    assertEquals(status, run(args));
    assertTrue(printed.toString(UTF_8).contains(message), printed.toString(UTF_8));
  }

  private int run(String... args) {
    printed.reset();
    PrintStream out = new PrintStream(printed, true, UTF_8);
    return assertDoesNotThrow(() -> Main.run(List.of(args), out, out));
  }
}
