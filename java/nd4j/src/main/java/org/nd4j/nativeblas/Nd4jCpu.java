package org.nd4j.nativeblas;

/** Holds the class that DL4J looks up by name when it wants a helper for a layer. */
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
     * Declines DL4J's "MKL-DNN" helpers, each of which changes some results. Without an answer DL4J
     * would log an error.
     */
    public boolean isUseMKLDNN() {
      return false;
    }
  }
}
