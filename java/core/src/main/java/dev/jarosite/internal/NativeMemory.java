package dev.jarosite.internal;

import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Shows the engine's counts of memory in JMX. */
final class NativeMemory implements NativeMemoryMXBean {
  private static final String NAME = "dev.jarosite:type=NativeMemory";

  private NativeMemory() {}

  /** A second class loader has an engine of its own, whose name also has the key "loader". */
  static void register() {
    try {
      MBeanServer server = ManagementFactory.getPlatformMBeanServer();
      ObjectName name = new ObjectName(NAME);
      if (server.isRegistered(name)) {
        int loader = System.identityHashCode(NativeMemory.class.getClassLoader());
        name = new ObjectName(NAME + ",loader=" + Integer.toHexString(loader));
      }
      server.registerMBean(new NativeMemory(), name);
    } catch (JMException | LinkageError | SecurityException e) {
      System.getLogger(NativeMemory.class.getName())
          .log(System.Logger.Level.DEBUG, "memory is not shown in JMX", e);
    }
  }

  @Override
  public long getLiveBytes() {
    return NativeOps.liveBytes();
  }

  @Override
  public long getPeakBytes() {
    return NativeOps.peakBytes();
  }

  @Override
  public long getPooledBytes() {
    return NativeOps.pooledBytes();
  }

  @Override
  public long getLimitBytes() {
    return Reclaimer.limitBytes();
  }

  @Override
  public long getCollections() {
    return Reclaimer.collections();
  }

  @Override
  public long getFullCollections() {
    return Reclaimer.fullCollections();
  }

  @Override
  public long getDeferrals() {
    return Deferrals.count();
  }
}
