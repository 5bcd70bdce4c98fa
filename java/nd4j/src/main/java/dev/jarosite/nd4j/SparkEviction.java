package dev.jarosite.nd4j;

/**
 * Recognises Spark dropping a block from its memory store. Spark 3.5 then closes the block's
 * values, although the program may still hold them: DL4J broadcasts a network's own parameters to
 * score it.
 */
final class SparkEviction {
  private static final String STORE = "org.apache.spark.storage.memory.MemoryStore";

  /** This class's frame, the array's, and its caller's. */
  private static final int FRAMES = 3;

  private static final boolean HAS_SPARK =
      SparkEviction.class.getResource("/" + STORE.replace('.', '/') + ".class") != null;

  private SparkEviction() {}

  /** Returns whether the method that asks was called by that store. */
  static boolean isCalling() {
    return HAS_SPARK
        && StackWalker.getInstance()
            .walk(frames -> frames.limit(FRAMES).anyMatch(at -> at.getClassName().equals(STORE)));
  }
}
