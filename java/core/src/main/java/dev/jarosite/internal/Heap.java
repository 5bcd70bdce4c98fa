package dev.jarosite.internal;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** What the JVM tells of its heap and its collector. */
final class Heap {
  /** The young and the full collections of G1, Parallel and Serial. */
  private static final Set<String> PAUSING_COLLECTORS =
      Set.of(
          "G1 Young Generation",
          "G1 Old Generation",
          "PS Scavenge",
          "PS MarkSweep",
          "Copy",
          "MarkSweepCompact");

  private static final Heap OF_THIS_JVM = new Heap();

  private final List<GarbageCollectorMXBean> pausing = new ArrayList<>();
  private final List<MemoryPoolMXBean> survivorPools = new ArrayList<>();
  private boolean isShenandoah;

  private Heap() {
    try {
      for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
        isShenandoah |= collector.getName().startsWith("Shenandoah");
        if (PAUSING_COLLECTORS.contains(collector.getName())) {
          pausing.add(collector);
        }
      }
      for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
        if (pool.getType() == MemoryType.HEAP && !pool.getName().contains("Eden")) {
          survivorPools.add(pool);
        }
      }
    } catch (LinkageError | SecurityException e) {
      // A runtime that cannot tell is treated as one with an unknown collector.
      pausing.clear();
    }
  }

  /**
   * Returns whether a full collection stops every thread, and a young one clears weak references.
   * Neither holds for ZGC.
   */
  static boolean isCollectedInPauses() {
    return !OF_THIS_JVM.pausing.isEmpty();
  }

  static boolean isShenandoah() {
    return OF_THIS_JVM.isShenandoah;
  }

  /** Returns the number of young and full collections so far, if they are pauses. */
  static long pauses() {
    long count = 0;
    for (GarbageCollectorMXBean collector : OF_THIS_JVM.pausing) {
      count += collector.getCollectionCount();
    }
    return count;
  }

  /** Returns the bytes outside eden, which tell how long a full collection would take. */
  static long survivorBytes() {
    long bytes = 0;
    for (MemoryPoolMXBean pool : OF_THIS_JVM.survivorPools) {
      MemoryUsage usage = pool.getUsage();
      bytes += usage == null ? 0 : usage.getUsed();
    }
    return bytes;
  }
}
