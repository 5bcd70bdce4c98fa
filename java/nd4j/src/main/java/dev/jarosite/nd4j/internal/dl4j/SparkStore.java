package dev.jarosite.nd4j.internal.dl4j;

import java.lang.reflect.Method;

/**
 * Spark 3.5 closes the values of a block that it drops, although the program may still hold them:
 * DL4J broadcasts a network's own parameters to score it.
 */
public final class SparkStore {
  private static final String STORE = "org.apache.spark.storage.memory.MemoryStore";
  private static final boolean HAS_SPARK =
      SparkStore.class.getResource("/" + STORE.replace('.', '/') + ".class") != null;

  private SparkStore() {}

  /**
   * Returns whether Spark's memory store is closing an array on this thread. The store holds the
   * memory manager's monitor meanwhile, which tells other callers apart without a stack walk.
   */
  public static boolean isClosing() {
    return HAS_SPARK && MemoryManager.mayBeHeld() && Callers.includeNearby(STORE);
  }

  /** Loaded only where there is a Spark. */
  private static final class MemoryManager {
    /** Null for a Spark that lacks it. */
    private static final Method ENVIRONMENT = find("get");

    private static final Method MANAGER = find("memoryManager");

    static boolean mayBeHeld() {
      if (ENVIRONMENT == null || MANAGER == null) {
        return true;
      }
      try {
        Object environment = ENVIRONMENT.invoke(null);
        return environment != null && Thread.holdsLock(MANAGER.invoke(environment));
      } catch (ReflectiveOperationException | RuntimeException e) {
        // The stack still tells.
        return true;
      }
    }

    private static Method find(String name) {
      try {
        return Class.forName("org.apache.spark.SparkEnv").getMethod(name);
      } catch (ReflectiveOperationException | LinkageError e) {
        return null;
      }
    }
  }
}
