package dev.jarosite;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.Test;

/** The sample was saved by the release that it names, and must run in every later one. */
class StoredGraphTest {
  /** The graph is y = (x0 + 2 x1)^2 with its gradient, whose nodes are Jarosite's own. */
  @Test
  void runsAGraphWithGradients() throws IOException {
    try (InputStream sample = getClass().getResourceAsStream("gradient-0.1.0.pb");
        Graph graph = new Graph();
        Session session = new Session(graph)) {
      graph.importGraphDef(sample.readAllBytes());
      Tensor<Float> x = Tensors.create(new float[][] {{3, 4}});
      Tensor<?> slope = session.runner().feed("x", x).fetch("slope").run().get(0);
      assertArrayEquals(new float[][] {{22, 44}}, slope.copyTo(new float[1][2]));
    }
  }
}
