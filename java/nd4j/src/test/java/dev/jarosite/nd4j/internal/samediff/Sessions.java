package dev.jarosite.nd4j.internal.samediff;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.InferenceSession;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Runs graphs both in the engine and in SameDiff's interpreter. */
final class Sessions {
  private Sessions() {}

  static boolean ranInEngine(SameDiff graph) {
    long thread = Thread.currentThread().getId();
    return ((CompiledSession) graph.getSessions().get(thread)).ranInEngine();
  }

  /** Returns an output, which must have come from the engine. */
  static INDArray compiled(SameDiff graph, Map<String, INDArray> feeds, String output) {
    INDArray result = graph.outputSingle(feeds, output);
    assertTrue(ranInEngine(graph), output + " ran in the engine");
    return result;
  }

  /** The session is new, so that it holds nothing of earlier calls. */
  static INDArray interpreted(SameDiff graph, Map<String, INDArray> feeds, String output) {
    InferenceSession session = new InferenceSession(graph);
    session.setMmgr(new ArrayCache());
    return session
        .output(List.of(output), feeds, null, List.of(), List.of(), At.defaultAt())
        .get(output);
  }

  /** Also compares the random stream that each leaves. A graph's first run may be uncompiled. */
  static void assertAsInterpreted(SameDiff graph, Map<String, INDArray> feeds, String output) {
    for (int seed = 1; seed <= 2; seed++) {
      Nd4j.getRandom().setSeed(seed);
      INDArray wanted = interpreted(graph, feeds, output);
      long next = Nd4j.getRandom().nextLong();
      Nd4j.getRandom().setSeed(seed);
      INDArray got = compiled(graph, feeds, output);
      assertEquals(next, Nd4j.getRandom().nextLong(), output);
      assertEquals(wanted.dataType(), got.dataType(), output);
      assertArrayEquals(wanted.shape(), got.shape(), output);
      assertEquals(wanted, got, output);
    }
  }
}
