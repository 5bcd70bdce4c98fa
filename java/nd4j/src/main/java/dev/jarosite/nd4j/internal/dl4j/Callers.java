package dev.jarosite.nd4j.internal.dl4j;

import java.lang.StackWalker.StackFrame;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The few cases in which the right answer depends on who asks, and the caller does not say. They
 * are told from the stack, so none may be on the path of an op.
 */
public final class Callers {
  private static final String POOLING_HELPER =
      "org.deeplearning4j.nn.layers.mkldnn.MKLDNNSubsamplingHelper";
  private static final String SPARK_STORE = "org.apache.spark.storage.memory.MemoryStore";
  private static final Set<String> STREAM_READERS =
      Set.of(
          "org.nd4j.linalg.factory.Nd4j.read",
          "org.nd4j.linalg.compression.CompressedDataBuffer.readUnknown",
          "org.nd4j.linalg.api.ndarray.BaseNDArrayProxy.read");

  /** Two of this class, the one that asks, and its caller. */
  private static final int FRAMES_TO_CALLER = 4;

  private static final boolean HAS_SPARK =
      Callers.class.getResource("/" + SPARK_STORE.replace('.', '/') + ".class") != null;

  private Callers() {}

  /** Returns whether DL4J's helper for pooling layers is on the stack. */
  public static boolean includePoolingHelper() {
    return include(Long.MAX_VALUE, frame -> frame.getClassName().equals(POOLING_HELPER));
  }

  /**
   * Returns whether the method that asks was called by Spark's memory store. Spark 3.5 closes the
   * values of a block that it drops, although the program may still hold them: DL4J broadcasts a
   * network's own parameters to score it.
   */
  public static boolean includeSparkStore() {
    return HAS_SPARK
        && include(FRAMES_TO_CALLER, frame -> frame.getClassName().equals(SPARK_STORE));
  }

  /** Returns whether ND4J is making a buffer that is then to read itself from a stream. */
  public static boolean includeStreamReader() {
    return include(
        Long.MAX_VALUE,
        frame -> STREAM_READERS.contains(frame.getClassName() + "." + frame.getMethodName()));
  }

  private static boolean include(long depth, Predicate<StackFrame> wanted) {
    return StackWalker.getInstance().walk(frames -> frames.limit(depth).anyMatch(wanted));
  }
}
