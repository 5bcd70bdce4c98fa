package dev.jarosite.nd4j.internal.dl4j;

/**
 * Makes DL4J run its convolution and batch-norm layers as single ops. DL4J also wants the class
 * {@code org.nd4j.nativeblas.Nd4jCpu.Environment}, which this jar supplies.
 */
public final class LayerHelpers {
  private static final String DISABLE = "org.eclipse.deeplearning4j.helpers.disable";

  private LayerHelpers() {}

  /** Turns the helpers on, unless the user has set DL4J's property either way. */
  public static void enable() {
    System.getProperties().putIfAbsent(DISABLE, "false");
  }
}
