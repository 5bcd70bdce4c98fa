package dev.jarosite.nd4j.internal.dl4j;

import java.util.Map;

/**
 * Makes DL4J use the engine's helpers for its convolution, batch-norm and LSTM layers.
 *
 * <p>DL4J loads a backend's own helper only under the name of cuDNN's, and only if the backend
 * calls itself CUDA. So this jar has classes of those names, and gives that answer to the one
 * question that leads to each of them.
 */
public final class LayerHelpers {
  private static final String DISABLE = "org.eclipse.deeplearning4j.helpers.disable";
  private static final String LAYERS = "org.deeplearning4j.nn.layers.";
  private static final String CUDNN = "org.deeplearning4j.cuda.";
  private static final Map<String, String> HELPERS =
      Map.of(
          LAYERS + "convolution.ConvolutionLayer", CUDNN + "convolution.CudnnConvolutionHelper",
          LAYERS + "normalization.BatchNormalization",
              CUDNN + "normalization.CudnnBatchNormalizationHelper",
          LAYERS + "recurrent.LSTM", CUDNN + "recurrent.CudnnLSTMHelper");

  private LayerHelpers() {}

  /** Turns the helpers on, unless the user has set DL4J's property either way. */
  public static void enable() {
    System.getProperties().putIfAbsent(DISABLE, "false");
  }

  /** Returns the kind of backend to tell the caller. */
  public static String backendKind() {
    String layer = Callers.layerSeekingHelper();
    return layer != null && HELPERS.containsKey(layer) && isOwn(HELPERS.get(layer))
        ? "CUDA"
        : "CPU";
  }

  /**
   * The real one may come earlier on the class path, and DL4J may be out of this loader's sight.
   */
  private static boolean isOwn(String helper) {
    try {
      Class<?> found = Class.forName(helper, false, LayerHelpers.class.getClassLoader());
      return found.getSuperclass().getName().startsWith("dev.jarosite.");
    } catch (ClassNotFoundException | LinkageError absent) {
      return false;
    }
  }
}
