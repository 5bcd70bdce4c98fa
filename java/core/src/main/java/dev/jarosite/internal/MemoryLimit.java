package dev.jarosite.internal;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The most native memory that arrays may hold: JavaCPP's setting, within what the machine has. */
final class MemoryLimit {
  private static final String PROPERTY = "org.bytedeco.javacpp.maxbytes";
  private static final String CAMEL_CASE_PROPERTY = "org.bytedeco.javacpp.maxBytes";
  private static final String UNITS = "kmgt";

  /** The JVM needs memory beside its heap: for classes, compiled code, stacks and the collector. */
  private static final long LEAST_RESERVE = 160L << 20;

  private static final int RESERVED_PART = 12;

  private final long configured;

  /** Takes JavaCPP's notation, such as {@code 512m} or {@code 50%} of the heap; null for none. */
  MemoryLimit(String setting) {
    long bytes = setting == null ? 0 : parse(setting);
    configured = bytes == 0 ? Long.MAX_VALUE : bytes;
  }

  static MemoryLimit ofThisProcess() {
    return new MemoryLimit(System.getProperty(CAMEL_CASE_PROPERTY, System.getProperty(PROPERTY)));
  }

  /** Returns the user's limit alone, which is known without the slow query of the machine. */
  long configuredBytes() {
    return configured;
  }

  long bytes() {
    return Math.min(configured, leftByJvm());
  }

  /** Returns the memory of the machine or container, less the Java heap and a reserve. */
  long leftByJvm() {
    Runtime jvm = Runtime.getRuntime();
    return leftOf(Machine.BYTES, jvm.totalMemory(), jvm.maxMemory());
  }

  /**
   * The heap grows without asking, so room is kept for all of it. But stock lets arrays take as
   * much as the heap may, so beside a very large heap they get that, while the heap leaves it free.
   */
  static long leftOf(long machine, long heap, long largestHeap) {
    long usable = machine - Math.max(LEAST_RESERVE, machine / RESERVED_PART);
    long left = Math.max(usable - largestHeap, Math.min(largestHeap, usable - heap));
    return Math.max(left, machine / RESERVED_PART);
  }

  String describeRefusal(long request, long inUse) {
    String source =
        configured <= leftByJvm()
            ? "set by -D" + PROPERTY
            : "the memory of the machine or container, less what the JVM needs";
    return String.format(
        Locale.ROOT,
        "cannot allocate %d bytes of native memory: %d are in use, and the limit is %d (%s)",
        request,
        inUse,
        bytes(),
        source);
  }

  private static long parse(String setting) {
    Matcher parts =
        Pattern.compile("(\\d+(?:\\.\\d+)?)\\s*(?:(%)|([kmgt])?b?)")
            .matcher(setting.trim().toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          PROPERTY + ": wanted a size such as 512m or 4g, got '" + setting + "'");
    }
    double number = Double.parseDouble(parts.group(1));
    if (parts.group(2) != null) {
      return (long) (number / 100 * (double) Runtime.getRuntime().maxMemory());
    }
    int shift = parts.group(3) == null ? 0 : 10 * (UNITS.indexOf(parts.group(3)) + 1);
    return (long) Math.scalb(number, shift);
  }

  /** Loaded on demand, since the management classes take tens of milliseconds to start. */
  private static final class Machine {
    static final long BYTES = query();

    // The replacement for this method, which also knows containers, needs Java 14.
    @SuppressWarnings("deprecation")
    private static long query() {
      try {
        long bytes =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                .getTotalPhysicalMemorySize();
        return bytes > 0 ? bytes : Long.MAX_VALUE;
      } catch (LinkageError | RuntimeException e) {
        // A runtime without the jdk.management module cannot tell.
        return Long.MAX_VALUE;
      }
    }
  }
}
