package dev.jarosite.nd4j.internal.dl4j;

import java.lang.StackWalker.StackFrame;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The few cases in which the right answer depends on who asks, and the caller does not say. They
 * are told from the stack, so none may be on the path of an op, or of {@code close()}.
 */
public final class Callers {
  private static final String POOLING_HELPER =
      "org.deeplearning4j.nn.layers.mkldnn.MKLDNNSubsamplingHelper";
  private static final Set<String> STREAM_READERS =
      Set.of(
          "org.nd4j.linalg.factory.Nd4j.read",
          "org.nd4j.linalg.compression.CompressedDataBuffer.readUnknown",
          "org.nd4j.linalg.api.ndarray.BaseNDArrayProxy.read");

  /** Enough for our own frames, and for the overloads between them and the caller. */
  private static final int NEARBY_FRAMES = 10;

  private Callers() {}

  /** Returns whether DL4J's helper for pooling layers is on the stack. */
  public static boolean includePoolingHelper() {
    return include(Long.MAX_VALUE, frame -> frame.getClassName().equals(POOLING_HELPER));
  }

  static boolean includeNearby(String className) {
    return include(NEARBY_FRAMES, frame -> frame.getClassName().equals(className));
  }

  /** Returns whether ND4J is making a buffer that is then to read itself from a stream. */
  public static boolean includeStreamReader() {
    return include(
        NEARBY_FRAMES,
        frame -> STREAM_READERS.contains(frame.getClassName() + "." + frame.getMethodName()));
  }

  /** Returns whether ND4J is reading an array of a SameDiff file. */
  public static boolean includeFlatArrayReader() {
    return include(NEARBY_FRAMES, frame -> frame.getMethodName().equals("createFromFlatArray"));
  }

  /** Returns whether DL4J is setting a 1-D convolution's kernel to the identity. */
  public static boolean includeIdentityOf1dKernel() {
    String layer = "org.deeplearning4j.nn.conf.layers.Convolution1DLayer";
    return includeNearby("org.deeplearning4j.nn.weights.WeightInitIdentity")
        && include(2 * NEARBY_FRAMES, frame -> frame.getClassName().equals(layer));
  }

  /** Returns whether ND4J is building its index of op classes. */
  public static boolean includeOpIndexer() {
    return includeNearby("org.nd4j.imports.converters.DifferentialFunctionClassHolder");
  }

  private static boolean include(long depth, Predicate<StackFrame> wanted) {
    return StackWalker.getInstance().walk(frames -> frames.limit(depth).anyMatch(wanted));
  }
}
