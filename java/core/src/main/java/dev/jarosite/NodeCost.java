package dev.jarosite;

import java.util.Locale;

/** What one node cost in one run, summed over the iterations of any loop around it. */
public final class NodeCost {
  private final String name;
  private final String type;
  private final long nanos;
  private final long bytes;

  NodeCost(String name, String type, long nanos, long bytes) {
    this.name = name;
    this.type = type;
    this.nanos = nanos;
    this.bytes = bytes;
  }

  /** Returns the name of the node. */
  public String name() {
    return name;
  }

  /** Returns the name of its op. */
  public String type() {
    return type;
  }

  /** Returns the elapsed time. */
  public long nanos() {
    return nanos;
  }

  /** Returns the size of what it computed. */
  public long bytes() {
    return bytes;
  }

  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%s (%s): %.1f us, %d bytes", name, type, nanos / 1e3, bytes);
  }
}
