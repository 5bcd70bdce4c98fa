package dev.jarosite.nd4j;

import dev.jarosite.nd4j.internal.samediff.GraphCall;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * Shows what the engine makes of a call of {@link SameDiff#output(Map, String...)}.
 *
 * <p>Both methods throw {@link UnsupportedOperationException}, with the reason, for a call that
 * SameDiff's interpreter would run, and {@link IllegalArgumentException} for feeds that the graph
 * cannot take. Neither advances the random stream.
 */
public final class SameDiffInspector {
  private SameDiffInspector() {}

  /** Returns the graph as compiled, a line for each node. The form may change between versions. */
  public static String listing(SameDiff graph, Map<String, INDArray> feeds, String... outputs) {
    return GraphCall.inspect(graph, feeds, List.of(outputs)).listing();
  }

  /**
   * Runs the graph twice, and returns the time of each op that did work in the second run, by its
   * name and slowest first. An op that was folded away is absent, and ops that were fused count as
   * one of them.
   */
  public static Map<String, Duration> profile(
      SameDiff graph, Map<String, INDArray> feeds, String... outputs) {
    return GraphCall.inspect(graph, feeds, List.of(outputs)).profile();
  }
}
