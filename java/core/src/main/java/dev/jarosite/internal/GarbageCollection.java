package dev.jarosite.internal;

import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import javax.management.JMException;
import javax.management.ObjectName;

/** The ways to have the JVM find garbage, each of which returns when it has. */
public enum GarbageCollection {
  /** A pause that is short beside any live heap, and finds only what died young. */
  YOUNG(6),

  /** A cycle over the whole heap, while other threads go on. */
  CONCURRENT(3),

  /** A pause that grows with the live heap. */
  FULL(2);

  /**
   * A full collection of so few live bytes is brief, and keeps the heap small. Ballast would make
   * the JVM enlarge eden, and then touch all of it.
   */
  private static final long SMALL_HEAP_BYTES = 64L << 20;

  /** Whether {@code -XX:+DisableExplicitGC} has been seen to be set. */
  private static volatile boolean isExplicitIgnored;

  /**
   * The budget is at most the largest heap divided by this. It leaves room for what else is then
   * resident: an overdraft, and for a young collection the eden that ballast fills.
   */
  final int heapPart;

  GarbageCollection(int heapPart) {
    this.heapPart = heapPart;
  }

  /** Returns the way that disturbs other threads least. */
  static GarbageCollection gentlest() {
    if (!Heap.isCollectedInPauses()) {
      return CONCURRENT;
    }
    return isExplicitIgnored || Heap.survivorBytes() > SMALL_HEAP_BYTES ? YOUNG : FULL;
  }

  /** Returns the way that finds all garbage. */
  public static GarbageCollection thorough() {
    return Heap.isCollectedInPauses() ? FULL : CONCURRENT;
  }

  /** Collects, also under {@code -XX:+DisableExplicitGC}. */
  public void run() {
    if (this == YOUNG) {
      long before = Heap.pauses();
      Ballast.allocateUntil(() -> Heap.pauses() != before);
    } else if (!collects(System::gc)) {
      isExplicitIgnored = true;
      // Shenandoah ignores the command too.
      if (!collects(GarbageCollection::sendCommand) && Heap.isShenandoah()) {
        Ballast.allocateThroughCycle();
      }
    }
  }

  private static boolean collects(Runnable request) {
    WeakReference<Object> witness = new WeakReference<>(new Object());
    request.run();
    return witness.get() == null;
  }

  private static void sendCommand() {
    try {
      ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
      ManagementFactory.getPlatformMBeanServer().invoke(commands, "gcRun", null, null);
    } catch (JMException | LinkageError | SecurityException e) {
      // With no way to collect, the limit still ends in an OutOfMemoryError, not a killed process.
    }
  }
}
