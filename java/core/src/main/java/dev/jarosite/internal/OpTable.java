package dev.jarosite.internal;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** The engine's ops by name, read once. */
public final class OpTable {
  private static final Map<String, Op> BY_NAME = read();

  private OpTable() {}

  /**
   * Returns the op of a name. An unknown name gives an op that throws when it is called, so that
   * callers can keep ops in constants.
   */
  public static Op named(String name) {
    Op op = BY_NAME.get(name);
    return op == null ? Op.missing(name) : op;
  }

  /** Returns an entry for each name of each op. */
  public static Collection<Op> all() {
    return Collections.unmodifiableCollection(BY_NAME.values());
  }

  private static Map<String, Op> read() {
    Map<String, Op> ops = new LinkedHashMap<>();
    for (String row : NativeOps.opTable()) {
      Op op = Op.parse(row);
      ops.put(op.name(), op);
    }
    return ops;
  }
}
