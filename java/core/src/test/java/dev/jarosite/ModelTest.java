package dev.jarosite;

import static dev.jarosite.testing.OnnxFiles.FLOAT;
import static dev.jarosite.testing.OnnxFiles.input;
import static dev.jarosite.testing.OnnxFiles.node;
import static dev.jarosite.testing.OnnxFiles.output;
import static dev.jarosite.testing.Protobuf.message;
import static dev.jarosite.testing.Protobuf.number;
import static dev.jarosite.testing.Protobuf.text;
import static dev.jarosite.testing.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.op.Ops;
import dev.jarosite.testing.OnnxFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class ModelTest {
  private static final Map<String, Tensor<?>> FEEDS =
      Map.of("x", Tensor.create(new float[][] {{1, 2, 3}, {2, 0, -1}}));
  private static final float[][] PRODUCT = {{-8, 24}, {7, -10}};
  private static final float[][] Y = {{0, 24}, {7, 0}};

  @TempDir Path folder;

  @Test
  void declaresItsEndsAndRuns() throws IOException {
    Model model = Model.load(Files.write(folder.resolve("my model.onnx"), OnnxFiles.dense()));
    assertEquals("{x=FLOAT[batch, 3]}", model.inputs().toString());
    assertEquals(List.of("y", "product"), List.copyOf(model.outputs().keySet()));
    Map<String, Tensor<?>> results = model.run(FEEDS);
    assertArrayEquals(Y, results.get("y").copyTo(new float[2][2]));
    assertArrayEquals(PRODUCT, results.get("product").copyTo(new float[2][2]));
    assertEquals(Set.of("product"), model.run(FEEDS, List.of("product")).keySet());
    assertTrue(model.profile(FEEDS).stream().anyMatch(cost -> cost.type().equals("MatMul")));

    model.close();
    assertArrayEquals(Y, results.get("y").copyTo(new float[2][2]));
    assertSays(IllegalStateException.class, "closed", () -> model.run(FEEDS));
  }

  @Test
  void threadsShareAModelAtAnyBatchSize() throws IOException {
    Model model = Model.load(OnnxFiles.dense());
    IntStream.rangeClosed(1, 200).parallel().forEach(rows -> checkLastRow(model, rows));
  }

  private static void checkLastRow(Model model, int rows) {
    float[][] x = new float[rows][3];
    x[rows - 1][1] = rows;
    float[][] y = model.run(Map.of("x", Tensor.create(x))).get("y").copyTo(new float[rows][2]);
    assertArrayEquals(new float[] {3 * rows, 4 * rows}, y[rows - 1]);
  }

  @Test
  void frozenGraphIsToldItsEnds() throws IOException {
    Graph graph = new Graph();
    Ops ops = Ops.create(graph);
    ops.withName("y").neg(ops.withName("x").placeholder(Float.class, Shape.make(-1, 3)));
    byte[] frozen = graph.toGraphDef();
    assertSays(IOException.class, "[\"x\"] and [\"y\"]", () -> Model.load(frozen));
    Tensor<?> y = Model.load(frozen, List.of("x"), List.of("y")).run(FEEDS).get("y");
    assertArrayEquals(new float[] {-1, -2, -3}, y.copyTo(new float[2][3])[0]);
  }

  @Test
  void wrongFeedIsNamed() throws IOException {
    Model model = Model.load(OnnxFiles.dense());
    Map<String, Map<String, Tensor<?>>> cases =
        Map.of(
            "for the input `x`, got none", Map.of(),
            "among [x], got `image`", Map.of("image", FEEDS.get("x")),
            "FLOAT[batch, 3] for the input `x`, got FLOAT[1, 2]",
                Map.of("x", Tensor.create(new float[1][2])),
            "got INT64[1, 3]", Map.of("x", Tensor.create(new long[1][3])));
    cases.forEach(
        (words, feeds) ->
            assertSays(IllegalArgumentException.class, words, () -> model.run(feeds)));
  }

  @Test
  void allLackingOpsAreNamed() {
    byte[] model =
        OnnxFiles.model(
            input("x", FLOAT), node("Frob", "x", "a"), node("Blur", "a", "y"), output("y", FLOAT));
    assertSays(IOException.class, "lacks: Blur, Frob", () -> Model.load(model));
  }

  @Test
  void externalDataComesOnlyFromTheModelsFolder() throws IOException {
    Path inner = Files.createDirectory(folder.resolve("inner"));
    Path outside = Files.write(folder.resolve("outside"), OnnxFiles.WEIGHTS);
    Files.write(inner.resolve("data"), OnnxFiles.WEIGHTS);
    Files.write(inner.resolve("short"), new byte[5]);
    Files.createSymbolicLink(inner.resolve("link"), outside);
    assertArrayEquals(Y, reading(inner, "data").run(FEEDS).get("y").copyTo(new float[2][2]));
    for (String name : List.of("../outside", outside.toString(), "link")) {
      assertSays(IOException.class, "within the model's folder", () -> reading(inner, name));
    }
    assertSays(IOException.class, "cut short", () -> reading(inner, "short"));
    assertSays(IOException.class, "`absent`", () -> reading(inner, "absent"));
    byte[] alone = OnnxFiles.denseWithWeightsIn("data");
    assertSays(IOException.class, "from its path", () -> Model.load(alone));
  }

  private static Model reading(Path folder, String weights) throws IOException {
    return Model.load(Files.write(folder.resolve("model"), OnnxFiles.denseWithWeightsIn(weights)));
  }

  @Test
  void fileOfAnotherKindIsNamed() {
    Map<String, String> kinds =
        Map.of(
            "PK\3\4 config.json", "a Keras archive",
            "\211HDF\r\n", "an HDF5 file",
            "PK\3\4 archive/data.pkl", "torch.onnx.export",
            "@\0\0\0\0\0\0\0{}", "a safetensors file",
            "version https://git-lfs.github.com/spec/v1", "git lfs pull",
            "", "empty");
    kinds.forEach(
        (start, kind) ->
            assertSays(IOException.class, kind, () -> Model.load(start.getBytes(ISO_8859_1))));
    assertSays(IOException.class, "saved_model.pb", () -> Model.load(folder));
    assertRefused(NoSuchFileException.class, () -> Model.load(folder.resolve("absent")));
  }

  @Test
  void cutOrAbsurdFilesAreRefused() {
    byte[] whole = OnnxFiles.dense();
    for (int length = 0; length < whole.length; length++) {
      byte[] cut = Arrays.copyOf(whole, length);
      assertRefused(IOException.class, () -> Model.load(cut), "cut at " + length);
    }
    byte[] huge = OnnxFiles.weights("w", message(9, OnnxFiles.WEIGHTS), 1 << 20, 1 << 20);
    assertSays(IOException.class, "got 24", () -> Model.load(OnnxFiles.model(huge)));

    byte[] nested = output("x", FLOAT);
    for (int level = 0; level < 1000; level++) {
      byte[] branch = message(5, text(1, "then_branch"), message(6, nested), number(20, 5));
      nested = node("If", "x", "y", branch);
    }
    byte[] deep = OnnxFiles.model(nested);
    assertSays(IOException.class, "nested at most 32 deep", () -> Model.load(deep));
  }

  private static void assertSays(Class<? extends Throwable> type, String words, Executable call) {
    String message = assertRefused(type, call, words).getMessage();
    assertTrue(message.contains(words), message);
  }
}
