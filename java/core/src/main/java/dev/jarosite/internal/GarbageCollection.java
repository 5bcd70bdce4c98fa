package dev.jarosite.internal;

import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import javax.management.JMException;
import javax.management.ObjectName;

/** Runs a full garbage collection, also under {@code -XX:+DisableExplicitGC}. */
public final class GarbageCollection {
  private GarbageCollection() {}

  /** Collects, and returns whether the JVM honoured the ordinary request. */
  public static boolean run() {
    WeakReference<Object> witness = new WeakReference<>(new Object());
    System.gc();
    if (witness.get() == null) {
      return true;
    }
    try {
      ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
      ManagementFactory.getPlatformMBeanServer().invoke(commands, "gcRun", null, null);
    } catch (JMException | LinkageError | SecurityException e) {
      // With no way to collect, the limit still ends in an OutOfMemoryError, not a killed process.
      return false;
    }
    return false;
  }
}
