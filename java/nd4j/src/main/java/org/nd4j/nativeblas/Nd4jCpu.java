package org.nd4j.nativeblas;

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

    /** Returns true: DL4J's "MKL-DNN" helpers only call ops, which the engine has. */
    public boolean isUseMKLDNN() {
      return true;
    }
  }
}
