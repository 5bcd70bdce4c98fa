package dev.jarosite.nd4j.internal.dl4j;

import dev.jarosite.internal.NativeOps;
import java.lang.reflect.Field;
import org.bytedeco.javacpp.Pointer;

/**
 * Adds the engine's bytes to {@link Pointer#totalBytes}, which is all that DL4J's {@code
 * StatsListener} and crash reports read. A pointer of that size would do so without reflection, but
 * making one can run JavaCPP's ten full collections.
 */
public final class OffHeapGauge {
  private static final String COUNTER = Pointer.class.getName() + "$DeallocatorReference";

  private static long shown;

  private OffHeapGauge() {}

  /** Shows what is in use now, but leaves JavaCPP's own pointers half of their room. */
  public static synchronized void refresh() {
    try {
      long most = Pointer.maxBytes() > 0 ? Pointer.maxBytes() : Long.MAX_VALUE;
      Class<?> counter = Class.forName(COUNTER);
      Field total = counter.getDeclaredField("totalBytes");
      total.setAccessible(true);
      long share;
      // JavaCPP's own updates hold this monitor.
      synchronized (counter) {
        long others = total.getLong(null) - shown;
        share = Math.min(NativeOps.liveBytes(), Math.max(0, most - others) / 2);
        total.setLong(null, others + share);
      }
      shown = share;
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      System.getLogger(OffHeapGauge.class.getName())
          .log(System.Logger.Level.DEBUG, "memory is not shown in JavaCPP's total", e);
    }
  }
}
