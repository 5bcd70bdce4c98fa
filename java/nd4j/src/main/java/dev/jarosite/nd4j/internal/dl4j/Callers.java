package dev.jarosite.nd4j.internal.dl4j;

import java.lang.StackWalker.StackFrame;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The few cases in which the right answer depends on who asks, and the caller does not say. They
 * are told from the stack, so none may be on the path of a small op, or of {@code close()}.
 */
public final class Callers {
  private static final String HELPER_MAKER = "org.deeplearning4j.nn.layers.HelperUtils";
  private static final String CONVOLUTION =
      "org.deeplearning4j.nn.layers.convolution.ConvolutionLayer";
  private static final String SAME_DIFF = "org.nd4j.autodiff.samediff.SameDiff";
  private static final Set<String> STREAM_READERS =
      Set.of(
          "org.nd4j.linalg.factory.Nd4j.read",
          "org.nd4j.linalg.compression.CompressedDataBuffer.readUnknown",
          "org.nd4j.linalg.api.ndarray.BaseNDArrayProxy.read");

  /** Enough for our own frames, and for the overloads between them and the caller. */
  private static final int NEARBY_FRAMES = 10;

  private Callers() {}

  /** Returns the class of the DL4J layer that is looking for a helper, or null if none is. */
  static String layerSeekingHelper() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .limit(NEARBY_FRAMES)
                    .map(StackFrame::getClassName)
                    .dropWhile(name -> !name.equals(HELPER_MAKER))
                    .skip(1)
                    .findFirst())
        .orElse(null);
  }

  /** Returns whether DL4J's convolution layer is in its backward pass. */
  public static boolean includeConvolutionGradient() {
    return include(
        NEARBY_FRAMES,
        frame ->
            frame.getClassName().equals(CONVOLUTION)
                && frame.getMethodName().equals("backpropGradient"));
  }

  /** Returns whether SameDiff is making the graph of another's gradients. */
  public static boolean includeDifferentiation() {
    return include(
        2 * NEARBY_FRAMES,
        frame ->
            frame.getClassName().equals(SAME_DIFF)
                && frame.getMethodName().equals("createGradFunction"));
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
