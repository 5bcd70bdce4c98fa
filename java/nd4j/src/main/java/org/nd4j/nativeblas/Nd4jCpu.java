package org.nd4j.nativeblas;

import dev.jarosite.nd4j.internal.dl4j.Callers;

/** Holds the class that DL4J looks up by name before it runs a layer as a single op. */
public final class Nd4jCpu {
  private Nd4jCpu() {}

  /** Answers DL4J's reflective question. */
  public static final class Environment {
    private static final Environment INSTANCE = new Environment();

    private Environment() {}

    public static Environment getInstance() {
      return INSTANCE;
    }

    /**
     * Accepts DL4J's "MKL-DNN" helpers, which only call ops that the engine has, but for that of
     * pooling. Pooling is one op without it too, and its gradient ignores the layer's divisor and
     * pads a causal layer otherwise than the forward pass.
     */
    public boolean isUseMKLDNN() {
      return !Callers.includePoolingHelper();
    }
  }
}
