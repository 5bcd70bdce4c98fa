package dev.jarosite;

import static dev.jarosite.testing.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The models are those that TensorFlow wrote for the engine's own tests. */
class SavedModelBundleTest {
  private static final Path MODELS = Path.of(System.getProperty("jarosite.savedModels"));

  private static SavedModelBundle load(String name, String... tags) {
    return SavedModelBundle.load(MODELS.resolve(name).toString(), tags);
  }

  private static float count(Session session, int times) {
    Session.Runner runner = session.runner().feed("serving_default_times", Tensors.create(times));
    return runner.fetch("StatefulPartitionedCall:0").run().get(0).floatValue();
  }

  @Test
  void theSessionHasTheVariablesAndKeepsTheirChanges() {
    SavedModelBundle bundle = load("counter", "serve");
    assertTrue(new String(bundle.metaGraphDef(), ISO_8859_1).contains("serving_default"));
    assertEquals("Placeholder", bundle.graph().operation("serving_default_times").type());
    assertEquals(12f, count(bundle.session(), 0));
    assertEquals(16f, count(bundle.session(), 1));
    bundle.close();
    assertRefused(IllegalStateException.class, () -> count(bundle.session(), 0), "closed");
  }

  @Test
  void anAssignmentReachesWeightsThatWereFolded() {
    try (SavedModelBundle bundle = load("first_generation", "serve")) {
      Session.Runner scan = bundle.session().runner().fetch("y");
      scan.feed("x", Tensors.create(new long[] {9, 9}));
      float[][] before = scan.run().get(0).copyTo(new float[2][2]);
      assertTrue(!Arrays.equals(before[0], before[1]));
      Tensor<?> zeros = Tensors.create(new float[2]);
      bundle.session().runner().feed("scale/initial_value", zeros).addTarget("scale/Assign").run();
      float[][] after = scan.run().get(0).copyTo(new float[2][2]);
      assertEquals(Arrays.toString(before[0]), Arrays.toString(after[1]));
    }
  }

  @Test
  void aRefusalSaysWhy() {
    for (String[] each :
        new String[][] {
          {"counter", "train", "serve"},
          {"nothing", "serve", "saved_model.pb"},
          {"unsupported", "serve", "RFFT, Real"}
        }) {
      String message =
          assertRefused(TensorFlowException.class, () -> load(each[0], each[1]), each[0])
              .getMessage();
      assertTrue(message.contains(each[2]), message);
    }
  }

  @Test
  void aModelIsOneSignature() throws IOException {
    try (Model model = Model.load(MODELS.resolve("counter"), "serving_default")) {
      assertEquals(List.of("after", "before"), List.copyOf(model.outputs().keySet()));
      assertEquals(10f, model.run(Map.of("times", Tensors.create(2))).get("before").floatValue());
    }
  }
}
